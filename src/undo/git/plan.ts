// Plans the undo of git changes against the repositories as they are now. The result is ordinary file steps, so that
// the journal applies them together with those of the working files, all or nothing.
import { hostname } from "node:os";
import { isRunning } from "../../runtime/processes.ts";
import { messageOf } from "../../runtime/refusal.ts";
import { forEachYielding } from "../../runtime/yielding.ts";
import { isFileKey, sizeOfKey } from "../file-store.ts";
import type { PathEntry, PathStep } from "../history/change.ts";
import { hashOf } from "../history/store.ts";
import { SMALL_FILE_BYTES } from "../inspect.ts";
import { nameOf, shown } from "../names.ts";
import { captureAll, captureGit, type GitSnapshot } from "./capture.ts";
import { type GitChange, summarized } from "./changes.ts";
import { compareParts, dropsStashes, type GitScope, partsOf } from "./meaning.ts";
import { isRestorable } from "./objects.ts";
import { lostRecords } from "./records.ts";
import { revertChange } from "./revert.ts";
import {
  differing,
  fromGitName,
  type GitFile,
  type GitFiles,
  gitText,
  isObjectFile,
  readGitFile,
  readTree,
  sameFile,
  writeTree,
} from "./tree.ts";
import { describeParts, describeRecords } from "./wording.ts";

export interface GitPlan {
  /** Later work that the undo would lose, such as "branch main". */
  conflicts: { gitDir: string; what: string }[];
  /** Other reasons to refuse, as whole sentences. */
  obstacles: string[];
  /** As if a command had made them: `before` is what must come back, and `after` what is there now. */
  steps: PathStep[];
  /** By hash, for both sides of the steps. The other entries hold keys of the file store. */
  contents: Map<string, Uint8Array>;
  /** What the undo itself does to git. */
  changes: GitChange[];
}

const LOCK_WAIT_MS = 1000;

const pathIn = (gitDir: string, path: string): string => (path ? `${gitDir}/${fromGitName(path)}` : gitDir);

/** `gc.pid` holds a process's id and its machine's name. */
function isCollecting(file: GitFile): boolean {
  const [pid, host] = gitText(file).trim().split(" ");
  return host === hostname() && isRunning(Number(pid));
}

const isLock = ([path, file]: [string, GitFile]): boolean =>
  file.kind === "lock" || (/(^|\/)gc\.pid$/.test(path) && isCollecting(file));

/** The lock files of the parts that the undo would write. Git works in the others undisturbed. */
function locksInTheWay(now: GitFiles, paths: string[]): string[] {
  const prefixes = [...partsOf(now).keys()].sort().reverse();
  const partOf = (path: string): string | undefined => prefixes.find((prefix) => `${path}/`.startsWith(prefix));
  const written = new Set(paths.map(partOf));
  return [...now].filter((entry) => isLock(entry) && written.has(partOf(entry[0]))).map(([path]) => path);
}

function entryOf(file: GitFile | undefined, byKey: boolean, contents: GitPlan["contents"]): PathEntry | undefined {
  if (!file) return undefined;
  const { kind, data, mode, owner } = file;
  if (kind === "folder") return { kind, data: "", mode, owner };
  if (kind === "link") return { kind, data: nameOf(readGitFile(file)), mode, owner };
  if (isFileKey(data) && (byKey || sizeOfKey(data) > SMALL_FILE_BYTES)) return { kind: "file", data, mode, owner };
  const bytes = readGitFile(file);
  const hash = hashOf(bytes);
  contents.set(hash, bytes);
  return { kind: "file", data: hash, mode, owner };
}

/** An editor's `git status`, or the upkeep that a commit starts, holds a lock for only a moment. */
async function captureWhenQuiet(
  gitDir: string,
  capture: (gitDir: string) => Promise<GitSnapshot>,
): Promise<GitSnapshot> {
  for (const deadline = Date.now() + LOCK_WAIT_MS; ; await Bun.sleep(50)) {
    const snapshot = await capture(gitDir);
    if (Date.now() > deadline || !(await readTree(snapshot.root, false)).entries().some(isLock)) return snapshot;
  }
}

async function planFolder(plan: GitPlan, scope: GitScope, changes: GitChange[]): Promise<void> {
  const { gitDir, workspace } = scope;
  const { root } = await captureWhenQuiet(gitDir, changes.every(({ before }) => before) ? captureGit : captureAll);
  const now = await readTree(root, true);
  let wanted = now;
  for (const change of changes.toReversed()) {
    const { files, conflicts } = await revertChange(wanted, change);
    plan.conflicts.push(...conflicts.map((what) => ({ gitDir, what })));
    if (change.movedIn && files !== wanted) {
      plan.obstacles.push(
        `${shown(gitDir, workspace)} was moved in from elsewhere, and this is its only copy. Move it back yourself.`,
      );
    }
    wanted = files;
  }
  // Lock files are neither restored nor removed.
  const paths = differing(now, wanted, sameFile).filter(
    (path) => ![now, wanted].some((files) => files.get(path)?.kind === "lock"),
  );
  if (!paths.length) return;
  const [lock] = locksInTheWay(now, paths);
  if (lock) {
    plan.obstacles.push(
      `Git is at work: ${shown(pathIn(gitDir, lock), workspace)} exists. Try again when it has ended, or remove that file if no git is running.`,
    );
  }
  await forEachYielding(paths, async (path) => {
    const [was, is] = [wanted.get(path), now.get(path)];
    if (was?.kind === "file" && !(await isRestorable(path, was)))
      throw new Error(`the stored copy of ${fromGitName(path)} is damaged`);
    // An object's key tells only its size, which is not enough where one file replaces another.
    const byKey = isObjectFile(path) && (!was || !is || was.data === is.data);
    const [before, after] = [entryOf(was, byKey, plan.contents), entryOf(is, byKey, plan.contents)];
    plan.steps.push({ path: pathIn(gitDir, path), before, after, replaced: true });
  });
  const [present, parts] = [partsOf(now), partsOf(wanted)];
  const changed = compareParts(present, parts);
  const restored = changes.some((change) => change.lost) ? lostRecords(parts, present) : [];
  const lost = changes.some((change) => change.restored) ? lostRecords(present, parts) : [];
  const phrases = [
    ...describeParts(changed, scope, "undo"),
    ...describeRecords(restored, parts, scope, "restored"),
    ...describeRecords(lost, parts, scope, "removed"),
  ];
  plan.changes.push({
    ...scope,
    keepsStashes: changes.some(({ keepsStashes }) => keepsStashes) || undefined,
    dropsStashes: changed.some(dropsStashes) || undefined,
    lost: lost.length ? lost : undefined,
    restored: restored.length ? restored : undefined,
    before: root,
    after: await writeTree(wanted),
    ...summarized(phrases.length ? phrases : ["objects restored"]),
  });
}

/** `changes` come oldest first. `isPartial` says that some of their files will stay. Only the store is written. */
export async function planGitUndo(changes: GitChange[], isPartial = false): Promise<GitPlan> {
  const plan: GitPlan = { conflicts: [], obstacles: [], steps: [], contents: new Map(), changes: [] };
  for (const [gitDir, own] of Map.groupBy(changes, (change) => change.gitDir)) {
    const { workspace } = own[0] as GitChange;
    try {
      await planFolder(
        plan,
        { gitDir, workspace },
        isPartial ? own.map((change) => ({ ...change, keepsStashes: true })) : own,
      );
    } catch (error) {
      plan.obstacles.push(`${shown(gitDir, workspace)} cannot be restored: ${messageOf(error)}.`);
    }
  }
  return plan;
}
