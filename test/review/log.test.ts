// `belay log` and `belay attach`, as the owner reads them.
import { expect, test } from "bun:test";
import { appendFileSync } from "node:fs";
import { attached } from "../durable/person.ts";
import { executable, makeBox } from "../support/box.ts";
import { numbered, ok } from "../support/checks.ts";
import { ROWS, replace, run } from "./support.ts";

/** Without the time, the thread and the principal. */
const logged = async (box, ...flags) =>
  (await box.cli("log", ...flags)).stdout
    .replace(/^.*? {2}local {2}/gm, "")
    .split("\n")
    .slice(0, -1);

test("each entry takes one line, and names the files that it changed", async () => {
  const box = makeBox();
  box.put("a.txt", ROWS);
  const chat = await box.open();
  const script = `cat >b.txt <<'EOF'\n${numbered(40)}EOF\nwc -l b.txt`;
  const [edit, command] = [await replace(chat, "a.txt", "row 3;", "x"), await run(chat, script)];
  const held = (await chat.run("sudo -n true")).field("approval_id");
  const undo = ok(await chat.call("EditFiles", { undo_id: edit })).field("undo_id");
  expect(await logged(box)).toEqual([
    `edit  1 modified (a.txt); undone  → done, undo_id = ${edit}`,
    `command  cat >b.txt <<'EOF' [40 lines] ↵ wc -l b.txt  → exit 0, 1 created (b.txt), undo_id = ${command}`,
    `hold  sudo -n true  → held as ${held} (sudo or its like)`,
    `undo  Undo of the edit of a.txt  → done, 1 reverted (a.txt), undo_id = ${undo}`,
  ]);
  expect((await box.cli("log", "--full")).stdout).toContain("\n    40\n    EOF\n");
  expect(Bun.JSONL.parse((await box.cli("log", "--json")).stdout)[1]).toMatchObject({
    text: script,
    workspace: box.ws,
    files: [{ path: box.path("b.txt"), verb: "created" }],
  });
});

test("--here and --since narrow it, also among the first release's entries", async () => {
  const box = makeBox();
  box.put("sub/file", "");
  box.put("../other/file", "");
  const [chat, other] = [await box.open(), await box.open({ any_workspace_path: box.path("../other") })];
  const time = new Date(Date.now() - 3 * 3_600_000).toISOString();
  const old = {
    v: 1,
    time,
    thread: chat.thread,
    principal: "local",
    kind: "command",
    text: "echo old",
    outcome: "exit 0",
  };
  appendFileSync(box.path("../home/.local/state/belay/activity.jsonl"), `${JSON.stringify(old)}\n`);
  await run(chat, "echo here");
  await run(other, "echo there");
  const id = await run(chat, "echo last >last");
  const words = (text) => text.match(/(?<=echo )\w+/g);
  const shown = async (...flags) => words((await logged(box, ...flags)).join("\n"));
  expect(await shown()).toEqual(["old", "here", "there", "last"]);
  expect(await shown("--here")).toEqual(["old", "here", "last"]);
  expect(await shown("--here", "--since", "1h")).toEqual(["here", "last"]);
  expect(await shown("--since", id)).toEqual(["last"]);
  expect(words(box.sh(`cd sub; ${executable} log --here --since 2d`))).toEqual(["old", "here", "last"]);
});

test("attach shows edits and undos above the prompt, where the model's screen does not have them", async () => {
  const box = makeBox();
  box.put("a.txt", ROWS);
  const [chat, other] = [await box.open(), await box.open()];
  await chat.run("true");
  const person = await attached(box, chat.thread);
  person.type("echo half-$((1");
  await person.sees(/half-\$\(\(1$/m);
  ok(await other.edit({ file_path: "theirs.txt", content: "t\n" }));
  const id = await replace(chat, "a.txt", "row 3;", "x\ny");
  await person.sees(new RegExp(`^edit ${id}: modified a.txt \\(\\+2 -1\\)\\n.*echo half-\\$\\(\\(1$`, "m"));
  await box.cli("undo", id);
  await person.sees(/^undo \w+: modified a.txt \(\+1 -2\)$/m);
  person.type("+1))\r");
  await person.sees(/echo half-\$\(\(1\+1\)\)\nhalf-2$/m);
  expect(await person.text()).not.toContain("theirs");
  expect((await chat.shell({ screen: true })).text).not.toContain("modified a.txt");
});

test("an edit made while a full-screen program runs is shown when that ends", async () => {
  const box = makeBox();
  const chat = await box.open();
  await chat.run("true");
  const person = await attached(box, chat.thread);
  await chat.run(String.raw`printf '\033[?1049hfull\n'; read -r line; printf '\033[?1049l'`, { wait_for: "full" });
  await person.sees(/^full$/m);
  ok(await chat.edit({ file_path: "a.txt", content: "a\n" }));
  await chat.shell({ send_text: "done" });
  await person.sees(/^edit \w+: created a.txt \(\+1\)$/m);
});

test("a long log is read whole, past a stretch that a crash has filled with NULs", async () => {
  const box = makeBox();
  const entry = (n) =>
    JSON.stringify({
      v: 1,
      time: new Date(),
      thread: "a",
      principal: "local",
      kind: "mode",
      text: `é${n}`,
      outcome: "",
    });
  const lines = numbered(8000, entry);
  box.put(`${box.home}/.local/state/belay/activity.jsonl`, `${lines}${"\0".repeat(700_000)}${lines}`);
  const texts = Bun.JSONL.parse((await box.cli("log", "--json")).stdout).map(({ text }) => `${text}\n`);
  expect(texts.join("")).toBe(numbered(8000, (n) => `é${n}`).repeat(2));
});

test("a thread's review holds nothing of other threads' work in memory", async () => {
  const box = makeBox();
  for (const name of ["a.txt", "b.txt"]) box.put(name, ROWS);
  const [chat, other] = [await box.open(), await box.open()];
  const own = await replace(chat, "a.txt", "row 3;", "x");
  ok(await other.call("EditFiles", { undo_id: await replace(other, "b.txt", "row 3;", "y") }));
  const review = `${import.meta.dir}/../../src/app/review`;
  const script = `
    const { reviewedWork } = await import(${JSON.stringify(`${review}/files.ts`)});
    const { currentHistory } = await import(${JSON.stringify(`${review}/history.ts`)});
    reviewedWork({}, { threadId: "${chat.thread}" });
    console.log([...currentHistory().changes.keys()].join());`;
  expect(await Bun.spawn([process.execPath, "-e", script], { env: box.env }).stdout.text()).toBe(`${own}\n`);
});
