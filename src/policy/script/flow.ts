// Follows a script's steps in the order in which they can run, and carries along what is known about the shell, such as
// its working folder. Where two paths through the script meet, only what holds on both is kept.
import { isAbsolute, resolve } from "node:path";
import { realPath } from "../../workspace/paths.ts";
import { literal } from "./literal.ts";
import { runsIn, type ScriptStep, type SimpleCommand } from "./steps.ts";

/** The state after a step has succeeded, and after it has failed. One that cannot happen is absent. */
export interface StatesAfter<State> {
  ok?: State;
  failed?: State;
}

export interface FlowRules<State> {
  /** The states after a step. Returns undefined to leave the step to `follow`, which then goes into its inner steps. */
  visit(step: ScriptStep, state: State): StatesAfter<State> | undefined;
  /** What is true in both states. */
  join(first: State, second: State): State;
  /** What stays true however often a loop runs. A function's body starts from this too. */
  forget(step: ScriptStep, state: State): State;
}

export const either = <State>(state: State | undefined): StatesAfter<State> => ({ ok: state, failed: state });

export function follow<State>(step: ScriptStep, state: State, rules: FlowRules<State>): StatesAfter<State> {
  const own = rules.visit(step, state);
  if (own || !("steps" in step)) return own ?? either(state);

  const join = (first?: State, second?: State): State | undefined =>
    first && second && first !== second ? rules.join(first, second) : (first ?? second);
  let latest = state;
  /** A step that cannot be reached is still visited, so that no check skips it, but it changes no state. */
  const enter = (inner: ScriptStep, from: State | undefined): StatesAfter<State> => {
    latest = from ?? latest;
    const after = follow(inner, latest, rules);
    return from ? after : {};
  };

  const { kind, steps } = step;
  if (kind === "if") {
    const [condition, body, otherwise] = steps as [ScriptStep, ScriptStep, ScriptStep];
    const tested = enter(condition, state);
    const [yes, no] = [enter(body, tested.ok), enter(otherwise, tested.failed)];
    return { ok: join(yes.ok, no.ok), failed: join(yes.failed, no.failed) };
  }
  const start = kind === "loop" || kind === "function" ? rules.forget(step, state) : state;
  let at: StatesAfter<State> = kind === "or" ? { failed: start } : { ok: start };
  for (const inner of steps) {
    if (kind === "and") {
      const next = enter(inner, at.ok);
      at = { ok: next.ok, failed: join(at.failed, next.failed) };
    } else if (kind === "or") {
      const next = enter(inner, at.failed);
      at = { ok: join(at.ok, next.ok), failed: next.failed };
    } else {
      const before = join(at.ok, at.failed);
      const next = enter(inner, before);
      // zsh runs the last command of a pipeline in the shell itself and bash does not, so its changes may or may not last.
      at = kind === "branch" || kind === "pipeline" ? either(join(before, join(next.ok, next.failed))) : next;
    }
  }
  if (kind === "subshell") return either(state);
  // From here on a function may be called at any time, so it counts as a loop that may have run.
  if (kind === "loop" || kind === "function") return either(rules.forget({ kind: "loop", steps }, state));
  return kind === "not" ? { ok: at.failed, failed: at.ok } : at;
}

/** The folders that the shell may be in. Undefined when it could be in any. */
export type PossibleFolders = string[] | undefined;

const MAX_FOLDERS = 8;
const MAY_CHANGE_FOLDER = /^(cd|chdir|pushd|popd|eval|source|\.|builtin|command|time)$/;

export function joinFolders(first: PossibleFolders, second: PossibleFolders): PossibleFolders {
  const all = first && second && [...new Set([...first, ...second])];
  return all && all.length <= MAX_FOLDERS ? all : undefined;
}

/** A program whose name is computed could be `cd`. */
export const mayChangeFolder = ({ words }: SimpleCommand): boolean =>
  MAY_CHANGE_FOLDER.test(literal(words[0] ?? "") ?? "cd");

export const changesFolder = (step: ScriptStep): boolean => runsIn(step).some(mayChangeFolder);

/** A path as the system resolves it: `..` after a symlink is the parent of the link's target. */
export function physicalPath(folder: string, path: string, resolveLink: (path: string) => string = realPath): string {
  const descend = (at: string, part: string): string => resolveLink(resolve(at, part));
  return (isAbsolute(path) ? path : `${folder}/${path}`).split("/").filter(Boolean).reduce(descend, "/");
}

/** Where a successful `cd path` leaves the shell. Whether `..` goes back over a symlink depends on the shell's options. */
export function foldersAfterCd(folders: PossibleFolders, path: string | undefined): PossibleFolders {
  if (!path || /^[-+]/.test(path)) return undefined;
  const starts = isAbsolute(path) ? ["/"] : folders;
  return joinFolders(
    [],
    starts?.flatMap((start) => [resolve(start, path), physicalPath(start, path)]),
  );
}
