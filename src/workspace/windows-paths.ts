// Under WSL the client often runs on Windows, and names files as Windows does.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../runtime/refusal.ts";

export interface Wsl {
  distribution: string;
  /** Where a drive, given by its lower-case letter, is mounted. */
  mountOf(drive: string): string;
}

const DRIVE_PATH = /^(?:[\\/]{2}\?[\\/])?([a-z]):(?:[\\/](.*))?$/is;
const DISTRIBUTION_PATH = /^[\\/]{2}(?:\?[\\/]UNC[\\/])?wsl(?:\$|\.localhost)[\\/]([^\\/]+)(.*)$/is;

const slashed = (path: string): string => path.replaceAll("\\", "/");

export const isWindowsPath = (path: string): boolean =>
  DRIVE_PATH.test(path) || DISTRIBUTION_PATH.test(path) || path.startsWith("\\\\");

export function fromWindowsPath(path: string, wsl: Wsl): string {
  const [, drive, onDrive = ""] = DRIVE_PATH.exec(path) ?? [];
  if (drive) return join(wsl.mountOf(drive.toLowerCase()), slashed(onDrive));
  const [, distribution, inside] = DISTRIBUTION_PATH.exec(path) ?? [];
  if (!distribution) throw new Refusal(`${path} is a network share. Mount it in WSL and give the path there.`);
  if (distribution.toLowerCase() === wsl.distribution.toLowerCase()) return slashed(inside || "/");
  throw new Refusal(`${path} is in the WSL distribution ${distribution}; Belay runs in ${wsl.distribution}.`);
}

/** A drive's mount point in the text of `/proc/mounts`. WSL gives `C:\` as the source, or as the `path` option. */
export function driveMount(mounts: string, drive: string): string | undefined {
  const named = new RegExp(`(?:^|[;,]path=)${drive}:(?:\\\\134|\\\\)?[ ;,]`, "i");
  const point = mounts
    .split("\n")
    .find((line) => named.test(line))
    ?.split(" ")[1];
  return point?.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)));
}

/** WSL sets this variable in every process that it starts. */
export function currentWsl(): Wsl | undefined {
  const distribution = process.env.WSL_DISTRO_NAME;
  if (!distribution) return undefined;
  const mountOf = (drive: string): string => driveMount(readFileSync("/proc/mounts", "utf8"), drive) ?? `/mnt/${drive}`;
  return { distribution, mountOf };
}
