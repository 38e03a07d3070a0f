// An undo never does harm.
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import * as fc from "fast-check";
import { mergeText } from "../../src/undo/history/merge.ts";
import { userInLsof } from "../../src/undo/open-files.ts";
import { fileClockLag, isOlderThan } from "../../src/undo/snapshot/moves.ts";
import { makeBox } from "../support/box.ts";
import { chatOver } from "../support/chat.ts";
import { numbered, ok, refused, seeded, testWith } from "../support/checks.ts";
import { opaque, startProgram, stepwise, undo, undoAll } from "./acts.ts";
import { treeOf } from "./tree.ts";

const withSqlite = testWith("sqlite3");

test.if(process.platform === "linux")(
  "a new file is not taken for one that was moved in, however far the files' clock is behind",
  () => {
    const box = makeBox();
    const startedAt = Date.now() + 500;
    const clockLagMs = fileClockLag(startedAt);
    box.put("new.txt", "a");
    const stats = statSync(`${box.ws}/new.txt`);
    expect(isOlderThan({ startedAt, clockLagMs }, stats)).toBe(false);
    expect(isOlderThan({ startedAt: startedAt + 600_000, clockLagMs }, stats)).toBe(true);
  },
);

test("a merge applies edits to different lines, and refuses different edits to one line", () => {
  const edit = fc.constantFrom("keep", "keep", "keep", "change", "delete");
  const counts = { merged: 0, refused: 0 };
  const rows = fc.array(fc.tuple(edit, edit), { minLength: 1, maxLength: 8 });
  const property = fc.property(rows, fc.constantFrom("\n", "\r\n"), (pairs, end) => {
    const line = (how, side, n) => ({ keep: `é${n}${end}`, change: `${side}${n}${end}`, delete: "" })[how];
    const text = (pick) => Buffer.from(pairs.map(pick).join(""));
    const [base, a, b] = [
      (_, n) => line("keep", "", n),
      ([x], n) => line(x, "a", n),
      ([, y], n) => line(y, "b", n),
    ].map(text);
    const merged = mergeText(base, a, b);
    const overlaps = pairs.filter((pair) => !pair.includes("keep"));
    if (overlaps.some((pair) => pair.includes("change"))) expect(merged).toBeUndefined();
    else if (merged || !overlaps.length)
      expect(merged).toEqual(text(([x, y], n) => (x === "keep" ? line(y, "b", n) : line(x, "a", n))));
    counts[merged ? "merged" : "refused"]++;
  });
  fc.assert(property, seeded(500));
  expect(Math.min(counts.merged, counts.refused)).toBeGreaterThan(50);
});

test("a merge glues no lines together, orders no insertions, and leaves binary data alone", () => {
  const merge = (...texts) => mergeText(...texts.map((text) => Buffer.from(text)))?.toString();
  expect(merge("a\nb\n", "a\nb", "a\nb\nc\n")).toBeUndefined();
  expect(merge("a\n", "a\nx\n", "a\ny\n")).toBeUndefined();
  expect(merge("\0\na\nb\n", "\0\nA\nb\n", "\0\na\nB\n")).toBeUndefined();
  expect(merge("a\nb", "A\nb", "a\nB")).toBe("A\nB");
});

test("later changes to other lines are kept, for an edit, a command and a range", async () => {
  const box = makeBox();
  const rows = (changes) => numbered(60, (n) => changes[n] ?? `row ${n};`);
  const chat = await box.open();
  await chat.read(box.put("f", rows({})));
  const first = ok(await chat.edit({ file_path: "f", search: "row 51;", replace: "edit" }));
  box.put("f", rows({ 8: "person", 51: "edit" }));
  const second = await chat.run("sed 's/row 30;/command/' f >t; mv t f");
  const undone = ok(await undo(chat, first));
  expect([undone.text, box.get("f")]).toEqual([
    expect.stringContaining("Merged with later"),
    rows({ 8: "person", 30: "command" }),
  ]);
  refused(await undo(chat, first), /Nothing to undo/);
  ok(await undo(chat, undone));
  ok(await undo(chat, first, { undo_later: true }));
  expect(box.get("f")).toBe(rows({ 8: "person" }));
  box.put("f", rows({ 30: "person" }));
  refused(await undo(chat, second), /would lose later changes to f/);
});

test("the only copy of a file that was moved in is never removed", async () => {
  const box = makeBox();
  box.sh("echo 1 >../download; echo 2 >a; echo 3 >b; echo mine >c; echo theirs >../c; sleep 0.05");
  const chat = await box.open({}, ["--unprotected"]);
  const script = "mv ../download ../c .; echo 4 >../t; mv ../t new; mv a a.old; cp -p a.old a; mv b d; echo 5 >>d";
  const done = await chat.run(opaque(box, script));
  expect(done.text).toContain("so undo will not remove: c, download.");
  refused(await undoAll(chat, done), /only copy of c, download/);
  box.sh("mv c ..");
  ok(await undo(chat, done, { undo_paths: ["!download"] }));
  expect(box.sh("grep -r . | sort")).toBe("a:2\nb:3\nc:mine\ndownload:1\n");
});

test("undoing only the new name of a moved file puts it back", async () => {
  const box = makeBox();
  box.sh("mkdir d; echo 1 >d/a; echo 2 >d/b");
  const chat = await box.open();
  ok(await undo(chat, await chat.run("mv d/a moved; rm -r d"), { undo_paths: ["moved"] }));
  expect(box.sh("grep -r .")).toBe("d/a:1\n");
});

test("undoing only a backup's name never removes the last copy", async () => {
  const box = makeBox();
  const chat = await box.open();
  const start = async (script) => {
    box.sh(`rm -rf ${box.ws}/*; ${script}; sleep 0.05`);
    return treeOf(box.ws);
  };
  for (const [setUp, command] of [
    ["echo old >c", "mv c c.bak"],
    ["echo old >c", "mv c saved; echo more >>saved"],
    ["ln -s somewhere c", "mv c saved"],
    ["mkdir -p c/empty; echo same >c/a; echo same >c/b; touch c/zero; ln -s a c/link", "mv c saved"],
  ]) {
    const before = await start(setUp);
    ok(await undo(chat, await chat.run(command), { undo_paths: [command.split(/[ ;]/)[2]] }));
    expect(treeOf(box.ws), command).toEqual(before);
  }
  for (const command of ["mv c saved; echo new >c", "cp c saved; echo new >c", "mv c saved; echo 2 | tee -a saved c"]) {
    const before = await start("echo old >c");
    const done = await chat.run(command);
    refused(await undo(chat, done, { undo_paths: ["saved"] }), /only copy of saved/);
    ok(await undo(chat, done, { undo_paths: ["c"] }));
    ok(await undo(chat, done, { undo_paths: ["saved"] }));
    expect(treeOf(box.ws), command).toEqual(before);
  }
});

testWith("python3")("a copy whose source the command then removed is the only copy", async () => {
  const box = makeBox();
  const chat = await box.open();
  await chat.run("d=$(mktemp -d -p $BELAY_TEMP_DIR); f=$d/download");
  for (const command of [
    "cp $f . && rm $f",
    "(trap 'rm $f' EXIT; cp $f .)",
    'cat "${f}" >download; rm -f "${f}" stale',
    'for one in $(ls $d/*); do cp "$one" . && rm "$one"; done',
    `python3 -c "import os, shutil; tmpdir = '$d'; shutil.copy(tmpdir + '/download', '.'); os.remove(tmpdir + '/download')"`,
  ]) {
    await chat.run("rm -f download; echo 1 >stale; echo precious >$f");
    refused(await undoAll(chat, await chat.run(command)), /only copy of download/);
  }
  for (const command of [
    "echo 1 >$f; cp $f made; rm $f",
    'cp stale made; rm -f "$f"',
    'n=$(echo ade); echo install it; rm -rf "./m$n"; mkdir "./m$n"; cp stale "./m$n"',
    't=$(mktemp -p $d); sort -o "$t" download; cp "$t" made; rm "$t"',
    'for one in $(ls stale); do gzip -c "$one" >made; rm "$one"; done',
  ]) {
    await chat.run("echo 2 >stale");
    ok(await undo(chat, await chat.run(command)));
    expect(box.has("made"), command).toBe(false);
  }
});

testWith("python3")("a file that a script file copies in and then removes is the only copy", async () => {
  const box = makeBox();
  const chat = await box.open();
  const [temp, hidden] = [`${box.dir}/in tray`, `${box.home}/.cache/scans`];
  const move = (source) => `import glob, os, shutil, sys\nfor f in ${source}: shutil.copy(f, 'kept'); os.remove(f)\n`;
  const cases = [
    [temp, "python3 job", move(`['${temp}/scan-1']`)],
    [temp, `python3 job '${temp}'`, move("glob.glob(sys.argv[1] + '/*')")],
    [hidden, "python3 job", move("glob.glob(os.path.expanduser('~/.cache/scans/scan-*'))")],
    [hidden, "sh job", 'cp -p "$HOME/.cache/scans/scan-1" kept && rm -r "$HOME/.cache/scans"'],
  ];
  for (const [index, [folder, command, script]] of cases.entries()) {
    const content = `precious ${index}\n`.repeat(index % 2 ? 1 : 1000);
    box.put(`${folder}/scan-1`, content);
    box.put("job", script);
    refused(await undoAll(chat, await chat.run(command)), /only copy of kept/);
    expect([box.has(`${folder}/scan-1`), box.get("kept")]).toEqual([false, content]);
  }
  // The source stays, or only a file of the same size goes.
  for (const script of [`cp '${temp}/scan-1' made`, `echo 456 >made; rm '${temp}/scan-1'`]) {
    box.put(`${temp}/scan-1`, "123\n");
    ok(await undo(chat, await chat.run(opaque(box, script))));
    expect(box.has("made"), script).toBe(false);
  }
  for (const path of ["version", `${temp}/version`]) box.put(path, "1.0\n".repeat(2000));
  ok(await undo(chat, await chat.run(opaque(box, `sed -i s/0/1/ version; rm -r '${temp}'`))));
  expect(box.get("version")).toBe("1.0\n".repeat(2000));
});

test("a deleted database of any name is not restored while it is open", async () => {
  const box = makeBox();
  using app = new Database(box.path("History"));
  app.run("create table t(x)");
  const chat = await box.open();
  refused(await undo(chat, await chat.run("rm History")), /database file History open/);
});

const WITH_JOURNAL = `sqlite3 app.data 'pragma journal_mode=wal; create table t(x); insert into t values (1)'
  sqlite3 app.data '.dbconfig no_ckpt_on_close on' 'insert into t values (2)'`;
const rowsOf = (box) => box.sh("sqlite3 app.data 'pragma integrity_check; select group_concat(x) from t'");

withSqlite("a database is restored with its journal, or not at all", async () => {
  const box = makeBox();
  box.sh(WITH_JOURNAL);
  const chat = await box.open();
  const done = await chat.run("sqlite3 app.data 'delete from t; vacuum'");
  refused(await undo(chat, done, { undo_paths: ["app.data"] }), /app\.data would be restored without app\.data-wal/);
  ok(await undo(chat, done));
  expect(rowsOf(box)).toBe("ok\n1,2\n");
});

withSqlite("a database is not restored under a journal that came later", async () => {
  const box = makeBox();
  box.sh("sqlite3 app.data 'pragma journal_mode=wal; create table t(x); insert into t values (1)'");
  const chat = await box.open();
  const done = await chat.run("sqlite3 app.data 'delete from t'");
  box.sh("sqlite3 app.data '.dbconfig no_ckpt_on_close on' 'insert into t values (3)'");
  refused(await undo(chat, done), /without app\.data-wal/);
});

withSqlite("changes to a journal alone are undone one after another", async () => {
  const box = makeBox();
  box.sh(WITH_JOURNAL);
  const chat = await box.open();
  const first = await chat.run("sqlite3 app.data '.dbconfig no_ckpt_on_close on' 'insert into t values (3)'");
  const second = await chat.run("sqlite3 app.data 'delete from t'");
  for (const done of [second, first]) ok(await undo(chat, done));
  expect(rowsOf(box)).toBe("ok\n1,2\n");
});

for (const command of ["sqlite3 app.db 'delete from t'", "rm app.db"]) {
  withSqlite(`a database that a program has open is not restored after: ${command}`, async () => {
    const box = makeBox();
    const app = new Database(box.path("app.db"));
    app.run("create table t(x); insert into t values (1)");
    const chat = await box.open();
    const done = await chat.run(command);
    refused(
      await undo(chat, done),
      new RegExp(`process ${process.pid}\\) has the database file app\\.db open.*Stop it`),
    );
    app.close();
    ok(await undo(chat, done));
    expect(box.sh("sqlite3 app.db 'select x from t'")).toBe("1\n");
  });
}

test("a database that is a folder is restored whole, and not while it is open", async () => {
  const box = makeBox();
  box.sh("mkdir level; cd level; echo 1 >CURRENT; : >LOCK; echo 1 >000001.log");
  const chat = await box.open();
  const done = await chat.run("cd level; echo 2 >CURRENT; rm 000001.log; cd ..");
  refused(await undo(chat, done, { undo_paths: ["level/CURRENT"] }), /without level\/000001\.log/);
  const program = await startProgram(box, "sh", "-c", "exec 3<level/LOCK; echo; read line");
  refused(await undo(chat, done), /level\/LOCK open/);
  await program.stdin.end();
  await program.exited;
  ok(await undo(chat, done));
});

test("lsof's output names the program that has a file open", () => {
  const output = "p12\ncnode\nfcwd\nn/w\nf7\nn/w/other\np34\ncmy app\nf3\nn/w/app.db\n";
  expect(userInLsof(output, (path) => path === "/w/app.db")).toEqual({ path: "/w/app.db", pid: 34, program: "my app" });
  expect(userInLsof(output, () => false)).toBeUndefined();
});

test("a slow command is unsure wherever it is shown, and its files must be named", async () => {
  const box = makeBox();
  box.env.BELAY_UNSURE_MS = "50";
  box.sh("echo 1 >mine; echo 1 >gone; echo 1 >also");
  const chat = await box.open();
  const done = await chat.run("sleep 0.1; echo 2 >mine; echo 3 >out; rm gone");
  const id = done.field("undo_id");
  for (const text of [done.text, (await box.cli("undo")).stdout, (await box.cli("undo", id, "--diff")).stdout]) {
    expect(text).toContain("unsure: it took over");
  }
  refused(await undo(chat, done), /overwrite or remove mine, out\..*undo_paths/);
  expect((await box.cli("undo", id)).stderr).toContain("--path .");
  ok(await undo(chat, done, { undo_paths: ["out"] }));
  expect(box.sh("grep -r . | sort")).toBe("also:1\nmine:2\n");
  ok(await undoAll(chat, done));
  ok(await undo(chat, await chat.run("sleep 0.1; rm also")));
  expect(box.sh("grep -r . | sort")).toBe("also:1\ngone:1\nmine:1\n");
});

test("a range leaves alone what a person saved beside a server, and what another chat did", async () => {
  const box = makeBox();
  box.sh("echo 1 >mine; echo 1 >removed");
  const chat = await box.open();
  const other = chatOver(chat.client);
  await other.initialize({ any_workspace_path: box.ws });
  const first = await chat.run("mkdir d; echo 1 >d/a");
  const server = await stepwise(box, chat, ":");
  box.sh("echo work >mine; echo work >d/new; rm removed");
  await chat.run("echo 1 >b");
  await server.next();
  await server.result();
  await other.run("echo 1 >theirs");
  const before = treeOf(box.ws);
  const undone = ok(await undo(chat, first, { undo_later: true }));
  expect(undone.text).toMatch(/Left alone.*: d\/new, mine, removed, theirs\./);
  expect(box.sh("grep -r . | sort")).toBe("d/new:work\nmine:work\ntheirs:1\n");
  ok(await undo(chat, undone));
  expect(treeOf(box.ws)).toEqual(before);
  ok(await undo(chat, first, { undo_later: true, undo_paths: ["."] }));
  expect(box.sh("grep -r . | sort")).toBe("mine:1\nremoved:1\n");
});

test("an undo of part of a change leaves a moved or compressed file on the disk", async () => {
  const box = makeBox();
  box.sh("echo rows >a.csv; echo other >b.csv");
  const chat = await box.open();
  ok(await undo(chat, await chat.run("gzip a.csv"), { undo_paths: ["a.csv.gz"] }));
  const first = await chat.run("mv b.csv old.csv; echo 1 >made");
  const job = await stepwise(box, chat, "echo new >b.csv");
  await job.next();
  await job.result();
  ok(await undo(chat, first, { undo_later: true }));
  expect(box.sh("grep -r . | sort")).toBe("a.csv:rows\nb.csv:new\nold.csv:other\n");
});

testWith("git")("a push to a bare repository is not undone from under a later one", async () => {
  const box = makeBox();
  box.sh("git init -q --bare r.git; git init -q; echo r.git >.gitignore; git add -A; git commit -qm one");
  const chat = await box.open();
  const done = await chat.run("git push -q r.git main:a");
  box.sh("git commit -q --allow-empty -m two; git push -q r.git main:b");
  refused(await undo(chat, done), /r\.git/);
});

testWith("git")("an edit of a repository's hook is undone after a later commit", async () => {
  const box = makeBox();
  box.sh("git init -q; mkdir -p .git/hooks");
  const chat = await box.open();
  const done = ok(await chat.edit({ file_path: ".git/hooks/note", content: "1\n" }));
  box.sh("git commit -q --allow-empty -m one");
  ok(await undo(chat, done));
  expect(box.has(".git/hooks/note")).toBe(false);
});
