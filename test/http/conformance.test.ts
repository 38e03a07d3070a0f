// The official conformance scenarios that need no fixture tools.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { makeBox } from "../support/box.ts";
import { serveHttp } from "./remote.ts";
import { openTunnel } from "./tunnel.ts";

const RUNNER = join(import.meta.dir, "../../node_modules/@modelcontextprotocol/conformance/dist/index.js");

test.each([
  "server-initialize",
  "ping",
  "tools-list",
  "prompts-list",
  "dns-rebinding-protection",
  "http-header-validation",
  "server-sse-multiple-streams",
])("conformance: %s", async (scenario) => {
  const box = makeBox();
  // The runner cannot send a token. Everything else, Host included, passes through as it is.
  const tunnel = openTunnel((headers) => headers.set("authorization", `Bearer ${token}`));
  const { url, token } = await serveHttp(box, [], { tunnel });
  const argv = [process.execPath, RUNNER, "server", "--url", url, "--scenario", scenario];
  const runner = Bun.spawn(argv, { cwd: box.dir, env: box.env });
  const report = await runner.stdout.text();
  expect(report).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
  expect(await runner.exited).toBe(0);
});
