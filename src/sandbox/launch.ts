// Turns a thread's mode into the argv that starts its shell inside the sandbox.
import { join } from "node:path";
import type { Mode } from "../policy/mode.ts";
import { isOwn, ownPaths, programPaths, secretPaths } from "../policy/own-files.ts";
import type { Ceiling } from "../policy/principal.ts";
import { selfArgv } from "../runtime/self.ts";
import { isInside, realPath } from "../workspace/paths.ts";
import type { Jail } from "./rules.ts";
import { sandboxSupport } from "./support.ts";
import { toolCaches } from "./tool-caches.ts";

interface Confined {
  workspace: string;
  mode: Mode;
}

/** Name look-ups and the system log. */
const SYSTEM_SOCKETS = [
  "/var/run/nscd",
  "/var/lib/sss/pipes",
  "/run/systemd/resolve",
  "/run/systemd/userdb",
  "/dev/log",
  "/var/run/mDNSResponder",
  "/var/run/syslog",
];

/** Equal for shells that were started under the same rules, and empty for one under none. */
export function confinementKey({ workspace, mode }: Confined, ceiling: Ceiling): string {
  if (mode.name === "wcgw") return "";
  // The lists are part of it: a shell that ran under wider ones may hold aliases and traps that these would refuse.
  const rules = mode.name === "architect" ? [] : [workspace, ceiling.writable, mode, ceiling.mode, ceiling.outerGlobs];
  return Bun.hash(JSON.stringify([mode.name, ceiling.secretFiles, rules])).toString(36);
}

function writerFolders(workspace: string, ceiling: Ceiling): string[] {
  const given = [workspace, ...ceiling.writable];
  // A cache inside another writable folder needs no rule, and could have been replaced by a link to anywhere.
  const caches = toolCaches().filter(
    (cache, _, all) => ![...given, ...all].some((other) => other !== cache && isInside(cache, other)),
  );
  return [...given, ...caches.map((cache) => realPath(cache))].filter((folder) => !isOwn(folder, ceiling));
}

function jailFor({ workspace, mode }: Confined, ceiling: Ceiling, temp: string): Jail {
  const strict = mode.name === "architect";
  // With the agent, git can fetch over SSH and sign.
  const sockets = [...SYSTEM_SOCKETS, process.env.SSH_AUTH_SOCK ?? ""].filter((path) => path.startsWith("/"));
  // `npx` runs Belay from a tool cache. A folder that was given to write in is left whole.
  const program = programPaths().filter(
    (path) => ![workspace, ...ceiling.writable].some((given) => isInside(path, given)),
  );
  return {
    strict,
    writable: [realPath(temp), ...(strict ? [] : writerFolders(workspace, ceiling))],
    guarded: [...ownPaths(ceiling), ...program],
    hidden: secretPaths(ceiling),
    sockets: sockets.map((path) => realPath(path)),
  };
}

/** `argv[0]` is absolute. `env` is to be added to the shell's environment. */
export function confine(
  argv: string[],
  thread: Confined,
  ceiling: Ceiling,
  temp: string,
): { argv: string[]; env: Record<string, string> } {
  if (thread.mode.name === "wcgw") return { argv, env: {} };
  // zsh puts here-documents under TMPPREFIX, and `git status` would otherwise try to refresh the index.
  const env = { TMPDIR: temp, TMPPREFIX: join(temp, "zsh") };
  const reading = thread.mode.name === "architect" ? { GIT_OPTIONAL_LOCKS: "0" } : undefined;
  const jailed = sandboxSupport().kind !== "none";
  const launcher = jailed ? [...selfArgv(), "sandbox", JSON.stringify(jailFor(thread, ceiling, temp))] : [];
  return { argv: [...launcher, ...argv], env: { ...env, ...reading } };
}
