import { expect } from "bun:test";
import { ok } from "../support/checks.ts";

/** Uses every part that a way of packaging could lose: the guardian, the databases, workers, grammars and the font. */
export async function expectMainJob(box, argv) {
  box.put("sum.rs", "fn sum(a: i32, b: i32) -> i32 {\n    a - b\n}\n");
  const chat = await box.open({}, [], { argv, env: { ...box.env, PATH: "/usr/bin:/bin" } });
  expect(ok(await chat.run("echo $((6 * 7))")).output).toBe("42");
  expect(ok(await chat.call("CodeMap", { operation: "outline", path: "sum.rs" })).text).toContain("fn sum");
  ok(await chat.read("sum.rs"));
  const edit = ok(await chat.edit({ file_path: "sum.rs", search: "a - b", replace: "a + (b" }));
  expect(edit.text).toContain("syntax error");
  ok(await chat.call("EditFiles", { undo_id: edit.field("undo_id") }));
  expect(box.get("sum.rs")).toContain("a - b");
  expect(ok(await chat.shell({ screenshot: true })).image.mimeType).toBe("image/png");
  return chat;
}
