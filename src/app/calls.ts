// Builds a call's context.
import { permissionsFor } from "../policy/permissions.ts";
import { limitsWorkspace } from "../policy/principal.ts";
import { hasSandbox } from "../sandbox/support.ts";
import type { Budget } from "../text/budget.ts";
import { realTempDir, type Thread } from "../threads/thread.ts";
import { guardedFiles } from "./access.ts";
import type { Call, Context } from "./context.ts";
import { redactorFor } from "./secrets.ts";
import { ceilingRoot } from "./threads/lookup.ts";

export async function contextFor(call: Call, thread: Thread): Promise<Context> {
  const { principal, settings } = call;
  const permissions = permissionsFor({
    principal,
    settings,
    mode: thread.mode,
    workspace: thread.workspace,
    tempDir: realTempDir(thread.id),
    ceilingRoot:
      limitsWorkspace(principal.ceiling) || principal.ceiling.hide?.length ? await ceilingRoot(call) : thread.workspace,
    hasSandbox,
  });
  const scope = { ...call, thread, permissions, redactor: redactorFor(settings, { thread, permissions }) };
  return { ...scope, files: guardedFiles(scope) };
}

/** The same call, once the shell is known to be in `cwd`. */
export function withCwd(context: Context, cwd: string): Context {
  if (cwd === context.thread.cwd) return context;
  const scope = { ...context, thread: { ...context.thread, cwd } };
  return { ...scope, files: guardedFiles(scope) };
}

/** The same call, for one part of its reply. */
export const withBudget = (context: Context, budget: Budget): Context => ({ ...context, budget });
