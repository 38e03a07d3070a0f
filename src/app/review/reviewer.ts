// Who is looking, and so what they may see.
import { UNRESTRICTED } from "../../policy/mode.ts";
import { NO_REDACTOR, type Redactor } from "../../secrets/redact.ts";
import { findThread } from "../../threads/thread.ts";
import type { Context } from "../context.ts";
import { threadRedactor } from "../secrets.ts";
import type { ReviewScope } from "./data.ts";

/** The owner sees every thread, and may reveal secrets. A chat, or its card, sees its own thread as its tools do. */
export type Reviewer = { reveal?: boolean; context?: undefined } | { context: Context; reveal?: undefined };

export const ownScope = <Scope extends ReviewScope>({ context }: Reviewer, scope: Scope): Scope =>
  context ? { ...scope, threadId: context.thread.id } : scope;

export const maySee = ({ context }: Reviewer, path: string): boolean => context?.files.mayRead(path) ?? true;

/** Undo's history can outlast its thread. The workspace's .env files still tell which values are secrets. */
export function redactorOf({ context, reveal }: Reviewer, work: { threadId: string; workspace: string }): Redactor {
  if (context) return context.redactor;
  if (reveal) return NO_REDACTOR;
  const { threadId: id, workspace } = work;
  const gone = { id, principal: "", cwd: workspace, mode: UNRESTRICTED, usedAt: 0 };
  return threadRedactor({ ...(findThread(id) ?? gone), workspace });
}
