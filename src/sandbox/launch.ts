// Turns a thread's mode into the argv that starts its shell inside the sandbox.

import { join } from "node:path";
import { isOwn, programPaths } from "../policy/own-files.ts";
import type { Permissions } from "../policy/permissions.ts";
import { selfArgv } from "../runtime/self.ts";
import { isInside, realPath } from "../workspace/paths.ts";
import type { Jail } from "./rules.ts";
import { sandboxSupport } from "./support.ts";
import { toolCaches } from "./tool-caches.ts";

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
export function confinementKey({ write, commands }: Permissions): string {
  if (!write.programs) return "";
  // The lists are part of it: a shell that ran under wider ones may hold aliases and traps that these would refuse.
  return Bun.hash(JSON.stringify([write.programs, write.globs, commands])).toString(36);
}

function writableFolders(given: string[], own: string[]): string[] {
  // A cache inside another writable folder needs no rule, and could have been replaced by a link to anywhere.
  const caches = toolCaches().filter(
    (cache, _, all) => ![...given, ...all].some((other) => other !== cache && isInside(cache, other)),
  );
  return [...given, ...caches.map((cache) => realPath(cache))].filter((folder) => !isOwn(folder, own));
}

function jailFor({ tempDir, read, write }: Permissions, folders: string[]): Jail {
  const strict = folders.length === 0;
  // With the agent, git can fetch over SSH and sign.
  const sockets = [...SYSTEM_SOCKETS, process.env.SSH_AUTH_SOCK ?? ""].filter((path) => path.startsWith("/"));
  // `npx` runs Belay from a tool cache. A folder that was given to write in is left whole.
  const program = programPaths().filter((path) => !folders.some((given) => isInside(path, given)));
  return {
    strict,
    writable: [tempDir, ...(strict ? [] : writableFolders(folders, write.denied))],
    guarded: [...write.denied, ...program],
    hidden: read.denied,
    sockets: sockets.map((path) => realPath(path)),
  };
}

/** `argv[0]` is absolute. `env` is to be added to the shell's environment. */
export function confine(argv: string[], permissions: Permissions): { argv: string[]; env: Record<string, string> } {
  const { tempDir, write } = permissions;
  if (!write.programs) return { argv, env: {} };
  // zsh puts here-documents under TMPPREFIX, and `git status` would otherwise try to refresh the index.
  const env = { TMPDIR: tempDir, TMPPREFIX: join(tempDir, "zsh") };
  const reading = write.programs.length ? undefined : { GIT_OPTIONAL_LOCKS: "0" };
  const jailed = sandboxSupport().kind !== "none";
  const launcher = jailed ? [...selfArgv(), "sandbox", JSON.stringify(jailFor(permissions, write.programs))] : [];
  return { argv: [...launcher, ...argv], env: { ...env, ...reading } };
}
