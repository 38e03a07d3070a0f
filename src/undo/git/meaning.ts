// What a git folder's files mean, and how two states differ in that. A git folder has parts: the repository itself,
// one for each linked worktree, and a repository for each submodule. Each part has its own HEAD and index.
import { basename, dirname, resolve } from "node:path";
import { lazy } from "../../runtime/resources.ts";
import { configValues } from "./config.ts";
import { changedPaths, type GitIndex, readIndex } from "./index-file.ts";
import { readRefs, STASH, sameStashes, stashesOf, storesRefs, TABLE_LIST } from "./refs.ts";
import type { GitRefs } from "./reftable.ts";
import { differing, fromGitName, type GitFile, type GitFiles, gitText, parentOf, sameFile } from "./tree.ts";

export interface GitPart {
  /** "", or such as "modules/lib/" and "worktrees/topic/". */
  prefix: string;
  /** The repository whose branches and objects a linked worktree uses. Absent for a repository. */
  main?: GitPart;
  /** By path inside the part, without those of the parts inside it. */
  files: Map<string, GitFile>;
  hashBytes: number;
  /** Nothing where their files are damaged. */
  refs(): GitRefs | undefined;
  index(): GitIndex | undefined;
}

export type GitParts = Map<string, GitPart>;

/** How one part differs between two states. */
export interface PartChange {
  prefix: string;
  before?: GitPart;
  after?: GitPart;
  /** It came, went, or changed its format, so it cannot be compared piece by piece. */
  whole: boolean;
  /** HEAD, branches, tags and any other refs of the person's own. */
  refs: string[];
  stashes: boolean;
  /** Paths in the index. Empty, but present, where an index is damaged. */
  staged?: string[];
  operation: boolean;
  /** Config, hooks and the like. */
  files: string[];
}

/** A git folder, and the workspace that its description is relative to. */
export interface GitScope {
  gitDir: string;
  workspace: string;
}

const SETTING =
  /^(config|config\.worktree|description|gitdir|commondir|locked|objects\/info\/alternates|hooks(\/.+)?|info(\/(?!refs(_\w{6})?$).+)?)$/s;
/** Git does not take a folder for a repository without these. */
const ESSENTIAL = ["objects", "refs"];
export const OF_OPERATION =
  /^((rebase-merge|rebase-apply|sequencer|NOTES_MERGE_WORKTREE)(\/.+)?|MERGE_(HEAD|MSG|MODE|AUTOSTASH)|SQUASH_MSG|(CHERRY_PICK|REVERT|REBASE)_HEAD|(BISECT|NOTES_MERGE)_\w+|refs\/(bisect|rewritten)\/.+)$/s;
/** Fetch and push keep these, to mirror another repository. */
export const MIRRORED = /^refs\/(remotes|prefetch)\//;
/** The first of these that is there names the operation. */
const OPERATIONS = {
  "rebase-apply/applying": "am",
  "rebase-apply": "rebase",
  "rebase-merge": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  sequencer: "cherry-pick or revert",
  BISECT_START: "bisect",
  NOTES_MERGE_REF: "notes merge",
};

export function partsOf(files: GitFiles): GitParts {
  const parts: GitParts = new Map();
  const partAt = new Map<string, GitPart>();
  function add(prefix: string, main?: GitPart): GitPart {
    const format = main
      ? undefined
      : configValues(gitText(files.get(`${prefix}config`))).get("extensions.objectformat");
    const hashBytes = main?.hashBytes ?? (format?.includes("sha256") ? 32 : 20);
    const own = new Map<string, GitFile>();
    const [refs, index] = [lazy(() => readRefs(own, hashBytes)), lazy(() => readIndex(own, hashBytes))];
    const part = { prefix, main, files: own, hashBytes, refs, index };
    parts.set(prefix, part);
    return part;
  }
  function partOf(folder: string): GitPart {
    let part = partAt.get(folder);
    if (part) return part;
    const around = folder ? partOf(parentOf(folder)) : add("");
    const name = folder.slice(around.prefix.length);
    // A submodule's name may have slashes, so only its files tell where the name ends.
    const isModule =
      name.startsWith("modules/") && ["HEAD", "config"].some((file) => files.get(`${folder}/${file}`)?.kind === "file");
    part = isModule ? add(`${folder}/`) : /^worktrees\/[^/]+$/.test(name) ? add(`${folder}/`, around) : around;
    partAt.set(folder, part);
    return part;
  }
  for (const [path, file] of files) {
    const part = partOf(file.kind === "folder" ? path : parentOf(path));
    if (file.kind !== "lock") part.files.set(path.slice(part.prefix.length), file);
  }
  return parts;
}

/** The folder of the part's working files, if that can be told. */
export function workTreeOf({ prefix, main, files }: GitPart, gitDir: string): string | undefined {
  const from = (path: string): string => resolve(gitDir, fromGitName(prefix), fromGitName(path));
  if (main) return files.has("gitdir") ? dirname(from(gitText(files.get("gitdir")).replace(/\r?\n$/, ""))) : undefined;
  const named = configValues(gitText(files.get("config"))).get("core.worktree");
  if (named) return from(named.replace(/\\(.)|"/g, "$1"));
  return !prefix && basename(gitDir) === ".git" ? dirname(gitDir) : undefined;
}

/** The prefix of the repository that holds the part's branches and objects. */
export const repositoryOf = (part: GitPart): string => (part.main ?? part).prefix;
export const refValue = (part: GitPart | undefined, name: string): string | undefined => part?.refs()?.values.get(name);
export const branchOf = (part: GitPart | undefined): string | undefined =>
  refValue(part, "HEAD")?.match(/^ref: (.+)/s)?.[1];

/** The branch that a rebase will move when it ends. */
const rebasedBranch = ({ files }: GitPart): string =>
  gitText(files.get("rebase-merge/head-name") ?? files.get("rebase-apply/head-name")).replace(/\n$/, "");

export function operationOf(part: GitPart | undefined): string | undefined {
  return Object.entries(OPERATIONS).find(([name]) => part?.files.has(name) || refValue(part, name))?.[1];
}

/** Everything about the operation under way, to compare. What one leaves behind when it ends does not count. */
export function operationState(part: GitPart): string {
  if (!operationOf(part)) return "";
  const files = [...part.files].filter(([name]) => OF_OPERATION.test(name) && !storesRefs(name));
  const refs = [...(part.refs()?.values ?? [])].filter(([name]) => OF_OPERATION.test(name));
  return JSON.stringify([...files.map(([name, { kind, data }]) => [name, kind === "folder" || data]), ...refs].sort());
}

/** Where a worktree stands: its HEAD, the commit behind that, and the operation under way. */
export function positionOf(part: GitPart | undefined): string | undefined {
  if (!part) return undefined;
  const commits = [branchOf(part) ?? "", rebasedBranch(part)].map((branch) => refValue(part.main ?? part, branch));
  return JSON.stringify([refValue(part, "HEAD"), commits, operationState(part)]);
}

/** What fetches between the two states wrote to FETCH_HEAD, in any of the repository's worktrees. */
export function fetchedBetween(before: GitParts, after: GitParts, prefix: string): string {
  const users = [...after.values()].filter((part) => repositoryOf(part) === prefix);
  return users
    .map(({ prefix: own, files }) => {
      const [was, now] = [before.get(own)?.files.get("FETCH_HEAD"), files.get("FETCH_HEAD")];
      return now && !(sameFile(was, now) && was?.mtime === now.mtime) ? `${gitText(now)}\n` : "";
    })
    .join("");
}

const isOwnRef = (name: string): boolean =>
  (name === "HEAD" || name.startsWith("refs/")) && name !== STASH && !MIRRORED.test(name) && !OF_OPERATION.test(name);

export const isSetting = (name: string): boolean => SETTING.test(name) || ESSENTIAL.includes(name);

/** Permissions matter to git only on hooks, and an empty folder does not matter at all. */
export function sameSetting(name: string, a: GitFile | undefined, b: GitFile | undefined): boolean {
  if (ESSENTIAL.includes(name)) return a?.kind === b?.kind;
  const [x, y] = [a, b].map((file) => (file?.kind === "folder" ? undefined : file));
  return name.startsWith("hooks/") ? sameFile(x, y) : x?.kind === y?.kind && x?.data === y?.data;
}

export const isChanged = ({ whole, refs, stashes, staged, operation, files }: PartChange): boolean =>
  Boolean(whole || refs.length || stashes || staged || operation || files.length);

export function dropsStashes({ stashes, before, after }: PartChange): boolean {
  const [was, left] = stashes ? [before?.refs(), after?.refs()] : [];
  return Boolean(was && left && !new Set(stashesOf(was).keys()).isSubsetOf(stashesOf(left)));
}

export function comparePart(
  prefix: string,
  before: GitPart | undefined,
  after: GitPart | undefined,
  fetched = "",
): PartChange {
  const change: PartChange = {
    prefix,
    before,
    after,
    whole: false,
    refs: [],
    stashes: false,
    operation: false,
    files: [],
  };
  if (!before || !after) return { ...change, whole: before !== after };
  if (before.hashBytes !== after.hashBytes || before.files.has(TABLE_LIST) !== after.files.has(TABLE_LIST)) {
    return { ...change, whole: true };
  }
  const names = differing(before.files, after.files, sameFile);
  // Beside reftables, HEAD's file only marks the folder as a repository.
  const isCompared = (name: string): boolean => isSetting(name) || (name === "HEAD" && after.files.has(TABLE_LIST));
  change.files = names.filter(
    (name) => isCompared(name) && !sameSetting(name, before.files.get(name), after.files.get(name)),
  );
  if (names.some((name) => /^(index$|sharedindex\.)/.test(name))) {
    const [was, now] = [before.index(), after.index()];
    const paths = was && now ? [...changedPaths(was, now)] : [];
    if (paths.length || (!(was && now) && (was || now || names.includes("index")))) change.staged = paths;
  }
  if (!names.some((name) => storesRefs(name) || OF_OPERATION.test(name))) return change;
  const [was, now] = [before.refs(), after.refs()];
  if (!was || !now) return { ...change, whole: true };
  // A fetch brings the tags of what it fetches.
  const fetchedTags = new Set(
    fetched.matchAll(/^(\w+)\t[^\t]*\ttag '([^\n]+)' of /gm).map(([, id, tag]) => `${id} refs/tags/${tag}`),
  );
  const wasFetched = (name: string): boolean =>
    !was.values.has(name) && fetchedTags.has(`${now.values.get(name)} ${name}`);
  change.refs = differing(was.values, now.values).filter((name) => isOwnRef(name) && !wasFetched(name));
  return { ...change, stashes: !sameStashes(was, now), operation: operationState(before) !== operationState(after) };
}

/** Takes out what was done in others' worktrees: their HEAD, index and operation, and their branches. */
function leaveOutOthers(changes: PartChange[], foreign: string[]): void {
  for (const change of changes) {
    const { before, after } = change;
    if (!after || !foreign.includes(change.prefix)) continue;
    const headLog = (part?: GitPart): string | undefined => part?.refs()?.logs.get("HEAD");
    const isActive =
      change.refs.includes("HEAD") || change.staged || change.operation || headLog(before) !== headLog(after);
    if (!before || !isActive) continue;
    const theirs = [before, after].flatMap((part) => [branchOf(part), rebasedBranch(part)]);
    Object.assign(change, { refs: change.refs.filter((name) => name !== "HEAD"), staged: undefined, operation: false });
    const main = changes.find(({ prefix }) => prefix === repositoryOf(after)) as PartChange;
    main.refs = main.refs.filter((name) => !theirs.includes(name) || !refValue(main.after, name));
  }
}

/** The parts that differ in meaning, each before those inside it. */
export function compareParts(before: GitParts, after: GitParts, foreign: string[] = []): PartChange[] {
  const changes = [...new Set([...before.keys(), ...after.keys()])]
    .sort()
    .map((prefix) => comparePart(prefix, before.get(prefix), after.get(prefix), fetchedBetween(before, after, prefix)));
  leaveOutOthers(changes, foreign);
  return changes.filter(isChanged);
}
