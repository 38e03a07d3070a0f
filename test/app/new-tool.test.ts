// A tool that uses only its context is guarded, without a check of its own.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { makeBox } from "../support/box.ts";
import { ok, refused } from "../support/checks.ts";

const src = (file) => JSON.stringify(join(import.meta.dir, "../../src", file));

const SERVER = `
import * as z from ${JSON.stringify(Bun.resolveSync("zod", import.meta.dir))};
import { TOOLS } from ${src("tools/registry.ts")};
import { defineTool } from ${src("tools/tool.ts")};
import { resolvePath } from ${src("workspace/paths.ts")};

TOOLS.push(defineTool({
  name: "Cat",
  description: "Show a small file.",
  capability: "read",
  annotations: { readOnlyHint: true },
  fields: { path: z.string() },
  handle: async ({ files, thread }, { path }) => ({ text: files.read(resolvePath(path, thread.cwd), 100).toString() }),
}));
await import(${src("main.ts")});
`;

test("a new tool that reads through its context obeys --hide and a size limit, and shows no secret", async () => {
  const box = makeBox();
  const token = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;
  box.put("open.txt", `token ${token}\n`);
  box.put("closed.txt", "private\n");
  box.put("large.txt", "x".repeat(101));
  const argv = [process.execPath, box.put("../server.ts", SERVER), "--hide", box.path("closed.txt")];
  const chat = await box.serve([], { argv });
  expect(ok(await chat.call("Cat", { path: "open.txt" })).text).toMatch(/^token \[REDACTED/);
  refused(await chat.call("Cat", { path: "closed.txt" }), /may not be read/);
  refused(await chat.call("Cat", { path: "large.txt" }), /over the limit/);
});
