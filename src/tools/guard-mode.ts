// Keeps a thread's mode and workspace under the operator's ceiling.
import { existsSync } from "node:fs";
import { matchesGlobs } from "../policy/globs.ts";
import type { Mode } from "../policy/mode.ts";
import { type AskedMode, modeFrom, narrowed } from "../policy/narrowing.ts";
import { isOwn } from "../policy/own-files.ts";
import { limitsWorkspace, type Principal } from "../policy/principal.ts";
import { Refusal } from "../runtime/refusal.ts";
import type { Thread } from "../threads/thread.ts";
import { isInside, realPath } from "../workspace/paths.ts";
import { describeBounds } from "./describe-mode.ts";
import { defaultWorkspace } from "./threads.ts";
import type { Call } from "./tool.ts";

const roots = new WeakMap<Principal, string>();

/**
 * The server's default workspace, which stays what it first was. A Root counts only on stdio, where the client is the
 * operator's own, and only if the operator named no workspace.
 */
export async function ceilingRoot(call: Call): Promise<string> {
  const trusted = call.recent && !call.settings.workspace;
  const root =
    roots.get(call.principal) ?? (await defaultWorkspace(trusted ? call : { ...call, roots: async () => [] }));
  roots.set(call.principal, root);
  return root;
}

export async function grantMode(call: Call, asked: AskedMode): Promise<Mode> {
  const ceiling = call.principal.ceiling.mode;
  const mode = narrowed(modeFrom(asked), ceiling);
  if (mode.commands?.length !== 0) return mode;
  const allowed = ceiling.commands?.join(", ");
  throw new Refusal(`The operator allows none of allowed_commands. Choose among ${allowed}, or leave it out.`);
}

async function workspaceObjection(call: Call, path: string): Promise<string | undefined> {
  const { ceiling } = call.principal;
  // `--allow-path` lets the file tools in, which is no leave for a confined shell to write there.
  const folders = [await ceilingRoot(call), ...(ceiling.mode.name === "wcgw" ? (ceiling.paths ?? []) : [])];
  if (folders.some((folder) => isInside(path, folder))) return undefined;
  return `The operator allows workspaces only inside ${[...new Set(folders)].join(", ")}, and ${path} is not`;
}

export async function guardWorkspace(call: Call, path: string): Promise<void> {
  if (!limitsWorkspace(call.principal.ceiling)) return;
  const real = realPath(path);
  const objection = await workspaceObjection(call, real);
  if (objection) throw new Refusal(`${objection}. Give any_workspace_path a folder in there.`);
  const root = await ceilingRoot(call);
  const { mode, outerGlobs } = call.principal.ceiling;
  const shut = [mode.globs, outerGlobs].find((globs) => globs && !matchesGlobs(globs, root, real));
  if (shut && !existsSync(real)) {
    throw new Refusal(
      `${real} does not exist, and the operator allows writing only ${shut.join(", ")}. Name a folder that exists.`,
    );
  }
  if (isOwn(real, call.principal.ceiling))
    throw new Refusal(`${real} is Belay's own folder. Choose another workspace.`);
}

export function describeMode(call: Call, thread: Thread): string {
  return describeBounds(thread, call.principal.ceiling, call.settings.confirm, roots.get(call.principal));
}

/** A stored thread may come from a server with a wider ceiling. The row is left as it is, for that server. */
export async function admitThread(call: Call, thread: Thread): Promise<Thread> {
  const { ceiling } = call.principal;
  if (!limitsWorkspace(ceiling)) return thread;
  const objection = await workspaceObjection(call, thread.workspace);
  if (objection) throw new Refusal(`${objection}. Call Initialize with a folder in there, for a new thread.`);
  return { ...thread, mode: narrowed(thread.mode, ceiling.mode) };
}
