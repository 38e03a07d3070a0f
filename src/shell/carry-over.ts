// Carries state from one shell to another: the exported variables into a new shell, and all of it into and out of a
// temporary one. Text is Latin-1 throughout, so that any bytes survive.
import type { ShellProgram } from "./protocol.ts";

/** A line of `export -p` whose value is one quoted string in which nothing expands. */
const ASSIGNMENT = /^(?:declare -\w+|export) ([A-Za-z_]\w*)=("(?:[^"\\$`]|\\[\s\S])*"|\$'(?:[^'\\]|\\[\s\S])*')$/gm;

/** These describe one shell, or are Belay's to set. */
const OWN = /^(_|PWD|OLDPWD|SHLVL|SHELLOPTS|BASHOPTS|PROMPT_COMMAND|GPG_TTY|ZDOTDIR|__belay_\w+|BELAY_SHELL_ID)$/;

/**
 * A script that gives a new shell the variables in `saved`, and takes away those of `inherited` that are gone from it.
 * Commands can write to the file that `saved` came from, so only plain assignments are taken from it.
 */
export function restoreScript(saved: string, inherited: string[]): string {
  const values = new Map([...saved.matchAll(ASSIGNMENT)].map(([, name = "", value]) => [name, value]));
  if (!values.size) return "";
  const gone = inherited.filter((name) => /^[A-Za-z_]\w*$/.test(name) && !values.has(name) && !OWN.test(name));
  const kept = [...values].filter(([name]) => !OWN.test(name));
  return [...gone.map((name) => `unset ${name}`), ...kept.map(([name, value]) => `export ${name}=${value}`)].join("\n");
}

/** In the order in which they are set. Variables come before functions, which could hide `declare`. */
const KINDS = ["directory", "variable", "function", "alias", "setting", "option"] as const;
type ItemKind = (typeof KINDS)[number];

/** A shell's state: for each item, by name, the code that sets it. */
export type CarriedState = Record<ItemKind, Map<string, string>>;

const oneOf = (names: string): RegExp => new RegExp(`^(?:${names.trim().split(/\s+/).join("|")})$`);

/** What belongs to one process, its terminal or its prompt, and what Belay resets after each command. */
const NOT_CARRIED: Partial<Record<ItemKind, RegExp>> = {
  variable: oneOf(`
    _ PWD OLDPWD DIRSTACK SHLVL PPID E?UID GROUPS S?RANDOM SECONDS EPOCH(?:SECONDS|REALTIME) LINENO FUNCNAME PIPESTATUS
    BASH BASHPID BASHOPTS SHELLOPTS BASH_(?:ALIASES|ARG[CV]0?|CMDS|COMMAND|LINENO|MONOSECONDS|SOURCE|SUBSHELL|VERSINFO)
    HIST(?:CMD|FILE|FILESIZE|IGNORE) COLUMNS LINES TTY TMOUT MAILCHECK PS0 PROMPT_COMMAND COMP_WORDBREAKS BELAY_SHELL_ID
    (?:precmd|preexec|periodic|zshexit|zshaddhistory)_functions __belay_(?!rc_|code$|lost$).*`),
  function: oneOf("__belay_.* TRAP[A-Z0-9]+ precmd preexec periodic zshexit zshaddhistory"),
  alias: oneOf("__belay.*"),
  option: oneOf(`
    errexit errreturn nounset unset xtrace verbose pipefail emacs vi zle singlelinezle monitor hup interactive shinstdin
    stdin login login_shell rcs norcs globalrcs privileged restricted restricted_shell onecmd singlecommand localoptions
    aliases expand_aliases history histexpand promptsp promptcr correct correctall`),
};

/** Reads what `__belay_dump` wrote last: kind, name and code, each ended by a NUL. Nothing if it was cut short. */
export function parseState(dump: string): CarriedState | undefined {
  const start = dump.lastIndexOf("\0begin\0\0\0");
  if (start < 0 || !dump.endsWith("\0end\0\0\0")) return undefined;
  const state = Object.fromEntries(KINDS.map((kind) => [kind, new Map()])) as CarriedState;
  const add = (kind: ItemKind, name: string, code: string): void => {
    if (code && KINDS.includes(kind) && !NOT_CARRIED[kind]?.test(name)) state[kind].set(name, code);
  };
  const fields = dump.slice(start + 1).split("\0");
  for (let index = 0; index + 2 < fields.length; index += 3) {
    const [kind, name, code] = fields.slice(index, index + 3) as [ItemKind, string, string];
    // Options come as one list, each on a line that ends in its name.
    if (kind === "option") for (const line of code.split("\n")) add(kind, line.slice(line.lastIndexOf(" ") + 1), line);
    else add(kind, name, code);
  }
  return state;
}

/** Private names, in which prompt themes keep the descriptors and helpers of their own process. Python's tools keep settings there. */
const PROMPT_STATE = /^(_(?!OLD_|CE_|CONDA_|JAVA_|_belay_)|GITSTATUS_|P9K_)/;

/** For a shell that has loaded the rc files itself, and so has a prompt of its own. */
export function withoutPromptState(state: CarriedState): CarriedState {
  const isShared = ([name]: [string, string]): boolean => !PROMPT_STATE.test(name);
  return { ...state, variable: new Map([...state.variable].filter(isShared)) };
}

const literal = (text: string): string => `$'${text.replaceAll("\\", "\\x5c").replaceAll("'", "\\x27")}'`;

/** The attributes of a variable, and whether it has a value. An assignment cannot take those away; only `unset` can. */
const shapeOf = (code: string): string | undefined => /^\w+ -\S* \w+=?/.exec(code)?.[0];

function removal(kind: ItemKind, name: string, before: string, after: string | undefined): string | undefined {
  if (kind === "variable" && (!after || shapeOf(after) !== shapeOf(before))) {
    // Without `-n`, bash would unset the variable that a reference points to.
    return `builtin unset ${/^declare -\w*n/.test(before) ? "-n" : "-v"} ${name}`;
  }
  if (after) return undefined;
  if (kind === "function") return `builtin unset -f -- ${literal(name)}`;
  return kind === "alias"
    ? `builtin unalias ${before.startsWith("alias -s") ? "-s " : ""}-- ${literal(name)}`
    : undefined;
}

/** The functions that a shell could not define. They are missing from its state, but no command has removed them. */
const lostFunctions = (state: CarriedState): string[] => state.variable.get("__belay_lost")?.split(/[ "']/) ?? [];

/** A script that turns a shell in the state `from` into one in the state `to`. A step that fails does not stop the rest. */
export function changeScript(shell: ShellProgram["kind"], from: CarriedState, to: CarriedState): string {
  const lost = lostFunctions(to);
  const steps = KINDS.flatMap((kind) => {
    const removals = [...from[kind]]
      .filter(([name]) => kind !== "function" || !lost.includes(name))
      .flatMap(([name, code]) => (name === "GPG_TTY" ? [] : (removal(kind, name, code, to[kind].get(name)) ?? [])))
      .map((code) => `builtin eval ${literal(code)}`);
    const changes = [...to[kind]]
      .filter(([name, code]) => name === "extglob" || (from[kind].get(name) !== code && name !== "__belay_lost"))
      .map(([name, code]) => {
        // gpg asks for a passphrase on the terminal that this names, so each shell has its own.
        if (kind === "variable" && name === "GPG_TTY") return "builtin export GPG_TTY=$(command tty)";
        return `builtin eval ${literal(code)}${kind === "function" ? ` || __belay_lost+=${literal(` ${name}`)}` : ""}`;
      });
    return [...removals, ...changes];
  });
  // Aliases were expanded when the functions were first defined, and bash needs extglob to parse some of them.
  const [before, after] =
    shell === "bash"
      ? ["builtin shopt -u expand_aliases; builtin shopt -s extglob", "builtin shopt -s expand_aliases"]
      : ["builtin unsetopt aliases", "builtin setopt aliases"];
  return [before, ...steps, after, ""].join("\n");
}
