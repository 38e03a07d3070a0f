import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { ownParts } from "../../src/undo/attribution/attribution.ts";
import { makeBox } from "../support/box.ts";
import { chatOver } from "../support/chat.ts";
import { ok, seeded, until } from "../support/checks.ts";
import { stepwise, undoAll } from "./acts.ts";

test("a command's parts are exactly the stretches that it wrote", () => {
  const file = (version) => ({ kind: "file", data: String(version), mode: 0o644 });
  const property = fc.property(fc.array(fc.boolean(), { minLength: 1 }), (isOwn) => {
    const writes = isOwn.map((own, n) => ({ own, path: "/f", before: file(n), after: file(n + 1) }));
    const accounts = writes.filter(({ own }) => !own).map((write) => ({ ...write, early: false, late: false }));
    const parts = ownParts({ path: "/f", before: file(0), after: file(isOwn.length) }, accounts);
    const covers = (n) => parts.some(({ before, after }) => Number(before.data) <= n && n < Number(after.data));
    expect(isOwn.map((_, n) => covers(n))).toEqual(isOwn);
  });
  fc.assert(property, seeded());
});

for (const servers of [1, 2]) {
  async function twoThreads() {
    const box = makeBox();
    box.put("shared", "0\n");
    const first = await box.open();
    if (servers === 2) return { box, first, second: await box.open() };
    const second = chatOver(first.client);
    await second.initialize({ any_workspace_path: box.ws });
    return { box, first, second };
  }

  test(`a background command claims no edit, undo or later command (${servers} servers)`, async () => {
    const { box, first, second } = await twoThreads();
    const job = await stepwise(box, first, "echo 1 >early", "echo 1 >late");
    await job.next();
    ok(await second.edit({ file_path: "sub/edited", mode: "replace", content: "x" }));
    expect((await second.run("echo 1 >>shared")).field("changed")).toBe("1 modified (shared)");
    ok(await undoAll(second, await second.run("echo 1 >undone")));
    await job.next();
    const done = await job.result();
    expect(done.field("changed")).toBe("2 created (early, late)");
    expect(done.text).toContain("may include a person's");
    ok(await undoAll(first, done));
    expect(box.sh("grep -r . | sort")).toBe("shared:0\nshared:1\nsub/edited:x\n");
  });

  test(`a command that is still running keeps what changed since it began (${servers} servers)`, async () => {
    const { box, first, second } = await twoThreads();
    const older = await stepwise(box, first, "echo 1 >older", ":");
    await older.next();
    const newer = await stepwise(box, second, "echo 1 >newer", ":");
    await newer.next();
    await older.next();
    expect((await older.result()).field("changed")).toBe("1 created (older)");
    await newer.next();
    expect((await newer.result()).field("changed")).toBe("1 created (newer)");
  });

  test(`a later command at work in the same places takes nothing from an earlier one (${servers} servers)`, async () => {
    const { box, first, second } = await twoThreads();
    box.put("precious", "1");
    const older = await stepwise(box, first, "rm precious; echo 1 >>shared", ":");
    await older.next();
    const newer = await stepwise(box, second, "echo 1 >newer; echo 2 >>shared", ":");
    await newer.next();
    await older.next();
    const done = await older.result();
    expect(done.field("changed")).toBe("1 deleted (precious), 1 modified (shared)");
    await newer.next();
    ok(await undoAll(second, await newer.result()));
    ok(await undoAll(first, done));
    expect(box.sh("grep -r . | sort")).toBe("precious:1\nshared:0\n");
  });

  test(`undo of a command stops at an edit that came between two of its writes (${servers} servers)`, async () => {
    const { box, first, second } = await twoThreads();
    const job = await stepwise(box, first, "echo 1 >>shared", "echo 3 >>shared");
    await job.next();
    await second.read("shared");
    ok(await second.edit({ file_path: "shared", search: "1", replace: "2" }));
    await job.next();
    const done = await job.result();
    expect(done.text).toMatch(/goes back only to the last edit.* shared/);
    ok(await undoAll(first, done));
    expect(box.get("shared")).toBe("0\n2\n");
  });
}

test("a background command that takes an edit back is seen to", async () => {
  const box = makeBox();
  const chat = await box.open();
  const job = await stepwise(box, chat, "rm f");
  ok(await chat.edit({ file_path: "f", mode: "replace", content: "work" }));
  await job.next();
  ok(await undoAll(chat, await job.result()));
  expect(box.get("f")).toBe("work");
});

test("a person's change after a background command's end is not its doing, whichever server tells", async () => {
  const box = makeBox();
  const chat = await box.open();
  const job = await stepwise(box, chat, "echo 1 >mine");
  await job.next();
  await until("the record", async () => (await box.cli("undo")).stdout.includes("(mine)"));
  box.put("theirs", "1");
  process.kill(chat.pid, "SIGKILL");
  expect((await job.result(await box.serve())).field("changed")).toBe("1 created (mine)");
});
