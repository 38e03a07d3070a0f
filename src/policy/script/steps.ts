// A script as the checks see it: what it runs, writes and sets, and in what order. Words keep their quotes.

export interface Run {
  kind: "run";
  words: string[];
  /** A here-document or here-string. */
  input?: string;
}

export type Step =
  | Run
  | { kind: "write"; target: string }
  | { kind: "set"; name: string }
  /** Text that the shell may read differently from the parser. */
  | { kind: "unparsed"; text: string; why: string }
  /** Text that has the shell evaluate a value, in which a command can hide. */
  | { kind: "evaluates"; text: string }
  | { kind: "function"; name: string; steps: Step[] }
  | { kind: Grouping; steps: Step[] };

/**
 * `sequence`: one after another. `and`: each only if the one before succeeded. `branch`: any may be skipped.
 * `loop`: in any order, any number of times. `subshell` and `pipeline`: in other processes.
 */
export type Grouping = "sequence" | "and" | "branch" | "loop" | "subshell" | "pipeline";

export function* allSteps(step: Step): Generator<Step> {
  for (const pending = [step]; pending.length; ) {
    const next = pending.pop() as Step;
    yield next;
    if ("steps" in next) for (const inner of next.steps.toReversed()) pending.push(inner);
  }
}

export const runsIn = (step: Step): Run[] => [...allSteps(step)].filter((inner) => inner.kind === "run");
