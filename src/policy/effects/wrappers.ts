// Programs that run another command or a script, and how to find that in their arguments.
import { type OptionSyntax, type ParsedArguments, parseOptions } from "./options.ts";

/** What a wrapper runs. */
export interface WrappedCommand {
  /** A program and its arguments. */
  args?: string[];
  /** A script, with the values of `$0`, `$1` and so on. */
  script?: { text: string; parameters: string[] };
  /** It is a shell that reads its script from its input. */
  readsInput?: boolean;
  /** It runs in the shell itself, so a `cd` or an assignment lasts. */
  inShell?: boolean;
  /** It runs on another machine. */
  remote?: boolean;
  /** The wrapper may change files of its own accord. */
  opaque?: boolean;
  /** It goes on after the wrapper has returned, as an `&` job does. */
  detaches?: boolean;
  folder?: string;
  /** `NAME=value` words. */
  assignments?: string[];
  /** The variables are not the shell's. */
  resetsVariables?: boolean;
  /** xargs adds the lines of its input as arguments, or puts each in the place of this text. */
  addsInput?: { placeholder?: string; splitsAtNul: boolean };
}

interface WrapperRule extends OptionSyntax {
  /** The number of operands before the command, such as timeout's duration. */
  skips?: number;
  /** With one of these options it runs nothing. */
  harmless?: string;
  details?(parsed: ParsedArguments, args: string[]): WrappedCommand;
}

export const SHELLS = /^(ba|z|da|k|fi|a)?sh$/;
/** Homebrew installs the GNU tools under these names. */
const GNU_PREFIXED =
  /^g(rm|mv|cp|ln|sed|find|xargs|tar|install|chmod|chown|touch|truncate|dd|shred|timeout|sort|mkdir)$/;

export const programName = (word = ""): string => word.slice(word.lastIndexOf("/") + 1).replace(GNU_PREFIXED, "$1");

const asScript = (args: string[]): WrappedCommand => ({
  args: undefined,
  script: { text: args.join(" "), parameters: [] },
});

function withAssignments(args: string[]): WrappedCommand {
  const start = args.findIndex((arg) => !/^\w+=/.test(arg));
  return { assignments: args.slice(0, start < 0 ? args.length : start), args: start < 0 ? [] : args.slice(start) };
}

const inShell: WrapperRule = { details: () => ({ inShell: true }) };
const opaque = (valued: string): WrapperRule => ({ valued, details: () => ({ opaque: true }) });
/** These fetch a package and run its program, which is named with an optional version. */
const packageRunner: WrapperRule = {
  valued: "-p --package --from --with -w --workspace",
  details: (_, [name = "", ...rest]) => ({ args: [name.replace(/(.)@.*/, "$1"), ...rest] }),
};
const asOtherUser: WrapperRule = {
  valued: "-u --user -g --group -p --prompt -C -D --chdir -h -R -T -U",
  details: (parsed, args) => ({
    ...withAssignments(args),
    folder: parsed.value("-D --chdir"),
    resetsVariables: true,
    opaque: parsed.has("-i -s -e"),
  }),
};

const WRAPPERS: Record<string, WrapperRule> = {
  command: { ...inShell, harmless: "-v -V" },
  builtin: inShell,
  noglob: opaque(""),
  time: {
    valued: "-f --format -o --output",
    details: (parsed) => ({ inShell: true, opaque: parsed.has("-o --output") }),
  },
  eval: { details: (_, args) => ({ ...asScript(args), inShell: true }) },
  trap: { details: (_, args) => ({ ...asScript(args.slice(0, 1)), opaque: true, folder: "\0" }) },
  exec: { valued: "-a" },
  coproc: { details: () => ({ detaches: true }) },
  busybox: {},
  setsid: { details: (parsed) => ({ detaches: !parsed.has("-w --wait") }) },
  caffeinate: { valued: "-t -w" },
  nohup: opaque(""),
  nice: { valued: "-n --adjustment" },
  ionice: { valued: "-c -n --class" },
  stdbuf: { valued: "-i -o -e" },
  timeout: { valued: "-s --signal -k --kill-after", skips: 1 },
  flock: {
    valued: "-w -E --timeout",
    skips: 1,
    details: (_, args) => ({ ...(args[0] === "-c" && asScript(args.slice(1))), opaque: true }),
  },
  watch: { valued: "-n --interval", details: (_, args) => ({ ...asScript(args), opaque: true }) },
  env: {
    valued: "-u --unset -C --chdir -P",
    details: (parsed, args) => ({
      ...withAssignments(args[0] === "-" ? args.slice(1) : args),
      folder: parsed.value("-C --chdir"),
      resetsVariables: args[0] === "-" || parsed.has("-i --ignore-environment -u --unset"),
      opaque: parsed.has("-S --split-string"),
    }),
  },
  xargs: {
    valued: "-I -J -n --max-args -P --max-procs -L -d --delimiter -E -s -a --arg-file -R -S",
    attached: "-i -l -e",
    details: (parsed, args) => ({
      args: args.length ? args : ["echo"],
      addsInput: {
        placeholder:
          parsed.value("-I -J") ?? (parsed.has("-i --replace") ? parsed.value("-i --replace") || "{}" : undefined),
        splitsAtNul: parsed.has("-0 --null"),
      },
      opaque: parsed.has("-a --arg-file"),
    }),
  },
  parallel: {
    valued: "-j --jobs -n",
    details: (_, args) => ({
      args: args.map((arg) => arg.replace(/\{.*\}|^:::+$/, "\0")),
      addsInput: { splitsAtNul: false },
      opaque: true,
    }),
  },
  sudo: asOtherUser,
  doas: asOtherUser,
  pkexec: asOtherUser,
  run0: asOtherUser,
  ssh: {
    valued: "-i -p -l -o -F -J -L -R -D -E -b -c -e -m -S -W",
    skips: 1,
    details: (_, args) => ({ ...asScript(args), remote: true, opaque: true }),
  },
  npx: packageRunner,
  bunx: packageRunner,
  uvx: packageRunner,
  "npm exec": packageRunner,
  "pnpm dlx": packageRunner,
  "yarn dlx": packageRunner,
  "pnpm exec": {},
  "yarn exec": {},
  "bundle exec": {},
  "uv run": opaque("--with -p --python --project"),
  "poetry run": {},
  "pipenv run": {},
};

export const WRAPPER_PROGRAMS: string[] = Object.keys(WRAPPERS).map((name) => name.split(" ")[0] as string);

/** The modules that `python -m` runs as if they were programs of that name. */
const PYTHON_MODULES = /^(venv|virtualenv|pip|twine)$/;

function shellCommand(args: string[]): WrappedCommand {
  const parsed = parseOptions(args, { valued: "-o -O --rcfile --init-file", stopsAtOperand: true });
  const [text = "", ...parameters] = parsed.operands;
  // Startup files and shell options can change what the script's words mean.
  const opaque = parsed.has("-l --login -i -O");
  if (parsed.has("-c")) return { script: { text, parameters }, opaque };
  return { readsInput: parsed.operands.length === 0 || parsed.has("-s"), opaque: true };
}

/** What this command runs, if its program is a wrapper. */
export function unwrap([word, ...args]: string[]): WrappedCommand | undefined {
  const program = programName(word);
  if (SHELLS.test(program)) return shellCommand(args);
  if (/^python[\d.]*$/.test(program) && args[0] === "-m" && PYTHON_MODULES.test(args[1] ?? ""))
    return { args: args.slice(1) };
  if (program === "git" && args[0] === "lfs" && /install$/.test(args[1] ?? ""))
    return { args: ["git-lfs", ...args.slice(1)] };
  const name = [program, `${program} ${args[0]}`].find((key) => Object.hasOwn(WRAPPERS, key));
  if (!name) return undefined;
  const rule = WRAPPERS[name] as WrapperRule;
  const parsed = parseOptions(name === program ? args : args.slice(1), { ...rule, stopsAtOperand: true });
  if (parsed.has(rule.harmless ?? "")) return { args: [] };
  const inner = parsed.operands.slice(rule.skips ?? 0);
  return { args: inner, ...rule.details?.(parsed, inner) };
}
