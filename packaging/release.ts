// Writes a release: bun packaging/release.ts [--out folder] [target ...]
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { packExtension } from "@anthropic-ai/mcpb/cli";
import * as tar from "tar";
import { engines, version } from "../package.json";
import { buildProgram } from "../src/cli/program.ts";
import { COMPLETIONS } from "../src/setup/completions.ts";
import { usageOf } from "../src/setup/usage.ts";
import { compile, withBytecodeOrder } from "./compile.ts";
import { formula } from "./formula.ts";
import installScript from "./install.sh" with { type: "text" };
import { manPage } from "./man-page.ts";
import { bundleManifest, serverJson } from "./manifests.ts";
import { noticesFor } from "./notices.ts";
import { archiveOf, DOWNLOADS, root, stemOf, TARGETS, type Target } from "./project.ts";
import { runtimeFor } from "./runtimes.ts";
import { signatureFault } from "./signature.ts";

const LIMITS_MB = { executable: 115, archive: 65 };
const BUNDLED: Target[] = ["darwin-arm64", "darwin-x64", "linux-x64"];

const date = new Date(Number(process.env.SOURCE_DATE_EPOCH) * 1000 || Date.now());
const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
const megabytes = (path: string): number => fs.statSync(path).size / 1e6;

async function writeFiles(folder: string, files: Record<string, string>): Promise<void> {
  for (const [name, text] of Object.entries(files)) await Bun.write(join(folder, name), text);
}

async function release(target: Target, scratch: string, out: string, bytecodeOrder: string[]): Promise<void> {
  const folder = join(scratch, stemOf(target));
  const [executable, archive] = [join(folder, "belay"), join(out, archiveOf(target))];
  const executablePath = await runtimeFor(target, join(scratch, "runtimes"));
  const inputs = await compile({ outfile: executable, target: `bun-${target}`, executablePath, bytecodeOrder });
  const fault = target.startsWith("darwin") && signatureFault(fs.readFileSync(executable));
  if (fault) throw new Error(`macOS would refuse the ${target} executable: ${fault}.`);

  const usage = usageOf(await buildProgram());
  await writeFiles(folder, {
    "belay.1": manPage(usage, date),
    "completions/belay.bash": COMPLETIONS.bash(usage),
    "completions/_belay": COMPLETIONS.zsh(usage),
    "completions/belay.fish": COMPLETIONS.fish(usage),
    LICENSE: fs.readFileSync(join(root, "LICENSE"), "utf8"),
    "THIRD-PARTY-NOTICES": noticesFor(inputs),
  });
  await tar.create({ file: archive, cwd: scratch, gzip: { level: 9 }, portable: true, mtime: date }, [stemOf(target)]);
  const sizes = { executable: megabytes(executable), archive: megabytes(archive) };
  console.log(`${target}: executable ${sizes.executable.toFixed(1)} MB, archive ${sizes.archive.toFixed(1)} MB`);
  if (sizes.executable > LIMITS_MB.executable || sizes.archive > LIMITS_MB.archive) {
    throw new Error(`The limits are ${LIMITS_MB.executable} MB and ${LIMITS_MB.archive} MB.`);
  }

  if (BUNDLED.includes(target)) {
    await writeFiles(folder, { "manifest.json": json(bundleManifest(target)) });
    const outputPath = join(out, `${stemOf(target)}.mcpb`);
    if (!(await packExtension({ extensionPath: folder, outputPath, silent: true }))) throw new Error("mcpb failed.");
  }
  fs.rmSync(folder, { recursive: true });
}

function checksumsIn(folder: string): Map<string, string> {
  const sumOf = (name: string): string => Bun.CryptoHasher.hash("sha256", fs.readFileSync(join(folder, name)), "hex");
  const names = fs.readdirSync(folder).sort();
  return new Map(names.map((name) => [name, sumOf(name)]));
}

const { values, positionals } = parseArgs({ options: { out: { type: "string" } }, allowPositionals: true });
const targets = positionals.length ? (positionals as Target[]) : TARGETS;
if (!targets.every((target) => TARGETS.includes(target))) throw new Error(`The targets are ${TARGETS.join(", ")}.`);
// Only the version of Bun that wrote the bytecode can read it.
if (Bun.version !== engines.bun) throw new Error(`A release needs Bun ${engines.bun}, and this is ${Bun.version}.`);

const out = values.out ? resolve(values.out) : join(root, "dist/release");
if (!values.out) fs.rmSync(out, { recursive: true, force: true });
fs.mkdirSync(out, { recursive: true });
if (fs.readdirSync(out).length > 0) throw new Error(`${out} is not empty.`);

const scratch = fs.mkdtempSync(join(tmpdir(), "belay-release-"));
try {
  await withBytecodeOrder(async (bytecodeOrder) => {
    for (const target of targets) await release(target, scratch, out, bytecodeOrder);
  });
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
}
await writeFiles(out, {
  "belay.rb": formula(checksumsIn(out)),
  "install.sh": installScript.replace("@VERSION@", version).replace("@DOWNLOADS@", DOWNLOADS),
  "server.json": json(serverJson()),
});
fs.chmodSync(join(out, "install.sh"), 0o755);
await writeFiles(out, { SHA256SUMS: [...checksumsIn(out)].map(([name, sum]) => `${sum}  ${name}\n`).join("") });
console.log(`Wrote ${out}, to be served from ${DOWNLOADS}`);
