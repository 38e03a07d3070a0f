// Bundles the browser's code. The npm package does that when a page or card is first asked for. The executable has no
// bundler, so packaging/compile.ts runs this once and puts the result in this module's place.
import { basename, join } from "node:path";

export type BundleName = "page" | "card";

/** The text of each file, by its name. */
export type BundleFiles = Record<string, string>;

/** `inputs` are the source files that went in. */
export async function buildBundle(name: BundleName): Promise<{ files: BundleFiles; inputs?: string[] }> {
  const folder = join(import.meta.dir, "browser");
  const { outputs, metafile } = await Bun.build({
    entrypoints: [join(folder, name, `${name}.tsx`)],
    target: "browser",
    // The page loads the terminal emulator only when a terminal is opened. The card must be one file.
    splitting: name === "page",
    minify: true,
    metafile: true,
    naming: { entry: "[name].[ext]", chunk: "[hash].[ext]" },
    tsconfig: join(folder, "tsconfig.json"),
    jsx: { runtime: "automatic", importSource: "preact", development: false },
  });
  const files = await Promise.all(outputs.map(async (output) => [basename(output.path), await output.text()]));
  return { files: Object.fromEntries(files), inputs: Object.keys(metafile?.inputs ?? {}) };
}
