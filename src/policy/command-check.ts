// The check of a script against a mode's lists. What cannot be judged from the text is refused.

import { quoted } from "../secrets/redact.ts";
import type { Permissions } from "./permissions.ts";
import { onlyReads, READ_ONLY_NAMES } from "./read-only.ts";
import { redirectObjection } from "./redirect-check.ts";
import { literal } from "./script/literal.ts";
import { readScript } from "./script/read.ts";
import { allSteps, runsIn, type Step } from "./script/steps.ts";
import { steeringArgument, steers } from "./variables.ts";

interface CommandList {
  allows(words: string[]): boolean;
  /** The programs that it names. */
  names(): string[];
  rule(): string;
}

/** Three spellings of one builtin. */
const asTest = (word: string | undefined): string | undefined => (word === "[" || word === "[[" ? "test" : word);

function startsWith(words: string[], entry: string): boolean {
  return entry
    .split(" ")
    .every((part, index) => index < words.length && asTest(literal(words[index] as string)) === asTest(part));
}

function listOf({ commands: { allowed } }: Permissions): CommandList | undefined {
  const commands = Array.isArray(allowed) ? allowed : undefined;
  if (allowed === "read-only") {
    const rule = (): string =>
      `with no sandbox, architect mode runs only these, with plain arguments that do not write: ${READ_ONLY_NAMES.join(", ")}`;
    return { allows: onlyReads, names: () => READ_ONLY_NAMES, rule };
  }
  return (
    commands && {
      allows: (words) => commands.some((entry) => startsWith(words, entry)),
      names: () => commands.map((entry) => entry.split(" ")[0] as string),
      rule: () => `in code_writer mode every command must start with one of: ${commands.join(", ") || "(none)"}`,
    }
  );
}

const unjudged = (text: string, why: string): string =>
  `${quoted(text)} cannot be judged: ${why}. Write it more plainly.`;

/** The functions that are sure to be defined by the time the script goes on: a call to one runs its checked body. */
function sureFunctions(script: Step): Set<Step> {
  if (
    script.kind !== "sequence" ||
    runsIn(script).some(({ words }) => /^un(set|function)$/.test(literal(words[0] ?? "") ?? ""))
  ) {
    return new Set();
  }
  return new Set(script.steps.filter((step) => step.kind === "function"));
}

function commandObjection(script: Step, list: CommandList): string | undefined {
  const sure = sureFunctions(script);
  const defined = new Set<string | undefined>();
  const steering = (text: string): string =>
    `${quoted(text)} may not be set or named here: it can make an allowed command run another, and ${list.rule()}.`;
  for (const step of allSteps(script)) {
    if (step.kind === "evaluates")
      return unjudged(step.text, `what it evaluates could hold a command, and ${list.rule()}`);
    if (step.kind === "set" && steers(step.name)) return steering(step.name);
    if (step.kind === "function") {
      // It would outlast this script, and stand in for the command in later ones.
      if (list.names().includes(step.name) || steers(step.name) || !/^[\w-]+$/.test(step.name)) {
        return `A function may not be named ${quoted(step.name)} here. Give it another name.`;
      }
      if (sure.has(step) && !Bun.which(step.name)) defined.add(step.name);
    }
    if (step.kind !== "run" || defined.has(step.words[0])) continue;
    if (!list.allows(step.words)) return `${quoted(step.words.join(" "))} is not allowed: ${list.rule()}.`;
    const argument = steeringArgument(step.words);
    if (argument !== undefined) return steering(argument);
  }
  return undefined;
}

/** Why `script` may not run, for `code_writer` and for `architect` without a sandbox. */
export async function scriptObjection(
  script: string,
  cwd: string,
  permissions: Permissions,
): Promise<string | undefined> {
  const list = listOf(permissions);
  const redirects = script.includes(">");
  // With neither list, the sandbox says all that there is to say.
  if (!list && !(redirects && permissions.write.globs.length)) return undefined;
  const steps = await readScript(script);
  const unparsed = allSteps(steps).find((step) => step.kind === "unparsed");
  if (unparsed)
    return unjudged(unparsed.text, `${unparsed.why}, and ${list?.rule() ?? "code_writer mode checks every redirect"}`);
  const objection = list && commandObjection(steps, list);
  return objection ?? (redirects ? redirectObjection(steps, cwd, permissions) : undefined);
}
