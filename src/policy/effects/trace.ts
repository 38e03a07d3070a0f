import { either, type FlowRules, follow } from "../script/flow.ts";
import { readRoughly } from "../script/read.ts";
import { runsIn, type ScriptStep } from "../script/steps.ts";
import { affectsExecution } from "../variables.ts";
import { modify, overwrite } from "./changes.ts";
import { ANYTHING, expandValue, expandWord, UNKNOWN } from "./expand.ts";
import { PROCESS_FOLDER } from "./programs.ts";
import {
  assign,
  forgetAllVariables,
  forgetChangesBy,
  joinStates,
  type NextStates,
  type ShellState,
} from "./shell-state.ts";
import { scopeAt } from "./targets.ts";
import { applyChanges, asJob, type Nesting, type ScriptTrace, traceRun } from "./trace-command.ts";

/** Past this many commands, a loop's body is traced once with its variable unknown. */
const MAX_UNROLLED_COMMANDS = 3000;
/** These change how later words are expanded. */
const EXPANSION_SETTINGS = /^(IFS|GLOBIGNORE|CDPATH|cdpath)$/;

/** Traces a `for` loop once for each of its words. Returns undefined where that cannot be done exactly. */
function unroll(
  loop: ScriptStep,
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
        case "subshell":
          return step.isJob && !trace.inJob ? asJob(trace, () => follow(step, state, rules)) : undefined;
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
  const followRoughly = (): NextStates => follow(readRoughly(words), state, rules);
  // These are zsh's ways to start a job and disown it.
  if (/\s&[!|]/.test(words)) asJob(trace, followRoughly);
  else followRoughly();
  return either({ ...forgetAllVariables(state), folders: undefined });
}
