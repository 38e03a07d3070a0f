import { expect } from "bun:test";
import { mainJob } from "../main-job.ts";
import { ok } from "../support/checks.ts";

/** The main job, and then every part that a way of packaging could lose: the workers, the grammars and the font. */
export async function expectWorking(box, argv) {
  const chat = await box.serve([], { argv, env: { ...box.env, PATH: "/usr/bin:/bin" } });
  await mainJob(box, chat);
  const file_path = box.put("../home/shop/sum.rs", "fn sum(a: i32, b: i32) -> i32 {\n    a + b\n}\n");
  expect(ok(await chat.call("CodeMap", { operation: "outline", path: file_path })).text).toContain("fn sum");
  ok(await chat.read(file_path));
  const edit = ok(await chat.edit({ file_path, search: "a + b", replace: "a + (b" }));
  expect(edit.text).toContain("syntax error");
  ok(await chat.call("EditFiles", { undo_id: edit.field("undo_id") }));
  expect(box.get(file_path)).toContain("a + b");
  expect(ok(await chat.shell({ screenshot: true })).image.mimeType).toBe("image/png");
  return chat;
}
