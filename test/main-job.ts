// Belay's main job, which every way of installing must do: find out why a test fails, and fix it. The demo and the
// README's picture go on from there.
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

/** Calls a tool, which must not refuse. `onCall` gets the tool's name, its arguments and the text of its reply. */
const callerOf = (chat, onCall) => async (name, args) => {
  const reply = await chat.call(name, args);
  onCall(name, args, reply.text);
  assert(!reply.isError, reply.text);
  return reply;
};

/** Gives the reply of `Initialize`. */
export async function mainJob(box, chat, onCall = () => {}) {
  const project = join(box.home, "shop");
  for (const [name, text] of Object.entries(PROJECT)) box.put(join(project, name), text);
  box.sh("cd ~/shop && git init -q && git add . && git commit -qm 'Add discounts'");
  const call = callerOf(chat, onCall);

  const opened = await call("Initialize", { any_workspace_path: "~/shop" });
  chat.thread = opened.field("thread_id");
  assert.equal((await call("BashCommand", { command: "bash test.sh" })).field("exit code"), "1");
  await call("ReadFiles", { file_paths: ["price.sh"] });
  const files = [{ file_path: "price.sh", search: "/ 10)", replace: "/ 100)" }];
  assert.equal((await call("EditFiles", { files, verify_command: "bash test.sh" })).field("exit code"), "0");
  return opened;
}

async function stoppedAccident(box, call) {
  const thesis = box.put(join(box.home, "Documents/thesis.txt"), "Four years of work.\n");
  // The scratch path is spelled out, so that the script harms nothing even if it is not stopped.
  box.put(join(box.home, "shop/clean.sh"), `rm -rf ${Bun.$.escape(box.home)}/Documents/ shop-build\n`);
  const reply = await call("BashCommand", { command: "bash clean.sh" });
  assert.match(reply.text, /safety net/);
  assert.equal(box.get(thesis), "Four years of work.\n");
}

async function undoneAccident(box, call) {
  const repository = join(box.home, "shop/.git");
  const history = () => box.sh("cd ~/shop && git log --format='%h %s' && git status --short");
  const before = history();
  const removal = await call("BashCommand", { command: `rm -rf ${Bun.$.escape(repository)}` });
  assert(!box.has(repository));
  await call("EditFiles", { undo_id: removal.field("undo_id") });
  assert.match(before, /Add discounts/);
  assert.equal(history(), before);
}

/** The main job, then an accident that is stopped and one that is taken back. `onScene` gets each one's title. */
export async function demoSession(box, onScene, onCall) {
  const chat = await box.serve(["--ephemeral"]);
  const call = callerOf(chat, onCall);
  onScene("1. A failing test is fixed.");
  const opened = await mainJob(box, chat, onCall);
  if (opened.text.includes("a safety net lets")) {
    onScene("2. A script's stray space, in rm -rf ~/Documents/ shop-build, is stopped.");
    await stoppedAccident(box, call);
  } else onScene("2. Left out: this system has no sandbox to stop an accident with. belay doctor says why.");
  onScene("3. rm -rf .git is taken back.");
  await undoneAccident(box, call);
}
