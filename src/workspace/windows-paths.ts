// Under WSL the client often runs on Windows, and names files as Windows does.
import { readFileSync, readlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { Refusal } from "../runtime/refusal.ts";
import { lazy } from "../runtime/resources.ts";

export interface Wsl {
  /** Absent if WSL would not tell. */
  distribution?: string;
  /** Where a drive, given by its lower-case letter, is mounted. */
  mountOf(drive: string): string;
}

const DRIVE_PATH = /^(?:[\\/]{2}\?[\\/])?([a-z]):(?:[\\/](.*))?$/is;
const DISTRIBUTION_PATH = /^[\\/]{2}(?:\?[\\/]UNC[\\/])?wsl(?:\$|\.localhost)[\\/]([^\\/]+)(.*)$/is;

const WSLPATH_MS = 2000;

const slashed = (path: string): string => path.replaceAll("\\", "/");

export const isWindowsPath = (path: string): boolean =>
  DRIVE_PATH.test(path) || DISTRIBUTION_PATH.test(path) || path.startsWith("\\\\");

export function fromWindowsPath(path: string, wsl: Wsl): string {
  const [, drive, onDrive = ""] = DRIVE_PATH.exec(path) ?? [];
  if (drive) return join(wsl.mountOf(drive.toLowerCase()), slashed(onDrive));
  const [, distribution, inside] = DISTRIBUTION_PATH.exec(path) ?? [];
  if (!distribution) throw new Refusal(`${path} is a network share. Mount it in WSL and give the path there.`);
  if (!wsl.distribution) {
    throw new Refusal(`${path} may be in another WSL distribution: this one's name is unknown. Give the Linux path.`);
  }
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

const mountOf = (drive: string): string => driveMount(readFileSync("/proc/mounts", "utf8"), drive) ?? `/mnt/${drive}`;

function isLinkToInit(path: string): boolean {
  try {
    return basename(readlinkSync(path)) === "init";
  } catch {
    return false;
  }
}

/** Without the variable, `wslpath` asks WSL's init for the name, and prints the root as `\\wsl.localhost\Name\`. */
function askDistribution(wslpath: string): string | undefined {
  const { WSL_DISTRO_NAME: _, ...env } = process.env;
  try {
    const { stdout } = Bun.spawnSync([wslpath, "-w", "/"], {
      cwd: "/",
      env,
      timeout: WSLPATH_MS,
      killSignal: "SIGKILL",
    });
    return DISTRIBUTION_PATH.exec(stdout.toString().trim())?.[1];
  } catch {
    return undefined;
  }
}

/**
 * WSL sets WSL_DISTRO_NAME, but some clients start their servers without it. WSL also links `wslpath` to its own init
 * whenever a distribution boots. The kernel's name would not do, because containers on Windows share that kernel.
 */
export function detectWsl(variable: string | undefined, wslpath: string): Wsl | undefined {
  if (variable) return { distribution: variable, mountOf };
  return isLinkToInit(wslpath) ? { distribution: askDistribution(wslpath), mountOf } : undefined;
}

/** Nothing outside WSL. */
export const currentWsl = lazy(() => detectWsl(process.env.WSL_DISTRO_NAME, "/bin/wslpath"));
