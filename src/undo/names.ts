// File names as strings, also those that are not UTF-8.
import { isUtf8 } from "node:buffer";
import { readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { foldCase } from "../workspace/letter-case.ts";

/** A byte that is not text becomes a character at the far end of the private-use range. */
const ESCAPE = 0x10ff00;
const ESCAPED = /([\u{10ff80}-\u{10ffff}])/u;

export function nameOf(bytes: Buffer): string {
  const text = bytes.toString();
  if (isUtf8(bytes) && !ESCAPED.test(text)) return text;
  return Array.from(bytes, (byte) => String.fromCodePoint(byte < 0x80 ? byte : ESCAPE + byte)).join("");
}

/** The path as `node:fs` needs it: bytes if a name in it is not UTF-8. */
export function onDisk(path: string): string | Buffer {
  if (!path.includes("\udbff")) return path;
  const parts = path.split(ESCAPED);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of((part.codePointAt(0) ?? 0) - ESCAPE) : Buffer.from(part))),
  );
}

export const forLibc = (path: string): Buffer => Buffer.from(onDisk(`${path}\0`));

export function listFolder(folder: string): string[] {
  const names = readdirSync(onDisk(folder));
  if (!names.some((name) => name.includes("\ufffd") || name.includes("\udbff"))) return names;
  return readdirSync(onDisk(folder), "buffer").map((name) => nameOf(Buffer.from(name)));
}

/** The paths that only seem to exist, because the file system takes them for another of `paths`: `a` after `mv a A`. */
export function aliases(paths: Iterable<string>): Set<string> {
  const alike = [...Map.groupBy(paths, foldCase).values()].filter((group) => group.length > 1).flat();
  const found = new Set<string>();
  for (const [folder, group] of Map.groupBy(alike, (path) => dirname(path))) {
    try {
      const names = new Set(listFolder(folder));
      for (const path of group) if (!names.has(basename(path))) found.add(path);
    } catch {
      // Nothing seems to exist in a folder that is gone.
    }
  }
  return found;
}

/** The folders above `path`, nearest first, without the top one. */
export function* foldersAbove(path: string): Generator<string> {
  for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1)) yield path.slice(0, end);
}

export const childOf = (folder: string, name: string): string => (folder === "/" ? `/${name}` : `${folder}/${name}`);

/** Relative to `folder` if it lies inside, and quoted if it could pass for more than a name. */
export function shown(path: string, folder: string): string {
  const short = path === folder ? "." : path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : path;
  const text = short.replace(new RegExp(ESCAPED, "gu"), "\ufffd");
  return /[\p{Cc}\u2028\u2029,"]/u.test(text) ? JSON.stringify(text).replace(/[\u2028\u2029]/g, " ") : text;
}
