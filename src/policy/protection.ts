// Decides how one command is kept from losing files for good: what undo saves first, what the safety net opens for it,
// and what a person must agree to. It follows from what the script names, the `writes` field, and the permissions.
import { constants } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { lazy } from "../runtime/resources.ts";
import { cacheHome, stateDir } from "../store/folders.ts";
import { isInside, isInsideAny, realPath } from "../workspace/paths.ts";
import { canAccess, namesIn, statsOf } from "../workspace/plain-file.ts";
import { isLargeFolder } from "./effects/disk.ts";
import type { HoldReason, ScriptEffects, ScriptTarget } from "./effects/effects.ts";
import {
  freePathTest,
  type Grant,
  grantsFor,
  homeFolder,
  isHomeOrAbove,
  isInTemp,
  type PathToOpen,
  type Project,
  projectAround,
  projectGrants,
  tempFolders,
  workspaceProject,
} from "./net.ts";
import type { Permissions } from "./permissions.ts";

/** Why a command waits for a person. An approval for a thread covers later calls with the same words. */
export const HOLD = {
  privileges: "sudo or its like",
  "forced-push": "a forced or deleting push",
  publish: "publishing a package",
  unprotected: "running without the safety net",
  home: "changing the whole home folder, or Belay's undo history",
  unsaved: "changing files that cannot be saved first",
  unknown: "destroying files that cannot be told beforehand",
} satisfies Record<HoldReason | "unprotected" | "home" | "unsaved" | "unknown", string>;

export interface ProtectionInput {
  script: string;
  effects: ScriptEffects;
  cwd: string;
  /** The `writes` field, as absolute paths. */
  writes: string[];
  unprotected: boolean;
  /** When the thread was opened, to tell the folders that it has made. */
  threadStart(): number;
  /** What the OS stops here without being told. */
  netStops: "everything" | "removal" | "nothing";
  /** Whether the OS can keep to a grant's `onlyFor`. */
  canSpareNeighbours(): boolean;
}

export interface PathToSave {
  path: string;
  destroys: boolean;
  /** It is only removed or moved, so a hard link keeps it as well as a copy does. */
  unlinksOnly: boolean;
  /** If it cannot be saved, the command is held. */
  required: boolean;
}

export interface Protection {
  holds: string[];
  /** The folders that undo covers whole. */
  folders: string[];
  save: PathToSave[];
  /** What the net opens for this command, beyond what it opens for all. */
  grants: Grant[];
  /** Missing folders to make just before the command, so that only they need be opened, and not their parents. */
  makeFolders: string[];
  withoutNet: boolean;
  /** The command must not run as it is written. */
  refusal?: { kind: "needs-neighbours" | "may-wipe" | "outlives-undo"; paths: string[] };
}

const isProtectedWhole = (path: string): boolean => isHomeOrAbove(path) || isInside(realPath(stateDir()), path);

/** A script that asks whether a folder exists would take another course if the folder had been made for it. */
const ASKS_WHAT_EXISTS = /\b(test|if|ls|stat)\s|\[\s|\|\|/;
const ONLY_REMOVES = /^(\S*\/)?(rm|rmdir|unlink|find|xargs)\b/;

/** The projects outside the workspace that the shell is in, or that the script enters. */
function otherProjects({ effects, cwd, threadStart }: ProtectionInput, known: string[]): Project[] {
  const projects: Project[] = [];
  for (const folder of [cwd, ...effects.cds]) {
    const isCovered = (path: string): boolean => isInsideAny(path, [...known, ...projects.map(({ root }) => root)]);
    if (isCovered(folder) || isCovered(realPath(folder)) || !statsOf(folder)) continue;
    // Programs make folders in their own places all the time, so there only a repository counts.
    const project = projectAround(realPath(folder), freePathTest()(realPath(folder)) ? Infinity : threadStart());
    if (project) projects.push(project);
  }
  return projects;
}

/** Nothing of a person's is lost at these paths, or all of a temp folder would have to be saved. */
function isNotWorthSaving({ path, action }: Pick<ScriptTarget, "path" | "action">, tempDir: string): boolean {
  if (isInside(path, tempDir) || /^\/(proc|sys)(\/|$)/.test(path)) return true;
  return [...tempFolders(), "/dev/shm"].includes(path) || (action === "create" && isInTemp(path));
}

/** What an empty variable or a failed `cd` would let the script wipe, and no saved copy could bring back. */
function wipedByAccident({ accidentalTargets }: ScriptEffects): string[] {
  const isVital = (path: string): boolean =>
    isProtectedWhole(path) || (/^\/(usr|etc)$/.test(path) && canAccess(path, constants.W_OK));
  return accidentalTargets.map(({ path }) => path).filter(isVital);
}

/** The rest of a path in the home folder, up to the last folder that is spelled out. */
const BELOW_HOME = /^[^\s"'`$*?[{;|&()<>]+(?=$|[\s"';|&)<>])|^[^\s"'`$*?[{;|&()<>]+\//;

/** Where in the home folder a target that cannot be told may lie: in a folder that the script enters or mentions. */
function suspectedTargets({ script, effects, cwd }: ProtectionInput): ScriptTarget[] {
  if (!effects.unknownTargets.length) return [];
  const [, ...rests] = script.replaceAll(`${homedir()}/`, "~/").split(/(?:~|\$HOME"?|\$\{HOME\}"?)\//, 50);
  const mentioned = rests.map((rest) => join(homeFolder(), BELOW_HOME.exec(rest.slice(0, 4096))?.[0] ?? ""));
  const action = effects.unknownTargets.every((text) => /\b(rm|unlink)\b/.test(text)) ? "remove" : "overwrite";
  return [...new Set([cwd, ...effects.cds, ...mentioned])]
    .filter((path) => isInside(path, homeFolder()) && statsOf(path))
    .map((path) => ({ path: realPath(path), action, needsParent: false }));
}

/** Saving more than this many before each command would take too long. */
const MOST_SAVED_NEIGHBOURS = 100;

/** The files and small folders in `folder` to save, where the OS opens it whole. */
function smallNeighbours(folder: string, isAtRisk: (path: string) => boolean): string[] {
  const paths = namesIn(folder).map((name) => join(folder, name));
  return paths
    .values()
    .filter((path) => isAtRisk(path) && !isLargeFolder(path))
    .take(MOST_SAVED_NEIGHBOURS)
    .toArray();
}

function pathsToSave(
  input: ProtectionInput,
  permissions: Permissions,
  projects: Project[],
  grants: Grant[],
): PathToSave[] {
  const { effects, writes } = input;
  const { tempDir, write } = permissions;
  const roots = projects.map(({ root }) => root);
  const isCovered = (path: string): boolean => isInsideAny(path, roots);
  // Undo follows a covered repository by its meaning, and needs no copy of its folder.
  const isCoveredGit = ({ path, action }: ScriptTarget): boolean =>
    action === "modify" && projects.some(({ root, gitDir }) => path === (gitDir ?? `${root}/.git`));
  const mayChange = (path: string): boolean => !write.programs || isInsideAny(path, write.programs);
  const isDisposable = (path: string): boolean =>
    !isCovered(path) && (isInTemp(path) || isInside(path, realPath(cacheHome())));

  const named = effects.targets
    .filter((target) => !isCoveredGit(target) && !isNotWorthSaving(target, tempDir))
    .map(({ path, action }) => {
      const destroys = action === "remove" || action === "overwrite" || (action === "modify" && !isCovered(path));
      return { path, destroys, unlinksOnly: action === "remove", required: destroys && !isDisposable(path) };
    });
  const explicit = [...new Set([...writes, ...grants.flatMap(({ onlyFor = [] }) => onlyFor)])]
    .filter((path) => !isNotWorthSaving({ path, action: "modify" }, tempDir))
    .map((path) => ({ path, destroys: true, unlinksOnly: false, required: !isDisposable(path) }));
  // The net stops no write in place, and no removal in a hidden folder or beside a file that it opens for this command.
  const unspared = grants.filter(({ onlyFor }) => onlyFor && !input.canSpareNeighbours());
  const opened = [...unspared, ...grants.filter(({ allows, onlyFor }) => allows !== "folder-removal" && !onlyFor)].map(
    ({ path }) => path,
  );
  const isFree = lazy(freePathTest);
  const isExposed = (path: string): boolean => isInsideAny(path, opened) || isFree()(path);
  const inPlace = effects.unknownTargets.some((text) => /\b(shred|dd)\b/.test(text));
  const accidental = [
    ...effects.accidentalTargets.filter(
      ({ path, action }) => !isCovered(path) && (action !== "remove" || isExposed(path)),
    ),
    ...suspectedTargets(input).filter(({ path }) => !isCovered(path) && (inPlace || isExposed(path))),
    ...unspared
      .flatMap(({ path }) => smallNeighbours(path, (other) => !isCovered(other) && !isFree()(other)))
      .map((path) => ({ path, action: "overwrite" as const })),
  ]
    .filter(
      (target) => dirname(target.path) !== "/" && !isNotWorthSaving(target, tempDir) && !isDisposable(target.path),
    )
    .map(({ path, action }) => ({ path, destroys: true, unlinksOnly: action === "remove", required: false }));
  return [...named, ...explicit, ...accidental].filter(({ path }) => mayChange(path) && !isProtectedWhole(path));
}

function opening(input: ProtectionInput, projects: Project[]): Pick<Protection, "grants" | "makeFolders" | "refusal"> {
  const { script, effects, writes } = input;
  const { targets, judgedWhole, cds } = effects;
  const open = projects.flatMap(projectGrants).map(({ path }) => path);
  const isOutside = (path: string): boolean => !isInsideAny(dirname(path), open);
  const outside = targets.filter(({ path }) => isOutside(path) && !isInsideAny(path, writes));
  if (!outside.length && !writes.length) return { grants: [], makeFolders: [] };

  const isFree = freePathTest();
  const isOpen = (path: string): boolean => isInsideAny(path, open) || isFree(path);
  // Whatever the script goes on to run in a folder that it has made will need to rename and remove files there.
  const needsRights = ({ path, action, needsParent }: ScriptTarget): boolean =>
    needsParent || (action === "create" && cds.some((folder) => isInside(folder, path)));
  const canBeMade = ({ path, acceptsEmptyFolder }: ScriptTarget): boolean =>
    Boolean(acceptsEmptyFolder) && !isOpen(dirname(path)) && !isInsideAny(dirname(path), writes);
  const made = judgedWhole || ASKS_WHAT_EXISTS.test(script) ? [] : targets.filter(canBeMade).map(({ path }) => path);
  const removed = new Set(
    targets.filter(({ action, needsParent }) => action === "remove" && needsParent).map(({ path }) => path),
  );
  const written = new Set(targets.filter(({ action }) => action !== "remove").map(({ path }) => path));
  // A script that is not judged whole may make a folder in `writes` again without showing it.
  const isRemade = (path: string): boolean =>
    removed.has(path) && (written.has(path) || (!judgedWhole && writes.includes(path)));
  const named: PathToOpen[] = [
    ...writes
      .filter((path) => !isInsideAny(path, made))
      .map((path) => ({ path, needsParent: true, explicit: true, remade: isRemade(path) })),
    ...outside
      .filter(({ path }) => !isInsideAny(path, made))
      .map((target) => ({
        path: target.path,
        needsParent: needsRights(target),
        explicit: false,
        remade: isRemade(target.path),
      })),
  ];
  const { grants, blocked } = grantsFor(named, judgedWhole, isOpen);
  const refusal = blocked.length ? { kind: "needs-neighbours" as const, paths: blocked } : undefined;
  return { grants: [...grants, ...made.flatMap((root) => projectGrants({ root }))], makeFolders: made, refusal };
}

function holdsOf({ effects, writes, unprotected, netStops }: ProtectionInput, permissions: Permissions): string[] {
  // In a restricted mode the sandbox stops `sudo`, and whatever would be destroyed outside.
  const reasons = effects.holds
    .map(({ reason }) => reason)
    .filter((reason) => permissions.net || reason !== "privileges");
  const holds = reasons.map((reason) => HOLD[reason]);
  if (!permissions.net) return holds;
  const paths = [...effects.targets.filter(({ action }) => action !== "create").map(({ path }) => path), ...writes];
  const isUnstopped = (text: string): boolean => netStops === "nothing" || !ONLY_REMOVES.test(text);
  return [
    ...holds,
    ...(unprotected ? [HOLD.unprotected] : []),
    ...(paths.some(isProtectedWhole) ? [HOLD.home] : []),
    ...(netStops !== "everything" && effects.unknownTargets.some(isUnstopped) ? [HOLD.unknown] : []),
  ];
}

/** The folder that every command of the thread covers. A restricted mode writes no further than its workspace. */
export const ownProject = ({ workspace, write }: Permissions): Project | undefined =>
  write.programs ? { root: workspace } : workspaceProject(workspace);

export function protectionFor(input: ProtectionInput, permissions: Permissions): Protection {
  const { effects, unprotected, netStops } = input;
  const { tempDir, write, net } = permissions;
  const own = ownProject(permissions);
  const usual = own ? [own] : [];
  const others = write.programs ? [] : otherProjects(input, [tempDir, ...usual.map(({ root }) => root)]);
  const projects = [...usual, ...others];
  const opens = net && netStops !== "nothing" && !unprotected;
  const opened = opens ? opening(input, projects) : { grants: [], makeFolders: [] };
  const protection: Protection = {
    holds: permissions.holds ? [...new Set(holdsOf(input, permissions))] : [],
    folders: projects.map(({ root }) => root),
    save: pathsToSave(input, permissions, projects, opened.grants),
    grants: [],
    makeFolders: [],
    withoutNet: false,
  };
  if (!net) return protection;

  const wiped = unprotected || protection.holds.includes(HOLD.home) ? [] : wipedByAccident(effects);
  if (wiped.length) return { ...protection, refusal: { kind: "may-wipe", paths: wiped } };
  // Undo notes what a command has changed as it ends, and would miss what an `&` job goes on to do.
  const late = protection.save
    .filter(({ path, required }) => required && effects.jobTargets.includes(path))
    .map(({ path }) => path)
    .filter((path) => !isInsideAny(path, protection.folders) && !unprotected);
  if (late.length) return { ...protection, refusal: { kind: "outlives-undo", paths: [...new Set(late)] } };
  if (netStops === "nothing") return protection;
  // No sandbox lets `sudo` work, or a process look into those outside it.
  if (unprotected || effects.onlyProcesses || protection.holds.includes(HOLD.privileges)) {
    return { ...protection, withoutNet: true };
  }
  const isFree = others.length ? freePathTest() : () => false;
  const projectsToOpen = others.flatMap(projectGrants).filter(({ path }) => !isFree(path));
  return { ...protection, ...opened, grants: [...projectsToOpen, ...opened.grants] };
}
