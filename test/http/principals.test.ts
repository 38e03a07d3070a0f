import { expect, test } from "bun:test";
import { pathToFileURL } from "node:url";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { makeBox } from "../support/box.ts";
import { ok, refused } from "../support/checks.ts";
import { freshToken, privateFile, serveHttp } from "./remote.ts";

/** `one` has its token in a file beside the list, and `local` in a variable. The list is saved as on Windows. */
async function twoPrincipals(box, limits = "", flags = []) {
  const [one, two] = [freshToken(), freshToken()];
  privateFile(box, "one.token", one);
  box.env.SECOND_KEY = two;
  const text =
    `\ufeff[[principals]]\nname = "one"\ntoken_file = "one.token"\n${limits}\n` +
    '[[principals]]\nname = "local"\ntoken_env = "SECOND_KEY"\n';
  const config = privateFile(box, "principals.toml", text.replaceAll("\n", "\r\n"));
  return { server: await serveHttp(box, ["--principal-config", config, ...flags]), one, two };
}

test("a principal reaches only its own threads, and may leave out the id only while it has one", async () => {
  const box = makeBox();
  const { server, one, two } = await twoPrincipals(box);
  const [first, second, onStdio] = [
    await server.open({ secret: one }),
    await server.open({ secret: two }),
    await box.open(),
  ];
  for (const { thread } of [first, onStdio]) {
    refused(await second.run("touch reached", { thread_id: thread }), /Initialize/);
  }
  expect(box.has("reached")).toBe(false);
  ok(await first.run("true", { thread_id: undefined }));
  await server.open({ secret: one });
  refused(await first.run("true", { thread_id: undefined }), /thread_id/);
});

test("a tool list binds what is listed, the unadvertised tools and verify_command", async () => {
  const box = makeBox();
  const { server, one } = await twoPrincipals(box, 'allowed_tools = ["Initialize", "EditFiles"]');
  const chat = await server.open({ secret: one });
  expect((await chat.client.listTools()).tools.map(({ name }) => name)).toEqual(["Initialize", "EditFiles"]);
  refused(await chat.run("touch ran"), /BashCommand/);
  const files = [{ file_path: "a.txt", mode: "replace", content: "a" }];
  refused(await chat.call("EditFiles", { files, verify_command: "touch ran" }), /does not allow commands/);
  expect([box.has("a.txt"), box.has("ran")]).toEqual([false, false]);

  const reader = await twoPrincipals(box, 'tool_profile = "read-only"');
  const reading = await reader.server.open({ secret: reader.one });
  refused(await reading.call("WriteIfEmpty", { file_path: "a.txt", file_content: "a" }), /does not allow/);
});

test("no principal gets more than the operator's flags allow", async () => {
  const box = makeBox();
  const { server, two } = await twoPrincipals(box, "", ["--mode", "architect"]);
  const chat = await server.open({ secret: two });
  refused(await chat.edit({ file_path: "a.txt", mode: "replace", content: "a" }), /architect/);
});

test("tokens reach no shell and no reply, and a restricted principal cannot read their files", async () => {
  const box = makeBox();
  const { server, one, two } = await twoPrincipals(box, 'mode = "architect"');
  const free = await server.open({ secret: two });
  expect(ok(await free.run("echo [$SECOND_KEY$BELAY_TOKEN]")).output.trim()).toBe("[]");
  expect(ok(await free.run("cat ../one.token")).output).toContain("[REDACTED");
  const restricted = await server.open({ secret: one });
  expect((await restricted.read("../principals.toml")).text).not.toContain("SECOND_KEY");
});

test("a token's variable stays out of shells when an rc file exports it, or another holds a copy", async () => {
  const box = makeBox();
  const token = freshToken();
  box.put("../home/.bashrc", `export BELAY_TOKEN=${token}\n`);
  box.env.HEADER = `Bearer ${token}`;
  const chat = await (await serveHttp(box, [], { token })).open();
  expect(ok(await chat.run("echo ${BELAY_TOKEN-none} ${HEADER-none}")).output).toBe("none none");
});

test("a principal that is confined, or has no shell, cannot get at a token", async () => {
  const box = makeBox();
  const confined = await twoPrincipals(box, 'mode = "architect"');
  const chat = await confined.server.open({ secret: confined.one });
  const { output } = await chat.run(`cat ../one.token /proc/${confined.server.child.pid}/environ 2>/dev/null | wc -c`);
  expect(output.trim()).toBe("0");
  const { server, one } = await twoPrincipals(box, 'tool_profile = "read-only"');
  const reader = await server.open({ secret: one });
  refused(await reader.call("ReadFiles", { file_paths: ["../one.token"], encoding: "utf-16le" }), /tokens/);
});

test("Roots choose the workspace, except for a principal under a ceiling", async () => {
  const box = makeBox();
  box.put("../elsewhere/a.txt", "");
  const { server, one, two } = await twoPrincipals(box, 'mode = "architect"');
  const roots = [{ uri: pathToFileURL(box.path("../elsewhere")).href }];
  const workspaceOf = async (secret) => {
    const handlers = [[ListRootsRequestSchema, () => ({ roots })]];
    const chat = await server.connect({ secret, capabilities: { roots: {} }, handlers });
    return ok(await chat.initialize()).field("workspace_root");
  };
  expect([await workspaceOf(one), await workspaceOf(two)]).toEqual([box.ws, box.path("../elsewhere")]);
});
