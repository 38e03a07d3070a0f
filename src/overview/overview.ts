// What a chat needs to know about the machine and a workspace at its start.
import { arch, homedir } from "node:os";
import { dirname, join } from "node:path";
import { MAC } from "../runtime/platform.ts";
import { brief } from "../text/strings.ts";
import { firstFew, quoteName } from "../text/wording.ts";
import type { Git } from "../workspace/git.ts";
import { type Commit, type GitStatus, gitStatus, recentCommits, unfinishedOperation } from "../workspace/git-state.ts";
import { displayPath, isInside } from "../workspace/paths.ts";
import { statsOf } from "../workspace/plain-file.ts";
import type { Listing, WalkOptions } from "../workspace/walk.ts";
import { currentWsl } from "../workspace/windows-paths.ts";
import { drawTree } from "./tree.ts";

/** The walk is breadth first, so what a limit leaves out is the deepest part, which the tree has no room for. */
const WALK_ENTRIES = 30_000;
const WALK_MS = 1500;
const STATUS_MS = 2000;
const RANKING_COMMITS = 10;
const ACTIVE_FILES = 40;
const LISTED_CHANGES = 10;

export function describeSystem(): string {
  const name = MAC ? "macOS" : currentWsl() ? "Linux (WSL)" : "Linux";
  return `${name} ${arch()}, home ${homedir()}`;
}

export function describeBranch({ branch, upstream, ahead, behind }: GitStatus): string {
  const distance = [ahead > 0 && `${ahead} ahead`, behind > 0 && `${behind} behind`].filter(Boolean).join(", ");
  return (branch ? `branch ${branch}` : "detached HEAD") + (distance ? ` (${upstream}: ${distance})` : "");
}

function describeGit(git: Git, workspace: string, status: GitStatus, last: Commit | undefined): string {
  const operation = unfinishedOperation(git);
  const facts = [
    describeBranch(status),
    git.root !== workspace && `root ${git.root}`,
    operation && `${operation} in progress`,
    status.commit ? last && `last commit ${last.hash} ${JSON.stringify(brief(last.subject, 72))}` : "no commits",
    !status.changes.length && "clean",
  ];
  const isConflict = (code: string): number => Number(/U|AA|DD/.test(code));
  const changes = status.changes
    .toSorted((a, b) => isConflict(b.code) - isConflict(a.code))
    .map(({ code, path }) => `${code.trim()} ${quoteName(displayPath(join(git.root, path), workspace) || "./")}`);
  const uncommitted = changes.length ? `\nuncommitted = ${firstFew(changes, LISTED_CHANGES)}` : "";
  return `git = ${facts.filter(Boolean).join(", ")}${uncommitted}`;
}

/** The git lines, and the absolute paths that git shows being worked on. */
async function gitOverview(git: Git | undefined, workspace: string): Promise<{ lines: string; paths: string[] }> {
  if (!git) return { lines: "git = not a repository", paths: [] };
  const [status, commits] = await Promise.all([
    gitStatus(git, { within: workspace, timeoutMs: STATUS_MS }),
    recentCommits(git, RANKING_COMMITS),
  ]);
  const committed = commits.flatMap(({ paths }) => paths);
  const uncommitted = "failure" in status ? [] : status.changes.slice(0, ACTIVE_FILES / 2).map(({ path }) => path);
  const lines =
    "failure" in status
      ? `git = a repository at ${git.root}; state unknown (${brief(status.failure, 200)})`
      : describeGit(git, workspace, status, commits[0]);
  return { lines, paths: [...uncommitted, ...committed].map((path) => join(git.root, path)) };
}

/** Adds files that a walk which stopped early did not reach. */
function withFiles(listing: Listing, workspace: string, paths: string[]): Listing {
  const [files, folders] = [new Set(listing.files), new Set(listing.folders)];
  const addFolder = (folder: string): void => {
    if (folder === "." || folders.has(folder)) return;
    addFolder(dirname(folder));
    folders.add(folder);
  };
  for (const path of paths) {
    if (!statsOf(join(workspace, path))?.isFile()) continue;
    addFolder(dirname(path));
    files.add(path);
  }
  return { ...listing, files: [...files], folders: [...folders] };
}

export interface OverviewInput {
  workspace: string;
  git: Promise<Git | undefined>;
  walk(root: string, options: WalkOptions): Promise<Listing>;
  /** Absolute paths that the chat is known to care about. */
  touched: string[];
  treeTokens: number;
}

export async function describeWorkspace(input: OverviewInput): Promise<{ git: string; tree: string }> {
  const { workspace, git, walk, touched, treeTokens } = input;
  const [{ lines, paths }, walked] = await Promise.all([
    git.then((opened) => gitOverview(opened, workspace)),
    walk(workspace, { maxEntries: WALK_ENTRIES, deadline: performance.now() + WALK_MS, skipDependencies: true }),
  ]);
  const inside = (all: string[]): string[] =>
    [...new Set(all)]
      .filter((path) => isInside(path, workspace))
      .map((path) => path.slice(join(workspace, "/").length));
  const listing = walked.complete ? walked : withFiles(walked, workspace, inside(paths).slice(0, ACTIVE_FILES));
  const active = inside([...touched.slice(0, ACTIVE_FILES / 2), ...paths]).slice(0, ACTIVE_FILES);
  const sizeOf = (path: string): number => statsOf(`${workspace}/${path}`)?.size ?? 0;
  return { git: lines, tree: drawTree(listing, active, sizeOf, treeTokens) };
}
