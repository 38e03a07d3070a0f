// Compiles Belay, with its workers, grammars and font, into one executable. Releases are made by the same function.
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { BunPlugin, CompileBuildOptions } from "bun";
import { type BundleName, buildBundle } from "../src/ui/build.ts";
import { recordBytecodeOrder } from "./bytecode-order.ts";
import { root } from "./project.ts";

/** Embeds the large files packed; `runtime/asset.ts` unpacks each when it is first needed. */
const packAssets: BunPlugin = {
  name: "pack-assets",
  setup(build) {
    build.onLoad({ filter: /\.(wasm|ttf)$|o200k_base\.json$/ }, async ({ path }) => ({
      contents: await Bun.zstdCompress(await Bun.file(path).bytes(), { level: 19 }),
      loader: "file",
    }));
  },
};

/** Bundles the page and the card now, and embeds them packed in place of the module that would bundle them at run time. */
async function packBundles(): Promise<{ plugin: BunPlugin; inputs: string[] }> {
  const [page, card] = [await buildBundle("page"), await buildBundle("card")];
  const bundles = { page, card };
  const replacement = `
    import card from "bundle:card";
    import page from "bundle:page";
    import { readAsset } from "../runtime/asset.ts";
    export const buildBundle = async (name) => ({ files: JSON.parse(readAsset({ card, page }[name]).toString()) });`;
  const setup: BunPlugin["setup"] = (build) => {
    build.onLoad({ filter: /src\/ui\/build\.ts$/ }, () => ({ contents: replacement, loader: "js" }));
    build.onResolve({ filter: /^bundle:/ }, ({ path }) => ({ path: path.replace("bundle:", ""), namespace: "bundle" }));
    build.onLoad({ filter: /./, namespace: "bundle" }, async ({ path }) => ({
      contents: await Bun.zstdCompress(JSON.stringify(bundles[path as BundleName].files), { level: 19 }),
      loader: "file",
    }));
  };
  return { plugin: { name: "pack-bundles", setup }, inputs: [page, card].flatMap(({ inputs }) => inputs ?? []) };
}

const RUNTIME = {
  // A compiled program would otherwise load `.env` and run `bunfig.toml` preloads from the user's project.
  autoloadDotenv: false,
  autoloadBunfig: false,
  // Leaves out Bun's own command-line tools, which are almost half of it.
  trim: true,
  // Delays JIT compilation, which during the start would only compile code that runs once. main.ts ends the delay.
  jitPolicy: 200,
};

/**
 * Returns the files that went into the executable. `aot` is for comparisons only: such a build answers small calls
 * sooner, but is 30 MB larger, interprets the packed WASM, and cannot be made for another system.
 */
export async function compile(options: CompileBuildOptions & { aot?: boolean }): Promise<string[]> {
  const workers = [...new Bun.Glob("src/**/*.worker.ts").scanSync({ cwd: root, absolute: true })].sort();
  const bundles = await packBundles();
  const { metafile } = await Bun.build({
    entrypoints: [join(root, "src/main.ts"), ...workers],
    naming: { entry: "[name].[ext]" },
    format: "esm",
    // With bytecode split at each `await import()`, a start loads only what it uses and parses no source.
    splitting: true,
    bytecode: !options.aot,
    minify: true,
    metafile: true,
    plugins: [packAssets, bundles.plugin],
    compile: { ...RUNTIME, ...options },
  });
  return [...Object.keys(metafile?.inputs ?? {}), ...bundles.inputs];
}

/** Builds for this machine and tries that build, then calls `build` with what it recorded. */
export async function withBytecodeOrder(build: (bytecodeOrder: string[]) => Promise<unknown>): Promise<void> {
  // Not in the usual temp folder, whose path on macOS is too long for a socket.
  const folder = mkdtempSync("/tmp/belay-build-");
  try {
    const outfile = join(folder, "belay");
    await compile({ outfile });
    await build(await recordBytecodeOrder(outfile, folder));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

if (import.meta.main) {
  const outfile = join(root, "dist/belay");
  if (process.argv.includes("--aot")) await compile({ outfile, aot: true });
  else await withBytecodeOrder((bytecodeOrder) => compile({ outfile, bytecodeOrder }));
}
