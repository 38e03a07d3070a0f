// A shell's directory is reported as UTF-8 text, in which the bytes of a name in another encoding have become U+FFFD.
import { accessSync, constants, readdirSync } from "node:fs";
import { basename, dirname } from "node:path";

export const isLossy = (path: string): boolean => path.includes("\ufffd");

/** The path's bytes on disk. Throws unless one name fits. */
export function pathBytes(path: string): Buffer {
  if (!isLossy(path)) return Buffer.from(path);
  const [parent, name] = [pathBytes(dirname(path)), basename(path)];
  const entries = isLossy(name)
    ? readdirSync(parent, "latin1").map((entry) => Buffer.from(entry, "latin1"))
    : [Buffer.from(name)];
  const [match, ...others] = entries.filter((entry) => entry.toString() === name);
  if (!match || others.length) throw new Error(`${path} does not name one folder`);
  return Buffer.concat([parent, Buffer.from("/"), match]);
}

export function canEnter(directory: string): boolean {
  try {
    accessSync(Buffer.concat([pathBytes(directory), Buffer.from("/.")]), constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The directory, or the nearest above it, of which `holds` is true. */
export function nearestFolder(directory: string, holds: (directory: string) => boolean): string {
  return directory === dirname(directory) || holds(directory) ? directory : nearestFolder(dirname(directory), holds);
}
