// What is known about the shell at one point of a script: its folder, its variables, and the folders that it has made.
import { changesFolder, joinFolders, type PossibleFolders, type StatesAfter } from "../script/flow.ts";
import { literal } from "../script/literal.ts";
import { allSteps, type ScriptStep } from "../script/steps.ts";
import { nameArguments } from "../variables.ts";

interface ShellVariable {
  value: string;
  /** Only an exported variable reaches the script of `sh -c`. */
  exported: boolean;
}

export interface ShellState {
  folders: PossibleFolders;
  /** The exported variables that the script started with. */
  inherited: Record<string, string | undefined>;
  /** The variables that it has changed since. Undefined means that the value is not known. */
  assigned: ReadonlyMap<string, ShellVariable | undefined>;
  /** The folders that are sure to have been made, each with the number of changes that came before. */
  madeFolders: ReadonlyMap<string, number>;
}

export type NextStates = StatesAfter<ShellState>;

const MAX_ASSIGNED = 200;
/** The folders that `cd -` and `popd` return to are kept as variables. The stack has a folder on each line. */
export const PREVIOUS_FOLDER = "OLDPWD";
export const FOLDER_STACK = "folder stack";
/** The shell changes these by itself, so an inherited value is out of date. */
const DYNAMIC = /^(PWD|OLDPWD|_|RANDOM|SECONDS|LINENO|REPLY|SHLVL)$/;

export function variableIn(state: ShellState, name: string): ShellVariable | undefined {
  if (state.assigned.has(name)) return state.assigned.get(name);
  const value = Object.hasOwn(state.inherited, name) && !DYNAMIC.test(name) ? state.inherited[name] : undefined;
  return value === undefined ? undefined : { value, exported: true };
}

export function assign(state: ShellState, name: string, value: string | undefined, exports = false): ShellState {
  // Each assignment copies the map, so it must stay small.
  if (state.assigned.size > MAX_ASSIGNED) return assign(forgetAllVariables(state), name, value, exports);
  const exported = exports || Boolean(variableIn(state, name)?.exported);
  return {
    ...state,
    assigned: new Map(state.assigned).set(name, value === undefined ? undefined : { value, exported }),
  };
}

export const forgetVariables = (state: ShellState, names: string[]): ShellState =>
  names.length
    ? { ...state, assigned: new Map([...state.assigned, ...names.map((name) => [name, undefined] as const)]) }
    : state;

/** After code that is not known has run in the shell. Only `HOME` is trusted to be as it was. */
export const forgetAllVariables = (state: ShellState): ShellState => ({
  ...state,
  inherited: { HOME: variableIn(state, "HOME")?.value },
  assigned: new Map(),
});

export const inUnknownFolder = (state: ShellState): ShellState => ({
  ...forgetVariables(state, [PREVIOUS_FOLDER, FOLDER_STACK]),
  folders: undefined,
});

/** The state in which a new shell starts. */
export const inChildShell = (state: ShellState): ShellState =>
  forgetVariables(state, [...state.assigned.keys().filter((name) => !state.assigned.get(name)?.exported)]);

/** The variables that a builtin such as `read` or `unset` changes. */
export function variablesSetBy(words: string[]): string[] {
  const names = nameArguments(words).map((word) => /^\w+/.exec(literal(word) ?? word)?.[0] ?? "");
  return words[0] === "shift" || words[0] === "set" ? [..."123456789"] : names.filter(Boolean);
}

/** What stays true whether `step` runs or not. */
export function forgetChangesBy(step: ScriptStep, state: ShellState): ShellState {
  const names = [...allSteps(step)].flatMap((inner) => {
    if (inner.kind === "evaluates") return inner.text.match(/\w+/g) ?? [];
    return inner.kind === "set" ? [inner.name] : inner.kind === "run" ? variablesSetBy(inner.words) : [];
  });
  const lost = step.kind === "function" || changesFolder(step);
  const forgotten = forgetVariables(state, names);
  return lost ? inUnknownFolder(forgotten) : forgotten;
}

export function joinStates(first: ShellState, second: ShellState): ShellState {
  const [ours, theirs] =
    first.inherited === second.inherited ? [first, second] : [forgetAllVariables(first), forgetAllVariables(second)];
  const differs = (name: string): boolean => !Bun.deepEquals(variableIn(first, name), variableIn(second, name));
  const names = first.assigned === second.assigned ? [] : [...first.assigned.keys(), ...second.assigned.keys(), "HOME"];
  const madeInBoth = ours.madeFolders.entries().filter(([path]) => theirs.madeFolders.has(path));
  return {
    ...forgetVariables(ours, names.filter(differs)),
    folders: joinFolders(first.folders, second.folders),
    madeFolders: new Map(madeInBoth.map(([path, order]) => [path, Math.min(order, theirs.madeFolders.get(path) ?? 0)])),
  };
}
