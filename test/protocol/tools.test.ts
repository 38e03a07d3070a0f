// The rules that hold for every tool.
import { expect, test } from "bun:test";
import { pathToFileURL } from "node:url";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { describeTool } from "../../src/tools/listing.ts";
import { TOOLS } from "../../src/tools/registry.ts";
import { makeBox } from "../support/box.ts";
import { refused } from "../support/checks.ts";
import { countTokens } from "../support/tokens.ts";

const nodesOf = (schema) => [
  schema,
  ...[...Object.values(schema.properties ?? {}), schema.items ?? []].flat().flatMap(nodesOf),
];

test.each(["belay", "wcgw"])("the list of tools is small, and its schemas are plain (--tools %s)", async (set) => {
  const listing = await (await makeBox().serve(["--tools", set])).client.listTools();
  expect(Buffer.byteLength(JSON.stringify(listing))).toBeLessThan(9500);
  expect(countTokens(JSON.stringify(listing))).toBeLessThanOrEqual(2200);
  for (const node of listing.tools.flatMap(({ inputSchema }) => nodesOf(inputSchema))) {
    expect(node.type).toBeString();
    expect(node).not.toContainAnyKeys(["anyOf", "oneOf", "allOf", "$ref", "const", "format"]);
  }
  const readOnly = listing.tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => name);
  expect(readOnly).toEqual(["ReadFiles", "Search", "CodeMap", "ReadImage", "Review"]);
});

test("each listed schema says what zod's own converter says of types, choices and required fields", () => {
  const kept = (schema) =>
    nodesOf(schema).map(({ type, description, required, enum: choices, properties = {} }) => [
      [type, description, required, choices],
      Object.keys(properties),
    ]);
  for (const tool of TOOLS) {
    const { inputSchema } = describeTool({ ...tool, unlisted: [] });
    expect(kept(inputSchema)).toEqual(kept(z.toJSONSchema(tool.schema, { io: "input" })));
  }
});

test("a call without a thread goes to the first Root, else --workspace, else the server's folder", async () => {
  const box = makeBox();
  for (const name of ["my root/a", "flag/a"]) box.put(name, "");
  const roots = () => ({ roots: [{ uri: pathToFileURL(box.path("my root")).href }] });
  const rooted = { capabilities: { roots: {} }, handlers: [[ListRootsRequestSchema, roots]] };
  const folderOf = async (flags, options) => (await (await box.serve(flags, options)).run("pwd")).output;
  expect(await folderOf(["--workspace", "flag"], rooted)).toBe(box.path("my root"));
  expect(await folderOf(["--workspace", "flag"])).toBe(box.path("flag"));
  expect(await folderOf([])).toBe(box.ws);
  for (const cwd of ["/", box.home]) expect(await folderOf([], { cwd })).toEndWith("/belay/playground");
});

test("Winx's tool names are accepted in a tool list, and grant no more than they do there", async () => {
  const box = makeBox();
  const offered = async (names) =>
    (await (await box.serve(["--allow-tool", names])).client.listTools()).tools.map(({ name }) => name);
  expect(await offered("Initialize,Execution,Agent,VerifyEdit")).toEqual(["Initialize"]);
  expect(await offered("BashCommand,VerifyEdit,ApplyPatch")).toEqual(["BashCommand", "EditFiles"]);
});

test("an unknown tool or thread, and wrong arguments, are refused with the next step", async () => {
  const chat = await makeBox().open();
  refused(await chat.call("Grep"), /no tool named Grep.*BashCommand/);
  refused(await chat.run("true", { thread_id: "nope" }), /no thread nope.*Initialize/);
  refused(await chat.call("ReadFiles"), /file_paths: missing/);
  expect((await chat.run("echo fine")).output).toBe("fine");
});
