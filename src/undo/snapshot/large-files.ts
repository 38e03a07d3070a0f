// Saves the files that are too large for the database: by clone where the disk can, and otherwise by copy or hard link.
import type { Stats } from "node:fs";
import { basename } from "node:path";
import { codeOf } from "../../runtime/refusal.ts";
import { isOutOfSpace } from "../../store/database.ts";
import { isIntact, keepFile, sharesFile } from "../file-store.ts";
import { takeRoom, whileCopying } from "../history/retention.ts";
import { execute, transact } from "../history/store.ts";

/**
 * Where it cannot be cloned, a larger file is hard-linked. That keeps it from deletion, but not from a write in place.
 */
export const COPY_BYTES = 100 * 2 ** 20;

export const isSaved = (key: string, stats: Stats): boolean =>
  isIntact(key) && (stats.size > COPY_BYTES || !sharesFile(key, stats));

/** False if there is no room, or if the file changed meanwhile. `mustCopy` rules out a hard link. */
export async function saveLargeFile(path: string, stats: Stats, share: number, mustCopy = false): Promise<boolean> {
  const link = !mustCopy && stats.size > COPY_BYTES;
  try {
    await keepFile(path, stats, { link, copy: false }).catch(async (error) => {
      if (codeOf(error) !== "ENEEDSCOPY" || !(await takeRoom(stats.size, share))) throw error;
      await whileCopying(stats.size, async () => {
        const key = await keepFile(path, stats, { link });
        await transact(() => execute("INSERT OR REPLACE INTO copies VALUES (?, ?)", key, stats.size));
      });
    });
    return true;
  } catch (error) {
    // The system's errors are about this one file, which may have become anything meanwhile.
    if (isOutOfSpace(error) || codeOf(error)?.startsWith("E")) return false;
    throw error;
  }
}

/**
 * Whether a command's text has the file's name, or a pattern that matches it. The program may then rewrite the file in
 * place, or refuse it for having a second link, as gzip does.
 */
export function mentions(command: string, path: string): boolean {
  if (command.includes(basename(path))) return true;
  const patterns = command.split(/[\s"'=;&|<>()]+/).filter((word) => /[*?]/.test(word) && !word.includes("$"));
  return patterns.some((word) => new Bun.Glob(`**/${word.replace(/^(~|\.{1,2})?\//, "")}`).match(path));
}
