import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { dependencies, engines, optionalDependencies, version } from "../../package.json";
import { root } from "../../packaging/project.ts";
import { makeBox } from "../support/box.ts";
import { testWith } from "../support/checks.ts";
import { expectWorking } from "./working.ts";

/** Lays the packed files out as npm would, beside links to the packages that they declare and to no others. */
async function installPacked(box, packages) {
  const modules = join(box.home, "node_modules");
  await Bun.$`npm pack --silent --pack-destination ${box.home}`
    .cwd(root)
    .env({ ...process.env, HOME: box.home })
    .quiet();
  await Bun.$`mkdir ${modules} && tar -xzf belay-mcp-${version}.tgz && mv package ${modules}/belay-mcp`.cwd(box.home);
  for (const name of packages) {
    fs.mkdirSync(dirname(join(modules, name)), { recursive: true });
    fs.symlinkSync(join(root, "node_modules", name), join(modules, name));
  }
  const { bin } = JSON.parse(box.get(join(modules, "belay-mcp/package.json")));
  return [Bun.which("node"), join(modules, "belay-mcp", bin.belay)];
}

testWith("node", "npm")("the npm package does the main job, whatever Bun settings the workspace has", async () => {
  const box = makeBox();
  const argv = await installPacked(box, Object.keys({ ...dependencies, ...optionalDependencies }));
  box.put(".env", "FROM_DOTENV=1\n");
  box.put("bunfig.toml", 'preload = ["./preload.ts"]\n');
  box.put("preload.ts", "process.exit(9);\n");
  box.put("tsconfig.json", '{"compilerOptions": {"paths": {"zod": ["./preload.ts"]}}}');
  const chat = await expectWorking(box, argv);
  expect((await chat.run("echo ${FROM_DOTENV-unset}")).output).toBe("unset");

  // The entry for a client needs no Node on the client's PATH.
  const printed = Bun.spawnSync([...argv, "install", "cursor", "--print"], { env: box.env }).stdout;
  const { command, args } = JSON.parse(printed).mcpServers.belay;
  expect(Bun.spawnSync([command, ...args, "--version"], { env: {} }).stdout.toString()).toBe(`${version}\n`);
  expect(Bun.spawnSync([...argv, "no-such-command"], { env: box.env }).exitCode).toBe(1);
});

testWith("node", "npm")("without its optional packages, it says what is missing", async () => {
  const box = makeBox();
  const { exitCode, stderr } = Bun.spawnSync(await installPacked(box, []), { env: box.env });
  expect([exitCode, stderr.toString()]).toEqual([1, expect.stringMatching(/@oven\/bun-.*--omit=optional/)]);
});

test("every file names the same Bun", () => {
  const named = ["Dockerfile", ".ci/run"].flatMap((file) =>
    fs.readFileSync(join(root, file), "utf8").match(/(?<=bun[@:])[\d.]+/g),
  );
  expect(new Set([...named, ...Object.values(optionalDependencies)])).toEqual(new Set([engines.bun]));
});
