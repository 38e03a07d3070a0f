// Recognizes the commands that destroy or publish, for `--confirm`. It guards against accidents, not against a model that
// hides what it does.
import { readFind } from "./effects/find.ts";
import { readGitCommand } from "./effects/git.ts";
import { holdReason } from "./effects/holds.ts";
import { parseOptions } from "./effects/options.ts";
import { programName, SHELLS, unwrap } from "./effects/wrappers.ts";
import { approximate } from "./script/literal.ts";
import { readRoughly, readScript } from "./script/read.ts";
import { allSteps, runsIn, type ScriptStep, type SimpleCommand } from "./script/steps.ts";

const INTERPRETERS = /^(python[\d.]*|node|perl|ruby|php)$/;
const DOWNLOADERS = /^(curl|wget|fetch)$/;
const DISK_WRITERS = /^(dd|shred|wipefs|mke2fs|mkswap|(mkfs|newfs)([._]\w+)?)$/;
const PIPED_DOWNLOAD = "a download piped to a shell";
const FORCED_PUSH = "a forced push";
const FORCED_REMOVAL = "recursive or forced removal";
const MAX_DEPTH = 4;
const MAX_WRAPPED = 16;

function gitRisk(args: string[]): string | undefined {
  const { verb, has } = readGitCommand(args);
  if (verb === "reset" && has("--hard")) return "git reset --hard";
  if (verb === "clean" && !has("-n --dry-run")) return "git clean";
  if (verb === "rm" && has("-r -f --force") && !has("--cached")) return FORCED_REMOVAL;
  return verb === "push" && has("--force-with-lease") ? FORCED_PUSH : undefined;
}

function commandRisk(command: string[]): string | undefined {
  const [program, args] = [programName(command[0]), command.slice(1)];
  const held = holdReason(command);
  if (held) return { privileges: program, "forced-push": FORCED_PUSH, publish: "publishing a package" }[held];
  if (program === "git") return gitRisk(args);
  if (program === "rm") return parseOptions(args).has("-r -R -f --recursive --force") ? FORCED_REMOVAL : undefined;
  const found = program === "find" ? readFind(args) : undefined;
  const removes = found?.tests.includes("-delete") || found?.commands.some(([word]) => programName(word) === "rm");
  if (removes || program === "rimraf" || (program === "rsync" && args.some((arg) => arg.startsWith("--del"))))
    return "recursive removal";
  return DISK_WRITERS.test(program) ? program : undefined;
}

/** The command itself, and those that it starts if it is a wrapper or `find`. */
function commandsOf({ words }: SimpleCommand): string[][] {
  const commands = [words.map(approximate)];
  for (const command of commands) {
    const inner = programName(command[0]) === "find" ? readFind(command.slice(1)).commands : [unwrap(command)?.args];
    if (commands.length < MAX_WRAPPED) commands.push(...inner.filter((args) => args !== undefined));
  }
  return commands;
}

const isShell = (program: string): boolean => SHELLS.test(program) || /^(eval|source|\.)$/.test(program);

/** Whether it may run the code that comes on its input. */
function runsInput(run: SimpleCommand): boolean {
  return commandsOf(run).some((command) => {
    const program = programName(command[0]);
    const remoteShell = program === "ssh" && isShell(unwrap(command)?.script?.text.split(" ")[0] ?? "");
    return isShell(program) || remoteShell || (INTERPRETERS.test(program) && (command[1] ?? "-") === "-");
  });
}

/** The texts that a step hands to a shell. */
function innerScripts(step: ScriptStep): (string | undefined)[] {
  if (step.kind === "pipeline") {
    const [first, ...later] = runsIn(step);
    if (!first || !later.some(runsInput)) return [];
    const prints = /^(echo|printf)$/.test(first.words[0] ?? "");
    return [first.input ?? (prints ? first.words.slice(1).map(approximate).join(" ") : undefined)];
  }
  if (step.kind !== "run") return [];
  return [
    ...commandsOf(step).map((command) => unwrap(command)?.script?.text),
    runsInput(step) && !INTERPRETERS.test(programName(step.words[0])) ? step.input : undefined,
  ];
}

function stepRisk(step: ScriptStep): string | undefined {
  if (step.kind === "pipeline") {
    const runs = runsIn(step);
    const download = runs.findIndex((run) => commandsOf(run).some(([word]) => DOWNLOADERS.test(programName(word))));
    return download >= 0 && runs.slice(download + 1).some(runsInput) ? PIPED_DOWNLOAD : undefined;
  }
  if (step.kind !== "run") return undefined;
  const substitutesDownload = [...step.words, step.input ?? ""].some((word) =>
    /^"?(\$\(|<\(|`)\s*(\S*\/)?(curl|wget)\s/.test(word),
  );
  if (substitutesDownload && runsInput(step)) return PIPED_DOWNLOAD;
  return commandsOf(step).map(commandRisk).find(Boolean);
}

/**
 * Why a person should see `text` before it runs. A command that does not parse counts as a risk. Text that is `typed` into a
 * running program does not, since it often is no script.
 */
export async function riskOf(text: string, typed: boolean, depth = 0): Promise<string | undefined> {
  const script = typed ? text.replaceAll("\r", "\n") : text;
  const parsed = [...allSteps(await readScript(script))];
  const unparsed = parsed.some(({ kind }) => kind === "unparsed");
  for (const step of unparsed ? [...parsed, ...allSteps(readRoughly(script))] : parsed) {
    const risk = stepRisk(step);
    if (risk) return risk;
    for (const inner of depth < MAX_DEPTH ? innerScripts(step) : []) {
      const innerRisk = inner && (await riskOf(inner, true, depth + 1));
      if (innerRisk) return innerRisk;
    }
  }
  return unparsed && !typed ? "a script that cannot be parsed" : undefined;
}
