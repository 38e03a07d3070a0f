// Compiles Belay, with its workers, grammars and font, into one executable.
import { join } from "node:path";
import type { BunPlugin } from "bun";

const root = import.meta.dir;

/** Embeds the large files packed; `runtime/asset.ts` unpacks each when it is first needed. */
const packAssets: BunPlugin = {
  name: "pack-assets",
  setup(build) {
    build.onLoad({ filter: /\.(wasm|ttf)$|o200k_base\.json$/ }, async ({ path }) => ({
      contents: await Bun.zstdCompress(await Bun.file(path).bytes(), { level: 5 }),
      loader: "file",
    }));
  },
};

const workers = [...new Bun.Glob("src/**/*.worker.ts").scanSync({ cwd: root, absolute: true })];

await Bun.build({
  entrypoints: [join(root, "src/main.ts"), ...workers],
  naming: { entry: "[name].[ext]" },
  format: "esm",
  splitting: true,
  bytecode: true,
  minify: true,
  plugins: [packAssets],
  // A compiled program would otherwise load `.env` and run `bunfig.toml` preloads from the user's project.
  compile: { outfile: join(root, "dist/belay"), autoloadDotenv: false, autoloadBunfig: false },
});
