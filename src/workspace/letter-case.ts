// The disks of macOS and Windows ignore case, so several spellings reach one file. These functions tell by the folder's
// listing, since some file systems give each spelling its own inode number.

import { basename, dirname, join } from "node:path";
import { resource } from "../runtime/resources.ts";
import { entryStats, namesIn } from "./plain-file.ts";

/** Names that such a disk treats as one are equal in this form. */
export const foldCase = (name: string): string => name.normalize("NFC").toLowerCase();

const otherCase = (name: string): string => (name === name.toLowerCase() ? name.toUpperCase() : name.toLowerCase());
const hasLetter = (name: string): boolean => otherCase(name) !== name;
const isAscii = (name: string): boolean => /^[ -~]+$/.test(name);

const exists = (path: string): boolean => entryStats(path) !== undefined;

/** Folders that have been seen to respect case, which spares every later read a look at each of them. */
const respectingCase = resource(() => new Set<string>());
const MOST_FOLDERS = 10_000;

/** The name under which the folder lists `path`. */
export function listedName(path: string): string {
  const [folder, name] = [dirname(path), basename(path)];
  const known = respectingCase.get();
  if (known.has(folder) || !hasLetter(name) || !exists(path)) return name;
  if (!exists(join(folder, otherCase(name)))) {
    // Disks differ in which letters outside ASCII they pair.
    if (known.size < MOST_FOLDERS && isAscii(name)) known.add(folder);
    return name;
  }
  const names = namesIn(folder);
  return names.includes(name) ? name : (names.find((listed) => foldCase(listed) === foldCase(name)) ?? name);
}

/** Whether `path` seems to exist only because the disk ignores case. Only its last component is considered. */
export const isOtherSpelling = (path: string): boolean => listedName(path) !== basename(path);

/** The absolute `path` with every existing component spelled as its folder lists it. */
export const withDiskCase = (path: string): string =>
  path === "/" ? path : join(withDiskCase(dirname(path)), listedName(path));

/** Whether names in `folder`, which need not exist yet, ignore case. An empty folder is judged by the one above it. */
export function ignoresCase(folder: string): boolean {
  const names = namesIn(folder);
  const sample = names.find((name) => isAscii(name) && hasLetter(name));
  if (!sample) return folder !== "/" && ignoresCase(dirname(folder));
  return !names.includes(otherCase(sample)) && exists(join(folder, otherCase(sample)));
}
