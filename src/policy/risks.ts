// Tells the commands that destroy or publish, for `--confirm`. It is a guard against accidents, and no boundary.

import { roughly } from "./script/literal.ts";
import { readScript } from "./script/read.ts";
import { allSteps, type Run, runsIn, type Step } from "./script/steps.ts";

const SHELLS = /^((ba|z|da|k|fi|a)?sh|eval|source|\.)$/;
const INTERPRETERS = /^(python[\d.]*|node|perl|ruby|php)$/;
const DOWNLOADERS = /^(curl|wget|fetch)$/;
/** These run the command in their arguments, after options of their own. */
const WRAPPERS =
  /^(env|command|builtin|exec|nohup|nice|ionice|time|timeout|stdbuf|setsid|xargs|parallel|watch|busybox|find|noglob|coproc|flock|ssh|npx|bunx)$/;
const RUNNERS = /^((uv|poetry|pipenv) run|(npm|pnpm|yarn|bundle) exec)$/;
const PIPED_DOWNLOAD = "a download piped to a shell";
const DEEPEST = 4;

const programOf = (word = ""): string => word.replace(/.*\//, "");

/** Whether one of the short options in `letters`, or a long one that starts as `long` does, is given. */
function hasOption(args: string[], letters: string, long: RegExp): boolean {
  const options = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  return options.some((arg) =>
    arg.startsWith("--") ? long.test(arg.slice(2)) : new RegExp(`^-[a-zA-Z]*[${letters}]`).test(arg),
  );
}

function gitRisk(all: string[]): string | undefined {
  const at = all.findIndex(
    (arg, index) => !arg.startsWith("-") && !/^(-[Cc]|--git-dir|--work-tree)$/.test(all[index - 1] ?? ""),
  );
  const [verb, ...args] = all.slice(Math.max(0, at));
  if (verb === "reset" && hasOption(args, "", /^ha/)) return "git reset --hard";
  if (verb === "clean" && !hasOption(args, "n", /^dry/)) return "git clean";
  if (verb === "rm" && hasOption(args, "rf", /^f/) && !args.includes("--cached")) return "recursive or forced removal";
  if (verb !== "push") return undefined;
  const forced = hasOption(args, "fd", /^(force|mirror|delete|prune)/) || args.some((arg) => /^[+:]./.test(arg));
  return forced ? "a forced push" : undefined;
}

function directRisk([word, ...args]: string[]): string | undefined {
  const program = programOf(word);
  if (program === "rm" && hasOption(args, "rRf", /^[rf]/)) return "recursive or forced removal";
  if (program === "find" && / -(delete|exec(dir)? (\S*\/)?rm)( |$)/.test(` ${args.join(" ")}`))
    return "recursive removal";
  if (program === "rimraf" || (program === "rsync" && hasOption(args, "", /^del/))) return "recursive removal";
  if (program === "git") return gitRisk(args);
  if (/^(sudo|doas|su|pkexec|dd|shred|wipefs|mke2fs|mkswap|(mkfs|newfs)([._]\w+)?)$/.test(program)) return program;
  const publishes = /^(npm|pnpm|yarn|bun|cargo|poetry|uv) (un)?publish|^twine upload|^(gem|docker) push/;
  return publishes.test(`${program} ${args[0]}`) && !args.includes("--dry-run") ? "publishing a package" : undefined;
}

/** The options of wrappers that take a word as their value. */
const TAKES_VALUE = /^-[uCIaEdsk]$/;

/** The command itself, and the ones that it starts if it is a wrapper. */
function candidates({ words }: Run): string[][] {
  const commands = [words.map(roughly)];
  for (const [word, ...args] of commands) {
    const program = programOf(word);
    const runner = RUNNERS.test(`${program} ${args[0]}`) && args.shift();
    if (!(runner || WRAPPERS.test(program)) || (program === "command" && /^-[vV]/.test(args[0] ?? ""))) continue;
    const follows = (pattern: RegExp, index: number): boolean => pattern.test(args[index - 1] ?? "");
    const start = args.findIndex((arg, index) =>
      program === "find" ? follows(/^-(exec|ok)/, index) : !/^(-|\d|\w+=)/.test(arg) && !follows(TAKES_VALUE, index),
    );
    // These two name a host or a lock first.
    const skipped = /^(ssh|flock)$/.test(program) ? 1 : 0;
    if (start >= 0 && commands.length <= DEEPEST) commands.push(args.slice(start + skipped));
  }
  return commands;
}

/** Whether it runs the code that comes on its input. */
function runsInput(run: Run): boolean {
  return candidates(run).some(([word, ...args]) => {
    const program = programOf(word);
    return SHELLS.test(program) || (INTERPRETERS.test(program) && (args[0] ?? "-") === "-");
  });
}

/** The texts that a step hands to a shell. */
function innerScripts(step: Step): string[] {
  if (step.kind === "pipeline") {
    const [first, ...later] = runsIn(step);
    if (!first || !later.some(runsInput)) return [];
    return [
      first.input ?? (/^(echo|printf)$/.test(first.words[0] ?? "") ? first.words.slice(1).map(roughly).join(" ") : ""),
    ];
  }
  if (step.kind !== "run") return [];
  return candidates(step).flatMap(([word, ...args]) => {
    const program = programOf(word);
    if (/^(eval|trap)$/.test(program)) return [args.join(" ")];
    if (/^(ssh|watch)$/.test(program)) return args.filter((arg) => arg.includes(" "));
    if (!SHELLS.test(program)) return [];
    return [...args.filter((_, index) => /^-\w*c\w*$/.test(args[index - 1] ?? "")), step.input ?? ""];
  });
}

function stepRisk(step: Step): string | undefined {
  if (step.kind === "pipeline") {
    const runs = runsIn(step);
    const download = runs.findIndex((run) => candidates(run).some(([word]) => DOWNLOADERS.test(programOf(word))));
    return download >= 0 && runs.slice(download + 1).some(runsInput) ? PIPED_DOWNLOAD : undefined;
  }
  if (step.kind !== "run") return undefined;
  const substitutesDownload = [...step.words, step.input ?? ""].some((word) =>
    /^"?(\$\(|<\(|`)\s*(\S*\/)?(curl|wget)\s/.test(word),
  );
  if (substitutesDownload && runsInput(step)) return PIPED_DOWNLOAD;
  return candidates(step).map(directRisk).find(Boolean);
}

/** For text that is not Bash, such as a line for another program's prompt: every stretch between operators. */
function roughSteps(text: string): Step {
  const run = (part: string): Step => ({
    kind: "run",
    words: part
      .trim()
      .replace(/^((do|then|else|[!{])\s+)+/, "")
      .split(/\s+/),
  });
  const pipeline = (line: string): Step => ({ kind: "pipeline", steps: line.split(/[|()`]/).map(run) });
  return { kind: "sequence", steps: text.split(/[;&\n]/).map(pipeline) };
}

/** Why a person should see `text` first. A command that does not parse is doubtful; typed text often is no script. */
export async function riskOf(text: string, typed: boolean, depth = 0): Promise<string | undefined> {
  const script = typed ? text.replaceAll("\r", "\n") : text;
  const parsed = [...allSteps(await readScript(script))];
  const doubtful = parsed.some(({ kind }) => kind === "unparsed");
  for (const step of doubtful ? [...parsed, ...allSteps(roughSteps(script))] : parsed) {
    const risk = stepRisk(step);
    if (risk) return risk;
    for (const inner of depth < DEEPEST ? innerScripts(step) : []) {
      const innerRisk = inner && (await riskOf(inner, true, depth + 1));
      if (innerRisk) return innerRisk;
    }
  }
  return doubtful && !typed ? "a script that cannot be parsed" : undefined;
}
