// The Review tool, as a model reads it.
import { expect, test } from "bun:test";
import { githubToken } from "../secrets/samples.ts";
import { makeBox } from "../support/box.ts";
import { ok, refused } from "../support/checks.ts";
import { countTokens } from "../support/tokens.ts";
import { changedLines, ROWS, replace, run } from "./support.ts";

const review = async (chat, args) => ok(await chat.call("Review", args));

test("it lists this thread's changes, their net diff and its held calls", async () => {
  const box = makeBox();
  box.put("a.txt", ROWS);
  const [chat, other] = [await box.open(), await box.open()];
  expect((await review(chat)).text).toBe("This thread has changed nothing.\nchanges = 0");
  const first = await replace(chat, "a.txt", "row 1;", "draft");
  const theirs = ok(await other.edit({ file_path: "theirs.txt", content: "t\n" })).field("undo_id");
  await other.run("sudo -n false");
  await replace(chat, "a.txt", "draft", "final");
  const held = (await chat.run("sudo -n true")).field("approval_id");
  const last = ok(await chat.run("mkdir sub; cd sub; echo new >b.txt")).field("undo_id");
  expect((await review(chat)).text.split("\n")).toEqual([
    "changes = 3",
    `${first} edit: 1 modified (a.txt)`,
    expect.stringMatching(/^\w{6} edit/),
    `${last} \`mkdir sub; cd sub; echo new >b.txt\`: 1 created (sub/b.txt)`,
    ..."files = 2|modified a.txt (+1 -1)|@@ -1,4 +1,4 @@|-row 1;|+final| row 2;| row 3;| row 4;".split("|"),
    ..."created sub/b.txt (+1)|@@ -0,0 +1,1 @@|+new".split("|"),
    expect.stringContaining("undo_later"),
    `held = ${held} \`sudo -n true\` (sudo or its like)`,
    expect.stringContaining("belay approve"),
  ]);
  for (const args of [{ since: last }, { path: "sub" }, { path: "b.txt" }]) {
    const reply = await review(chat, args);
    expect([reply.field("changes"), changedLines(reply.text)]).toEqual(["1", ["+new"]]);
  }
  expect((await review(chat, { path: "theirs.txt" })).text).toStartWith("This thread has changed nothing in");
  refused(await chat.call("Review", { since: theirs }), /This thread has no change/);
  refused(await chat.call("Review", { path: "*.txt" }), /no pattern/);
  refused(await chat.call("Review", { since: "a while" }), /not an age/);

  ok(await chat.call("EditFiles", { undo_id: first, undo_later: true }));
  const after = await review(chat);
  expect([after.field("files"), after.text.match(/; undone$/gm).length]).toEqual(["0", 3]);
});

test("much work keeps to the budget, and says how to get the rest", async () => {
  const box = makeBox();
  const chat = await box.open({}, ["--max-tokens", "2000"]);
  await run(
    chat,
    "seq 20000 >big.txt; echo small >small.txt; mkdir z; for n in $(seq 600); do echo $n >z/file$n; done",
  );
  for (let count = 0; count < 50; count++) ok(await chat.edit({ file_path: `z/more${count}`, content: "x\n" }));
  const [all, big] = [await review(chat), await review(chat, { path: "big.txt" })];
  for (const { text } of [all, big]) {
    expect(countTokens(text)).toBeLessThanOrEqual(2000);
    expect(text).not.toContain("characters left out");
  }
  expect([all.field("changes"), all.field("files")]).toEqual(["51", "652"]);
  expect(all.text).toMatch(
    /\[\d+ older, from \w{6}.*^created big.txt \(\+20000\)\ncreated small.*\[\d+ more files.*left out/ms,
  );
  const lines = changedLines(big.text).length;
  expect(lines).toBeGreaterThan(100);
  expect(big.text).toContain(`+${lines}\n[${20000 - lines} more lines`);
});

test("secrets and hidden files stay hidden, also when another server made the change", async () => {
  const box = makeBox();
  const wide = await box.open();
  await run(wide, `echo 'plans for the big launch' >plan.private; echo ${githubToken} >notes; echo open >open.txt`);
  await run(wide, "cp plan.private copy.txt");
  const narrow = Object.assign(await box.serve(["--hide", "*.private"]), { thread: wide.thread });
  const { text } = await review(narrow);
  expect(changedLines(text)).toEqual(["+[REDACTED:hidden-file]", "+[REDACTED:github-token]", "+open"]);
  expect(text.replace(/`.*`/g, "")).not.toContain("plan.private");
  expect(text).not.toContain("big launch");
  refused(await narrow.call("Review", { path: "plan.private" }), /hidden/);
});

test("a call that the owner has denied is told so, until the owner thinks again", async () => {
  const box = makeBox();
  const chat = await box.open({}, ["--confirm=all"]);
  const id = refused(await chat.run("touch made"), /approval/).field("approval_id");
  expect((await box.cli("approve", "--deny", id)).stdout).toContain("Denied");
  expect((await box.cli("approve")).stdout).toContain("Nothing is waiting");
  const { text } = await review(chat);
  expect(text).toContain(`notice = The user denied the held call ${id}`);
  expect(text).not.toContain("held =");
  refused(await chat.run("touch made"), /^The user denied this call/);
  expect(box.has("made")).toBe(false);
  await box.cli("approve", id);
  ok(await chat.run("touch made"));
  expect(box.has("made")).toBe(true);
});
