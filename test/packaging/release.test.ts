// One release is made, for this system alone, and every way of installing it is tried.
import { afterAll, beforeAll, expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";
import { homepage, version } from "../../package.json";
import { formula } from "../../packaging/formula.ts";
import { registryName } from "../../packaging/manifests.ts";
import { archiveOf, root, stemOf, TARGETS } from "../../packaging/project.ts";
import { makeBox } from "../support/box.ts";
import { testWith } from "../support/checks.ts";
import { expectWorking } from "./working.ts";

const target = `${process.platform}-${process.arch}`;
const archive = archiveOf(target);
let out = "";
const textOf = (name) => fs.readFileSync(join(out, name), "utf8");
const sumOf = (name) => Bun.CryptoHasher.hash("sha256", fs.readFileSync(join(out, name)), "hex");

beforeAll(async () => {
  out = fs.mkdtempSync("/tmp/belay-test-release-");
  await Bun.$`${process.execPath} packaging/release.ts --out ${out} ${target}`.cwd(root).quiet();
}, 600_000);
afterAll(() => fs.rmSync(out, { recursive: true }));

/** Pipes install.sh into sh, with the release served on loopback. `answer` may stand in for a file. */
async function install(box, answer = () => undefined) {
  const fetch = ({ url }) => {
    const name = url.split("/").at(-1);
    return answer(name) ?? new Response(Bun.file(join(out, name)));
  };
  using server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });
  const env = { ...box.env, BELAY_DOWNLOADS: server.url.href };
  const child = Bun.spawn(["sh"], { stdin: Bun.file(join(out, "install.sh")), env, stderr: "pipe" });
  const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  return { stdout, stderr, code };
}

test("SHA256SUMS covers every other file", () => {
  const others = fs.readdirSync(out).filter((name) => name !== "SHA256SUMS");
  expect(others).toEqual(expect.arrayContaining([archive, "belay.rb", "install.sh", "server.json"]));
  expect(textOf("SHA256SUMS").trimEnd().split("\n")).toEqual(others.sort().map((name) => `${sumOf(name)}  ${name}`));
});

testWith("curl")("install.sh installs, twice, a Belay that does its main job with a bare PATH", async () => {
  const box = makeBox();
  const prefix = join(box.home, "my tools");
  box.env.BELAY_PREFIX = prefix;
  expect((await install(box)).stdout).toContain("not on your PATH");
  expect((await install(box)).code).toBe(0);
  expect(fs.readdirSync(join(prefix, "bin"))).toEqual(["belay"]);
  expect(box.get(`${prefix}/share/man/man1/belay.1`)).toContain("\\-\\-ephemeral");
  expect(box.get(`${prefix}/share/zsh/site-functions/_belay`)).toStartWith("#compdef belay");
  const notices = box.get(`${prefix}/share/doc/belay/THIRD-PARTY-NOTICES`);
  for (const work of ["\nBun ", "\nzod ", "\ntiktoken ", "\ntree-sitter-rust ", "Bitstream Vera", "Mozilla Public"]) {
    expect(notices).toContain(work);
  }
  for (const work of ["preact", "@xterm/xterm", "prismjs", "diff"]) expect(notices).toContain(`\n${work} `);
  await expectWorking(box, [join(prefix, "bin/belay")]);
});

testWith("curl")("install.sh refuses a damaged, unlisted or missing archive, and keeps the old Belay", async () => {
  const box = makeBox();
  const old = box.put("../home/.local/bin/belay", "old");
  const damaged = fs.readFileSync(join(out, archive));
  damaged[1000] ^= 1;
  for (const [file, response, cause] of [
    [archive, new Response(damaged), /damaged/],
    ["SHA256SUMS", new Response(""), /does not list/],
    [archive, new Response("", { status: 404 }), /could not be downloaded/],
  ]) {
    const { code, stderr } = await install(box, (name) => (name === file ? response : undefined));
    expect([code, stderr]).toEqual([1, expect.stringMatching(cause)]);
  }
  expect(box.get(old)).toBe("old");
  expect(fs.readdirSync(join(box.home, ".local"), { recursive: true }).sort()).toEqual(["bin", "bin/belay"]);
});

testWith("curl")("install.sh picks the archive of each system", async () => {
  const box = makeBox();
  box.env.PATH = `${box.path("bin")}:${box.env.PATH}`;
  const program = (name, script) => fs.chmodSync(box.put(`bin/${name}`, `#!/bin/sh\n${script}\n`), 0o755);
  for (const [system, processor, libc, appleSilicon, expected] of [
    ["Linux", "x86_64", "GNU libc", 0, archiveOf("linux-x64")],
    ["Linux", "aarch64", "musl libc", 0, archiveOf("linux-arm64-musl")],
    ["Darwin", "x86_64", "", 0, archiveOf("darwin-x64")],
    ["Darwin", "x86_64", "", 1, archiveOf("darwin-arm64")],
    ["Linux", "riscv64", "GNU libc", 0, "no build for the processor riscv64"],
    ["MINGW64_NT", "x86_64", "", 0, "inside WSL"],
  ]) {
    program("uname", `if [ "$1" = -s ]; then echo ${system}; else echo ${processor}; fi`);
    program("ldd", `echo ${libc} >&2`);
    program("sysctl", `echo ${appleSilicon}`);
    expect((await install(box, () => new Response(""))).stderr).toContain(expected);
  }
});

testWith("ruby")("the formula is Ruby, with each system's address and checksum", () => {
  const box = makeBox();
  const address = (name) => `${homepage}/releases/download/v${version}/${name}`;
  expect(textOf("belay.rb")).toContain(`url "${address(archive)}"\n      sha256 "${sumOf(archive)}"`);
  const whole = formula(new Map(TARGETS.map((each) => [archiveOf(each), `sum of ${each}`])));
  expect(box.sh(`ruby -c ${box.put("belay.rb", whole)}`)).toBe("Syntax OK\n");
  expect([...whole.matchAll(/on_(\w+)|sum of ([\w-]+)/g)].map(([, on, sum]) => on ?? sum).join(" ")).toBe(
    "macos arm darwin-arm64 intel darwin-x64 linux arm linux-arm64 intel linux-x64",
  );
});

testWith("unzip")("the bundle is valid, and starts without its execute bit", async () => {
  const box = makeBox();
  const folder = join(box.home, "Claude Extensions");
  await Bun.$`unzip -q ${join(out, `${stemOf(target)}.mcpb`)} -d ${folder}`;
  fs.chmodSync(join(folder, "belay"), 0o644);
  await Bun.$`${process.execPath} ${root}/node_modules/.bin/mcpb validate ${folder}/manifest.json`.quiet();
  const manifest = JSON.parse(box.get(join(folder, "manifest.json")));
  const options = { manifest, extensionPath: folder, systemDirs: {}, userConfig: {}, pathSeparator: "/" };
  const { command, args, env } = await getMcpConfigForManifest(options);
  Object.assign(box.env, env);
  await expectWorking(box, [command, ...args], [join(folder, "belay")]);
});

test("server.json names the npm package, under a name that the address's owner can claim", () => {
  const { description, packages } = JSON.parse(textOf("server.json"));
  expect(description.length).toBeLessThanOrEqual(100);
  expect(packages).toMatchObject([{ registryType: "npm", identifier: "belay-mcp", version }]);
  expect(registryName("https://github.com/Some-Owner/belay")).toBe("io.github.Some-Owner/belay");
  expect(registryName("https://tools.example.com/belay")).toBe("com.example.tools/belay");
});
