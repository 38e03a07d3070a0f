// Belay's main job, for the demo, the README's picture and every way of installing: find out why a test fails, and fix it.
import assert from "node:assert/strict";
import { join } from "node:path";

/** In shell, so that it runs wherever Belay does. */
const PROJECT = {
  "price.sh": `# Takes a price in cents and a discount in percent.
discounted() {
  echo $(($1 - $1 * $2 / 10))
}
`,
  "test.sh": `. ./price.sh
got=$(discounted 2000 25)
if [ "$got" != 1500 ]; then
  echo "FAIL 25% off 2000: expected 1500, got $got"
  exit 1
fi
echo "ok   25% off 2000 is 1500"
`,
};

/** `onCall` gets each tool's name, its arguments and the text of its reply. */
export async function mainJob(box, chat, onCall = () => {}) {
  const project = join(box.home, "shop");
  for (const [name, text] of Object.entries(PROJECT)) box.put(join(project, name), text);
  box.sh("cd ~/shop && git init -q && git add . && git commit -qm 'Add discounts'");

  async function call(name, args) {
    const reply = await chat.call(name, args);
    onCall(name, args, reply.text);
    assert(!reply.isError, reply.text);
    return reply;
  }
  const runTest = async () => (await call("BashCommand", { command: "bash test.sh" })).field("exit code");

  chat.thread = (await call("Initialize", { any_workspace_path: "~/shop" })).field("thread_id");
  assert.equal(await runTest(), "1");
  await call("ReadFiles", { file_paths: ["price.sh"] });
  await call("EditFiles", { files: [{ file_path: "price.sh", search: "/ 10)", replace: "/ 100)" }] });
  assert.equal(await runTest(), "0");
}
