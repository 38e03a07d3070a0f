// The source files that a path stands for: one file, a folder, or a glob.
import { lstatSync, type Stats, statSync } from "node:fs";
import { codeOf } from "../../runtime/refusal.ts";
import { forEachYielding, type TimeLimit } from "../../runtime/yielding.ts";
import { readPlainFile } from "../../workspace/plain-file.ts";
import { walk } from "../../workspace/walk.ts";
import { type Grammar, languageOf, languageOfScript } from "../syntax/languages.ts";
import type { Skipped } from "./skips.ts";

export interface Place {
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

export interface Scope {
  root: string;
  files: SourceFile[];
  /** Source files in other languages. */
  unsupported: string[];
  skipped: Skipped[];
  /** False when the folder was too large to list. */
  complete: boolean;
}

const MAX_ENTRIES = 1_000_000;

/** Code that cannot be parsed here. An answer that passed over it in silence would seem complete. */
const OTHER_CODE =
  /\.(vue|svelte|astro|swift|dart|mm?|erb|ejs|cshtml|razor|erl|hs|ml|clj|groovy|p[lm]|r|jl|fs|vb|nim|sol|cu|pyx|ipynb|zsh|ps1)$/i;
const SHEBANG_BYTES = 200;

export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

/** Changes whenever the file does: no program can set `ctime` back. */
export const stampOf = ({ ctimeMs, mtimeMs, size, ino }: Stats): number => ctimeMs + mtimeMs / 7 + size * 1009 + ino;

/** Adds a file to a number that stands for the state of many, in any order. */
export const foldStamp = (version: number, path: string, stamp: number): number =>
  (version + Bun.hash.xxHash32(path, ((stamp * 64) % 2 ** 32) >>> 0)) >>> 0;

export async function versionOf({ root, files }: Scope): Promise<number> {
  let version = 0;
  await forEachYielding(files, ({ path }) => {
    const stats = statOf(root + path);
    version = foldStamp(version, path, stats ? stampOf(stats) : Number.NaN);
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

const scriptGrammar = (path: string): Grammar | undefined =>
  languageOfScript(readPlainFile(path, SHEBANG_BYTES)?.bytes.toString() ?? "");

export async function scopeOf({ root, glob, allows }: Place, limit: TimeLimit): Promise<Scope> {
  const { deadline, signal } = limit;
  // Listing may take half of the time at most, so that some is left for reading.
  const limits = { deadline: (performance.now() + deadline) / 2, maxEntries: MAX_ENTRIES, signal };
  const listing = await walk(root, { ...limits, skipDependencies: true });
  signal?.throwIfAborted();
  const pattern = glob === undefined ? undefined : new Bun.Glob(glob);
  const isWanted = (path: string): boolean => (pattern?.match(path) ?? true) && allows(root + path);
  const [files, unsupported]: [SourceFile[], string[]] = [[], []];
  function sort(path: string): void {
    if (!isWanted(path)) return;
    const hasExtension = path.lastIndexOf(".") > path.lastIndexOf("/");
    const grammar = languageOf(path) ?? (hasExtension ? undefined : scriptGrammar(root + path));
    if (grammar) files.push({ path, grammar });
    else if (OTHER_CODE.test(path)) unsupported.push(path);
  }
  const sorted = await forEachYielding(listing.files, sort, limit);
  const links = listing.links.filter((path) => isWanted(path) && mayHideSource(root + path));
  const skipped: Skipped[] = [
    ...links.map((path): Skipped => ({ why: "link", path })),
    ...listing.unreadable.map((path): Skipped => ({ why: "unreadable", path: `${path}/` })),
    ...Array<Skipped>(pattern ? 0 : listing.special).fill({ why: "special" }),
  ];
  return { root, files, unsupported, skipped, complete: listing.complete && sorted === listing.files.length };
}
