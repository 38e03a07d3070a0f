// Where Belay keeps things, by the XDG rules. Every folder is private to the user.
import { existsSync, lstatSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { codeOf, Refusal } from "../runtime/refusal.ts";

/** XDG says that a relative path in one of its variables is to be ignored. */
function xdg(variable: string): string | undefined {
  const value = process.env[variable];
  return value && isAbsolute(value) ? value : undefined;
}

/** The user's data folder, which other programs share. */
export const dataHome = (): string => xdg("XDG_DATA_HOME") ?? join(homedir(), ".local/share");
export const configHome = (): string => xdg("XDG_CONFIG_HOME") ?? join(homedir(), ".config");
export const cacheHome = (): string => xdg("XDG_CACHE_HOME") ?? join(homedir(), ".cache");

/** Instruction files and tokens. */
export const configDir = (...parts: string[]): string => join(configHome(), "belay", ...parts);
/** Saved tasks. */
export const dataDir = (...parts: string[]): string => join(dataHome(), "belay", ...parts);
/** What may be deleted at any time. */
export const cacheDir = (...parts: string[]): string => join(cacheHome(), "belay", ...parts);
/** Threads, undo history and the log. */
export const stateDir = (...parts: string[]): string =>
  join(xdg("XDG_STATE_HOME") ?? join(homedir(), ".local/state"), "belay", ...parts);

/** Everything that is kept for a thread, apart from its rows in the databases. */
export const threadDir = (id: string, ...parts: string[]): string => stateDir("threads", id, ...parts);

/** Makes a folder and its parents, for the user alone, and returns it. */
export function privateDir(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

/**
 * The folders that may hold guardians' sockets, in order of preference. A later one is used only when the earlier ones
 * cannot be made or are full. /dev/shm and /tmp come last, since sandboxed commands may write there. A folder
 * under /run/user is used only if it exists, since the login manager makes those.
 */
export function runtimeDirs(): string[] {
  const uid = process.getuid?.();
  const own = [xdg("XDG_RUNTIME_DIR"), `/run/user/${uid}`].flatMap((base) =>
    base && (!base.startsWith("/run/user/") || existsSync(base)) ? join(base, "belay") : [],
  );
  const shared = ["/var/tmp", "/dev/shm", "/tmp"].filter(existsSync).map((base) => join(base, `belay-${uid}`));
  return [...new Set([...own, ...shared])];
}

/** Whoever can write to a runtime folder can pose as a guardian, so it must be the user's own. */
export function isPrivateDir(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats?.isDirectory() === true && stats.uid === process.getuid?.() && !(stats.mode & 0o077);
}

/** Makes the runtime folder at `path` if need be, and refuses one that is not private. */
export function checkedRuntimeDir(path: string): string {
  if (isPrivateDir(path) || isPrivateDir(privateDir(path))) return path;
  throw new Refusal(
    `The runtime folder ${path} must be a real folder that is yours and private (mode 700). ` +
      "Remove it or run chmod 700 on it, or set XDG_RUNTIME_DIR to another folder.",
  );
}

/** Runs `work` in the first runtime folder in which it meets no system error, such as a full disk. */
export function inRuntimeDir<Result>(work: (folder: string) => Result, folders: string[] = runtimeDirs()): Result {
  const errors: unknown[] = [];
  for (const folder of folders) {
    try {
      return work(checkedRuntimeDir(folder));
    } catch (error) {
      if (!codeOf(error)) throw error;
      errors.push(error);
    }
  }
  throw errors[0];
}

/** The first runtime folder that exists or can be made. */
export const runtimeDir = (): string => inRuntimeDir((folder) => folder);
