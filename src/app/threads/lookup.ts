// Which thread a call belongs to, and keeping that thread's mode and workspace under the operator's ceiling.

import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { matchesGlobs } from "../../policy/globs.ts";
import { type AskedMode, isDefaultMode, type Mode, modeFrom, narrowed } from "../../policy/mode.ts";
import { isOwn, ownPaths, tokenFiles } from "../../policy/own-files.ts";
import { limitsWorkspace, type Principal } from "../../policy/principal.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { resource } from "../../runtime/resources.ts";
import { dataDir, privateDir } from "../../store/folders.ts";
import { brief } from "../../text/strings.ts";
import {
  allThreads,
  checkThreadStore,
  createThread,
  findThread,
  type Thread,
  updateThread,
} from "../../threads/thread.ts";
import { isInside, realPath, resolvePath } from "../../workspace/paths.ts";
import type { ClientRequest } from "../context.ts";
import { noteClient } from "./client-name.ts";

/** A thread's `usedAt` is updated at most this often, which spares most calls a write. */
const TOUCH_MS = 1000;

/** The client's first Root, else `--workspace`, else the server's directory, or the playground if that is / or home. */
export async function defaultWorkspace(request: ClientRequest): Promise<string> {
  const [root] = await request.roots();
  const rooted = root && resolvePath(root, "/");
  if (rooted && statSync(rooted, { throwIfNoEntry: false })?.isDirectory()) return realpathSync(rooted);
  if (request.settings.workspace) return realpathSync(request.settings.workspace);
  const here = process.cwd();
  return here === "/" || here === realpathSync(homedir()) ? realpathSync(privateDir(dataDir("playground"))) : here;
}

const ceilingRoots = resource(() => new WeakMap<Principal, string>());

/**
 * The folder that a ceiling is relative to: the default workspace, as it was at the first call. A client's Root counts
 * only on stdio, where the client is the operator's own, and only if the operator named no workspace.
 */
export async function ceilingRoot(request: ClientRequest): Promise<string> {
  const trusted = request.recent && !request.settings.workspace;
  const root =
    ceilingRoots.get().get(request.principal) ??
    (await defaultWorkspace(trusted ? request : { ...request, roots: async () => [] }));
  ceilingRoots.get().set(request.principal, root);
  return root;
}

/** The mode that was asked for, as far as the ceiling allows it. */
export function grantMode({ principal }: ClientRequest, asked: AskedMode): Mode {
  const mode = narrowed(modeFrom(asked), principal.ceiling.mode);
  if (mode.commands?.length !== 0) return mode;
  const allowed = principal.ceiling.mode.commands?.join(", ");
  throw new Refusal(`The operator allows none of allowed_commands. Choose among ${allowed}, or leave it out.`);
}

async function workspaceObjection(request: ClientRequest, path: string): Promise<string | undefined> {
  const { ceiling } = request.principal;
  // `--allow-path` opens a folder to the file tools only. As a workspace, a sandboxed shell could write there too.
  const folders = [await ceilingRoot(request), ...(isDefaultMode(ceiling.mode) ? (ceiling.paths ?? []) : [])];
  if (folders.some((folder) => isInside(path, folder))) return undefined;
  return `The operator allows workspaces only inside ${[...new Set(folders)].join(", ")}, and ${path} is not`;
}

/** Refuses a folder that the operator does not allow as a workspace. It need not exist yet. */
export async function checkWorkspace(request: ClientRequest, path: string): Promise<void> {
  const { ceiling } = request.principal;
  if (!limitsWorkspace(ceiling)) return;
  const real = realPath(path);
  const objection = await workspaceObjection(request, real);
  if (objection) throw new Refusal(`${objection}. Give any_workspace_path a folder in there.`);
  const root = await ceilingRoot(request);
  const broken = [ceiling.mode.globs, ceiling.outerGlobs].find((globs) => globs && !matchesGlobs(globs, root, real));
  if (broken && !existsSync(real)) {
    throw new Refusal(
      `${real} does not exist, and the operator allows writing only ${broken.join(", ")}. Name a folder that exists.`,
    );
  }
  if (isOwn(real, [...ownPaths(), ...tokenFiles(ceiling.secretFiles)])) {
    throw new Refusal(`${real} is Belay's own folder. Choose another workspace.`);
  }
}

/** A stored thread may come from a server with a wider ceiling. Its row is left as it is, for that server. */
export async function underCeiling(request: ClientRequest, thread: Thread): Promise<Thread> {
  const { ceiling } = request.principal;
  if (!limitsWorkspace(ceiling)) return thread;
  const objection = await workspaceObjection(request, thread.workspace);
  if (objection) throw new Refusal(`${objection}. Call Initialize with a folder in there, for a new thread.`);
  return { ...thread, mode: narrowed(thread.mode, ceiling.mode) };
}

/** Makes `thread` the one that calls without an id go to. */
export function useThread(request: ClientRequest, thread: Thread): Thread {
  if (request.recent) request.recent.threadId = thread.id;
  return Date.now() - thread.usedAt > TOUCH_MS ? updateThread(thread, {}) : thread;
}

function namedThread(request: ClientRequest, id: string): Thread {
  const thread = findThread(id);
  if (thread?.principal === request.principal.name) return thread;
  checkThreadStore();
  throw new Refusal(`There is no thread ${brief(id)}. Call Initialize and use the thread_id that it returns.`);
}

function onlyThread(request: ClientRequest): Thread {
  const [thread, another] = allThreads().filter(({ principal }) => principal === request.principal.name);
  if (thread && !another) return thread;
  throw new Refusal("thread_id is needed. Use the one that Initialize gave this chat, or call Initialize now.");
}

async function storedThread(request: ClientRequest, id: string | undefined): Promise<Thread> {
  if (id) return namedThread(request, id);
  if (!request.recent) return onlyThread(request);
  const recent = (): Thread | undefined => findThread(request.recent?.threadId ?? "");
  const known = recent();
  if (known) return known;
  const workspace = await defaultWorkspace(request);
  const { name, ceiling } = request.principal;
  // Looked up again, since a call that arrived together with this one may have opened the thread meanwhile.
  return useThread(request, recent() ?? noteClient(request, createThread(name, workspace, ceiling.mode)));
}

/** The call's thread, with its mode no wider than this server allows. */
export async function threadFor(request: ClientRequest, id: string | undefined): Promise<Thread> {
  return useThread(request, await underCeiling(request, await storedThread(request, id)));
}
