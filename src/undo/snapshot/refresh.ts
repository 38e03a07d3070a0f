// Brings a snapshot up to date with the paths that a watcher named, and tells what differed.
import type { Stats } from "node:fs";
import { dirname } from "node:path";
import { nextTurn, turnIsOver } from "../../runtime/pace.ts";
import { isFolder, type Step, same } from "../history/change.ts";
import { putContent, transact } from "../history/store.ts";
import { inspect, stampOf, statsOf, TICK_MS } from "../inspect.ts";
import { aliases, foldersAbove } from "../names.ts";
import { type Comparison, compare, type Suspect, skipped } from "./compare.ts";
import type { Landmarks } from "./landmarks.ts";
import { type Difference, traceMoves } from "./moves.ts";
import { CHECKPOINT_BYTES, checkSize, folderTest } from "./scope.ts";
import { entryOf, hold, inodeOf, type Known, knownAt, namesOfInodes, type Snapshot, setKnown } from "./snapshot.ts";
import type { Watcher } from "./watcher.ts";

interface Refresh {
  snapshot: Snapshot;
  watcher: Watcher;
  landmarks: Landmarks;
  /** When the latest running command began. Without one, the differences are nobody's and are not kept. */
  since?: number;
  full?: boolean;
  /** Gains the folders whose ignore file changed. */
  unjudged: Set<string>;
}

interface Findings {
  differences: Difference[];
  /** The inodes that the rewritten rows had. */
  former: Set<string>;
  /** Inodes that changed and have other names. */
  linked: Set<string>;
}

interface Reading {
  now?: Known;
  bytes?: Uint8Array;
  stats?: Stats;
}

/** A second write within one tick of the file system's clock leaves the stamp as it was. */
const isTooFresh = (ctimeMs: number): boolean => Date.now() - ctimeMs < (ctimeMs % 1000 ? 2 * TICK_MS : 2100);

function read({ path, now }: Suspect): Reading {
  if (typeof now !== "number") return { now };
  const stats = statsOf(path);
  if (!stats || stats.isDirectory()) return {};
  const { entry, bytes } = inspect(path, stats, CHECKPOINT_BYTES);
  if (entry.kind === "skipped") return statsOf(path) ? { now: skipped(stats, entry.data) } : {};
  const stamp = isTooFresh(stats.ctimeMs) ? `${stats.ino}:` : stampOf(stats);
  return { now: { ...entry, size: bytes?.length ?? 0, stamp } as Known, bytes, stats };
}

function differs(old: Known | undefined, now: Known | undefined): boolean {
  return !same(old, now) || (now?.kind === "skipped" && old?.stamp !== now.stamp);
}

/** Nothing is stored until the whole is known to fit. */
async function findSuspects(comparison: Comparison, roots: Set<string>): Promise<Suspect[]> {
  const { snapshot } = comparison;
  const suspects: Suspect[] = [];
  const misnamed = aliases(roots);
  let { paths, bytes } = snapshot;
  let added = 0;
  for (const root of roots) {
    if (turnIsOver()) await nextTurn();
    if (foldersAbove(root).some((folder) => roots.has(folder))) continue;
    if (root !== snapshot.root && !isFolder(knownAt(snapshot, dirname(root)))) continue;
    const stats = misnamed.has(root) ? undefined : statsOf(root);
    if (stats?.isDirectory()) comparison.isIgnored ??= await folderTest(snapshot.root);
    for (const suspect of compare(comparison, root, stats, knownAt(snapshot, root))) {
      if (turnIsOver()) await nextTurn();
      if (!suspect) continue;
      suspects.push(suspect);
      paths += Number(suspect.now !== undefined) - Number(Boolean(suspect.old));
      bytes += (typeof suspect.now === "number" ? suspect.now : 0) - (suspect.old?.size ?? 0);
      if (!suspect.old) checkSize(++added, 0);
    }
  }
  checkSize(paths, bytes);
  return suspects;
}

function record({ snapshot, since, unjudged }: Refresh, suspect: Suspect, reading: Reading, findings: Findings): void {
  const { path, old, quiet } = suspect;
  const { now, bytes, stats } = reading;
  if (now && bytes && now.data !== old?.data) putContent(now.data, bytes);
  setKnown(snapshot, path, old, now);
  if (since && old?.kind === "file") findings.former.add(inodeOf(old));
  if (!differs(old, now)) return;
  const linked = (stats?.nlink ?? 0) > 1;
  if (now && linked) findings.linked.add(inodeOf(now));
  if (path.endsWith("/.gitignore")) unjudged.add(dirname(path));
  if (!since || quiet) return;
  hold(snapshot, old);
  const replaced = (old && now && !isFolder(now) && inodeOf(old) !== inodeOf(now)) || undefined;
  const elder = bytes && !linked && Boolean(stats?.birthtimeMs && stats.birthtimeMs < since - TICK_MS);
  findings.differences.push({ step: { path, before: entryOf(old), after: entryOf(now), replaced }, old, now, elder });
}

async function pass(refresh: Refresh, comparison: Comparison, roots: Set<string>, findings: Findings): Promise<void> {
  let batch: [Suspect, Reading][] = [];
  const flush = (): void => {
    if (!batch.length) return;
    transact(() => {
      for (const [suspect, reading] of batch) record(refresh, suspect, reading, findings);
    });
    batch = [];
  };
  for (const suspect of await findSuspects(comparison, roots)) {
    const reading = read(suspect);
    const { old } = suspect;
    const { now } = reading;
    if (!same(old, now) || old?.stamp !== now?.stamp || old?.owner !== now?.owner) batch.push([suspect, reading]);
    if (!turnIsOver()) continue;
    flush();
    await nextTurn();
  }
  flush();
}

/**
 * Without `named`, the whole workspace is scanned. `rejudge` also follows the ignore files that have changed. That can
 * bring a huge folder into view, so it waits until the command that changed them is on record.
 */
export async function refreshSnapshot(
  refresh: Refresh,
  named: Set<string> | undefined,
  rejudge: boolean,
): Promise<Step[]> {
  const { snapshot, since, unjudged } = refresh;
  const findings: Findings = { differences: [], former: new Set(), linked: new Set() };
  const comparison = { ...refresh, named: named ?? new Set<string>(), rejudge: !since };
  await pass(refresh, comparison, named ?? new Set([snapshot.root]), findings);
  // An event names only the one of a file's hard links that was written through.
  if (named && findings.linked.size) {
    const others = new Set(namesOfInodes(snapshot, findings.linked)).difference(named);
    await pass(refresh, { ...comparison, named: others }, others, findings);
  }
  if (rejudge && (named || since)) {
    await pass(refresh, { ...comparison, named: new Set(), rejudge }, new Set(unjudged), findings);
  }
  if (rejudge) unjudged.clear();
  return traceMoves(findings.differences, findings.former);
}
