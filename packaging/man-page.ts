// belay(1), written from the command line's own definition.
import { homepage, version } from "../package.json";
import type { CommandUsage, FlagUsage, OperandUsage } from "../src/setup/usage.ts";

const roff = (text: string): string =>
  text
    .replaceAll("\\", "\\e")
    .replaceAll("-", "\\-")
    .replace(
      /[^\0-\x7f]/gu,
      (character) => `\\[u${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}]`,
    )
    .replace(/^[.']/gm, "\\&$&");

const item = (term: string, text: string): string => `.TP\n\\fB${roff(term)}\\fR\n${roff(text)}`;

/** A first word such as `code_writer` is a name, and keeps its spelling. */
export const sentence = (text: string): string =>
  `${text.replace(/^[a-z](?![a-z]*_)/, (letter) => letter.toUpperCase()).replace(/\.$/, "")}.`;

/** `mark` wraps each value that a person would type. */
export function explain(part: FlagUsage | OperandUsage, mark: (value: string) => string = String): string {
  const choices = part.choices ? ` One of ${part.choices.map((choice) => mark(choice)).join(", ")}.` : "";
  const fallback = "fallback" in part && part.fallback ? ` Default: ${mark(part.fallback)}.` : "";
  return sentence(part.description) + choices + fallback;
}

/** `--help` is told once, for all commands. */
export const ownFlags = ({ flags }: CommandUsage): FlagUsage[] =>
  flags.filter(({ names }) => !names.includes("--help"));

function commandPart(command: CommandUsage): string[] {
  return [
    `.SS "belay ${roff(`${command.name} ${command.synopsis}`)}"`,
    roff(sentence(command.description)),
    ...command.operands.map((operand) => item(operand.name, explain(operand))),
    ...ownFlags(command).map((flag) =>
      item(flag.usage, explain(flag) + (flag.variable ? ` Variable: ${flag.variable}.` : "")),
    ),
  ];
}

const FOLDERS = [
  ["~/.config/belay", "Instruction files and tokens (XDG_CONFIG_HOME)."],
  ["~/.local/share/belay", "Saved tasks (XDG_DATA_HOME)."],
  ["~/.local/state/belay", "Threads, undo history and the log (XDG_STATE_HOME)."],
  ["~/.cache/belay", "What may be deleted at any time (XDG_CACHE_HOME)."],
] as const;

export function manPage(program: CommandUsage, date: Date): string {
  return `${[
    `.TH BELAY 1 ${date.toISOString().slice(0, 10)} "belay ${version}" "User Commands"`,
    // A flag or a variable must not be broken across lines.
    ".nh",
    ".ad l",
    ".SH NAME",
    `belay \\- ${roff(program.description.replace(/^A/, "a").replace(/\.$/, ""))}`,
    ".SH SYNOPSIS",
    "\\fBbelay\\fR [\\fIcommand\\fR] [\\fIoptions\\fR]",
    ".SH DESCRIPTION",
    roff("With no command, belay is belay serve, which a chat client starts. belay install sets a client up to do so."),
    roff("Every command takes --help and --version. A flag wins over its variable."),
    ".SH COMMANDS",
    ...program.commands.flatMap(commandPart),
    ".SH FILES",
    ...FOLDERS.map(([path, text]) => item(path, text)),
    '.SH "SEE ALSO"',
    roff(homepage),
  ].join("\n")}\n`;
}
