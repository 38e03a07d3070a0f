import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { dependencies, engines, optionalDependencies, version } from "../../package.json";
import { root } from "../../packaging/project.ts";
import { makeBox } from "../support/box.ts";
import { testWith } from "../support/checks.ts";
import { sees, useBrowser } from "../ui/support.ts";
import { expectWorking } from "./working.ts";

const { open } = useBrowser();

/** A repository of the files as they are now, committed or not. Like any clone, it has no build and no node_modules. */
async function gitUrl(box) {
  const repository = join(box.dir, "repository");
  const git = (...args) => Bun.$`git ${args}`.env(box.env).quiet();
  await git("init", "--quiet", "--bare", repository);
  await git("--git-dir", repository, "--work-tree", root, "add", "--all");
  await git("--git-dir", repository, "--work-tree", root, "commit", "--quiet", "--message", "Copy");
  return `git+file://${repository}`;
}

/**
 * Has npm fetch and pack `source` as it does for an install. Lays the files out as npm would, beside links to the packages
 * that they declare and to no others, so that no registry is needed.
 */
async function installPacked(box, packages, source = root) {
  const modules = join(box.home, "node_modules");
  await Bun.$`npm pack --silent --offline ${source}`
    .cwd(box.home)
    .env({ PATH: process.env.PATH, HOME: box.home })
    .quiet();
  await Bun.$`mkdir ${modules} && tar -xzf belay-mcp-${version}.tgz && mv package ${modules}/belay-mcp`.cwd(box.home);
  for (const name of packages) {
    fs.mkdirSync(dirname(join(modules, name)), { recursive: true });
    fs.symlinkSync(join(root, "node_modules", name), join(modules, name));
  }
  const { bin } = JSON.parse(box.get(join(modules, "belay-mcp/package.json")));
  return [Bun.which("node"), join(modules, "belay-mcp", bin.belay)];
}

for (const [name, sourceFor] of Object.entries({ "a tarball": () => root, "a git URL": gitUrl })) {
  testWith(
    "node",
    "npm",
    "git",
    "chromium",
  )(
    `the npm package from ${name} works, whatever Bun settings the workspace has`,
    async () => {
      const box = makeBox();
      const argv = await installPacked(
        box,
        Object.keys({ ...dependencies, ...optionalDependencies }),
        await sourceFor(box),
      );
      box.put(".env", "FROM_DOTENV=1\n");
      box.put("bunfig.toml", 'preload = ["./preload.ts"]\n');
      box.put("preload.ts", "process.exit(9);\n");
      const paths = { zod: ["./preload.ts"], preact: ["./preload.ts"] };
      box.put("tsconfig.json", JSON.stringify({ compilerOptions: { paths, jsx: "react" } }));
      const { chat, ui } = await expectWorking(box, argv);
      expect((await chat.run("echo ${FROM_DOTENV-unset}")).output).toBe("unset");

      // Here the page is bundled at run time, from the installed packages.
      const page = await open(ui.address);
      await sees(page.locator(".entry"), "bash test.sh");
      await page.keyboard.press("3");
      await sees(page.locator(".xterm-rows > div"), /^unset/m);

      // The entry for a client needs no Node on the client's PATH.
      const printed = Bun.spawnSync([...argv, "install", "cursor", "--print"], { env: box.env }).stdout;
      const { command, args } = JSON.parse(printed).mcpServers.belay;
      expect(Bun.spawnSync([command, ...args, "--version"], { env: {} }).stdout.toString()).toBe(`${version}\n`);
      expect(Bun.spawnSync([...argv, "no-such-command"], { env: box.env }).exitCode).toBe(1);
    },
    300_000,
  );
}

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
