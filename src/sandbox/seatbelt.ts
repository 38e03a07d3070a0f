// The macOS sandbox. Of the rules that match an operation, the last one decides.
import { isInside } from "../workspace/paths.ts";
import type { Jail } from "./rules.ts";

const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

/** `argv` under `sandbox-exec`, which replaces itself with it. `terminal` is the path of the shell's own. */
export function seatbeltArgv(jail: Jail, terminal: string | undefined, argv: string[]): string[] {
  // Paths go in as parameters, so that no name is ever read as part of the profile.
  const parameters: string[] = [];
  const rule = (head: string, paths: string[], filter = (subpath: string) => subpath): string[] =>
    paths.map((path) => `(${head} ${filter(`(subpath (param "P${parameters.push(path) - 1}"))`)})`);
  const socket = (subpath: string): string => `(remote unix-socket ${subpath})`;
  const inner = jail.writable.filter((path) => jail.guarded.some((guarded) => isInside(path, guarded)));
  const devices = [
    "/dev/null",
    "/dev/zero",
    "/dev/tty",
    "/dev/fd",
    "/dev/dtracehelper",
    ...(terminal ? [terminal] : []),
  ];
  // Renaming a folder would carry a guarded one inside it away from its rule.
  const ancestors = jail.guarded.flatMap((path) =>
    [...path.matchAll(/(?<=.)\//g)].map(({ index }) => path.slice(0, index)),
  );
  const profile = [
    "(version 1)",
    "(allow default)",
    "(deny file-write*)",
    ...rule("allow file-write-data", devices),
    ...(jail.strict ? [] : ['(allow file-write* (literal "/dev/ptmx") (regex #"^/dev/ttys[0-9]+$"))']),
    ...rule("allow file-write*", jail.writable),
    ...rule("deny file-write*", jail.guarded),
    ...rule("deny file-write-unlink", [...new Set(ancestors)], (filter) => filter.replace("subpath", "literal")),
    ...rule("allow file-write*", inner),
    ...rule("deny file-read-data", jail.hidden),
    "(deny network-outbound (remote unix-socket))",
    ...rule("allow network-outbound", [...jail.writable, ...jail.sockets], socket),
    ...rule("deny network-outbound", jail.guarded, socket),
    ...rule("allow network-outbound", inner, socket),
    // Each of these has another program, outside the sandbox, do the work.
    "(deny appleevent-send lsopen job-creation user-preference-write)",
    "(deny signal)",
    "(allow signal (target same-sandbox))",
  ];
  const definitions = parameters.flatMap((path, index) => ["-D", `P${index}=${path}`]);
  return [SANDBOX_EXEC, ...definitions, "-p", profile.join("\n"), ...argv];
}
