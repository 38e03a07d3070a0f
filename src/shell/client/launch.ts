// Writes a shell's start-up files and says how to start it.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { randomId } from "../../runtime/ids.ts";
import { privateDir, runtimeDir } from "../../store/folders.ts";
import type { Launch } from "../protocol.ts";
import { bytesOf, isLossy, nearest } from "./directory.ts";
import { restoreScript } from "./exports.ts";
import bashInit from "./init.bash" with { type: "text" };
import zshInit from "./init.zsh" with { type: "text" };
import type { ShellProgram } from "./program.ts";
import { quoted, quotedBytes } from "./quote.ts";

type Attempt = Launch["attempts"][number];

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
  confine(argv: string[]): Attempt;
}

const PAGERS = ["PAGER", "GIT_PAGER", "GH_PAGER", "MANPAGER", "SYSTEMD_PAGER", "AWS_PAGER", "BAT_PAGER", "PSQL_PAGER"];
const NO_PAGERS = Object.fromEntries(PAGERS.map((name) => [name, "cat"]));
const MAC = process.platform === "darwin";

/** Login files are read too: a GUI client or `ssh host belay` starts Belay with a bare PATH, which they fill. */
function bashRcFiles(): string[] {
  const inHome = (name: string): string => join(homedir(), name);
  const profile = [".bash_profile", ".bash_login", ".profile"].map(inHome).find((path) => existsSync(path));
  const readsBashrc = profile && /^[^#\n]*(source|\.)\s[^#\n]*\.bashrc/m.test(readFileSync(profile, "utf8"));
  // Debian's /etc/profile would replace PATH; that of macOS adds to it.
  const files = [MAC && "/etc/profile", profile, !readsBashrc && inHome(".bashrc")];
  return files.filter((path) => typeof path === "string").map(quoted);
}

/** Each is looked up when its turn comes, since `.zshenv` may move ZDOTDIR. */
const ZSH_RC_FILES = [".zshenv", ".zprofile", ".zshrc", ".zlogin"].map((name) => `"\${ZDOTDIR:-$HOME}/${name}"`);

function startupScript(plan: ShellPlan, rc: boolean, restoreFile: string): string {
  const bash = plan.program.kind === "bash";
  const rcFiles = !rc ? [] : bash ? bashRcFiles() : ZSH_RC_FILES;
  const fixed = Object.entries({ ...NO_PAGERS, ...plan.fixed }).map(([name, value]) => `${name}=${quoted(value)}`);
  return [
    bash ? bashInit : zshInit,
    ...rcFiles.map((file) => `if [[ -f ${file} ]]; then builtin . ${file} </dev/null; fi`),
    `__belay_finish ${quotedBytes(bytesOf(plan.cwd))}`,
    `builtin export ${fixed.join(" ")}`,
    ...(plan.withheld ?? []).map((name) => `builtin unset -v ${quoted(name)} 2>/dev/null`),
    ...(plan.exports ? [`builtin . ${quoted(restoreFile)} 2>/dev/null`] : []),
    "",
  ].join("\n");
}

function attempt(plan: ShellPlan, rc: boolean, folder: string): Attempt {
  const { path, kind } = plan.program;
  const home = privateDir(join(folder, rc ? "rc" : "plain"));
  const startup = join(home, `.${kind}rc`);
  const flags = kind === "bash" ? ["--rcfile", startup] : !rc ? ["--no-globalrcs"] : MAC ? ["--login"] : [];
  const confined = plan.confine([path, ...flags, "-i"]);
  const fixed = { ...plan.fixed, ...confined.env };
  writeFileSync(startup, startupScript({ ...plan, fixed }, rc, join(folder, "restore")));
  const locale = plan.env.LC_ALL || plan.env.LANG ? undefined : { LANG: MAC ? "en_US.UTF-8" : "C.UTF-8" };
  const zsh = kind === "zsh" ? { ZDOTDIR: home, BELAY_ZDOTDIR: plan.env.ZDOTDIR ?? "" } : undefined;
  const terminal = { TERM: "xterm-256color", BASH_SILENCE_DEPRECATION_WARNING: "1", PWD: plan.cwd };
  return { argv: confined.argv, env: { ...plan.env, ...locale, ...zsh, ...terminal, ...fixed } };
}

export function writeLaunch(plan: ShellPlan): Launch {
  const folder = privateDir(join(runtimeDir(), plan.threadId, randomId(4)));
  // Restored inside the shell and not through its environment, where they would act before the sandbox is on.
  if (plan.exports)
    writeFileSync(join(folder, "restore"), restoreScript(plan.exports, Object.keys(plan.env)), "latin1");
  const attempts = (plan.rc ? [true, false] : [false]).map((rc) => attempt(plan, rc, folder));
  const { cwd, confinement, exportsFile } = plan;
  return { attempts, folder, cwd, startIn: nearest(cwd, (path) => !isLossy(path)), confinement, exportsFile };
}

const STOPS_ON_UNSET = /\bset\s+(?:[-+]\w+\s+(?:[a-z]+\s+)?)*-\w*(?:u|o\s+nounset)|\$\{\w+:?\?/;

/**
 * The script to source for `command`, where that is not the command itself. An unset variable under `set -u` makes an
 * interactive bash drop only the current command and go on to the next line, so such a script becomes one command.
 */
export function scriptFor(command: string, program: ShellProgram): string | undefined {
  return program.kind === "bash" && STOPS_ON_UNSET.test(command) ? `{ ${command}\n\n}` : undefined;
}
