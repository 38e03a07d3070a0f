import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { makeBox } from "../support/box.ts";
import { ok, refused, until } from "../support/checks.ts";
import { undo } from "./acts.ts";

const storeOf = (box) => `${box.home}/.local/state/belay/undo.db`;

function sql(box, query) {
  using database = new Database(storeOf(box));
  database.run("PRAGMA busy_timeout = 5000");
  return database.query(query).values()?.flat();
}

/** Trims the store from another process, to a size that a test can fill. */
async function makeRoom(box, bytes) {
  const script = `console.log(await (await import("${import.meta.dir}/../../src/undo/limits.ts")).makeRoom(${bytes}))`;
  return Bun.spawn([process.execPath, "-e", script], { env: box.env }).stdout.json();
}

test("content is stored once across servers, and a restart takes over the snapshot", async () => {
  const box = makeBox();
  box.sh("echo same >a; echo same >b; echo other >c");
  const chats = [await box.open(), await box.open()];
  for (const chat of chats) await chat.run("true");
  for (const chat of chats) await chat.close();
  box.sh("rm c");
  const again = await box.open();
  expect((await again.run("rm a")).field("changed")).toBe("1 deleted (a)");
  expect(sql(box, "SELECT (SELECT count(*) FROM contents), count(*) FROM checkpoints")).toEqual([2, 2]);
});

test("a command that changes nothing writes nothing to the store", async () => {
  const box = makeBox();
  const chat = await box.open();
  await chat.run("true");
  const written = () => statSync(`${storeOf(box)}-wal`).mtimeMs;
  const before = written();
  for (let n = 0; n < 20; n++) await chat.run("echo hi");
  expect(written()).toBe(before);
});

test("past its size the store drops the oldest changes, and nothing that a live checkpoint needs", async () => {
  const box = makeBox();
  const kept = randomBytes(300_000);
  box.put("kept", kept);
  const chat = await box.open();
  const replies = [];
  for (let n = 0; n < 8; n++) replies.push(await chat.run("head -c 300000 /dev/urandom >f"));
  expect(await makeRoom(box, 2_000_000)).toBe(true);
  refused(await undo(chat, replies[0]), /no change with the undo id/);
  ok(await undo(chat, replies[7]));
  ok(await undo(chat, replies[6]));
  expect(await makeRoom(box, 1000)).toBe(false);
  ok(await undo(chat, await chat.run("rm kept")));
  expect(box.get("kept", null).equals(kept)).toBe(true);
});

test("what a running command has overwritten outlasts a sweep", async () => {
  const box = makeBox();
  box.put("f", "precious");
  const chat = await box.open();
  const command = "echo gone >f; echo ready; read";
  const job = await chat.run(command, { is_background: true, wait_for: "ready" });
  await chat.run("echo 1 >g");
  await makeRoom(box, 1000);
  const done = await chat.shell({ bg_command_id: job.field("bg_command_id"), send_text: "", submit: true });
  ok(await undo(chat, done));
  expect(box.get("f")).toBe("precious");
});

test("changes and unused snapshots go after seven days, with their content", async () => {
  const box = makeBox();
  box.put("f", "secret");
  const chat = await box.open();
  await chat.run("rm f");
  await chat.close();
  sql(box, "UPDATE changes SET at = at - 8 * 86400000");
  sql(box, "UPDATE checkpoints SET usedAt = usedAt - 8 * 86400000");
  await (await box.serve(["--no-checkpoints"])).call("Initialize");
  const left = "SELECT (SELECT count(*) FROM contents) + (SELECT count(*) FROM changes) + count(*) FROM entries";
  await until("the trim", () => sql(box, left)[0] === 0);
});
