// Belay's own files, through which a restricted thread could otherwise lift its limits.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { LINUX } from "../runtime/platform.ts";
import { COMPILED } from "../runtime/self.ts";
import { configDir, dataDir, runtimeDir, runtimeDirs, stateDir } from "../store/folders.ts";
import { isInside, realPath } from "../workspace/paths.ts";
import { entriesOf } from "../workspace/plain-file.ts";

const configTokens = (): string[] =>
  entriesOf(configDir()).flatMap(({ name }) => (/\.md$|^\./i.test(name) ? [] : configDir(name)));

/** A spare runtime folder may lie in /tmp, which Landlock would partly close to guard it. So it counts only while in use. */
function hasGuardians(folder: string): boolean {
  if (!entriesOf(folder).some((entry) => entry.isSocket())) return false;
  return !LINUX || readFileSync("/proc/net/unix", "utf8").includes(` ${folder}/`);
}

/** The token files that this server was given, and everything in the config folder but instruction files. */
export const tokenFiles = (given: string[] = []): string[] =>
  [...given, ...configTokens()].map((path) => realPath(path));

/** The folders that hold threads and their modes, approvals, undo history, the log, saved tasks, sockets and tokens. */
export const ownPaths = (): string[] =>
  [stateDir(), configDir(), dataDir(), runtimeDir(), ...runtimeDirs().filter(hasGuardians)].map((path) =>
    realPath(path),
  );

/** A thread's next shell takes its variables from here, so writing it would set those that a command may not. */
export const exportsFile = (tempDir: string): string => join(tempDir, ".exports");

/** What runs before the sandbox is on, each time a shell starts: the executable, or a package with all that it imports. */
export function programPaths(): string[] {
  const paths = COMPILED ? [process.execPath] : [process.execPath, join(Bun.main, "../..")];
  return [...new Set(paths.map((path) => realPath(path.replace(/(?<=\/node_modules)\/.*/s, ""))))];
}

/** The workspace of a chat that names none and has no project around it. It lies in Belay's data folder. */
export const playground = (): string => realPath(dataDir("playground"));

export function isOwn(path: string, own: string[]): boolean {
  return own.some((folder) => isInside(path, folder)) && !isInside(path, playground());
}
