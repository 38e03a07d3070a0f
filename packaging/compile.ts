// Compiles Belay, with its workers, grammars and font, into one executable. Releases are made by the same function.
import { join } from "node:path";
import type { BunPlugin, CompileBuildOptions } from "bun";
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

const RUNTIME = {
  // A compiled program would otherwise load `.env` and run `bunfig.toml` preloads from the user's project.
  autoloadDotenv: false,
  autoloadBunfig: false,
  // Leaves out Bun's own command-line tools, which are almost half of it.
  trim: true,
  // Delays JIT compilation, which during the start would only compile code that runs once. main.ts ends the delay.
  jitPolicy: 8,
};

/**
 * Returns the files that went into the executable. `aot` is for comparisons only: such a build starts sooner, but has no
 * JIT, so it takes seconds to count a large file's tokens in WASM, and it cannot be made for another system.
 */
export async function compile(options: CompileBuildOptions & { aot?: boolean }): Promise<string[]> {
  const workers = [...new Bun.Glob("src/**/*.worker.ts").scanSync({ cwd: root, absolute: true })].sort();
  const { metafile } = await Bun.build({
    entrypoints: [join(root, "src/main.ts"), ...workers],
    naming: { entry: "[name].[ext]" },
    format: "esm",
    // With bytecode split at each `await import()`, a start loads only what it uses and parses no source.
    splitting: true,
    bytecode: !options.aot,
    minify: true,
    metafile: true,
    plugins: [packAssets],
    compile: { ...RUNTIME, ...options },
  });
  return Object.keys(metafile?.inputs ?? {});
}

if (import.meta.main) await compile({ outfile: join(root, "dist/belay"), aot: process.argv.includes("--aot") });
