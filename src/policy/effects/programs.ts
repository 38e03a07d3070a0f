// Looks a program up: whether it only reads, whether it deals with processes, and which rule gives its changes.
import { ALWAYS_READ_ONLY } from "../read-only.ts";
import type { ProgramRule, ProgramTable } from "./changes.ts";
import { DEVELOPER_TOOLS } from "./developer-tools.ts";
import { FILE_PROGRAMS } from "./file-programs.ts";
import { find } from "./find.ts";
import { git } from "./git.ts";
import { HOLD_PROGRAMS } from "./holds.ts";
import { TEXT_PROGRAMS } from "./text-programs.ts";
import { TRANSFER_PROGRAMS } from "./transfer-programs.ts";
import { programName, SHELLS, WRAPPER_PROGRAMS } from "./wrappers.ts";

const RULES: ProgramTable = { ...FILE_PROGRAMS, ...TEXT_PROGRAMS, ...TRANSFER_PROGRAMS, ...DEVELOPER_TOOLS, find, git };

/** A sandbox hides other processes' open files from these. `ss` and `netstat` need those only for `-p`. */
const OPEN_FILE_TOOLS = /^(lsof|fuser|pwdx|pmap)$/;
const SOCKET_TOOLS = /^(ss|netstat)$/;
const PROCESS_TOOLS = /^(ps|top|pgrep|pidof|pstree|kill|pkill|killall)$/;
/** A path under `/proc/PID`, where the number may be computed. */
export const PROCESS_FOLDER = /\/proc\/?(["'$*[{\d]|$)/;

const CHANGE_NO_FILE: ReadonlySet<string> = new Set([
  ...ALWAYS_READ_ONLY,
  ...": break continue return exit wait read shift unset export declare typeset local readonly umask hash print".split(
    " ",
  ),
  ..."cksum column date egrep expand expr fgrep fmt free getconf groups hexdump hostname join md5 nproc printenv".split(
    " ",
  ),
  ..."sha1sum sha512sum shasum strings sw_vers sync tput tty uptime whereis yes zcat zgrep clear".split(" "),
  ..."lsof fuser pwdx pmap ss netstat top pgrep pidof pstree kill pkill killall".split(" "),
]);
const TEXT_FILTERS = /^([gm]?awk|sed|sort|uniq|rg|find|tee)$/;

export const ruleFor = (program: string): ProgramRule | undefined =>
  Object.hasOwn(RULES, program) ? RULES[program] : undefined;

export const changesNoFile = (program: string): boolean => CHANGE_NO_FILE.has(program);

export const filtersText = (program: string): boolean => CHANGE_NO_FILE.has(program) || TEXT_FILTERS.test(program);

/** A program of the same name in another folder, such as `./install`, may be anything. */
export const isStandardPath = (word: string): boolean =>
  /^(\/(usr\/(local\/)?|opt\/homebrew\/)?s?bin\/)?[^/]*$/.test(word);

export const readsOpenFiles = (program: string, args: string[]): boolean =>
  OPEN_FILE_TOOLS.test(program) ||
  (SOCKET_TOOLS.test(program) && args.some((arg) => /^(-[a-zA-Z\d]*p|--pro)/.test(arg)));

export const handlesProcesses = (program: string): boolean => PROCESS_TOOLS.test(program);

const OF_INTEREST: ReadonlySet<string> = new Set([
  ...Object.keys(RULES),
  ...WRAPPER_PROGRAMS,
  ...HOLD_PROGRAMS,
  "cd",
  "pushd",
  "proc",
]);

/** False if the text has no redirect and names no program that the analysis could report. */
export function mayHaveEffects(script: string): boolean {
  if (script.replace(/\d?>&[12]\b|\d?> ?\/dev\/null(?![^\s;|&)])/g, "").includes(">")) return true;
  const words = script.replace(/\\\n|['"\\]/g, "").match(/[\w+][\w+-]*/g) ?? [];
  return words
    .map(programName)
    .some(
      (word) =>
        OF_INTEREST.has(word) ||
        [SHELLS, OPEN_FILE_TOOLS, SOCKET_TOOLS, PROCESS_TOOLS].some((names) => names.test(word)),
    );
}
