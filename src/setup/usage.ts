// The command line as plain data, from which the completions, the man page and the reference are written.
import type { Argument, Command, Option } from "commander";

export interface ValueUsage {
  choices?: string[];
  kind?: "folder" | "file";
}

export interface FlagUsage extends ValueUsage {
  /** As in `--shell <path>`. */
  usage: string;
  names: string[];
  description: string;
  takes: "nothing" | "value" | "optional value";
  fallback?: string;
  variable?: string;
}

export interface OperandUsage extends ValueUsage {
  name: string;
  description: string;
}

export interface CommandUsage {
  name: string;
  /** What follows the name, as in `[options] <client>`. */
  synopsis: string;
  description: string;
  flags: FlagUsage[];
  operands: OperandUsage[];
  commands: CommandUsage[];
}

/** What a flag takes is told by its placeholder. */
export function valueKind(usage: string): ValueUsage["kind"] {
  if (/<(dir|folder)s?\b/.test(usage)) return "folder";
  return /<(file|path)s?\b/.test(usage) ? "file" : undefined;
}

function flagOf(option: Option): FlagUsage {
  const fallback = option.defaultValueDescription ?? (option.negate ? "" : String(option.defaultValue ?? ""));
  return {
    usage: option.flags,
    names: [option.short, option.long].filter((name) => name !== undefined),
    description: option.description,
    takes: option.required ? "value" : option.optional ? "optional value" : "nothing",
    choices: option.argChoices,
    kind: valueKind(option.flags),
    fallback: fallback || undefined,
    variable: option.envVar,
  };
}

const operandOf = (argument: Argument): OperandUsage => ({
  name: argument.name(),
  description: argument.description,
  choices: argument.argChoices,
});

export function usageOf(command: Command): CommandUsage {
  const help = command.createHelp();
  return {
    name: command.name(),
    synopsis: command.usage(),
    description: command.description(),
    flags: help.visibleOptions(command).map(flagOf),
    operands: command.registeredArguments.map(operandOf),
    commands: help
      .visibleCommands(command)
      .filter((inner) => command.commands.includes(inner))
      .map(usageOf),
  };
}
