// Turns a call's permissions into the argv and the variables that start a shell inside the sandbox.
import { join } from "node:path";
import { gitVariables, hiddenPaths } from "../policy/hidden.ts";
import {
  freePathTest,
  type Grant,
  homeFolder,
  programGrants,
  projectGrants,
  protectedInSystem,
  systemFolders,
  tempFolders,
  workspaceProject,
} from "../policy/net.ts";
import { isOwn, programPaths } from "../policy/own-files.ts";
import type { Permissions } from "../policy/permissions.ts";
import { MAC } from "../runtime/platform.ts";
import { lazy } from "../runtime/resources.ts";
import { runtimeDir, stateDir } from "../store/folders.ts";
import { isInside, realPath } from "../workspace/paths.ts";
import { readPlainText } from "../workspace/plain-file.ts";
import { findRepository } from "../workspace/repository.ts";
import { gpgSockets, gpgVariables } from "./gpg.ts";
import {
  HISTORY_CLOSED,
  type NetRules,
  type SandboxReadRules,
  type SandboxRules,
  type SandboxWriteRules,
} from "./rules.ts";
import { SUPERVISED } from "./supervisor/start.ts";
import { canSpareNeighbours, sandboxed, sandboxSupport } from "./support.ts";
import { toolCaches } from "./tool-caches.ts";

/** How one shell differs from the thread's usual one. */
export interface Widening {
  grants?: Grant[];
  withoutNet?: boolean;
  /** The SSH agent's socket, as the shell will know it. */
  sshAgent?: string;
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

/** These programs replace a history file in the home folder as they exit, which the net would stop halfway. */
const HISTORY_VARIABLES = [
  "LESSHISTFILE",
  "MYSQL_HISTFILE",
  "NODE_REPL_HISTORY",
  "PSQL_HISTORY",
  "PYTHON_HISTORY",
  "REDISCLI_HISTFILE",
  "SQLITE_HISTORY",
];

export const hasNet = ({ net }: Permissions): boolean => net && sandboxSupport("net").kind !== "none";

/** Equal for shells that were started under the same rules, and empty for one under none. */
export function confinementKey({ net, network, read, write, commands }: Permissions): string {
  if (!net && network && !read.hidden && !write.programs) return "";
  // The lists are part of it: a shell that ran under wider ones may hold aliases and traps that these would refuse.
  const rules = [net, network, read.hidden, write.programs && [write.programs, write.globs, commands]];
  return Bun.hash(JSON.stringify(rules)).toString(36);
}

/** What the net leaves open to every command of the thread, as the disk is now. */
export function usualGrants({ workspace }: Permissions): Grant[] {
  const project = workspaceProject(workspace);
  const programs = programGrants();
  return [...programs, ...(project ? projectGrants(project) : [])];
}

function netRules(permissions: Permissions, { grants = [] }: Widening): NetRules {
  const [system, except] = [systemFolders(), protectedInSystem()];
  return { home: homeFolder(), system, except, grants: [...usualGrants(permissions), ...grants] };
}

/**
 * The git folder of a worktree, or of the repository that the workspace is a part of. A sandboxed shell can rewrite a
 * `.git` in its workspace, so that counts only if the folder that it names points back.
 */
function gitFolderOutside(workspace: string): string[] {
  const repository = findRepository(workspace);
  if (!repository || isInside(homeFolder(), repository.root)) return [];
  const [gitDir, commonDir] = [realPath(repository.gitDir), realPath(repository.commonDir)];
  if (isInside(gitDir, workspace) || !isInside(gitDir, commonDir)) return [];
  const textOf = (name: string): string => readPlainText(join(gitDir, name), 1 << 16) ?? "";
  const submoduleRoot = /^\s*worktree = (.+)/m.exec(textOf("config"))?.[1];
  const pointsBack =
    textOf("gitdir").trim() === join(workspace, ".git") || (submoduleRoot && join(gitDir, submoduleRoot) === workspace);
  return repository.root !== workspace || pointsBack ? [commonDir] : [];
}

function writableFolders(given: string[], own: string[]): string[] {
  // A cache inside another writable folder needs no rule, and could have been replaced by a link to anywhere.
  const caches = toolCaches().filter(
    (cache, _, all) => ![...given, ...all].some((other) => other !== cache && isInside(cache, other)),
  );
  return [...given, ...caches.map((cache) => realPath(cache))].filter((folder) => !isOwn(folder, own));
}

/** Apple's `mktemp` and the xcrun shims use these whatever TMPDIR says. */
const darwinUserFolders = lazy(() =>
  (MAC ? ["DARWIN_USER_TEMP_DIR", "DARWIN_USER_CACHE_DIR"] : [])
    .map((name) => Bun.spawnSync(["/usr/bin/getconf", name]).stdout.toString().trim())
    .filter((path) => path.startsWith("/"))
    .map((path) => realPath(path)),
);

function writeRules({ workspace, tempDir, write }: Permissions, folders: string[], sshAgent = ""): SandboxWriteRules {
  const readOnly = folders.length === 0;
  // With the agents, git can fetch over SSH and sign.
  const agents = [sshAgent, ...(readOnly ? [] : gpgSockets())];
  // `npx` runs Belay from a tool cache. A folder that was given to write in is left whole.
  const program = programPaths().filter((path) => !folders.some((given) => isInside(path, given)));
  // C's `tmpfile` and Java use /tmp whatever TMPDIR says. A workspace or home folder in there must not open its
  // neighbours.
  const sharedTemp = [realPath("/tmp")].filter((path) => !readOnly && !isInside(homeFolder(), path));
  return {
    allow: [tempDir, ...(readOnly ? [] : writableFolders([...folders, ...gitFolderOutside(workspace)], write.denied))],
    temp: [...sharedTemp, ...darwinUserFolders()],
    deny: [...write.denied, ...program],
    readOnly,
    sockets: [...SYSTEM_SOCKETS, ...agents].filter((path) => path.startsWith("/")).map((path) => realPath(path)),
  };
}

/**
 * Whether the OS keeps a hidden path from the shell. Landlock would also have to close every file that is later made
 * beside it, which no work in a project or a temp folder survives.
 */
function isHiddenBySandbox(path: string, { workspace }: Permissions): boolean {
  if (MAC) return true;
  const inTemp = tempFolders().some((folder) => isInside(path, folder)) && !isInside(path, homeFolder());
  return !inTemp && !isInside(path, workspaceProject(workspace)?.root ?? workspace);
}

function readRules(permissions: Permissions): SandboxReadRules {
  const { tempDir, read, write } = permissions;
  if ((!read.hidden && !write.programs) || sandboxSupport("writes").kind === "none") return { deny: [], allow: [] };
  const isHidden = (path: string): boolean => isHiddenBySandbox(path, permissions);
  const { folders = [], shown = [] } = read.hidden ?? {};
  const paths = read.hidden ? hiddenPaths(read.hidden).filter(isHidden) : [];
  const deny = [...(write.programs ? read.denied : []), ...paths, ...folders];
  if (!deny.length && !(write.programs && read.ownWorkOnly)) return { deny, allow: [] };
  // Undo's store may hold a copy of any of these, which a server with other flags has made, and others' work.
  const state = [realPath(stateDir())].filter(isHidden);
  const needed = folders.length ? [...shown, realPath(runtimeDir()), ...programPaths()] : [];
  return { deny: [...deny, ...state], allow: [tempDir, ...needed] };
}

function variablesFor(permissions: Permissions): Record<string, string> {
  const { tempDir, write } = permissions;
  // zsh puts here-documents under TMPPREFIX.
  const temp = { TMPDIR: tempDir, TMPPREFIX: join(tempDir, "zsh") };
  // `git status` locks the index to refresh it, and where it cannot remove that lock it would leave it behind.
  const noLocks = { GIT_OPTIONAL_LOCKS: "0" };
  if (write.programs) return { ...temp, ...(write.programs.length ? gpgVariables(tempDir) : noLocks) };
  if (!hasNet(permissions)) return {};
  const histories = Object.fromEntries(
    HISTORY_VARIABLES.map((name) => [name, join(tempDir, `.${name.toLowerCase()}`)]),
  );
  return { ...noLocks, ...histories, ...(freePathTest()(realPath("/tmp")) ? undefined : temp) };
}

/**
 * Gives the function that puts a program inside the sandbox. Its `argv[0]` is absolute, and the `env` that it gives is
 * to be added to the program's. The disk is looked at once, when the function is first used.
 */
export function confiner(
  permissions: Permissions,
  widening: Widening = {},
): (argv: string[]) => { argv: string[]; env: Record<string, string> } {
  const { programs } = permissions.write;
  const rulesNow = lazy(
    (): SandboxRules => ({
      net: hasNet(permissions) && !widening.withoutNet ? netRules(permissions, widening) : undefined,
      write:
        programs && sandboxSupport("writes").kind !== "none"
          ? writeRules(permissions, programs, widening.sshAgent)
          : undefined,
      read: readRules(permissions),
      network: permissions.network,
    }),
  );
  const env = lazy(() => ({
    ...variablesFor(permissions),
    ...gitVariables(permissions.read.hidden),
    ...(permissions.read.hidden || rulesNow().read.deny.length ? { [HISTORY_CLOSED]: "1" } : {}),
  }));
  return (argv) => {
    const rules = rulesNow();
    const confined = rules.net || rules.write || rules.read.deny.length || !rules.network;
    const isSupervised = !MAC && rules.net?.grants.some(({ onlyFor }) => onlyFor) && canSpareNeighbours();
    return { argv: confined ? sandboxed(rules, argv, isSupervised ? SUPERVISED : undefined) : argv, env: env() };
  };
}
