// Where Belay keeps things, by the XDG rules. Every folder is private to the user.
import { existsSync, lstatSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { Refusal } from "../runtime/refusal.ts";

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

/** Makes a folder and its parents, for the user alone, and returns it. */
export function privateDir(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

/**
 * The folder of guardians' sockets. Whoever can write there can pose as a guardian, so it must be the user's own.
 * Most clients start Belay without XDG_RUNTIME_DIR or TMPDIR, and it must find the folder that a terminal finds.
 */
export function runtimeDir(): string {
  const uid = process.getuid?.();
  const base = [xdg("XDG_RUNTIME_DIR"), `/run/user/${uid}`].find((folder) => folder && existsSync(folder));
  const path = privateDir(base ? join(base, "belay") : `/tmp/belay-${uid}`);
  const stats = lstatSync(path);
  if (!stats.isDirectory() || stats.uid !== uid || stats.mode & 0o077) {
    throw new Refusal(
      `The runtime folder ${path} must be a real folder that is yours and private (mode 700). ` +
        "Remove it or run chmod 700 on it, or set XDG_RUNTIME_DIR to another folder.",
    );
  }
  return path;
}
