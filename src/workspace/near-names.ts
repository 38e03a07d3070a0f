// Finds the file that was meant, when a name is not spelled as it is on disk.

import { existsSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { resource } from "../runtime/resources.ts";
import { entriesOf } from "./plain-file.ts";

const SUGGESTIONS = 3;
/** The search for a name in other folders gives up after this many entries. */
const SEARCHED_ENTRIES = 20_000;
/** A call with hundreds of wrong paths gets suggestions until they have held up the server for this long. */
const MAX_BLOCKING_MS = 500;
const UNSEARCHED = /^(\.|node_modules$|target$|vendor$|venv$|__pycache__$)/;

/** macOS names screenshots with a narrow no-break space, and some programs store accents decomposed. */
const normalized = (name: string): string => name.normalize("NFC").replace(/\p{Zs}/gu, " ");

/** `path`, with each missing part replaced by the one entry that differs from it only in spacing or normal form. */
export function asSpelledOnDisk(path: string): string {
  if (!/[^!-~]/.test(path) || existsSync(path)) return path;
  const [folder, name] = [asSpelledOnDisk(dirname(path)), basename(path)];
  if (existsSync(join(folder, name))) return join(folder, name);
  const wanted = normalized(name);
  const [match, another] = entriesOf(folder).filter((entry) => normalized(entry.name) === wanted);
  return join(folder, match && !another ? match.name : name);
}

/** The edit distance, in which swapping two adjacent characters counts as one edit. */
function distance(a: string, b: string): number {
  let [twoBack, previous] = [[] as number[], Array.from({ length: b.length + 1 }, (_, index) => index)];
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swap = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? twoBack[j - 2] : undefined;
      const change = (previous[j - 1] as number) + (a[i - 1] === b[j - 1] ? 0 : 1);
      row[j] = Math.min(change, (previous[j] as number) + 1, (row[j - 1] as number) + 1, (swap ?? Infinity) + 1);
    }
    [twoBack, previous] = [previous, row];
  }
  return previous[b.length] as number;
}

const stem = (name: string): string => name.slice(0, name.length - extname(name).length);

/** The entries of `folder` that are within a few typing mistakes of `name`, nearest first. */
function similarEntries(folder: string, name: string): string[] {
  const wanted = normalized(name).toLowerCase();
  const most = Math.min(3, Math.max(1, Math.floor(stem(wanted).length / 3)), wanted.length / 2);
  const distanceTo = (other: string): number => {
    const edits = Math.abs(other.length - wanted.length) > most ? Infinity : distance(wanted, other);
    return stem(other) === stem(wanted) ? Math.min(edits, 0.5) : edits;
  };
  return entriesOf(folder)
    .slice(0, SEARCHED_ENTRIES)
    .map((entry) => ({ path: join(folder, entry.name), edits: distanceTo(normalized(entry.name).toLowerCase()) }))
    .filter(({ edits }) => edits <= most)
    .sort((a, b) => a.edits - b.edits || a.path.localeCompare(b.path))
    .map(({ path }) => path)
    .slice(0, SUGGESTIONS);
}

/** Existing paths that differ from `path` by typing mistakes in any of its parts. */
function similarPaths(path: string): string[] {
  if (existsSync(path)) return [path];
  const folders = similarPaths(dirname(path));
  return folders.flatMap((folder) => similarEntries(folder, basename(path))).slice(0, SUGGESTIONS);
}

function filesNamed(name: string, root: string): string[] {
  const [folders, found] = [[root], [] as string[]];
  let left = SEARCHED_ENTRIES;
  for (const folder of folders) {
    const entries = entriesOf(folder);
    for (const entry of entries) {
      if (entry.name === name) found.push(join(folder, name));
      else if (entry.isDirectory() && !UNSEARCHED.test(entry.name)) folders.push(join(folder, entry.name));
    }
    left -= entries.length + 10;
    if (left < 0 || found.length >= SUGGESTIONS) break;
  }
  return found;
}

/** The time spent on suggestions since the event loop last turned. */
const blocking = resource(() => ({ ms: 0 }));

/** What a missing `path` may have meant: a near spelling, or the same name elsewhere under `root`. */
export function nearPaths(path: string, root?: string): string[] {
  if (blocking.get().ms > MAX_BLOCKING_MS) return [];
  const start = performance.now();
  const found = new Set([...similarPaths(path), ...(root ? filesNamed(basename(path), root) : [])]);
  blocking.get().ms += performance.now() - start;
  setImmediate(blocking.close);
  return [...found].slice(0, SUGGESTIONS);
}
