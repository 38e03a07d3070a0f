// A script as the checks see it: what it runs, reads, writes and sets, and in what order. Words keep their quotes.

export interface SimpleCommand {
  kind: "run";
  words: string[];
  /** The `NAME=value` words before the program. */
  assignments?: string[];
  /** A here-document or here-string. */
  input?: string;
}

export type ScriptStep =
  | SimpleCommand
  | { kind: "read"; source: string }
  | { kind: "write"; target: string; appends: boolean }
  /**
   * `value` is absent unless one word becomes the variable's whole value. With `inCommand`, the assignment is part of
   * the `run` step that follows, as in `A=1 make` or `export A=1`.
   */
  | { kind: "set"; name: string; value?: string; inCommand?: boolean }
  /** Text that the shell may read differently from the parser. */
  | { kind: "unparsed"; text: string; why: string }
  /** Text that makes the shell evaluate a value, which could hold a command. */
  | { kind: "evaluates"; text: string }
  | { kind: "function"; name: string; steps: ScriptStep[] }
  /** A `for` loop has `each`, and its last step is its body. A subshell that `&` starts has `isJob`. */
  | { kind: StepGrouping; steps: ScriptStep[]; each?: { name: string; words: string[] }; isJob?: true };

/**
 * - `sequence`: one after another.
 * - `and`, `or`: each only if the one before succeeded, or failed.
 * - `not`: success and failure are swapped.
 * - `if`: a condition, what runs if it succeeds, and what runs if it fails.
 * - `branch`: any may be skipped.
 * - `loop`: in any order, any number of times.
 * - `subshell`, `pipeline`: in other processes.
 */
export type StepGrouping = "sequence" | "and" | "or" | "not" | "if" | "branch" | "loop" | "subshell" | "pipeline";

export function* allSteps(step: ScriptStep): Generator<ScriptStep> {
  for (const pending = [step]; pending.length; ) {
    const next = pending.pop() as ScriptStep;
    yield next;
    if ("steps" in next) for (const inner of next.steps.toReversed()) pending.push(inner);
  }
}

export const runsIn = (step: ScriptStep): SimpleCommand[] =>
  [...allSteps(step)].filter((inner) => inner.kind === "run");
