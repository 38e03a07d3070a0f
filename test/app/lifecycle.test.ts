// A command's result and an edit's success must survive other servers, dead guardians and troubled state files.
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { mkdirSync, readdirSync } from "node:fs";
import { executable, makeBox } from "../support/box.ts";
import { ok, refused, testWith, until } from "../support/checks.ts";

const STATE = "../home/.local/state/belay";
const WAIT_FOR_GO = "until [ -e ../go ]; do sleep 0.02; done";

const logOf = async (box) =>
  (await box.cli("log", "--json")).stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

function killGuardian(box) {
  const [guardian] = box.processes().filter(({ command }) => / guardian /.test(command));
  process.kill(guardian.pid, "SIGKILL");
}

test("a second server gives a command's undo id, and the log has its end once", async () => {
  const box = makeBox();
  const [first, second] = [await box.open(), await box.serve()];
  second.thread = first.thread;
  await first.run(`touch made; echo started; ${WAIT_FOR_GO}`, { wait_for: "started" });
  const collecting = second.shell({ status_check: true });
  box.put("../go", "");
  const id = ok(await collecting).field("undo_id");
  expect(id).toBeDefined();
  await until("the log has it", async () => (await logOf(box)).some(({ undoId }) => undoId === id));
  expect((await first.shell({ status_check: true })).field("undo_id")).toBe(id);
  expect((await logOf(box)).filter(({ outcome }) => outcome === "exit 0")).toHaveLength(1);
});

test("when the guardian is killed during a call, its reply has the undo id", async () => {
  const box = makeBox();
  box.put("a.txt", "only\n");
  const chat = await box.open();
  const running = chat.run(`rm a.txt; ${WAIT_FOR_GO}`);
  await until("the file is gone", () => !box.has("a.txt"));
  killGuardian(box);
  const reply = refused(await running, /shells were ended/);
  ok(await chat.call("EditFiles", { undo_id: reply.field("undo_id") }));
  expect(box.get("a.txt")).toBe("only\n");
});

test("when both the server and the guardian are killed, the log gets the command's end and its undo id", async () => {
  const box = makeBox();
  const [first, second] = [await box.open(), await box.serve()];
  second.thread = first.thread;
  await first.run(`touch made; echo started; ${WAIT_FOR_GO}`, { wait_for: "started" });
  process.kill(first.pid, "SIGKILL");
  await first.close();
  killGuardian(box);
  const { text } = ok(await second.run("true"));
  const ends = (await logOf(box)).filter(({ outcome }) => outcome === "ended with its shell");
  expect(ends).toHaveLength(1);
  expect(text).toContain(ends[0].undoId);
});

test("a thread database that cannot be opened is named as the reason that a thread is not found", async () => {
  const box = makeBox();
  mkdirSync(box.path(`${STATE}/threads.db`), { recursive: true });
  const chat = await box.serve();
  refused(await chat.run("true", { thread_id: "abc123" }), /threads\.db/);
});

for (const next of [{ status_check: true }, { command: "true" }]) {
  test(`when the guardian is killed between calls, the next ${Object.keys(next)} gives the undo id once`, async () => {
    const box = makeBox();
    const chat = await box.open();
    await chat.run(`touch made; echo started; ${WAIT_FOR_GO}`, { wait_for: "started" });
    killGuardian(box);
    await until("the log has it", async () => (await logOf(box)).some(({ undoId }) => undoId));
    const { undoId } = (await logOf(box)).at(-1);
    expect((await chat.shell(next)).text).toContain(undoId);
    expect((await chat.run("true")).text).not.toContain(undoId);
  });
}

test("while other programs lock the thread and read databases, calls work, and their records arrive afterwards", async () => {
  const box = makeBox();
  box.put("a.txt", "one\n");
  const chat = await box.open();
  await chat.read("a.txt");
  const locks = ["reads", "threads"].map((name) => new Database(box.path(`${STATE}/${name}.db`)));
  for (const lock of locks) lock.run("BEGIN IMMEDIATE");
  ok(await chat.initialize({ any_workspace_path: box.ws }));
  await chat.read("a.txt");
  expect(ok(await chat.edit({ file_path: "a.txt", content: "two\n" })).field("undo_id")).toBeDefined();
  ok(await chat.edit({ file_path: "a.txt", content: "three\n" }));
  for (const lock of locks) lock.run("ROLLBACK");
  const stored = (lock, table, column) => lock.query(`SELECT 1 FROM ${table} WHERE ${column} = ?`).get(chat.thread);
  await until("both are written", () => stored(locks[0], "reads", "thread") && stored(locks[1], "threads", "id"));
  for (const lock of locks) lock.close();
  const other = Object.assign(await box.serve(), { thread: chat.thread });
  ok(await other.edit({ file_path: "a.txt", content: "four\n" }));
});

for (const name of ["threads", "reads", "approvals", "events", "undo"]) {
  test(`a damaged ${name}.db is set aside whole, the model is told once, and work goes on`, async () => {
    const box = makeBox();
    const damage = "x".repeat(5000);
    box.put(`${STATE}/${name}.db`, damage);
    box.put("a.txt", "one\n");
    const chat = await box.serve();
    const replies = [ok(await chat.initialize({ any_workspace_path: box.ws })), ok(await chat.read("a.txt"))];
    replies.push(ok(await chat.edit({ file_path: "a.txt", content: "two\n" })), ok(await chat.run("touch b")));
    replies.push(refused(await chat.run("true", { unprotected: true }), /approval_id/));
    expect(replies.filter(({ text }) => text.includes(`${name}.db was damaged`))).toHaveLength(1);
    const kept = readdirSync(box.path(STATE)).filter((file) => new RegExp(`^${name}.db.damaged-\\d+$`).test(file));
    expect(kept.map((file) => box.get(`${STATE}/${file}`))).toEqual([damage]);
  });
}

testWith("unshare")("on a full state disk a command frees space, and the thread is then stored", async () => {
  const box = makeBox();
  const state = box.path("../state");
  box.put("../state/keep", "");
  const script = `mount -t tmpfs -o size=8m tmpfs ${state} && { cat /dev/zero >${state}/fill; exec ${executable}; }`;
  const options = {
    argv: ["unshare", "-rm", "bash", "-c", script],
    env: { ...box.env, XDG_STATE_HOME: state },
    stderr: "ignore",
  };
  const chat = await box.open({}, [], options);
  expect(ok(await chat.run("echo hi")).output).toBe("hi");
  expect(ok(await chat.run(`rm ${state}/fill`)).field("exit code")).toBe("0");
  await until(
    "it is stored",
    async () => (await chat.run(`cat ${state}/belay/threads.db* | grep -ac ${chat.thread}`)).output !== "0",
  );
});

test("an approvals database of the first release opens, with the call that it held", async () => {
  const box = makeBox();
  box.put(`${STATE}/keep`, "");
  const old = new Database(box.path(`${STATE}/approvals.db`));
  old.run(`PRAGMA journal_mode = WAL; PRAGMA user_version = 1; CREATE TABLE held (
    id TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, thread TEXT NOT NULL, principal TEXT NOT NULL,
    question TEXT NOT NULL, approved INTEGER NOT NULL DEFAULT 0, heldAt INTEGER NOT NULL)`);
  old.run("INSERT INTO held VALUES ('k3x9ab', 'd', 't', 'local', 'Allow Belay to run this?', 0, ?)", [Date.now()]);
  old.close();
  expect((await box.cli("approve")).stdout).toMatch(/k3x9ab.*Allow Belay to run this/s);
  expect((await box.cli("approve", "k3x9ab")).code).toBe(0);
});

test("a row whose text is damaged sets the thread database aside", async () => {
  const box = makeBox();
  const chat = await box.open();
  using database = new Database(box.path(`${STATE}/threads.db`));
  database.run("PRAGMA busy_timeout = 30000; UPDATE threads SET mode = '{\"na'");
  refused(await chat.run("true"), /threads.db was damaged/);
  chat.thread = undefined;
  ok(await chat.initialize({ any_workspace_path: box.ws }));
  ok(await chat.run("true"));
});

test("a subcommand says that it has set a damaged database aside", async () => {
  const box = makeBox();
  box.put(`${STATE}/undo.db`, "x".repeat(5000));
  expect((await box.cli("undo")).stderr).toMatch(/undo.db was damaged and was moved to .*undo.db.damaged-/);
});

test("once the undo database has been moved away, a running server records changes where others find them", async () => {
  const box = makeBox();
  box.put("a.txt", "one\n");
  box.put("b.txt", "only\n");
  const chat = await box.open();
  ok(await chat.read("a.txt"));
  ok(await chat.edit({ file_path: "a.txt", content: "two\n" }));
  ok(await chat.run("touch c"));
  box.sh(`mkdir ../aside && mv ${STATE}/undo.db* ../aside`);
  const replies = [ok(await chat.edit({ file_path: "a.txt", content: "three\n" })), ok(await chat.run("rm b.txt"))];
  for (const reply of replies) expect((await box.cli("undo", reply.field("undo_id"))).code).toBe(0);
  expect([box.get("a.txt"), box.get("b.txt")]).toEqual(["two\n", "only\n"]);
});

test("an edit gives its undo id although a newer Belay has written the notices", async () => {
  const box = makeBox();
  box.put(`${STATE}/keep`, "");
  using database = new Database(box.path(`${STATE}/events.db`));
  database.run("PRAGMA user_version = 99");
  const reply = ok(await (await box.open()).edit({ file_path: "a.txt", content: "one\n" }));
  expect(reply.field("undo_id")).toBeDefined();
  expect(reply.field("notice")).toMatch(/events.db was written by a newer Belay/);
});
