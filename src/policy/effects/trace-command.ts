// Works out what one command of a script does: it expands the words, takes off wrappers, and looks the program up.
import { isAbsolute } from "node:path";
import { either } from "../script/flow.ts";
import type { ScriptStep, SimpleCommand } from "../script/steps.ts";
import { affectsExecution, DECLARES } from "../variables.ts";
import { declare, enterFolder, traceFolderBuiltin } from "./builtins.ts";
import { changesBy, folderEnteredBy, OTHER_FILES, type PathChange } from "./changes.ts";
import { ANYTHING, expandValue, expandWord, UNKNOWN } from "./expand.ts";
import { linesPrintedBy, readFind } from "./find.ts";
import { type HoldReason, holdReason } from "./holds.ts";
import {
  changesNoFile,
  filtersText,
  handlesProcesses,
  isStandardPath,
  PROCESS_FOLDER,
  readsOpenFiles,
  ruleFor,
} from "./programs.ts";
import {
  assign,
  forgetAllVariables,
  forgetChangesBy,
  forgetVariables,
  inChildShell,
  inUnknownFolder,
  type NextStates,
  type ShellState,
  variablesSetBy,
} from "./shell-state.ts";
import { type ChangeLog, isStream, recordChanges, scopeAt } from "./targets.ts";
import { programName, unwrap, type WrappedCommand } from "./wrappers.ts";

export interface ScriptTrace extends ChangeLog {
  /** Reads a script, such as the argument of `sh -c`. */
  read(script: string): ScriptStep;
  /** Traces such a script. It is passed in, since scripts hold commands and commands hold scripts. */
  traceScript(script: string, state: ShellState, trace: ScriptTrace, nesting: Nesting): NextStates;
  /** By the command's text. */
  holds: Map<string, HoldReason>;
  handlesProcesses: boolean;
  readsOpenFiles: boolean;
  /** Every command so far deals with processes or filters text, and would do the same in another shell. */
  onlyFilters: boolean;
  functions: Map<string, ScriptStep>;
  /** For a command in a pipeline, the one whose lines it gets. */
  producers: Map<SimpleCommand, SimpleCommand>;
  commandCount: number;
}

/** The command that is being traced. `args` change as wrappers are taken off. */
interface TracedCommand {
  run: SimpleCommand;
  args: string[];
  depth: number;
  /** Its paths and privileges are those of another machine. */
  remote: boolean;
}

export type Nesting = Pick<TracedCommand, "depth" | "remote">;

const MAX_DEPTH = 12;
/** These would do something else in a shell other than the thread's own, as `kill` would with a job. */
const NEEDS_OWN_SHELL = /^(cd|pushd|popd|wait|exit)$/;
const HARMLESS_SET = /^([-+][euxvEo]+|pipefail|errexit|nounset|xtrace)$/;
/** Shell functions that people commonly have, and that change the folder. */
const JUMPS_TO_FOLDER = /^(z|zi|j|workon)$/;

/** The lines that `xargs` or `read` gets. `splitsAtNul` says that it reads names that end in NUL. */
function inputOf(run: SimpleCommand, splitsAtNul: boolean, state: ShellState, trace: ScriptTrace): string[] {
  const scope = scopeAt(state, trace);
  const producer = trace.producers.get(run)?.words.flatMap((word) => expandWord(word, scope)) ?? [];
  const { lines, exact } = linesPrintedBy(producer, splitsAtNul, scope);
  trace.complete &&= exact;
  return lines;
}

export function applyChanges(changes: PathChange[], text: string, state: ShellState, trace: ScriptTrace): NextStates {
  trace.onlyFilters &&= changes.every(({ path }) => isStream(path));
  return recordChanges(changes, text, state, trace);
}

export function asJob(trace: ScriptTrace, work: () => NextStates): NextStates {
  const { inJob } = trace;
  trace.inJob = true;
  const after = work();
  trace.inJob = inJob;
  return after;
}

function traceWrapped(
  wrapped: WrappedCommand,
  command: TracedCommand,
  state: ShellState,
  trace: ScriptTrace,
): NextStates {
  if (wrapped.opaque) trace.complete = false;
  let inner = wrapped.resetsVariables ? { ...state, inherited: {}, assigned: new Map() } : state;
  if (wrapped.folder !== undefined) inner = enterFolder(wrapped.folder, inner, trace);
  for (const word of wrapped.assignments ?? []) {
    const [, name = "", value] = /^(\w+)=(.*)$/s.exec(word) ?? [];
    trace.onlyFilters &&= !affectsExecution(name);
    inner = assign(inner, name, value, true);
  }
  const next = { ...command, depth: command.depth + 1, remote: command.remote || Boolean(wrapped.remote) };
  const script =
    wrapped.script ??
    (wrapped.readsInput && command.run.input ? { text: command.run.input, parameters: [] } : undefined);
  let after = either(state);
  if (script) {
    if (!wrapped.inShell)
      inner = script.parameters.reduce((all, value, index) => assign(all, `${index}`, value), inChildShell(inner));
    // The shell reads computed text as code, so that text could be any command.
    if (/[\0-\x02]/.test(script.text)) trace.complete = false;
    after = trace.traceScript(script.text.replace(/[\0-\x02]+/g, "${BELAY_UNKNOWN}"), inner, trace, next);
  } else if (wrapped.addsInput) {
    const { placeholder, splitsAtNul } = wrapped.addsInput;
    const [args, lines] = [wrapped.args ?? [], inputOf(command.run, splitsAtNul, state, trace)];
    const commands = placeholder
      ? lines.map((line) => args.map((arg) => arg.replaceAll(placeholder, () => line)))
      : [[...args, ...lines]];
    for (const args of commands) traceCommand({ ...next, args }, inner, trace);
  } else if (wrapped.args?.length) after = traceCommand({ ...next, args: wrapped.args }, inner, trace);
  return wrapped.inShell ? after : either(state);
}

/** Traces the commands of `find -exec`, once for each kind of path that `{}` can stand for. */
function traceFindCommands(command: TracedCommand, state: ShellState, trace: ScriptTrace): void {
  const { matches, commands, tests } = readFind(command.args.slice(1), scopeAt(state, trace));
  const moves = tests.includes("-execdir") || tests.includes("-okdir");
  const scope = scopeAt(state, trace);
  for (const template of commands) {
    for (const match of matches) {
      const path = moves && !isAbsolute(match) ? `${scope.variable("PWD") ?? UNKNOWN}/${match}` : match;
      const args = template.map((arg) => arg.replaceAll("{}", () => path));
      traceCommand(
        { ...command, args, depth: command.depth + 1 },
        moves ? { ...state, folders: undefined } : state,
        trace,
      );
    }
  }
}

function traceCommand(command: TracedCommand, state: ShellState, trace: ScriptTrace): NextStates {
  const [word = "", ...args] = command.args;
  const [program, text] = [programName(word), command.run.words.join(" ")];
  const reason = holdReason(command.args);
  if (reason && !(command.remote && reason === "privileges")) trace.holds.set(text, reason);
  if (!isStandardPath(word) || command.depth > MAX_DEPTH) trace.complete = false;
  if (command.depth > MAX_DEPTH) return either(state);
  const wrapped = unwrap(command.args);
  if (wrapped?.detaches) return asJob(trace, () => traceWrapped(wrapped, command, state, trace));
  if (wrapped) return traceWrapped(wrapped, command, state, trace);
  if (command.remote) return either(state);

  trace.readsOpenFiles ||= readsOpenFiles(program, args);
  trace.handlesProcesses ||= handlesProcesses(program);
  trace.onlyFilters &&= filtersText(program);
  if (NEEDS_OWN_SHELL.test(word) || (word === "kill" && args.some((arg) => /^["']?%/.test(arg))))
    trace.onlyFilters = false;
  if (/^(cd|pushd|popd)$/.test(word)) return traceFolderBuiltin(word, args, state, trace);
  if (word === "exit") return {};
  if (word === "wait" && !trace.inJob) trace.jobTargets.clear();
  if (JUMPS_TO_FOLDER.test(word) || (word.includes(UNKNOWN) && !word.includes("/"))) {
    trace.complete = false;
    return { ok: inUnknownFolder(state), failed: state };
  }
  if (changesNoFile(program) || (word === "set" && args.every((arg) => HARMLESS_SET.test(arg)))) return either(state);
  if (program === "find") traceFindCommands(command, state, trace);
  const rule = isStandardPath(word) || /bin\/[^/]+$/.test(word) ? ruleFor(program) : undefined;
  // A virtual environment's pip works in that environment.
  const folder =
    /^(.+)\/bin\/pip[\d.]*$/.exec(isStandardPath(word) ? "" : word)?.[1] ?? (rule && folderEnteredBy(rule, args));
  if (folder) enterFolder(folder, state, trace);
  const after = applyChanges(rule ? changesBy(rule, args, scopeAt(state, trace)) : [OTHER_FILES], text, state, trace);
  return word === "source" || word === "." ? either(forgetAllVariables(state)) : after;
}

export function traceRun(run: SimpleCommand, state: ShellState, trace: ScriptTrace, outer: Nesting): NextStates {
  const { words } = run;
  const scope = scopeAt(state, trace);
  trace.commandCount++;
  trace.readsOpenFiles ||= !outer.remote && words.some((word) => PROCESS_FOLDER.test(word));
  if (DECLARES.test(words[0] ?? "")) {
    trace.onlyFilters = false;
    return either(declare(words, state, trace));
  }
  const called = trace.functions.get(words[0] ?? "");
  if (called) {
    trace.complete = false;
    return either(forgetChangesBy({ kind: "loop", steps: "steps" in called ? called.steps : [] }, state));
  }
  const head = /^\[\[?$/.test(words[0] ?? "") ? words.slice(0, 1) : expandWord(words[0] ?? "", scope);
  // Expanding a glob reads the disk, which is wasted on a program whose arguments do not matter here.
  const program = programName(head[0]);
  const matters = ruleFor(program) || unwrap([program, ...words.slice(1, 4)]) || /^(cd|pushd|popd)$/.test(program);
  const args = [...head, ...(matters ? words.slice(1).flatMap((word) => expandWord(word, scope)) : words.slice(1))];
  const command = { ...outer, run, args };
  const assignments = run.assignments?.map((word) => word.replace(/(?<==).*/s, (value) => expandValue(value, scope)));
  if (assignments?.some((word) => !/^\w+=/.test(word))) trace.complete = false;
  if (assignments) traceWrapped({ args, assignments }, command, state, trace);
  const after = assignments ? either(forgetChangesBy(run, state)) : traceCommand(command, state, trace);
  const changed = variablesSetBy(words);
  if (words[0] === "read" && changed.length === 1 && trace.producers.has(run)) {
    const [line = "", ...others] = inputOf(run, false, state, trace);
    // One value can stand for all lines only if they are all in one folder.
    if (line.endsWith(ANYTHING) && others.every((other) => line.startsWith(other)))
      return either(assign(state, changed[0] as string, line));
  }
  return changed.length ? either(forgetVariables(state, changed)) : after;
}
