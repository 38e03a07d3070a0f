// Writes a shell's start-up files and says how to start it.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { randomId } from "../../runtime/ids.ts";
import { MAC } from "../../runtime/platform.ts";
import { codeOf, Refusal } from "../../runtime/refusal.ts";
import { privateDir, runtimeDir } from "../../store/folders.ts";
import { quotedBytes, shellQuoted } from "../../text/shell-quote.ts";
import { restoreScript } from "../carry-over.ts";
import type { Launch, LaunchAttempt, ShellProgram } from "../protocol.ts";
import common from "../scripts/common.bash" with { type: "text" };
import bashInit from "../scripts/init.bash" with { type: "text" };
import zshInit from "../scripts/init.zsh" with { type: "text" };
import { canEnter, isLossy, nearestFolder, pathBytes } from "./directory.ts";
import { addedPathFolders, sessionVariables } from "./environment.ts";

export interface ShellPlan {
  threadId: string;
  program: ShellProgram;
  rc: boolean;
  cwd: string;
  env: Record<string, string>;
  /** Set after the rc files, so that those cannot change them. */
  fixed: Record<string, string>;
  /** Unset after the rc files, which may be where they were exported. */
  withheld?: string[];
  /** `export -p` of the shell to take over from, as Latin-1. */
  exports?: string;
  exportsFile?: string;
  confinement: string;
  /** `lsof`, `fuser`, `ss` and `netstat` are run outside the sandbox, where they can see other processes. */
  inspectOutside?: boolean;
  /** For `temporaryLaunch`: the shell replaces the main one. It then loads the rc files, for their prompt hooks. */
  keep?: boolean;
  /** Puts the shell's argv inside the sandbox. The `env` that it returns is added to the shell's. */
  confine(argv: string[]): LaunchAttempt;
}

/** `guarded` loads the rc files too, but keeps them from leaving the shell. `temporary` gets its state from the main shell. */
type StartKind = "rc" | "guarded" | "plain" | "temporary";

const PAGERS = ["PAGER", "GIT_PAGER", "GH_PAGER", "MANPAGER", "SYSTEMD_PAGER", "AWS_PAGER", "BAT_PAGER", "PSQL_PAGER"];
/** Test runners and other tools print less when AI_AGENT is set. */
const FOR_MODELS = { ...Object.fromEntries(PAGERS.map((name) => [name, "cat"])), AI_AGENT: "belay" };

/** Login files are read too: a GUI client or `ssh host belay` starts Belay with a bare PATH, which they fill. */
function bashRcFiles(): string[] {
  const inHome = (name: string): string => join(homedir(), name);
  const profile = [".bash_profile", ".bash_login", ".profile"].map(inHome).find((path) => existsSync(path));
  const readsBashrc = profile && /^[^#\n]*(source|\.)\s[^#\n]*\.bashrc/m.test(readFileSync(profile, "utf8"));
  // Debian's /etc/profile would replace PATH; that of macOS adds to it.
  const files = [MAC && "/etc/profile", profile, !readsBashrc && inHome(".bashrc")];
  return files.filter((path) => typeof path === "string").map(shellQuoted);
}

/** Each is looked up when its turn comes, since `.zshenv` may move ZDOTDIR. */
const ZSH_RC_FILES = [".zshenv", ".zprofile", ".zshrc", ".zlogin"].map((name) => `"\${ZDOTDIR:-$HOME}/${name}"`);

function rcLines({ program, env }: ShellPlan, guarded: boolean): string[] {
  const files = program.kind === "bash" ? bashRcFiles() : ZSH_RC_FILES;
  const loginShell = env.SHELL ?? "";
  return [
    ...(guarded ? ["__belay_keep_shell; __belay_arm"] : []),
    ...files.map((file) => `if [[ -f ${file} ]]; then builtin . ${file} </dev/null; fi`),
    ...(basename(loginShell) === "fish" ? [`__belay_import ${shellQuoted(loginShell)}`] : []),
  ];
}

function startupScript(plan: ShellPlan, kind: StartKind): string {
  const fixed = Object.entries(plan.fixed).map(([name, value]) => `${name}=${shellQuoted(value)}`);
  // Restored inside the shell and not through its environment, where they would act before the sandbox is on.
  const restore = plan.exports && restoreScript(plan.exports, Object.keys(plan.env));
  const { first, last } = kind === "temporary" ? {} : addedPathFolders(Boolean(plan.inspectOutside));
  return [
    plan.program.kind === "bash" ? bashInit : zshInit,
    common,
    ...(kind === "rc" || kind === "guarded" ? rcLines(plan, kind === "guarded") : []),
    `__belay_finish ${quotedBytes(pathBytes(plan.cwd))}`,
    `builtin export ${fixed.join(" ")}`,
    ...(plan.withheld ?? []).map((name) => `builtin unset -v ${shellQuoted(name)} 2>/dev/null`),
    ...(restore ? [`builtin eval ${quotedBytes(Buffer.from(restore, "latin1"))} 2>/dev/null`] : []),
    ...(first ? [`[[ $PATH == ${shellQuoted(first)}:* ]] || PATH=${shellQuoted(first)}\${PATH:+:$PATH}`] : []),
    ...(last ? [`[[ :$PATH: == *:${shellQuoted(last)}:* ]] || PATH=\${PATH:+$PATH:}${shellQuoted(last)}`] : []),
    "",
  ].join("\n");
}

function flagsFor(shell: ShellProgram["kind"], kind: StartKind, startupFile: string | undefined): string[] {
  if (kind === "temporary") return shell === "bash" ? ["--norc", "--noediting"] : ["--no-rcs", "--no-zle"];
  if (shell === "bash") return startupFile ? ["--rcfile", startupFile] : ["--norc"];
  if (!startupFile) return ["--no-rcs"];
  return kind === "plain" ? ["--no-globalrcs"] : MAC ? ["--login"] : [];
}

/** With no `folder` for a start-up file, the script goes in a variable, and the guardian types the line that runs it. */
function attempt(plan: ShellPlan, kind: StartKind, folder?: string): LaunchAttempt {
  const { program } = plan;
  const home = folder && privateDir(join(folder, kind));
  const file = home && join(home, `.${program.kind}rc`);
  const confined = plan.confine([program.path, ...flagsFor(program.kind, kind, file), "-i"]);
  const fixed = { ...FOR_MODELS, ...plan.fixed, ...confined.env };
  const script = startupScript({ ...plan, fixed }, kind);
  if (file) writeFileSync(file, script, { mode: 0o600 });
  const locale = plan.env.LC_ALL || plan.env.LANG ? undefined : { LANG: MAC ? "en_US.UTF-8" : "C.UTF-8" };
  const zsh = program.kind === "zsh" && { ...(home && { ZDOTDIR: home }), BELAY_ZDOTDIR: plan.env.ZDOTDIR ?? "" };
  const terminal = { TERM: "xterm-256color", BASH_SILENCE_DEPRECATION_WARNING: "1", PWD: plan.cwd };
  const env = { ...plan.env, ...locale, ...zsh, ...terminal, ...fixed };
  if (file) return { argv: confined.argv, env };
  return { argv: confined.argv, env: { ...env, BELAY_STARTUP: script }, typed: ' eval "$BELAY_STARTUP"\n' };
}

function launchOf(plan: ShellPlan): Omit<Launch, "attempts"> {
  const { threadId, program, cwd, confinement, exportsFile, inspectOutside } = plan;
  const folder = join(runtimeDir(), threadId, randomId(4));
  const startIn = nearestFolder(cwd, (path) => !isLossy(path));
  return { folder, program, cwd, startIn, confinement, exportsFile, inspectOutside };
}

export function writeLaunch(given: ShellPlan): Launch {
  const plan = { ...given, env: { ...sessionVariables(), ...given.env } };
  const launch = launchOf(plan);
  const withAttempts = (folder?: string): Launch => ({
    ...launch,
    attempts: [...(plan.rc ? [attempt(plan, "rc", folder)] : []), attempt(plan, "plain", folder)],
    guarded: plan.rc ? attempt(plan, "guarded", folder) : undefined,
  });
  try {
    return withAttempts(launch.folder);
  } catch (error) {
    // A shell must start on a full disk too, so that space can be freed.
    if (!codeOf(error)) throw error;
    discardLaunch(launch);
    return withAttempts();
  }
}

/** For a launch that is not sent to the guardian, which would otherwise remove its files. */
function discardLaunch({ folder }: Pick<Launch, "folder">): void {
  rmSync(folder, { recursive: true, force: true });
}

/** The `temporary` of a `run`: a shell for one command, which `plan.confine` gives other rights than `main` has. */
export function temporaryLaunch(main: { program?: ShellProgram }, given: ShellPlan): Launch {
  const { program } = main;
  if (!program) {
    throw new Refusal(
      "Not run: this thread's shell was started by an older Belay, which cannot give one command other rights. " +
        `Call Initialize for a new thread, or ask the user to run: belay kill ${given.threadId}`,
    );
  }
  if (!canEnter(given.cwd)) {
    throw new Refusal(
      `Not run: the shell's directory ${given.cwd} is gone. First cd to another, in a call of its own.`,
    );
  }
  const plan = { ...given, program, exports: undefined };
  if (plan.keep) return { ...writeLaunch(plan), keep: true };
  return { ...launchOf(plan), attempts: [attempt(plan, "temporary")] };
}

const STOPS_ON_UNSET = /\bset\s+(?:[-+]\w+\s+(?:[a-z]+\s+)?)*-\w*(?:u|o\s+nounset)|\$\{\w+:?\?/;
/** Assigns to `path` or `status` as a script for bash would. `path=(…)` is zsh's own way to set PATH. */
const SETS_ZSH_NAME =
  /(?:^|[\s;&|({])(?:(?:path|status)=(?!\()|(?:for|local|read(?: +[-\w]+){0,8}) +(?:path|status)(?![\w./-]))/;

/** An escape, a quoted string, a comment, bash's PIPESTATUS, or all the rest once quoting gets too hard to follow. */
const QUOTING =
  /\\[\s\S]|'[^']*'|"(?:[^"\\`$]|\\[\s\S]|\$(?!\())*"|(?<!\S)#.*|\$\{PIPESTATUS\[[^\]]*\]\}|(?:<<|\$'|["'`])[\s\S]*/g;
const PIPE_STATUS = /\\[\s\S]|\$\{PIPESTATUS\[(\d+|[@*])\]\}/g;

/**
 * In zsh `PIPESTATUS` is silently empty, so a failed `make | tail` would pass for a success. It is respelled only where
 * the shell surely expands it, and never in text that may go to a file or another shell.
 */
function withZshPipeStatus(command: string): string {
  if (!command.includes("PIPESTATUS")) return command;
  // An offset counts from 0 whatever the options are, unlike a subscript.
  const respell = (whole: string, index?: string): string =>
    index ? `\${pipestatus${/\d/.test(index) ? `[@]:${index}:1` : `[${index}]`}}` : whole;
  const isExpanded = /^(?:\$\{|"(?:[^"\\`$]|\\[\s\S]|\$(?!\())*"$)/;
  return command.replace(QUOTING, (part) => (isExpanded.test(part) ? part.replace(PIPE_STATUS, respell) : part));
}

/** The script to source for `command`, where that is not the command itself. */
export function scriptFor(command: string, program: ShellProgram): string | undefined {
  // An unset variable under `set -u` makes an interactive bash drop only the current command, so the script becomes one.
  if (program.kind === "bash") return STOPS_ON_UNSET.test(command) ? `{ ${command}\n\n}` : undefined;
  const script = withZshPipeStatus(command);
  // In zsh `path` is PATH and `status` is read-only. Only inside a function can they be ordinary variables.
  if (!SETS_ZSH_NAME.test(command)) return script === command ? undefined : script;
  return `() { local -h path status; () { return $1 } $1 && :; ${script}\n\n} $?`;
}
