// `belay diff`: what chats did, and never what a person did.

import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { githubToken } from "../secrets/samples.ts";
import { executable, makeBox } from "../support/box.ts";
import { numbered, ok } from "../support/checks.ts";
import { changedLines, diff, ROWS, replace, run, runUnsure } from "./support.ts";

async function withRows() {
  const box = makeBox();
  box.put("a.txt", ROWS);
  return { box, chat: await box.open() };
}

test("edits and commands add up to one diff, without what came and went", async () => {
  const { box, chat } = await withRows();
  expect(await box.cli("diff")).toMatchObject({ code: 0, stdout: "", stderr: expect.stringMatching(/no change/) });
  await replace(chat, "a.txt", "row 3;", "draft");
  box.sh("echo by-hand >mine.txt");
  await run(chat, "sed -i.bak s/draft/final/ a.txt; mkdir -p new/deep; echo x >new/deep/b.txt");
  await run(chat, "rm a.txt.bak");
  expect(await diff(box)).toBe(
    "modified a.txt (+1 -1)\n--- a/a.txt\n+++ b/a.txt\n@@ -1,6 +1,6 @@\n row 1;\n row 2;\n-row 3;\n+final\n row 4;\n row 5;\n row 6;\n" +
      "created new/deep/b.txt (+1)\n--- /dev/null\n+++ b/new/deep/b.txt\n@@ -0,0 +1,1 @@\n+x\n",
  );
  expect(await diff(box, "--stat")).toBe("modified a.txt (+1 -1)\ncreated new/deep/b.txt (+1)\n2 files, +2 -1\n");
  expect(await diff(box, "--stat", "new")).toBe("created new/deep/b.txt (+1)\n1 file, +1 -0\n");
  expect(box.sh(`cd new; ${executable} diff --stat`)).toStartWith("created deep/b.txt (+1)\n1 file");
});

test("a person's edit to other lines is left out, and the line numbers are those of the file", async () => {
  const { box, chat } = await withRows();
  await replace(chat, "a.txt", "row 10;", "first");
  box.put("a.txt", `mine\nmine too\n${box.get("a.txt")}`);
  await replace(chat, "a.txt", "row 25;", "second");
  box.put("a.txt", `${box.get("a.txt")}mine afterwards\n`);
  const text = await diff(box);
  expect(changedLines(text)).toEqual(["-row 10;", "+first", "-row 25;", "+second"]);
  expect(text.match(/^@@.*/gm)).toEqual(["@@ -9,7 +9,7 @@", "@@ -24,7 +24,7 @@"]);
});

test("a person's edit to the same lines splits the diff, and lines of theirs that a chat removed are shown", async () => {
  const { box, chat } = await withRows();
  await replace(chat, "a.txt", "row 10;", "first");
  box.put("a.txt", box.get("a.txt").replace("first", "mine"));
  await replace(chat, "a.txt", "mine", "second");
  const text = await diff(box);
  expect(changedLines(text)).toEqual(["-row 10;", "+first", "-mine", "+second"]);
  expect(text).toContain("[then, after changes that are not shown here]");

  box.put("b.txt", ROWS);
  box.put("b.kept", ROWS);
  await replace(chat, "b.txt", "row 2;", "chat");
  box.put("b.txt", `${box.get("b.txt")}precious\n`);
  await run(chat, "cp b.kept b.txt");
  expect(changedLines(await diff(box, "b.txt"))).toEqual(["-precious"]);
});

test("a file that a chat made does not show a person's additions", async () => {
  const { box, chat } = await withRows();
  ok(await chat.edit({ file_path: "new.txt", content: "one\ntwo\nthree\n" }));
  box.put("new.txt", `mine\n${box.get("new.txt")}`);
  await replace(chat, "new.txt", "three", "3");
  expect(await diff(box)).toEndWith("@@ -0,0 +1,3 @@\n+one\n+two\n+3\n");
});

test("what was undone is left out, by whomever, and comes back when the undo is undone", async () => {
  const { box, chat } = await withRows();
  const first = await replace(chat, "a.txt", "row 3;", "first");
  const second = await replace(chat, "a.txt", "row 5;", "second");
  const undo = /undo_id = (\w+)/.exec((await box.cli("undo", first)).stdout)[1];
  expect(changedLines(await diff(box))).toEqual(["-row 5;", "+second"]);
  expect(await diff(box)).not.toContain("first");
  // The person's undo is in this range, and the change that it took back is not.
  expect(changedLines(await diff(box, "--since", second))).toEqual(["-row 5;", "+second"]);
  await box.cli("undo", undo);
  expect(changedLines(await diff(box))).toEqual(["-row 3;", "+first", "-row 5;", "+second"]);
  const own = ok(await chat.call("EditFiles", { undo_id: second })).field("undo_id");
  expect(changedLines(await diff(box))).toEqual(["-row 3;", "+first"]);
  expect(changedLines(await diff(box, "--since", own))).toEqual(["-second", "+row 5;"]);
  await box.cli("undo", "--to", first);
  expect([await diff(box), box.get("a.txt")]).toEqual(["", ROWS]);
});

test("an undone change leaves no gap, and a chat's undo of a person's undo counts once", async () => {
  const { box, chat } = await withRows();
  await run(chat, "sed 1d a.txt >b.txt; mv b.txt a.txt");
  const middle = await replace(chat, "a.txt", "row 2;", "undone\nrow 2;");
  await replace(chat, "a.txt", "undone", "kept\nundone");
  await box.cli("undo", middle);
  expect(await diff(box)).toEndWith("+++ b/a.txt\n@@ -1,4 +1,4 @@\n-row 1;\n+kept\n row 2;\n row 3;\n row 4;\n");
  const made = await run(chat, "echo once >c.txt");
  ok(await chat.call("EditFiles", { undo_id: /undo_id = (\w+)/.exec((await box.cli("undo", made)).stdout)[1] }));
  expect(changedLines(await diff(box, "c.txt"))).toEqual(["+once"]);
});

test("unsure changes are listed, and their lines are shown only when a path is given", async () => {
  const { box, chat } = await withRows();
  await replace(chat, "a.txt", "row 3;", "sure");
  await runUnsure(chat, "echo perhaps >>a.txt; echo perhaps >b.txt");
  await replace(chat, "a.txt", "row 9;", "sure too");
  const text = await diff(box);
  expect(changedLines(text)).toEqual(["-row 3;", "+sure", "-row 9;", "+sure too"]);
  expect(text).toMatch(/^created b.txt \(\+1; unsure: it ran in the background; name it.*\n.*2 files.*belay diff \./m);
  expect((await diff(box, ".")).match(/^\+perhaps|^\[unsure\]/gm)).toEqual(["[unsure]", "+perhaps", "+perhaps"]);
});

test("lock files and generated files take one line unless they are named", async () => {
  const box = makeBox();
  const chat = await box.open();
  await run(chat, "mkdir app; seq 900 >app/package-lock.json; seq 9 >Cargo.lock; echo mine >app/lock.ts");
  await run(chat, "printf '// Code generated by stringer. DO NOT EDIT.\\npackage a\\n' >app/kind.go");
  for (const flags of [[], ["app"]]) expect(changedLines(await diff(box, ...flags))).toEqual(["+mine"]);
  expect(await diff(box)).toContain("created app/package-lock.json (+900; generated; name it to see all)\n");
  expect(changedLines(await diff(box, "app/package-lock.json"))).toHaveLength(900);
});

test("moves, modes, links, deletions, binary and huge files each get a true line", async () => {
  const { box, chat } = await withRows();
  box.sh(
    "mkdir old; echo 1 >old/one; echo 2 >old/two; echo s >run.sh; chmod 644 run.sh; echo gone >gone; ln -s gone link",
  );
  box.put("image.bin", Buffer.alloc(100));
  box.put("huge.txt", "a line\n".repeat(1_300_000));
  await replace(chat, "a.txt", "row 3;", "edited");
  await run(chat, "mv a.txt b.txt; mv old new; chmod 755 run.sh; rm gone; ln -sf run.sh link; mkdir empty");
  await run(chat, "echo x >>image.bin; cp huge.txt copy; echo x >>copy; mv copy huge.txt; mv b.txt c.txt");
  expect((await diff(box, "--stat")).split("\n")).toEqual([
    "moved a.txt → c.txt (+1 -1)",
    "created empty/",
    "deleted gone (-1)",
    "modified huge.txt (too large)",
    "modified image.bin (binary)",
    "modified link (link to gone → link to run.sh)",
    "moved old/one → new/one",
    "moved old/two → new/two",
    "modified run.sh (mode 644 → 755)",
    "9 files, +1 -2",
    "",
  ]);
  expect(await diff(box, "a.txt")).toContain("--- a/a.txt\n+++ b/c.txt\n");
  const moved = await run(chat, "mv run.sh other.sh; cp huge.txt copy; echo y >>copy; mv copy huge.txt");
  expect((await box.cli("undo", moved)).stderr).toBe("");
  expect(await diff(box, "--since", moved)).toBe("");
  await run(chat, "mv new old; rm c.txt");
  expect(await diff(box, "--stat")).toMatch(/^deleted a.txt \(-30\)\ncreated empty\/\ndeleted gone(?!.*old)/s);
});

test("a file that one call moves and edits is one move, which an undo of its new path takes back", async () => {
  const box = makeBox();
  box.put("a.txt", ROWS);
  const chat = await box.open();
  const files = [
    { file_path: "a.txt", search: "row 3;", replace: "row three;" },
    { file_path: "a.txt", mode: "move", to: "b.txt" },
  ];
  const undo_id = ok(await chat.call("EditFiles", { files })).field("undo_id");
  expect(await diff(box, "--stat")).toStartWith("moved a.txt → b.txt (+1 -1)\n1 file");
  ok(await chat.call("EditFiles", { undo_id, undo_paths: ["b.txt"] }));
  expect([box.get("a.txt"), box.has("b.txt")]).toEqual([ROWS, false]);
});

test("a file that one command renames and edits is one move, and a running command is named", async () => {
  const { box, chat } = await withRows();
  await run(chat, "mv a.txt b.txt; echo more >>b.txt");
  await chat.run("sleep 7602", { is_background: true, wait_for_seconds: 0 });
  expect(await diff(box, "--stat")).toMatch(/^moved a.txt → b.txt \(\+1\)\n1 file.*\nStill running.*`sleep 7602`/);
});

test("a file gives the same diff however it is saved", async () => {
  const box = makeBox();
  const text = "один\ntwo\nthree\n";
  const saved = {
    plain: text,
    crlf: text.replaceAll("\n", "\r\n"),
    cr: text.replaceAll("\n", "\r"),
    bom: `\ufeff${text}`,
    utf16: Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"),
  };
  for (const [name, data] of Object.entries(saved)) box.put(name, data);
  box.put("latin1", Buffer.from("caf\xe9\n", "latin1"));
  box.put("converted", "a\r\nb\r\n");
  const chat = await box.open();
  for (const name of Object.keys(saved)) {
    await replace(chat, name, "two", "zwei");
    expect(await diff(box, name)).toBe(
      `modified ${name} (+1 -1)\n--- a/${name}\n+++ b/${name}\n@@ -1,3 +1,3 @@\n один\n-two\n+zwei\n three\n`,
    );
  }
  await run(chat, String.raw`printf 'caf\350\n' >latin1; printf 'a\nb\n' >converted`);
  expect(changedLines(await diff(box, "latin1"))).toEqual(["-café", "+cafè"]);
  expect(await diff(box, "latin1")).toStartWith("modified latin1 (+1 -1; shown as Latin-1)");
  expect(await diff(box, "converted")).toBe("modified converted (CRLF → LF)\n");
});

test("escape sequences in names and content stay text, and secrets are hidden until the owner asks", async () => {
  const box = makeBox();
  box.put(".env", "DB_PASSWORD=first-Garden-41\n");
  const chat = await box.open();
  await run(
    chat,
    String.raw`printf '\033[2Jx\ry\n' >$'odd\033]0;t\a\n name'; echo z >$'caf\351'; ln -s $'\033[H\nx' link`,
  );
  await run(
    chat,
    `sed -i.old s/first/other/ .env; rm .env.old; echo 'use ${githubToken}' >notes; cut -d= -f2 .env >>notes`,
  );
  const text = await diff(box);
  expect(text).not.toMatch(/[^\P{Cc}\n]|Garden/u);
  expect(text).not.toContain(githubToken);
  expect(text).toContain(String.raw`created "odd\u001b]0;t\u0007\n name" (+1)`);
  expect(text).toContain(String.raw`+\u{1b}[2Jx\u{d}y`);
  expect(text).toMatch(/^-DB_PASSWORD=\[REDACTED:\w+\]\n\+DB_PASSWORD=\[REDACTED/m);
  expect(await diff(box, "--reveal")).toContain("-DB_PASSWORD=first-Garden-41\n+DB_PASSWORD=other-Garden-41");
  expect((await chat.run("belay diff --reveal")).output).toMatch(/does not work from a Belay shell/);
});

test("a hunk inside a private key shows none of it", async () => {
  const box = makeBox();
  const body = numbered(20, (row) => Bun.SHA512.hash(String(row), "base64").slice(0, 64));
  box.put("id.pem", `-----BEGIN PRIVATE KEY-----\n${body}-----END PRIVATE KEY-----\n`);
  await run(await box.open(), "sed -i.old 10d id.pem; rm id.pem.old");
  expect(
    (await diff(box))
      .split("\n")
      .slice(4, -1)
      .map((line) => line.slice(1)),
  ).toEqual(Array(7).fill("[REDACTED:private-key]"));
});

test("git's changes, other folders, other threads and dropped history", async () => {
  const { box, chat } = await withRows();
  box.sh("git init -q; git add .; git commit -qm start; mkdir ../elsewhere; echo old >../home/.npmrc");
  await run(chat, "git branch topic");
  await run(chat, "echo new >~/.npmrc");
  const forgotten = await replace(chat, "a.txt", "row 3;", "forgotten");
  const other = await box.open({ any_workspace_path: box.path("../elsewhere") });
  ok(
    await other.edit({ file_path: "theirs.txt", content: "t\n" }, { file_path: box.path("visit.txt"), content: "v\n" }),
  );
  await box.cli("undo", "--forget", forgotten);
  expect((await diff(box, "--stat")).replaceAll(box.dir, "")).toMatch(
    /^modified \/home\/.npmrc \(\+1 -1; outside the workspace\)\ncreated visit.txt.*\ngit: .*topic.*\n2 files.*\nLeft out: 1 change /,
  );
  expect(changedLines(await diff(box, "--thread", other.thread))).toEqual(["+t", "+v"]);
  expect(await diff(box, "--since", "2999-01-01")).toBe("");
  expect((await box.cli("diff", "--thread", "nope")).stderr).toContain("no thread nope");
  expect(await box.cli("diff", "--since", "soon")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("not an age"),
  });
});

test("the first release's history has a diff", async () => {
  const box = makeBox();
  const path = box.put(
    "../home/.local/state/belay/undo.db",
    readFileSync(`${import.meta.dir}/../fixtures/undo-version-1.db`),
  );
  {
    using database = new Database(path);
    database.run("UPDATE changes SET workspace = ?1, steps = replace(steps, '/WORKSPACE', ?1)", [box.ws]);
  }
  const text = await diff(box, "--stat");
  expect(text).toMatch(/^modified edited \(\+1 -1\)$/m);
  expect(text).toMatch(/^moved from → sub\/to$/m);
  expect(text).toMatch(/^modified slow .*unsure/m);
  expect(text).not.toContain("made");
});
