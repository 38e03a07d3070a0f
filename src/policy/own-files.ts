// Belay's own files, through which a restricted thread could otherwise widen itself.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { COMPILED } from "../runtime/self.ts";
import { configDir, dataDir, runtimeDir, stateDir } from "../store/folders.ts";
import { isInside, realPath } from "../workspace/paths.ts";
import type { Ceiling } from "./principal.ts";

function configTokens(): string[] {
  try {
    return readdirSync(configDir()).flatMap((name) => (/\.md$|^\./i.test(name) ? [] : configDir(name)));
  } catch {
    return [];
  }
}

/** Not to be read: the token files that this server was given, and all in the config folder but instructions. */
export function secretPaths(ceiling: Ceiling): string[] {
  return [...(ceiling.secretFiles ?? []), ...configTokens()].map((path) => realPath(path));
}

/** Not to be written: threads and their modes, approvals, undo history, the log, saved tasks, sockets and tokens. */
export function ownPaths(ceiling: Ceiling): string[] {
  return [...[stateDir(), configDir(), dataDir(), runtimeDir()].map((path) => realPath(path)), ...secretPaths(ceiling)];
}

/** A thread's next shell takes its variables from here, so writing it would set those that a command may not. */
export const exportsFile = (temp: string): string => join(temp, ".exports");

/** What runs before the sandbox is on, each time a shell starts: the executable, or a package with all that it imports. */
export function programPaths(): string[] {
  const paths = COMPILED ? [process.execPath] : [process.execPath, join(Bun.main, "../..")];
  return [...new Set(paths.map((path) => realPath(path.replace(/(?<=\/node_modules)\/.*/s, ""))))];
}

/** The one workspace that lies among them. */
export const playground = (): string => realPath(dataDir("playground"));

export function isOwn(path: string, ceiling: Ceiling): boolean {
  return ownPaths(ceiling).some((own) => isInside(path, own)) && !isInside(path, playground());
}
