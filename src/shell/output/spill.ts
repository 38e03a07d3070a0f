// The files in a thread's temp folder that hold output which was too long for a reply.
import { appendFileSync, closeSync, lstatSync, openSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { randomId } from "../../runtime/ids.ts";
import { privateDir } from "../../store/folders.ts";

const SPILL_LIMIT_BYTES = 256 << 20;
const NAME = /^output-\w{4}\.txt$/;

export interface Spill {
  write(text: string): void;
  /** The file's path, unless the disk could not take it all. */
  finish(): string | undefined;
}

export function pruneSpills(tempDir: string, limit: number = SPILL_LIMIT_BYTES): void {
  const files = readdirSync(tempDir)
    .filter((name) => NAME.test(name))
    .map((name) => ({ path: join(tempDir, name), stats: lstatSync(join(tempDir, name), { throwIfNoEntry: false }) }))
    .sort((a, b) => (b.stats?.mtimeMs ?? 0) - (a.stats?.mtimeMs ?? 0));
  let total = 0;
  for (const { path, stats } of files) {
    total += stats?.size ?? 0;
    if (total > limit && stats?.isFile()) rmSync(path, { force: true });
  }
}

export function openSpill(tempDir: string): Spill {
  const path = join(tempDir, `output-${randomId(4)}.txt`);
  let fd: number | undefined;
  let failed = false;
  return {
    write(text) {
      if (failed) return;
      try {
        if (fd === undefined) privateDir(tempDir);
        // Exclusive, since a sandboxed command could have put a link at this name.
        fd ??= openSync(path, "ax", 0o600);
        appendFileSync(fd, text);
      } catch {
        failed = true;
      }
    },
    finish() {
      if (fd === undefined) return undefined;
      closeSync(fd);
      if (failed) rmSync(path, { force: true });
      else pruneSpills(tempDir);
      return failed ? undefined : path;
    },
  };
}
