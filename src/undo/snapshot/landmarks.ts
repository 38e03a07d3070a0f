// The few paths of a workspace for which the snapshot and the watcher's events are not enough. Every comparison notes
// those that it passes, and the first one passes them all.
import type { Stats } from "node:fs";
import { basename, dirname } from "node:path";
import { changedSince, stampOf, statsOf } from "../inspect.ts";
import { foldersAbove } from "../names.ts";
import { isOwnFolder } from "./scope.ts";

export interface Landmarks {
  /** The tops of git repositories. */
  repositories: Set<string>;
  /** Ignored folders, each with the time when its list of names last changed, if that is known. */
  ignored: Map<string, number | undefined>;
  /** Those of them in which something has changed since they were last asked for. */
  stirred: Set<string>;
  /** Files with other names, by their stamps. A write through another name raises no event for this one. */
  linked: Map<string, string>;
}

/** Each is looked at for every command. */
const MOST = { repositories: 64, linked: 100 };

export function noLandmarks(): Landmarks {
  return { repositories: new Set(), ignored: new Map(), stirred: new Set(), linked: new Map() };
}

function noteRepository({ repositories }: Landmarks, path: string): void {
  if (repositories.size < MOST.repositories) repositories.add(dirname(path));
}

export function noteFile(landmarks: Landmarks, path: string, stats: Stats): void {
  if (stats.nlink > 1 && landmarks.linked.size < MOST.linked) landmarks.linked.set(path, stampOf(stats));
  if (path.endsWith("/.git")) noteRepository(landmarks, path);
}

/** Whether what happens directly inside an ignored folder is worth a watch. */
export function noteIgnored(landmarks: Landmarks, path: string, { mtimeMs }: Stats): boolean {
  if (basename(path) === ".git") noteRepository(landmarks, path);
  if (basename(path) === ".git" || isOwnFolder(path)) return false;
  if ((landmarks.ignored.get(path) ?? mtimeMs) !== mtimeMs) landmarks.stirred.add(path);
  landmarks.ignored.set(path, mtimeMs);
  return true;
}

/** Turns the paths that a watcher named into those to compare. `since` is when the latest running command began. */
export function siftNamed({ ignored, stirred, linked }: Landmarks, named: Set<string>, since?: number): void {
  for (const path of ignored.size ? named : []) {
    const folder = foldersAbove(path).find((above) => ignored.has(above));
    if (!folder) continue;
    named.delete(path);
    ignored.set(folder, undefined);
    // A watcher may name a path again that has not changed again.
    if (since && !stirred.has(folder) && changedSince(path, since)) stirred.add(folder);
  }
  for (const [path, stamp] of linked) {
    const stats = statsOf(path);
    if (stats && stampOf(stats) === stamp) continue;
    linked.delete(path);
    named.add(path);
  }
}
