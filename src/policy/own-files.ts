// Belay's own files, through which a restricted thread could otherwise widen itself.
import { readdirSync } from "node:fs";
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

/** The one workspace that lies among them. */
export const playground = (): string => realPath(dataDir("playground"));

export function isOwn(path: string, ceiling: Ceiling): boolean {
  return ownPaths(ceiling).some((own) => isInside(path, own)) && !isInside(path, playground());
}
