// The history lasts, and the store stays within its limits.
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { makeBox } from "../support/box.ts";
import { ok, refused, until } from "../support/checks.ts";
import { interrupt, killServer, opaque, sql, stateOf, stepwise, undo, undoAll } from "./acts.ts";
import { treeOf } from "./tree.ts";

const age = (box, days) => sql(box, `UPDATE changes SET at = at - ${days} * 86400000`);
const guardianOf = (box) => box.processes().find(({ command }) => / guardian\b/.test(command)).pid;

test("content is stored once across servers, and a restart takes over the snapshot", async () => {
  const box = makeBox();
  box.sh("echo same >a; echo same >b; echo other >c");
  const chats = [await box.open(), await box.open()];
  for (const chat of chats) await chat.run("true");
  for (const chat of chats) await chat.close();
  box.sh("rm c");
  const again = await box.open();
  expect((await again.run("rm a")).field("changed")).toBe("1 deleted (a)");
  expect(sql(box, "SELECT (SELECT count(*) FROM contents), count(*) FROM snapshots")).toEqual([2, 2]);
  expect(sql(box, "SELECT (SELECT count(*) FROM retained) + count(*) FROM running")).toEqual([0]);
});

test("a full store drops only what is over a day old, and says what it could not save", async () => {
  const box = makeBox();
  const kept = randomBytes(300_000);
  box.put("kept", kept);
  const chat = await box.open({}, ["--undo-size", "3MiB"]);
  const fill = (through) => through.run(opaque(box, "head -c 300000 /dev/urandom >f"));
  const replies = [];
  for (let n = 0; n < 12; n++) replies.push(await fill(chat));
  expect(replies.at(-1).text).toContain("Undo has no copy of what was in f.");
  expect(sql(box, "SELECT count(*) FROM changes")).toEqual([12]);
  expect(sql(box, "SELECT total(length(packed)) FROM contents")[0]).toBeLessThan(3 * 2 ** 20);
  refused(await undo(chat, replies.at(-1)), /no reliable copy/);
  ok(await undo(chat, await chat.run(opaque(box, "rm kept"))));
  await chat.close();
  age(box, 2);
  const next = await box.open({}, ["--undo-size", "3MiB"]);
  await fill(next);
  ok(await undo(next, await fill(next)));
  refused(await undo(next, replies[0]), /no change with the undo id/);
  ok(await undo(next, await next.run("rm kept")));
  expect(box.get("kept", null).equals(kept)).toBe(true);
});

test("what a running command has overwritten outlasts a sweep", async () => {
  const box = makeBox();
  box.sh(`echo precious >f; git init -q; git add f; git commit -qm one; git branch topic`);
  const chat = await box.open();
  const job = await stepwise(box, chat, "echo gone >f; git branch -D topic", ":");
  await job.next();
  await box.cli("undo", "--forget", (await chat.run("echo 1 >g")).field("undo_id"));
  await job.next();
  ok(await undoAll(chat, await job.result()));
  expect(box.sh("cat f; git branch --list topic")).toBe("precious\n  topic\n");
});

test("changes and unused snapshots go after seven days, and the file shrinks", async () => {
  const box = makeBox();
  box.put("f", randomBytes(7_000_000));
  const chat = await box.open();
  await chat.run("rm f");
  await chat.close();
  age(box, 8);
  sql(box, "UPDATE snapshots SET usedAt = usedAt - 8 * 86400000");
  await (await box.serve(["--no-checkpoints"])).call("Initialize");
  const left = "SELECT (SELECT count(*) FROM contents) + (SELECT count(*) FROM changes) + count(*) FROM entries";
  await until("the trim", () => sql(box, left)[0] === 0 && sql(box, "PRAGMA page_count")[0] < 1100);
});

test("the history of the first release opens whole, and can be undone", async () => {
  const box = makeBox();
  // That release wrote the fixture in a workspace that it left as this script does. Only its path has been replaced.
  box.sh("umask 022; mkdir sub; echo deps/ >.gitignore; echo new >edited; echo m >sub/to; echo 2 >slow");
  box.put(`${stateOf(box)}/undo.db`, readFileSync(`${import.meta.dir}/../fixtures/undo-version-1.db`));
  const shift = "unixepoch() * 1000 - 60000 - (SELECT max(at) FROM changes)";
  const [by] = sql(box, `SELECT ${shift}`);
  sql(
    box,
    `UPDATE changes SET workspace = '${box.ws}', steps = replace(steps, '/WORKSPACE', '${box.ws}'),
    at = at + ${by}, startedAt = startedAt + ${by}`,
  );
  const { stdout } = await box.cli("undo");
  expect(stdout.match(/^\w{6}(?= {2}\d)/gm)).toEqual(["jcp3p8", "3zgnwn", "d6rdja", "tey5bz", "x5yc3a"]);
  expect(stdout).toMatch(/1 modified \(slow\)\n +unsure.*1 removed \(made\).*3 deleted \(caf.*, src\/a, src\/link\)/s);
  await box.cli("undo", "--forget", "d6rdja");
  const [chat, inode] = [await box.open(), statSync(box.path("sub/to")).ino];
  const take = (undo_id, more) => chat.call("EditFiles", { undo_id, ...more });
  refused(await take("jcp3p8"), /ran in the background/);
  ok(await take("jcp3p8", { undo_paths: ["slow"] }));
  for (const id of ["3zgnwn", "tey5bz"]) ok(await take(id));
  expect(ok(await take("x5yc3a")).text).toContain("Not covered by undo: deps/ (deleted; ignored).");
  expect(box.sh("cat slow made edited from src/link; od -An -tx1 caf*")).toMatch(/^1\nx\nold\nm\none\n\s*00\s+01\s*$/);
  expect([statSync(box.path("from")).ino, statSync(box.path("src/a")).mode & 0o777]).toEqual([inode, 0o750]);
});

test("another server finishes a dead one's command, without the edits that were made meanwhile", async () => {
  const box = makeBox();
  box.sh("mkdir src; echo 1 >src/a; echo 1 >b; git init -q; git add b; git commit -qm one; git branch topic");
  const chat = await box.open();
  const job = await stepwise(box, chat, "rm -r src", "rm b; git branch -D topic");
  await job.next();
  await chat.run("echo 1 >later");
  await killServer(box, chat);
  const next = await box.open();
  ok(await next.edit({ file_path: "edited", mode: "replace", content: "x" }));
  await job.next();
  const done = await job.result(next);
  expect([done.field("changed"), done.field("git")]).toEqual([
    "2 deleted (b, src/a)",
    expect.stringContaining("topic"),
  ]);
  ok(await undoAll(next, done));
  expect(box.sh("cat src/a b later edited; git branch --list topic")).toBe("1\n1\n1\nx  topic\n");
});

test("with the server and the guardian both killed, the person finds the change and the model is told", async () => {
  const box = makeBox();
  box.put("f", "precious");
  const chat = await box.open();
  await chat.run("rm f; echo done; sleep 100", { wait_for: "done" });
  const guardian = guardianOf(box);
  await killServer(box, chat);
  await killServer(box, { pid: guardian });
  const [id] = (await box.cli("undo")).stdout.match(/^\w{6}(?= .*rm f)/m);
  const next = await box.serve();
  expect((await next.shell({ thread_id: chat.thread, command: "true" })).text).toContain(`undo_id is ${id}`);
  expect((await box.cli("undo", id)).code).toBe(0);
  expect(box.get("f")).toBe("precious");
});

test("a server that is killed while it records a command loses none of it", async () => {
  const box = makeBox();
  box.sh("for n in {1000..3999}; do echo old $n >$n; done");
  const [before, chat] = [treeOf(box.ws), await box.open()];
  await chat.run(opaque(box, ":"));
  const job = await stepwise(box, chat, "for n in *; do echo new $n >$n; done");
  await job.next();
  await until("the recording", () => sql(box, "SELECT (SELECT count(*) FROM differences) + count(*) FROM changes")[0]);
  await killServer(box, chat);
  const next = await box.open();
  const done = await job.result(next);
  expect(done.field("changed")).toMatch(/^3000 modified/);
  ok(await undoAll(next, done));
  expect(treeOf(box.ws)).toEqual(before);
});

test("a damaged store is set aside, and undo goes on with a new one", async () => {
  const box = makeBox();
  box.put("f", "1");
  box.put(`${stateOf(box)}/undo.db`, "not a database, though long enough to be taken for one");
  const chat = await box.open();
  ok(await undo(chat, await chat.run("rm f")));
  expect([box.get("f"), box.sh(`cat ${stateOf(box)}/undo.db.damaged-*`)]).toEqual([
    "1",
    expect.stringContaining("not a"),
  ]);
});

test("a store that is damaged under a running server is replaced too", async () => {
  const box = makeBox();
  box.put("f", "1");
  const chat = await box.open({}, [], { stderr: "ignore" });
  await chat.run(opaque(box, ":"));
  // The write makes the server drop its cached pages.
  sql(box, "UPDATE snapshots SET usedAt = usedAt + 1");
  sql(box, "PRAGMA wal_checkpoint(TRUNCATE)");
  box.sh(`dd if=/dev/urandom of=${stateOf(box)}/undo.db bs=4096 seek=1 count=60 conv=notrunc`);
  ok(await undo(chat, await chat.run("rm f")));
  expect([box.get("f"), box.sh(`ls ${stateOf(box)}`)]).toEqual(["1", expect.stringContaining("undo.db.damaged-")]);
});

test("waiting for a locked store holds up no other call", async () => {
  const box = makeBox();
  const chat = await box.open();
  await chat.run("echo 1 >f");
  using lock = new Database(`${stateOf(box)}/undo.db`);
  lock.run("PRAGMA busy_timeout = 5000; BEGIN IMMEDIATE");
  const editing = chat.edit({ file_path: "g", mode: "replace", content: "x" });
  ok(await chat.read("f"));
  expect(box.has("g")).toBe(false);
  lock.run("COMMIT");
  ok(await undo(chat, ok(await editing)));
});

test("an edit that has written its files succeeds though the store is then locked, and stays after a kill", async () => {
  const box = makeBox();
  const names = Array.from({ length: 200 }, (_, n) => `f${1000 + n}`);
  const files = names.map((file_path) => ({ file_path, mode: "replace", content: "new\n" }));
  const chat = await box.open({}, ["--no-checkpoints"]);
  for (;;) {
    box.sh("rm -f f1*");
    let editing: Promise<unknown> | undefined;
    const stopped = await interrupt(chat, box.path("f1000"), "new", () => (editing = chat.edit(...files)));
    using lock = new Database(`${stateOf(box)}/undo.db`);
    const isMidway = stopped && !box.has("f1199");
    if (isMidway) lock.run("BEGIN IMMEDIATE");
    process.kill(chat.pid, "SIGCONT");
    const done = ok(await editing);
    if (!isMidway) continue;
    await killServer(box, chat);
    lock.run("COMMIT");
    const next = await box.open();
    expect(names.every(box.has)).toBe(true);
    ok(await undo(next, done));
    break;
  }
  expect(names.some(box.has)).toBe(false);
});

test("--undo-size holds though many files are read at once", async () => {
  const box = makeBox();
  const chat = await box.open({}, ["--undo-size", "3MiB"]);
  // The large file does not fit, which makes the store measure itself while the others are still on their way into it.
  const fill = (n) => `head -c 900000 /dev/urandom >${n}a; head -c 5000000 /dev/urandom >${n}b`;
  ok(await chat.run(opaque(box, [1, 2, 3, 4, 5, 6].map(fill).join("; "))));
  const [stored] = sql(box, "SELECT total(length(packed)) FROM contents");
  expect(stored).toBeGreaterThan(900_000);
  expect(stored).toBeLessThan(3 * 2 ** 20);
});
