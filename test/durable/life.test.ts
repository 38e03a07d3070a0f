import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { awaitFile, started } from "../shell/shells.ts";
import { makeBox } from "../support/box.ts";
import { ok, refused, until } from "../support/checks.ts";
import { attached, listed } from "./person.ts";

const runtime = (box) => `${box.env.XDG_RUNTIME_DIR}/belay`;
const allEnded = (box) => until("the end of every process", () => !box.processes().length);

/** Speaks version 1 of the protocol by hand, so that a change which would strand old guardians shows. */
async function dial(box, thread) {
  const socket = connect(`${runtime(box)}/${thread}.sock`);
  const lines = createInterface({ input: socket })[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await lines.next()).value);
  const greeting = await next();
  const send = (message) => socket.write(`${JSON.stringify(message)}\n`);
  return { socket, greeting, next, send };
}

/** Tells the guardian how long to live, as a server does, and leaves. */
async function leaveWith(box, chat, life) {
  const { socket, greeting, next, send } = await dial(box, chat.thread);
  expect(greeting.protocol).toBe(1);
  writeFileSync(`${runtime(box)}/${greeting.proof}`, "");
  send({ proved: true });
  await chat.close();
  send({ id: 1, method: "inheritance", params: { confinement: "", life } });
  expect(await next()).toMatchObject({ id: 1, result: { cwd: box.ws } });
  socket.end();
}

const HOUR = 3_600_000;

test("shells that nobody holds end when they have been idle, but not while a command runs", async () => {
  const box = makeBox();
  const chat = await box.open();
  await started(chat, `echo ready; ${awaitFile("go")}; touch finished`);
  await leaveWith(box, chat, { idleMs: 20, busyMs: HOUR });
  expect((await listed(box))[0].jobs).toHaveLength(1);
  box.put("go", "");
  await allEnded(box);
  expect(box.has("finished")).toBe(true);
  expect(readdirSync(runtime(box))).toEqual([]);
});

test("a command does not keep them for ever, but a person does", async () => {
  const box = makeBox();
  const chat = await box.open();
  await started(chat, "echo ready; cat");
  const person = await attached(box);
  await leaveWith(box, chat, { idleMs: HOUR, busyMs: 1 });
  person.type("still here\r");
  await person.sees(/still here\nstill here/);
  person.type("\x1d");
  await allEnded(box);
});

test.each(["closes", "is killed"])("under --ephemeral nothing outlives a server that %s", async (end) => {
  const box = makeBox();
  const chat = await box.open({}, ["--ephemeral"]);
  await started(chat, "(nohup sleep 7401 >/dev/null 2>&1 &); echo ready; sleep 7402", { is_background: true });
  await started(chat, "trap '' HUP TERM; echo ready; sleep 7403");
  if (end === "closes") await chat.close();
  else process.kill(chat.pid, "SIGKILL");
  await allEnded(box);
  expect(await listed(box)).toEqual([]);
});

test("list shows what runs, and kill ends one thread's shells and no other's", async () => {
  const box = makeBox();
  const [one, other] = [await box.open(), await box.open()];
  await started(one, "echo ready; sleep 7501");
  await started(other, "echo ready; sleep 7502", { is_background: true });
  expect((await box.cli("list")).stdout).toMatch(
    new RegExp(`${one.thread} +${box.ws} +\\(busy\\)\n +main .*sleep 7501`),
  );
  await until("both sleeps", () => box.runs("sleep 7501") && box.runs("sleep 7502"));
  expect((await box.cli("kill", one.thread)).code).toBe(0);
  expect([box.runs("sleep 7501"), box.runs("sleep 7502")]).toEqual([false, true]);
  expect((await box.cli("kill", one.thread)).stderr).toContain("has no live shell");
  expect((await box.cli("kill")).stderr).toContain("--all");
  expect((await one.run("echo again")).output).toBe("again");
});

test("a thread that nobody has used for a week goes, with its folder", async () => {
  const box = makeBox();
  const [old, recent] = [await box.open(), await box.open()];
  const temp = (await old.run("echo $BELAY_TEMP_DIR")).output;
  await old.close();
  using database = new Database(`${box.home}/.local/state/belay/threads.db`);
  database.run("UPDATE threads SET usedAt = usedAt - iif(id = ?, 169, 167) * ?", [old.thread, HOUR]);
  const chat = await box.open();
  await until("the thread's end", () => !database.query("SELECT id FROM threads WHERE id = ?").get(old.thread));
  expect(existsSync(temp)).toBe(false);
  refused(await chat.run("true", { thread_id: old.thread }), /Initialize/);
  ok(await chat.run("true", { thread_id: recent.thread }));
});

test("a runtime folder that is open to others, or a link, is refused", async () => {
  const box = makeBox();
  mkdirSync(runtime(box));
  chmodSync(runtime(box), 0o777);
  const chat = await box.serve();
  refused(await chat.run("true"), /runtime folder .* private/);
  rmSync(runtime(box), { recursive: true });
  symlinkSync(box.home, runtime(box));
  expect((await box.cli("list")).stderr).toMatch(/runtime folder .* real folder/);
  rmSync(runtime(box));
  ok(await chat.run("true"));
});

test("garbage on the socket, or a client without proof, is dropped and disturbs no command", async () => {
  const box = makeBox();
  const chat = await box.open();
  await started(chat, `echo ready; ${awaitFile("go")}; echo undisturbed`);
  const noisy = await dial(box, chat.thread);
  noisy.socket.write("\x00\xff{not json\n");
  expect(await noisy.next()).toEqual({ event: "closed", reason: "that is not the guardian's protocol" });
  const unproved = await dial(box, chat.thread);
  unproved.send({ id: 1, method: "shutdown", params: {} });
  expect((await unproved.next()).reason).toContain("cannot write to the runtime folder");
  box.put("go", "");
  expect((await chat.shell({ status_check: true })).output).toBe("undisturbed");
});

test("output that was leaving when its server died is not repeated, and can still be read", async () => {
  const box = makeBox();
  const chat = await box.open();
  const tempDir = (await chat.run("echo $BELAY_TEMP_DIR")).output;
  await started(chat, `echo ready; ${awaitFile("go")}; echo in flight`);
  box.put("go", "");
  const { socket, greeting, next, send } = await dial(box, chat.thread);
  writeFileSync(`${runtime(box)}/${greeting.proof}`, '[{"settle":1}]\n');
  send({ proved: true });
  send({ id: 1, method: "watch", params: { wait: { ms: 50_000, characters: 1000, tempDir } } });
  while ((await next()).id !== 1);
  socket.destroy();
  const reply = await chat.shell({ status_check: true });
  expect([reply.output, reply.field("exit code")]).toEqual(["", "0"]);
  expect((await chat.run(`cat ${/\$BELAY_TEMP_DIR\S+txt/.exec(reply.text)}`)).output).toBe("in flight");
});

test("a guardian of a later protocol is named, not misread", async () => {
  const box = makeBox();
  const chat = await box.open();
  await chat.run("true");
  await box.cli("kill", "--all");
  const open = (socket) => socket.write(`${JSON.stringify({ protocol: 2, proof: "proof-x" })}\n`);
  using _later = Bun.listen({ unix: `${runtime(box)}/${chat.thread}.sock`, socket: { open, data() {} } });
  refused(await chat.run("true"), /newer Belay/);
});
