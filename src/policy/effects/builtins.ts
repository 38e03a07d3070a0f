// What the shell's builtins do to its folder and its variables.
import { foldersAfterCd } from "../script/flow.ts";
import { expandValue, UNKNOWN } from "./expand.ts";
import { parseOptions } from "./options.ts";
import { assign, FOLDER_STACK, type NextStates, PREVIOUS_FOLDER, type ShellState } from "./shell-state.ts";
import { type ChangeLog, canSurelyEnter, scopeAt } from "./targets.ts";

function changeFolder(path: string | undefined, state: ShellState, log: ChangeLog): NextStates {
  const scope = scopeAt(state, log);
  const searched = scope.variable("CDPATH") && !/^(\/|\.\.?(\/|$))/.test(path ?? "") && !scope.isFolder(path ?? "");
  const physical = path && !searched ? scope.resolve(path) : undefined;
  const folders = physical ? foldersAfterCd(state.folders, path) : undefined;
  const ok = { ...state, folders };
  const entered = scopeAt(ok, log).resolve(".");
  if (entered) log.enteredFolders.add(entered);
  return { ok, failed: entered && canSurelyEnter(entered, state, log) ? undefined : state };
}

/** `cd`, `pushd` and `popd`. */
export function traceFolderBuiltin(builtin: string, args: string[], state: ShellState, log: ChangeLog): NextStates {
  const { variable } = scopeAt(state, log);
  const { operands, has } = parseOptions(args);
  const [given = builtin === "cd" ? variable("HOME") : undefined, extra] = operands;
  const [here = UNKNOWN, stack = ""] = [variable("PWD"), variable(FOLDER_STACK)];
  const [top, ...below] = stack.split("\n");
  const path = builtin === "popd" ? top : given === "-" ? variable(PREVIOUS_FOLDER) : given;
  const understood = extra === undefined && !has("-n") && !args.some((arg) => /^[-+]\d/.test(arg));
  const { ok = state, failed } = changeFolder(understood ? path : undefined, state, log);
  // With zsh's AUTO_PUSHD, `cd` adds to the stack too.
  const newStack =
    !understood || builtin === "cd" ? undefined : builtin === "pushd" ? `${here}\n${stack}` : below.join("\n");
  return { ok: assign(assign(ok, PREVIOUS_FOLDER, here), FOLDER_STACK, newStack), failed };
}

/** The state of a program that moves to `folder` itself. Unlike `cd`, it resolves symlinks before `..`. */
export const enterFolder = (folder: string, state: ShellState, log: ChangeLog): ShellState =>
  changeFolder(scopeAt(state, log).resolve(folder), state, log).ok as ShellState;

/** `export A=1` and its like. */
export function declare([builtin, ...words]: string[], state: ShellState, log: ChangeLog): ShellState {
  const scope = scopeAt(state, log);
  // Options such as `-i` and `-u` change the value, and `local` fails outside a function in bash.
  const plain = builtin !== "local" && words.every((word) => /^(-[xrg]+$|\w)/.test(word));
  const exports = builtin === "export" || words.some((word) => /^-\w*x/.test(word));
  return words.reduce((next, word) => {
    const [, name, operator, value] = /^["']?(\w+)(?:(.?=)(.*))?/s.exec(word) ?? [];
    if (!name) return next;
    const given = operator === "=" && /^\w+=(?!\()/.test(word) ? expandValue(value ?? "", scope) : undefined;
    return assign(next, name, plain ? (word === name ? scope.variable(name) : given) : undefined, exports);
  }, state);
}
