// The source files that a path stands for: one file, a folder, or a glob.
import { statSync } from "node:fs";
import { codeOf } from "../../runtime/refusal.ts";
import { forEachYielding, type TimeLimit } from "../../runtime/yielding.ts";
import { entryStats, readPlainText, stampOf } from "../../workspace/plain-file.ts";
import { walk } from "../../workspace/walk.ts";
import { type Grammar, languageOf, languageOfScript } from "../syntax/languages.ts";
import type { SkippedFile } from "./source.ts";

export interface ScopeFilter {
  /** A real path that ends in "/". */
  root: string;
  /** Relative to the root. */
  glob?: string;
  allows(path: string): boolean;
}

export interface SourceFile {
  /** Relative to the root. */
  path: string;
  grammar: Grammar;
}

export interface SourceScope {
  root: string;
  files: SourceFile[];
  /** Source files in other languages. */
  unsupported: string[];
  skipped: SkippedFile[];
  /** False when the folder was too large to list. */
  complete: boolean;
}

const MAX_ENTRIES = 1_000_000;

/** Source in languages that have no grammar here. Answers count these files, so that they do not look complete. */
const OTHER_CODE =
  /\.(vue|svelte|astro|swift|dart|mm?|erb|ejs|cshtml|razor|erl|hs|ml|clj|groovy|p[lm]|r|jl|fs|vb|nim|sol|cu|pyx|ipynb|zsh|ps1)$/i;
const SHEBANG_BYTES = 200;

/** The version of a set of files is the sum of these hashes, so that their order does not matter. */
export const fileVersion = (path: string, stamp: string): number => Bun.hash.xxHash32(`${path}\0${stamp}`);

export async function versionOf({ root, files }: SourceScope): Promise<number> {
  let version = 0;
  await forEachYielding(files, ({ path }) => {
    version += fileVersion(path, stampOf(entryStats(root + path)));
  });
  return version;
}

function mayHideSource(link: string): boolean {
  try {
    return languageOf(link) !== undefined || statSync(link).isDirectory();
  } catch (error) {
    return codeOf(error) === "ELOOP";
  }
}

const hasExtension = (path: string): boolean => path.lastIndexOf(".") > path.lastIndexOf("/");
const scriptGrammar = (path: string): Grammar | undefined => languageOfScript(readPlainText(path, SHEBANG_BYTES) ?? "");

/** `onFile` hears of each source file, and of most while the folder is still being listed. */
export async function scopeOf(
  { root, glob, allows }: ScopeFilter,
  limit: TimeLimit,
  onFile?: (file: SourceFile) => void,
): Promise<SourceScope> {
  const pattern = glob === undefined ? undefined : new Bun.Glob(glob);
  const isWanted = (path: string): boolean => (pattern?.match(path) ?? true) && allows(root + path);
  const [files, unsupported]: [SourceFile[], string[]] = [[], []];
  function classify(path: string): void {
    if (!isWanted(path)) return;
    const grammar = languageOf(path) ?? (hasExtension(path) ? undefined : scriptGrammar(root + path));
    if (grammar) {
      const file = { path, grammar };
      files.push(file);
      onFile?.(file);
    } else if (OTHER_CODE.test(path)) unsupported.push(path);
  }
  let classified = 0;
  async function classifyNew(paths: string[]): Promise<void> {
    classified += await forEachYielding(paths.slice(classified), classify, limit);
  }
  const { deadline, signal } = limit;
  // Listing may take half of the time at most, so that some is left for reading.
  const limits = { deadline: (performance.now() + deadline) / 2, maxEntries: MAX_ENTRIES, signal };
  const onProgress = onFile && classifyNew;
  const listing = await walk(root, { ...limits, skipDependencies: true, remember: true, onProgress });
  signal?.throwIfAborted();
  await classifyNew(listing.files);
  const links = listing.links.filter((path) => isWanted(path) && mayHideSource(root + path));
  const skipped: SkippedFile[] = [
    ...links.map((path): SkippedFile => ({ why: "link", path })),
    ...listing.unreadable.map((path): SkippedFile => ({ why: "unreadable", path: `${path}/` })),
    ...Array<SkippedFile>(pattern ? 0 : listing.special).fill({ why: "special" }),
  ];
  return { root, files, unsupported, skipped, complete: listing.complete && classified === listing.files.length };
}
