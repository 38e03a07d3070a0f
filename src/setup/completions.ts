// Completion scripts, written from the command line's own definition.
import { shellQuoted } from "../text/shell-quote.ts";
import type { CommandUsage, FlagUsage, ValueUsage } from "./usage.ts";

/** Plain `belay` takes the flags of `serve`. */
const bareFlags = (program: CommandUsage): FlagUsage[] =>
  program.commands.find(({ name }) => name === "serve")?.flags ?? [];

/** Also for the bash 3.2 of macOS, which has neither `mapfile` nor `compopt`. */
function bash(program: CommandUsage): string {
  const offer = ({ choices, kind }: ValueUsage): string =>
    choices ? `words=${shellQuoted(choices.join(" "))}` : kind ? "return" : "words=";
  const names = (flags: FlagUsage[]): string[] => flags.flatMap((flag) => flag.names);
  const values = program.commands.flatMap(({ name, flags }) =>
    flags
      .filter((flag) => flag.takes === "value" || flag.choices)
      .map((flag) => `    ${flag.names.map((word) => `"${name} ${word}"`).join("|")}) ${offer(flag)} ;;`),
  );
  const rest = program.commands.map(({ name, flags, operands }) => {
    const choices = operands[0]?.choices ?? [];
    const words = shellQuoted(choices.length ? choices.join(" ") : names(flags).join(" "));
    return `    "${name} "*) words=${words} flags=${shellQuoted(names(flags).join(" "))} ;;`;
  });
  return `# bash completion for belay
_belay() {
  local word=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]} command=\${COMP_WORDS[1]} words flags
  # bash splits --flag=value at the equals sign.
  if [[ $word == = ]]; then word=; elif [[ $previous == = ]]; then previous=\${COMP_WORDS[COMP_CWORD-2]}; fi
  if [[ $command == -* || ($command == install && " \${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "*) ]]; then
    command=serve
  elif ((COMP_CWORD == 1)); then
    command=
  fi
  case "$command $previous" in
${[...values, ...rest].join("\n")}
    *) words=${shellQuoted(program.commands.map(({ name }) => name).join(" "))} ;;
  esac
  [[ $word == -* ]] && words=$flags
  # shellcheck disable=SC2207
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _belay belay
`;
}

function zsh(program: CommandUsage): string {
  const action = ({ choices, kind }: ValueUsage): string =>
    choices ? `(${choices.join(" ")})` : { folder: "_files -/", file: "_files", none: " " }[kind ?? "none"];
  const flagSpecs = (flag: FlagUsage): string[] =>
    flag.names.map((name) => {
      const description = `[${flag.description.replace(/[\\[\]:$`]/g, "\\$&")}]`;
      if (flag.takes === "nothing") return name + description;
      return `*${name}${flag.takes === "value" ? `=${description}` : `=-${description}:`}:value:${action(flag)}`;
    });
  const branch = ({ name, flags, operands }: CommandUsage): string => {
    const chosen = operands.filter(({ choices }) => choices).map((operand) => `:${operand.name}:${action(operand)}`);
    const specs = [...flags.flatMap(flagSpecs), ...chosen];
    return `    ${name}) _arguments \\\n${specs.map((spec) => `      ${shellQuoted(spec)}`).join(" \\\n")} ;;`;
  };
  return `#compdef belay
_belay() {
  local -a commands=(
${program.commands.map(({ name, description }) => `    ${shellQuoted(`${name}:${description}`)}`).join("\n")}
  )
  local command=$words[2] skip=1 dashes=\${words[(i)--]}
  if [[ $command == -* ]]; then
    command=serve skip=0
  elif ((CURRENT == 2)); then
    _describe command commands
    return
  elif [[ $command == install ]] && ((dashes < CURRENT)); then
    command=serve skip=$((dashes - 1))
  fi
  shift $skip words
  ((CURRENT -= skip))
  case $command in
${program.commands.map(branch).join("\n")}
  esac
}
# The script works both from a folder of $fpath and sourced.
if [[ $funcstack[1] == _belay ]]; then _belay "$@"; else compdef _belay belay; fi
`;
}

function fish(program: CommandUsage): string {
  const text = (words: string): string => `'${words.replace(/[\\']/g, "\\$&")}'`;
  const value = ({ choices, kind }: ValueUsage): string =>
    choices
      ? `-x -a ${text(choices.join(" "))}`
      : { folder: "-x -a '(__fish_complete_directories)'", file: "-r -F", none: "-x" }[kind ?? "none"];
  const flagLine = (flag: FlagUsage): string =>
    [
      ...flag.names.map((name) => (name.startsWith("--") ? `-l ${name.slice(2)}` : `-s ${name.slice(1)}`)),
      ...(flag.takes === "value" ? [value(flag)] : flag.choices ? [`-a ${text(flag.choices.join(" "))}`] : []),
      `-d ${text(flag.description)}`,
    ].join(" ");
  const under = (name: string, lines: string[]): string[] =>
    lines.map((line) => `complete -c belay -n '__belay_is ${name}' ${line}`);
  const lines = [
    ...under("none", bareFlags(program).map(flagLine)),
    ...program.commands.flatMap(({ name, description, flags, operands }) => [
      ...under("none", [`-a ${name} -d ${text(description)}`]),
      ...under(name, flags.map(flagLine)),
      ...under(
        name,
        operands.flatMap(({ choices }) => (choices ? [`-a ${text(choices.join(" "))}`] : [])),
      ),
    ]),
  ];
  return `# fish completion for belay
function __belay_is
    set -l words (commandline -opc) none
    if string match -q -- '-*' $words[2]
        set words[2] serve
    end
    test $words[2] = $argv[1]
end
complete -c belay -f
${lines.join("\n")}
`;
}

export const COMPLETIONS = { bash, zsh, fish };
