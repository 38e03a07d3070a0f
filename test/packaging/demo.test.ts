import { expect, test } from "bun:test";
import { existsSync, realpathSync } from "node:fs";
import { root } from "../../packaging/project.ts";
import { executable } from "../support/box.ts";
import { processesWithHome } from "../support/processes.ts";

test("the demo shows each call, prints a config for the executable and leaves nothing behind", async () => {
  const shown = await Bun.$`${process.execPath} test/demo.ts`.cwd(root).text();
  expect(shown.match(/(?<=▶ )\w+/g).slice(0, 4)).toEqual(["Initialize", "BashCommand", "ReadFiles", "EditFiles"]);
  expect(shown).toMatch(/^1\. .*^2\. .*^3\. .*git = repository restored/ms);
  expect(JSON.parse(shown.match(/^\{$.*^\}$/ms)[0]).mcpServers.belay.command).toBe(realpathSync(executable));
  const [scratch] = shown.match(/\S*\/belay-test-\w+/);
  expect([existsSync(scratch), processesWithHome(`${scratch}/home`)]).toEqual([false, []]);
});
