// The variables through which an allowed command can be made to run another, and the builtins that set variables.
import { literal } from "./script/literal.ts";

/** These variables say where programs and code are looked for, what a program or the shell starts, or how it is configured. */
const AFFECT_EXECUTION = [
  /^(LD|DYLD|BASH|ZSH|GIT|SSH|SUDO|XDG|NPM|YARN|BUN|CARGO|RUSTC|RUSTUP|PERL|RUBY|LESS|MAKE|BELAY|WINX|HIST|GCONV)/,
  /PATH|OPTS?$|OPTIONS|FLAGS|CONFIG|CMD|COMMAND|PAGER|EDITOR|VISUAL|BROWSER|SHELL|PROMPT|PROGRAM|PRELOAD|PLUGIN/,
  /HOME$|ASKPASS|WRAPPER|STARTUP|LIB$|RC$|^(R?PS\d|ENV|CC|CXX|CPP|AR|TMP.*|ZDOTDIR|(OLD)?PWD|POSIXLY_CORRECT)$/,
  // The shell evaluates what is assigned to these as arithmetic.
  /^(S?RANDOM|SECONDS|OPTIND|LINENO|MAIL.*|TMOUT|SHLVL|COLUMNS|LINES|FUNCNEST|SAVEHIST|.*TIMEOUT_|STTY|ARGV0)$/,
  // zsh's lower-case forms of PATH and its like, its tables of functions and aliases, npm's settings, and the names of Belay's own shell hooks.
  /^(\w*path|\w*functions\w*|\w*aliases|commands|options|prompt|watch|npm_config_\w*|_+belay\w*)$/i,
];
const HARMLESS =
  /^(GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL|DATE)|GIT_TERMINAL_PROMPT|CARGO_TERM_COLOR|SRC|\w+_path|filepath)$/;

export function affectsExecution(name: string): boolean {
  return (
    AFFECT_EXECUTION.some((pattern) => pattern.test(name)) && (!HARMLESS.test(name) || /^(module|npm)_/.test(name))
  );
}

export const DECLARES = /^(export|declare|typeset|local|readonly)$/;
const TAKES_NAMES = /^(read|unset|mapfile|readarray|getopts|wait)$/;

/** The arguments that a builtin takes as names of variables. */
export function nameArguments([program = "", ...args]: string[]): string[] {
  const name = literal(program) ?? "";
  if (DECLARES.test(name) || TAKES_NAMES.test(name)) return name === "wait" && !args.includes("-p") ? [] : args;
  if (/^(printf|print)$/.test(name)) {
    // A first argument that is not known could be `-v`.
    const first =
      literal(args[0] ?? "") ?? (/^["']?[^-$`"'\\*?[{~]|^["']\\[a-z\d]/.test(args[0] ?? "") ? "" : undefined);
    if (first === undefined) return args.slice(0, 1);
    return first.startsWith("-v") ? [first.slice(2) || (args[1] ?? "")] : [];
  }
  return /^(test|\[\[?)$/.test(name) ? args.filter((_, index) => literal(args[index - 1] ?? "") === "-v") : [];
}

/** The first argument with which a builtin would set a variable that affects what runs, or evaluate a name. */
export function unsafeVariableArgument(words: string[]): string | undefined {
  const declares = DECLARES.test(literal(words[0] ?? "") ?? "");
  return nameArguments(words).find((word) => {
    const text = /^(\w+)\+?=/.exec(word)?.[1] ?? literal(word)?.replace(/\+?=.*/s, "");
    if (text === undefined || /\[.*[$`a-z]/is.test(text)) return true;
    // An integer or a reference evaluates whatever is assigned to it later; `mapfile -C` runs a command.
    return /^[-+]/.test(text) ? (declares ? /[inEFT]/ : /C/).test(text) : affectsExecution(text);
  });
}
