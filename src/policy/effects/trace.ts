// Goes through a script's steps as the shell would, without running them, and collects what each command changes.
import { isAbsolute } from "node:path";
import { either, type FlowRules, foldersAfterCd, follow, type StatesAfter } from "../script/flow.ts";
import { readRoughly } from "../script/read.ts";
import { runsIn, type ScriptStep, type SimpleCommand } from "../script/steps.ts";
import { affectsExecution, DECLARES } from "../variables.ts";
import { changesBy, folderEnteredBy, modify, OTHER_FILES, overwrite, type PathChange } from "./changes.ts";
import { withAncestors } from "./disk.ts";
import { ANYTHING, expandValue, expandWord, UNKNOWN, UNKNOWN_WORDS } from "./expand.ts";
import { readFind } from "./find.ts";
import { type HoldReason, holdReason } from "./holds.ts";
import { parseArguments } from "./options.ts";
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
  FOLDER_STACK,
  forgetAllVariables,
  forgetChangesBy,
  forgetVariables,
  inChildShell,
  inUnknownFolder,
  joinStates,
  PREVIOUS_FOLDER,
  type ShellState,
  variablesSetBy,
} from "./shell-state.ts";
import { type ChangeLog, canEnter, canMakeFolder, isStream, recordChange, scopeAt } from "./targets.ts";
import { programName, unwrap, type WrappedCommand } from "./wrappers.ts";

export interface ScriptTrace extends ChangeLog {
  /** Reads a script, such as the argument of `sh -c`. */
  read(script: string): ScriptStep;
  unknownTargets: Set<string>;
  /** By the command's text. */
  holds: Map<string, HoldReason>;
  enteredFolders: Set<string>;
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

type NextStates = StatesAfter<ShellState>;

const MAX_DEPTH = 12;
/** Past this many commands, a loop's body is traced once with its variable unknown. */
const MAX_UNROLLED_COMMANDS = 3000;
/** These change how later words are expanded. */
const EXPANSION_SETTINGS = /^(IFS|GLOBIGNORE|CDPATH|cdpath)$/;
const HARMLESS_SET = /^([-+][euxvEo]+|pipefail|errexit|nounset|xtrace)$/;
/** Shell functions that people commonly have, and that change the folder. */
const JUMPS_TO_FOLDER = /^(z|zi|j|workon)$/;
const MAX_MADE_FOLDERS = 100;

function applyChanges(changes: PathChange[], text: string, state: ShellState, trace: ScriptTrace): NextStates {
  let [ok, failed, mayFail] = [state, state, changes.length === 0];
  const withFolder = (before: ShellState, path: string): ShellState => ({
    ...before,
    madeFolders: new Map(
      [...before.madeFolders, ...withAncestors(path).map((at) => [at, trace.count] as const)].slice(-MAX_MADE_FOLDERS),
    ),
  });
  for (const change of changes) {
    const folder = change.leaves === "folder" ? scopeAt(state, trace).resolve(change.path) : undefined;
    const sure = folder !== undefined && canMakeFolder(folder, Boolean(change.acceptsFolder), failed, trace);
    const path = recordChange(change, state, trace);
    trace.onlyFilters &&= isStream(change.path);
    if (path === undefined && (change.action === "remove" || change.action === "overwrite"))
      trace.unknownTargets.add(text);
    if (path && change.makesFolder && isAbsolute(path)) ok = withFolder(ok, path);
    if (sure) failed = withFolder(failed, folder);
    mayFail ||= !sure || !change.acceptsFolder;
  }
  return { ok, failed: mayFail ? failed : undefined };
}

function changeFolder(path: string | undefined, state: ShellState, trace: ScriptTrace): NextStates {
  const scope = scopeAt(state, trace);
  const searched = scope.variable("CDPATH") && !/^(\/|\.\.?(\/|$))/.test(path ?? "") && !scope.isFolder(path ?? "");
  const physical = path && !searched ? scope.resolve(path) : undefined;
  const folders = physical ? foldersAfterCd(state.folders, path) : undefined;
  const ok = { ...state, folders };
  const entered = scopeAt(ok, trace).resolve(".");
  if (entered) trace.enteredFolders.add(entered);
  return { ok, failed: entered && canEnter(entered, state, trace) ? undefined : state };
}

function traceFolderBuiltin(builtin: string, args: string[], state: ShellState, trace: ScriptTrace): NextStates {
  // The change would last only in the thread's own shell.
  trace.onlyFilters = false;
  const { variable } = scopeAt(state, trace);
  const { operands, has } = parseArguments(args);
  const [given = builtin === "cd" ? variable("HOME") : undefined, extra] = operands;
  const [here = UNKNOWN, stack = ""] = [variable("PWD"), variable(FOLDER_STACK)];
  const [top, ...below] = stack.split("\n");
  const path = builtin === "popd" ? top : given === "-" ? variable(PREVIOUS_FOLDER) : given;
  const understood = extra === undefined && !has("-n") && !args.some((arg) => /^[-+]\d/.test(arg));
  const { ok = state, failed } = changeFolder(understood ? path : undefined, state, trace);
  // With zsh's AUTO_PUSHD, `cd` adds to the stack too.
  const newStack =
    !understood || builtin === "cd" ? undefined : builtin === "pushd" ? `${here}\n${stack}` : below.join("\n");
  return { ok: assign(assign(ok, PREVIOUS_FOLDER, here), FOLDER_STACK, newStack), failed };
}

/** The state of a program that moves to `folder` itself. Unlike `cd`, it resolves symlinks before `..`. */
const enterFolder = (folder: string, state: ShellState, trace: ScriptTrace): ShellState =>
  changeFolder(scopeAt(state, trace).resolve(folder), state, trace).ok as ShellState;

/** The lines that `xargs` or `read` gets, if they come straight from `find`, `grep -l` or `echo`. */
function inputOf(run: SimpleCommand, splitsSafely: boolean, state: ShellState, trace: ScriptTrace): string[] {
  const scope = scopeAt(state, trace);
  const [program, ...args] = trace.producers.get(run)?.words.flatMap((word) => expandWord(word, scope)) ?? [];
  if (program === "echo" && !splitsSafely && args.every((arg) => /^[^-\s'"\\][^\s'"\\]*$/.test(arg))) return args;
  const search = /^(grep|rg)$/.test(program ?? "")
    ? parseArguments(args, { valued: "-g -t -e -f -m --include --exclude --exclude-dir" })
    : undefined;
  if (search?.has("-l --files-with-matches") && !search.has("-e -f") && !args.some((arg) => arg.includes(UNKNOWN))) {
    trace.complete &&= splitsSafely && search.has("-Z -0 --null");
    const roots = search.operands.length > 1 ? search.operands.slice(1) : ["."];
    return roots.map((root) => (scope.isFolder(root) ? `${root}/${ANYTHING}` : root));
  }
  const found = program === "find" ? readFind(args, scope) : undefined;
  if (!found || found.commands.length || found.tests.includes("-printf")) return [UNKNOWN_WORDS];
  // xargs splits a name at its blanks, and the parts can name other files.
  trace.complete &&= splitsSafely && found.tests.includes("-print0");
  return found.matches;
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
    after = traceScript(script.text.replace(/[\0-\x02]+/g, "${BELAY_UNKNOWN}"), inner, trace, next);
  } else if (wrapped.addsInput) {
    const { placeholder, splitsSafely } = wrapped.addsInput;
    const [args, lines] = [wrapped.args ?? [], inputOf(command.run, splitsSafely, state, trace)];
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
  const moves = tests.some((test) => test.endsWith("dir"));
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
  if (wrapped) return traceWrapped(wrapped, command, state, trace);
  if (command.remote) return either(state);

  trace.readsOpenFiles ||= readsOpenFiles(program, args);
  trace.handlesProcesses ||= handlesProcesses(program);
  trace.onlyFilters &&= filtersText(program);
  if (/^(cd|pushd|popd)$/.test(word)) return traceFolderBuiltin(word, args, state, trace);
  if (word === "exit") return {};
  if (JUMPS_TO_FOLDER.test(word) || word.includes(UNKNOWN)) {
    trace.complete = false;
    return { ok: inUnknownFolder(state), failed: state };
  }
  if (changesNoFile(program) || (word === "set" && args.every((arg) => HARMLESS_SET.test(arg)))) return either(state);
  if (program === "find") traceFindCommands(command, state, trace);
  const rule = isStandardPath(word) || /bin\/[^/]+$/.test(word) ? ruleFor(program) : undefined;
  const folder = rule && folderEnteredBy(rule, args);
  if (folder) enterFolder(folder, state, trace);
  const after = applyChanges(rule ? changesBy(rule, args, scopeAt(state, trace)) : [OTHER_FILES], text, state, trace);
  return word === "source" || word === "." ? either(forgetAllVariables(state)) : after;
}

/** `export A=1` and its like. */
function declare([builtin, ...words]: string[], state: ShellState, trace: ScriptTrace): ShellState {
  const scope = scopeAt(state, trace);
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

function traceRun(run: SimpleCommand, state: ShellState, trace: ScriptTrace, outer: Nesting): NextStates {
  const { words } = run;
  const scope = scopeAt(state, trace);
  trace.commandCount++;
  trace.readsOpenFiles ||= !outer.remote && words.some((word) => PROCESS_FOLDER.test(word));
  // Jobs, and `$!`, belong to the thread's own shell.
  if (words.some((word) => /^["']?%[\d%+-]?["']?$|\$!/.test(word)) || /^(wait|exit|export)$/.test(words[0] ?? ""))
    trace.onlyFilters = false;
  if (DECLARES.test(words[0] ?? "")) return either(declare(words, state, trace));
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

/** Traces a `for` loop once for each of its words. Returns undefined where that cannot be done exactly. */
function unroll(
  loop: ScriptStep & { kind: string },
  state: ShellState,
  trace: ScriptTrace,
  rules: FlowRules<ShellState>,
): NextStates | undefined {
  if (!("each" in loop) || !loop.each) return undefined;
  const { name, words } = loop.each;
  const values = words.flatMap((word) => expandWord(word, scopeAt(state, trace)));
  const body = loop.steps.at(-1) as ScriptStep;
  follow({ kind: "sequence", steps: loop.steps.slice(0, -1) }, state, rules);
  const jumps = runsIn(body).some(({ words }) => /^(break|continue|return)$/.test(words[0] ?? ""));
  const exact = !jumps && !values.some((value) => value.includes(UNKNOWN) || value.includes(ANYTHING));
  const start = exact ? state : forgetChangesBy(loop, state);
  let at = start;
  for (const value of values) {
    if (trace.commandCount++ > MAX_UNROLLED_COMMANDS) return undefined;
    const { ok, failed } = follow(body, assign(exact ? at : start, name, value.replace(/\0+/g, UNKNOWN)), rules);
    at = ok && failed ? rules.join(ok, failed) : (ok ?? failed ?? at);
  }
  return either(exact ? at : start);
}

type Nesting = Pick<TracedCommand, "depth" | "remote">;

function rulesFor(trace: ScriptTrace, outer: Nesting): FlowRules<ShellState> {
  const rules: FlowRules<ShellState> = {
    forget: forgetChangesBy,
    // In an accident, each `cd` that can fail does. The state after a failure is the second one.
    join: (first, second) => ({
      ...joinStates(first, second),
      ...(trace.assumeAccident && { folders: second.folders ?? first.folders }),
    }),
    visit(step, state) {
      switch (step.kind) {
        case "run":
          return traceRun(step, state, trace, outer);
        case "read":
          trace.readsOpenFiles ||= !outer.remote && PROCESS_FOLDER.test(step.source);
          return undefined;
        case "write": {
          const paths = outer.remote ? [] : expandWord(step.target, scopeAt(state, trace));
          applyChanges(paths.map(step.appends ? modify : overwrite), `> ${step.target}`, state, trace);
          return undefined;
        }
        case "set":
          trace.onlyFilters &&= !affectsExecution(step.name);
          if (step.inCommand) return undefined;
          trace.complete &&= !EXPANSION_SETTINGS.test(step.name);
          return either(assign(state, step.name, step.value && expandValue(step.value, scopeAt(state, trace))));
        case "unparsed":
        case "evaluates":
          trace.complete = false;
          return either(forgetChangesBy(step, state));
        case "function":
          trace.functions.set(step.name, step);
          trace.onlyFilters = false;
          return undefined;
        case "pipeline":
          for (const [index, inner] of step.steps.entries()) {
            const [producer, ...others] = index ? runsIn(step.steps[index - 1] as ScriptStep) : [];
            const runs = runsIn(inner);
            const consumer = runs[0]?.words[0] === "read" ? runs[0] : runs.length === 1 ? runs[0] : undefined;
            if (consumer && producer && others.length === 0) trace.producers.set(consumer, producer);
          }
          return undefined;
        case "loop": {
          const unrolled = unroll(step, state, trace, rules);
          // A later round finds the disk as the first has left it, so the body is traced here and once more by `follow`.
          if (!unrolled && trace.commandCount < MAX_UNROLLED_COMMANDS)
            follow({ kind: "sequence", steps: step.steps }, forgetChangesBy(step, state), rules);
          return unrolled;
        }
        default:
          return undefined;
      }
    },
  };
  return rules;
}

export function traceScript(
  script: string,
  state: ShellState,
  trace: ScriptTrace,
  { depth, remote }: Nesting = { depth: 0, remote: false },
): NextStates {
  const step = trace.read(script);
  const rules = rulesFor(trace, { depth, remote });
  if (step.kind !== "unparsed") return follow(step, state, rules);
  trace.complete = false;
  // A word that lacks its closing quote is only a part of the real one.
  const words = script.replace(/"[^"\n]*"|'[^'\n]*'|["'].*/g, (quoted) =>
    /^(["'])[^\s;&|()<>`]*\1$/.test(quoted) ? quoted : "${BELAY_UNKNOWN}",
  );
  follow(readRoughly(words), state, rules);
  return either({ ...forgetAllVariables(state), folders: undefined });
}
