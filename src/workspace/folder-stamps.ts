// Tells that a folder has the same entries as before without listing it again, on the disks where that can be trusted.
import { readFileSync, statfsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { LINUX } from "../runtime/platform.ts";
import { realPath } from "./paths.ts";
import { statsOf } from "./plain-file.ts";

/** The magic numbers of ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlayfs. FAT and many mounts keep no true folder times. */
const LOCAL_DISKS = [0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0x01021994, 0x794c7630];

/** File times advance in ticks: a few milliseconds, or up to two seconds on a disk that keeps no fractions. */
export const isOlderThanTick = (changedAt: number, now: number): boolean =>
  now - changedAt > (changedAt % 1000 ? 50 : 2000);

function trustedDevice(root: string): number | undefined {
  const device = statsOf(root)?.dev;
  if (!LINUX) return device === statsOf(homedir())?.dev ? device : undefined;
  try {
    return LOCAL_DISKS.includes(statfsSync(root).type >>> 0) ? device : undefined;
  } catch {
    return undefined;
  }
}

/** False only if it is certain that nothing is mounted below the folder. */
export function mayHoldMounts(folder: string): boolean {
  try {
    // The table spells a space, a tab, a line feed and a backslash in octal.
    const spelled = join(realPath(folder), "/").replace(
      /[ \t\n\\]/g,
      (one) => `\\${one.charCodeAt(0).toString(8).padStart(3, "0")}`,
    );
    return readFileSync("/proc/self/mounts", "utf8").includes(` ${spelled}`);
  } catch {
    return true;
  }
}

/**
 * Gives the stamps of the folders under `root`. A folder has none if it is on another disk, or if it changed so near to
 * this call, or after it, that a further change could leave the same stamp.
 */
export function folderStamps(root: string): ((folder: string) => string | undefined) | undefined {
  const [device, now] = [trustedDevice(root), Date.now()];
  if (device === undefined) return undefined;
  return (folder) => {
    const stats = statsOf(folder);
    // Fractions take long to print, and a change after the tick moves the time by more than a millisecond.
    return stats?.dev === device && isOlderThanTick(stats.ctimeMs, now)
      ? `${stats.ino} ${Math.floor(stats.ctimeMs)}`
      : undefined;
  };
}
