// Checks a script against a mode's lists of allowed commands and paths. What cannot be judged from the text is refused.
import { quoteRedacted } from "../secrets/redact.ts";
import type { Permissions } from "./permissions.ts";
import { onlyReads, READ_ONLY_NAMES } from "./read-only.ts";
import { redirectObjection } from "./redirect-check.ts";
import { literal } from "./script/literal.ts";
import { readScript } from "./script/read.ts";
import { allSteps, runsIn, type ScriptStep } from "./script/steps.ts";
import { affectsExecution, unsafeVariableArgument } from "./variables.ts";

interface CommandList {
  allows(words: string[]): boolean;
  /** The programs that it names. */
  names(): string[];
  rule(): string;
}

/** `[`, `[[` and `test` count as one command. */
const asTest = (word: string | undefined): string | undefined => (word === "[" || word === "[[" ? "test" : word);

function startsWith(words: string[], entry: string): boolean {
  return entry
    .split(" ")
    .every((part, index) => index < words.length && asTest(literal(words[index] as string)) === asTest(part));
}

function commandListOf({ commands: { allowed } }: Permissions): CommandList | undefined {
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

const cannotJudge = (text: string, why: string): string =>
  `${quoteRedacted(text)} cannot be judged: ${why}. Write it more plainly.`;

/** The functions defined at the top level of a script that unsets none. A later call to one runs the body that was checked. */
function topLevelFunctions(script: ScriptStep): Set<ScriptStep> {
  if (
    script.kind !== "sequence" ||
    runsIn(script).some(({ words }) => /^un(set|function)$/.test(literal(words[0] ?? "") ?? ""))
  ) {
    return new Set();
  }
  return new Set(script.steps.filter((step) => step.kind === "function"));
}

function commandObjection(script: ScriptStep, list: CommandList): string | undefined {
  const topLevel = topLevelFunctions(script);
  const defined = new Set<string | undefined>();
  const forbiddenVariable = (text: string): string =>
    `${quoteRedacted(text)} may not be set or named here: it can make an allowed command run another, and ${list.rule()}.`;
  for (const step of allSteps(script)) {
    if (step.kind === "evaluates")
      return cannotJudge(step.text, `what it evaluates could hold a command, and ${list.rule()}`);
    if (step.kind === "set" && affectsExecution(step.name)) return forbiddenVariable(step.name);
    if (step.kind === "function") {
      // A function outlasts this script, so later scripts would run it in place of the allowed command.
      if (list.names().includes(step.name) || affectsExecution(step.name) || !/^[\w-]+$/.test(step.name)) {
        return `A function may not be named ${quoteRedacted(step.name)} here. Give it another name.`;
      }
      if (topLevel.has(step) && !Bun.which(step.name)) defined.add(step.name);
    }
    if (step.kind !== "run" || defined.has(step.words[0])) continue;
    if (!list.allows(step.words)) return `${quoteRedacted(step.words.join(" "))} is not allowed: ${list.rule()}.`;
    const argument = unsafeVariableArgument(step.words);
    if (argument !== undefined) return forbiddenVariable(argument);
  }
  return undefined;
}

/** Why `script` may not run, for `code_writer` and for `architect` without a sandbox. */
export async function scriptObjection(
  script: string,
  cwd: string,
  permissions: Permissions,
): Promise<string | undefined> {
  const list = commandListOf(permissions);
  const redirects = script.includes(">");
  // Without a list of commands or of writable paths, the sandbox alone decides.
  if (!list && !(redirects && permissions.write.globs.length)) return undefined;
  const steps = await readScript(script);
  const unparsed = allSteps(steps).find((step) => step.kind === "unparsed");
  if (unparsed)
    return cannotJudge(
      unparsed.text,
      `${unparsed.why}, and ${list?.rule() ?? "code_writer mode checks every redirect"}`,
    );
  const objection = list && commandObjection(steps, list);
  return objection ?? (redirects ? redirectObjection(steps, cwd, permissions) : undefined);
}
