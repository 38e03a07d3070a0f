import { expect, test } from "bun:test";
import { makeBox } from "../support/box.ts";
import { ok, until } from "../support/checks.ts";
import { opaque } from "./acts.ts";

test("what & jobs remove after their command has ended can be undone", async () => {
  const box = makeBox();
  box.sh("echo 1 >early; echo 2 >late; echo 3 >other");
  const job = (name) => opaque(box, `until [ -e ../go-${name} ]; do sleep 0.02; done; rm ${name}`);
  const chat = await box.open();
  ok(await chat.run(`${job("late")} & ${job("early")} &`));
  for (const name of ["early", "late"]) {
    if (name === "late") expect((await chat.run("rm other")).field("changed")).toBe("1 deleted (other)");
    box.put(`../go-${name}`, "");
    await until("the job's work", () => !box.has(name));
  }
  let notice = "";
  await until("the notice", async () => {
    notice = (await chat.run("true")).field("notice");
    return notice;
  });
  expect(notice).toMatch(/^The & job .* changed files: 2 deleted \(early, late\)\./);
  ok(await chat.call("EditFiles", { undo_id: /undo_id is (\w+)/.exec(notice)[1] }));
  expect(box.sh("grep -r . | sort")).toBe("early:1\nlate:2\n");
});

test("long names do not push the undo id out of a notice", async () => {
  const box = makeBox();
  const names = ["a", "b", "c"].map((letter) => letter.repeat(150));
  for (const name of names) box.put(name, name);
  const chat = await box.open();
  ok(await chat.run(`${opaque(box, "until [ -e ../go ]; do sleep 0.02; done; rm a* b* c*")} &`));
  box.put("../go", "");
  let notice = "";
  await until("the notice", async () => {
    notice = (await chat.call("Search", { pattern: "none" })).field("notice");
    return notice;
  });
  ok(await chat.call("EditFiles", { undo_id: /undo_id is (\w+)\./.exec(notice)[1] }));
  expect(names.map((name) => box.get(name))).toEqual(names);
});
