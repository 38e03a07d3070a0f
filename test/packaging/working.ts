import { expect } from "bun:test";
import { mainJob } from "../main-job.ts";
import { CARD_CLIENT } from "../review/support.ts";
import { ok } from "../support/checks.ts";
import { startUi } from "../ui/browser.ts";

/** Every tool, and every part that a way of packaging could lose: the workers, the grammars, the font, the card and the page. */
export async function expectWorking(box, argv, commandLine = argv) {
  const env = { ...box.env, PATH: "/usr/bin:/bin" };
  const chat = await box.serve([], { argv, env, ...CARD_CLIENT });
  const called = new Set();
  const { call } = chat;
  chat.call = (name, ...rest) => {
    called.add(name);
    return call(name, ...rest);
  };
  await mainJob(box, chat);
  const file_path = box.put("../home/shop/sum.rs", "fn sum(a: i32, b: i32) -> i32 {\n    a + b\n}\n");
  expect(ok(await chat.call("CodeMap", { operation: "outline", path: file_path })).text).toContain("fn sum");
  expect(ok(await chat.call("Search", { pattern: "a \\+ b" })).text).toContain("sum.rs");
  ok(await chat.read(file_path));
  const edit = ok(await chat.edit({ file_path, search: "a + b", replace: "a + (b" }));
  expect(edit.text).toContain("syntax error");
  expect(ok(await chat.call("Review")).text).toContain(edit.field("undo_id"));
  ok(await chat.call("EditFiles", { undo_id: edit.field("undo_id") }));
  expect(box.get(file_path)).toContain("a + b");
  const { image } = ok(await chat.shell({ screenshot: true }));
  const picture = box.put("../home/shop/screen.png", Buffer.from(image.data, "base64"));
  expect(ok(await chat.call("ReadImage", { file_path: picture })).image.mimeType).toBe("image/png");
  const task = { id: "task", description: "Sums", relevant_file_globs: ["*.rs"] };
  expect(box.get(ok(await chat.call("ContextSave", task)).field("saved"))).toContain("fn sum");

  const { tools } = await chat.client.listTools();
  const forModels = tools.filter(({ _meta }) => _meta?.ui?.visibility?.includes("model") ?? true);
  expect(new Set(forModels.map(({ name }) => name))).toEqual(called);
  expect(called.size).toBe(9);
  const uri = tools.find(({ name }) => name === "Review")._meta.ui.resourceUri;
  expect((await chat.client.readResource({ uri })).contents[0].text).toContain("ui/initialize");

  const ui = await startUi(box, { argv: commandLine, env });
  expect(await (await fetch(`${ui.origin}/page.js`)).text()).toContain("Undo back to here");
  expect((await ui.ask("timeline")).entries.map(({ title }) => title)).toContain("bash test.sh");
  return { chat, ui };
}
