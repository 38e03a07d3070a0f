// Who is looking, and so what they may see.
import { UNRESTRICTED } from "../../policy/mode.ts";
import { NO_REDACTOR, type Redactor } from "../../secrets/redact.ts";
import { findThread } from "../../threads/thread.ts";
import type { Context } from "../context.ts";
import { threadRedactor } from "../secrets.ts";

/** The owner sees every thread, and may reveal secrets. From a Belay shell, only that shell's `principal` is seen. */
export interface TerminalReviewer {
  reveal?: boolean;
  principal?: string;
  context?: undefined;
}

/** A chat, or its card, sees its own thread as its tools do. */
export type Reviewer = TerminalReviewer | { context: Context; reveal?: undefined; principal?: undefined };

export const maySeeThread = ({ context, principal }: Reviewer, threadId: string, owner: string): boolean =>
  context ? threadId === context.thread.id : !principal || principal === owner;

export const maySee = ({ context }: Reviewer, path: string): boolean => context?.files.mayRead(path) ?? true;

/** Undo's history can outlast its thread. The workspace's .env files still tell which values are secrets. */
export function redactorOf({ context, reveal }: Reviewer, work: { threadId: string; workspace: string }): Redactor {
  if (context) return context.redactor;
  if (reveal) return NO_REDACTOR;
  const { threadId: id, workspace } = work;
  const gone = { id, principal: "", cwd: workspace, mode: UNRESTRICTED, usedAt: 0 };
  return threadRedactor({ ...(findThread(id) ?? gone), workspace });
}
