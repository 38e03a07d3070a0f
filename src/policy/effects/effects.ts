// Reads from a script what it will change, before it runs. The safety net saves and opens the paths that a script plainly
// names. A path that depends on an empty variable or a failed `cd` is never among them.
//
// script/ reads the text into steps. trace.ts goes through them. trace-command.ts expands each command's words
// (expand.ts), takes off wrappers such as `env` and `xargs` (wrappers.ts), and looks the program up in the tables
// (programs.ts). targets.ts turns what the tables report into physical paths.
import { loadScriptReader, readSimpleScript } from "../script/read.ts";
import type { ScriptStep } from "../script/steps.ts";
import type { HoldReason } from "./holds.ts";
import { mayHaveEffects } from "./programs.ts";
import type { ScriptTarget } from "./targets.ts";
import { traceScript } from "./trace.ts";
import type { ScriptTrace } from "./trace-command.ts";

export type { HoldReason, ScriptTarget };

export interface ScriptStart {
  cwd: string;
  /** The shell's exported variables. A name that is absent may be an unexported variable, so its value is unknown. */
  variables: Record<string, string | undefined>;
}

export interface ScriptEffects {
  /** What the script plainly names and changes. A path may be listed once for each action. */
  targets: ScriptTarget[];
  /** The text of each command that removes or overwrites something that cannot be told. */
  unknownTargets: string[];
  /**
   * What else it would change if each unknown value were empty, each `cd` that can fail did, and `*` matched hidden
   * names. These are worth saving where the sandbox does not protect them, but must never be opened to the script.
   */
  accidentalTargets: ScriptTarget[];
  /** The paths that an `&` job may destroy after the script has ended. */
  jobTargets: string[];
  /** The folders that it enters, by `cd` or by an option such as git's `-C`. They need not exist yet. */
  cds: string[];
  /**
   * It changes no file but its targets, and the caches and temporary files of its programs. False when in doubt.
   * A name made with `date` is given for the present moment, so the file that the script makes may be a second younger.
   */
  judgedWhole: boolean;
  /** It is judged whole and has no target. */
  writesNothing: boolean;
  holds: { reason: HoldReason; text: string }[];
  /** It inspects or signals processes, otherwise only filters text, and changes no file. */
  onlyProcesses: boolean;
  /** It looks at other processes' open files, which a sandbox hides. */
  inspectsProcesses: boolean;
}

/** `$!`, `$$` and their like would mean other processes in another shell. */
const OWN_PROCESS_IDS = /\$\{?([!$]|PPID|BASHPID)/;

const NOT_READ: ScriptStep = { kind: "unparsed", text: "", why: "it was not read" };

function traced(
  script: string,
  start: ScriptStart,
  read: (script: string) => ScriptStep,
  assumeAccident: boolean,
): ScriptTrace {
  const trace: ScriptTrace = {
    read,
    traceScript,
    assumeAccident,
    targets: new Map(),
    planned: new Map(),
    removals: new Map(),
    count: 0,
    lookups: 0,
    complete: true,
    guessed: false,
    unknownTargets: new Set(),
    holds: new Map(),
    enteredFolders: new Set(),
    inJob: false,
    jobTargets: new Set(),
    handlesProcesses: false,
    readsOpenFiles: false,
    onlyFilters: true,
    functions: new Map(),
    producers: new Map(),
    commandCount: 0,
  };
  try {
    traceScript(
      script,
      { folders: [start.cwd], inherited: start.variables, assigned: new Map(), madeFolders: new Map() },
      trace,
    );
  } catch (error) {
    // The script is nested more deeply than the stack allows.
    if (!(error instanceof RangeError) || read === unread) throw error;
    return traced(script, start, unread, assumeAccident);
  }
  return trace;
}

const unread = (): ScriptStep => NOT_READ;

function effectsOf(script: string, start: ScriptStart, read: (script: string) => ScriptStep): ScriptEffects {
  const trace = traced(script, start, read, false);
  const accident = trace.guessed ? [...traced(script, start, read, true).targets] : [];
  return {
    targets: [...trace.targets.values()],
    unknownTargets: [...trace.unknownTargets],
    accidentalTargets: accident
      .filter(([key, { action }]) => action !== "create" && !trace.targets.has(key))
      .map(([, target]) => target),
    jobTargets: [...trace.jobTargets],
    cds: [...trace.enteredFolders],
    judgedWhole: trace.complete,
    writesNothing: trace.complete && trace.count === 0,
    holds: [...trace.holds].map(([text, reason]) => ({ reason, text })),
    onlyProcesses:
      (trace.handlesProcesses || trace.readsOpenFiles) &&
      trace.onlyFilters &&
      trace.complete &&
      trace.holds.size === 0 &&
      !OWN_PROCESS_IDS.test(script),
    inspectsProcesses: trace.readsOpenFiles,
  };
}

export async function scriptEffects(script: string, start: ScriptStart): Promise<ScriptEffects> {
  const simple = readSimpleScript(script);
  if (!simple && !mayHaveEffects(script)) return effectsOf("", start, unread);
  if (simple) {
    // The parser is needed after all if the script hands one that is not simple to `sh -c` or `eval`.
    let needsParser = false;
    const effects = effectsOf(script, start, (text) => {
      const step = text === script ? simple : readSimpleScript(text);
      needsParser ||= !step;
      return step ?? NOT_READ;
    });
    if (!needsParser) return effects;
  }
  return effectsOf(script, start, await loadScriptReader());
}
