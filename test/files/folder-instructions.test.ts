import { expect, test } from "bun:test";
import { makeBox } from "../support/box.ts";
import { numbered, ok, refused } from "../support/checks.ts";
import { token } from "./support.ts";

function boxWith(files) {
  const box = makeBox();
  for (const [name, text] of Object.entries(files)) box.put(name, text);
  return box;
}

const headings = (reply) => [...ok(reply).text.matchAll(/^# Instructions from (.*)$/gm)].map(([, name]) => name);

test("a folder's instructions come with the first file read below it, once for each thread", async () => {
  const box = boxWith({
    "AGENTS.md": "Root rule.\n",
    ".github/copilot-instructions.md": "Copilot rule.\n",
    "a/AGENTS.md": `Outer rule. key = ${token(1)}\n`,
    "a/CLAUDE.md": `Outer rule. key = ${token(1)}\n`,
    "a/b/CLAUDE.md": "Inner rule.\n",
    "a/b/c/x.ts": "x\n",
    "a/y.ts": "y\n",
  });
  const chat = await box.serve();
  const open = () => chat.initialize({ any_workspace_path: box.ws, thread_id: undefined });
  expect(headings(await open())).toEqual(["AGENTS.md", ".github/copilot-instructions.md"]);
  const first = await chat.read("a/y.ts");
  expect(headings(first)).toEqual(["a/AGENTS.md"]);
  expect(first.text).toMatch(/Outer rule. key = \[REDACTED.*\n\na\/y.ts: lines 1-1/);
  expect(headings(await chat.read("a/b/c/x.ts", "a/y.ts"))).toEqual(["a/b/CLAUDE.md"]);
  const otherServer = Object.assign(await box.serve(), { thread: chat.thread });
  expect(headings(await otherServer.read("a/b/c/x.ts"))).toEqual([]);
  await open();
  expect(headings(await chat.read("a/b/c/x.ts"))).toEqual(["a/AGENTS.md", "a/b/CLAUDE.md"]);
});

test("instructions are not added when they are asked for, belong to a dependency or lie outside", async () => {
  const box = boxWith({
    "a/AGENTS.md": "Rule.\n",
    "a/x": "x\n",
    "node_modules/p/AGENTS.md": "Theirs.\n",
    "node_modules/p/x": "x\n",
    "../home/AGENTS.md": "Private.\n",
    "../home/x": "x\n",
    "linked/x": "x\n",
    "loop/x": "x\n",
  });
  box.sh("ln -s ../../home/AGENTS.md linked/AGENTS.md; ln -s AGENTS.md loop/AGENTS.md; mkfifo loop/CLAUDE.md");
  const chat = await box.open();
  expect(headings(await chat.read("a/x", "a/AGENTS.md", "node_modules/p/x", "~/x", "linked/x", "loop/x"))).toEqual([]);
  expect(headings(await chat.read("a/x"))).toEqual([]);
});

test("long instructions leave most of the budget to the file, and cannot be overwritten unread", async () => {
  const box = boxWith({ "a/AGENTS.md": numbered(3000, (n) => `Rule ${n}.`), "a/x": numbered(3000) });
  const chat = await box.open({}, ["--max-tokens", "1000"]);
  const { text } = ok(await chat.read("a/x"));
  expect(text).toMatch(
    /ReadFiles with "a\/AGENTS.md:\d+-"\]\n\na\/x: lines 1-\d{2,} of 3000[\s\S]*read on with a\/x:\d+-\]$/,
  );
  refused(await chat.edit({ file_path: "a/AGENTS.md", content: "x\n" }), /Read a\/AGENTS.md:1- first/);
});
