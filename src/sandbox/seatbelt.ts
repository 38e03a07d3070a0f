// The macOS sandbox. Of the rules that match an operation, the last one decides.

import { join } from "node:path";
import { stateDir } from "../store/folders.ts";
import { isInside, realPath } from "../workspace/paths.ts";
import { entryStats, namesIn } from "../workspace/plain-file.ts";
import type { NetRules, SandboxRules, SandboxWriteRules } from "./rules.ts";

export const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

/** Paths go in as parameters, so that no name is ever read as part of the profile. Gives the parameter's expression. */
type Parameter = (path: string) => string;

const each = (head: string, paths: string[], filter: (path: string) => string): string[] =>
  paths.map((path) => `(${head} ${filter(path)})`);

/** Each takes a rule and an argument, and a profile's size is limited. */
const MOST_NEIGHBOURS = 500;

/** What is in a folder now. Folders come first, since they hold the most. */
function neighboursIn(folder: string): string[] {
  const paths = namesIn(folder).map((name) => join(folder, name));
  const folders = new Set(paths.filter((path) => entryStats(path)?.isDirectory()));
  return [...folders, ...paths.filter((path) => !folders.has(path))].slice(0, MOST_NEIGHBOURS);
}

/** Seatbelt cannot tell overwriting a file from appending to it or filling a new one, so the net stops those too. */
function netProfile({ home, system, except, grants }: NetRules, parameter: Parameter): string[] {
  const destroying = "file-write-unlink file-write-data";
  const below = (path: string): string => `(subpath ${parameter(path)})`;
  // A pattern also covers the hidden folders that do not exist yet.
  const inHiddenFolder = `(regex (string-append "^" (regex-quote ${parameter(home)}) "/[.][^/]+/"))`;
  const guarded = grants.filter(({ onlyFor }) => onlyFor).map(({ path }) => path);
  return [
    `(deny ${destroying})`,
    ...each(`allow ${destroying}`, system, below),
    ...each(`deny ${destroying}`, except, below),
    `(allow ${destroying} ${inHiddenFolder})`,
    `(deny ${destroying} ${below(`${home}/.ssh`)})`,
    `(deny file-write-unlink ${below(realPath(stateDir()))})`,
    `(allow file-write-data (literal ${parameter(`${home}/.ssh/known_hosts`)}))`,
    ...each(`allow ${destroying}`, guarded, below),
    ...each(
      `deny ${destroying}`,
      guarded.flatMap(neighboursIn).filter((path) => !system.includes(path)),
      below,
    ),
    // Here a grant on a path covers the path itself, so a folder needs nothing from its parent.
    ...each(
      `allow ${destroying}`,
      grants.flatMap(({ path, allows, onlyFor }) => (allows === "folder-removal" ? [] : (onlyFor ?? path))),
      below,
    ),
  ];
}

function writeProfile(rules: SandboxWriteRules, terminal: string | undefined, parameter: Parameter): string[] {
  const { allow, temp, deny, readOnly, sockets } = rules;
  const below = (path: string): string => `(subpath ${parameter(path)})`;
  const socketBelow = (path: string): string => `(remote unix-socket ${below(path)})`;
  const reopened = allow.filter((path) => deny.some((denied) => isInside(path, denied)));
  const devices = [
    "/dev/null",
    "/dev/zero",
    "/dev/tty",
    "/dev/fd",
    "/dev/dtracehelper",
    ...(terminal ? [terminal] : []),
  ];
  // Renaming a folder would carry a denied one inside it away from its rule.
  const ancestors = deny.flatMap((path) => [...path.matchAll(/(?<=.)\//g)].map(({ index }) => path.slice(0, index)));
  return [
    "(deny file-write*)",
    ...each("allow file-write-data", devices, below),
    ...(readOnly ? [] : ['(allow file-write* (literal "/dev/ptmx") (regex #"^/dev/ttys[0-9]+$"))']),
    // Bash 3.2 puts here-documents in one of these whatever TMPDIR says, once it finds that it may write the folder.
    '(allow file-write* (regex #"^/private/(var/)?tmp/sh-thd[-.0-9A-Za-z]+$"))',
    '(allow file-write-data (literal "/private/tmp") (literal "/private/var/tmp"))',
    ...each("allow file-write*", [...temp, ...allow], below),
    ...each("deny file-write*", deny, below),
    ...each("deny file-write-unlink", [...new Set(ancestors)], (path) => `(literal ${parameter(path)})`),
    ...each("allow file-write*", reopened, below),
    "(deny network-outbound (remote unix-socket))",
    ...each("allow network-outbound", [...allow, ...sockets], socketBelow),
    ...each("deny network-outbound", deny, socketBelow),
    ...each("allow network-outbound", reopened, socketBelow),
    // Each of these has another program, outside the sandbox, do the work.
    "(deny appleevent-send lsopen job-creation user-preference-write)",
    "(deny signal)",
    "(allow signal (target same-sandbox))",
  ];
}

/** `argv` under `sandbox-exec`, which replaces itself with it. `terminal` is the path of the shell's own. */
export function seatbeltArgv(rules: SandboxRules, terminal: string | undefined, argv: string[]): string[] {
  const paths: string[] = [];
  const parameter: Parameter = (path) => `(param "P${paths.push(path) - 1}")`;
  const below = (path: string): string => `(subpath ${parameter(path)})`;
  const { net, write, read, network } = rules;
  const deniedWithinAllowed = read.deny.filter((path) => read.allow.some((allowed) => isInside(path, allowed)));
  const profile = [
    "(version 1)",
    "(allow default)",
    // No setuid program can start inside a sandbox. This one only reads.
    '(allow process-exec (literal "/bin/ps") (with no-sandbox))',
    ...(net ? netProfile(net, parameter) : []),
    ...(write ? writeProfile(write, terminal, parameter) : []),
    ...each("deny file-read-data", read.deny, below),
    ...each("allow file-read-data", read.allow, below),
    ...each("deny file-read-data", deniedWithinAllowed, below),
    ...(network ? [] : ["(deny network-outbound (remote ip))", "(deny network-inbound (local ip))"]),
  ];
  const definitions = paths.flatMap((path, index) => ["-D", `P${index}=${path}`]);
  return [SANDBOX_EXEC, ...definitions, "-p", profile.join("\n"), ...argv];
}
