// Writes a call's entries to the log, with secrets hidden.
import { type Activity, LONGEST_TEXT, record } from "../activity/log.ts";
import { Refusal } from "../runtime/refusal.ts";
import { LOOKBEHIND } from "../secrets/redact.ts";
import type { Context } from "./context.ts";

/** Who an entry is about. A command keeps this after its call has returned. */
export type Actor = Pick<Context, "thread" | "redactor">;

export function logActivity({ thread, redactor }: Actor, entry: Omit<Activity, "thread" | "principal">): void {
  // The log cuts long text. Redacting a little more than it keeps hides a secret that lies across the cut.
  const hide = (text: string): string => redactor.redact(text.slice(0, LONGEST_TEXT + LOOKBEHIND));
  const [text, outcome] = [hide(entry.text), hide(entry.outcome)];
  record({ thread: thread.id, principal: thread.principal, ...entry, text, outcome, workspace: thread.workspace });
}

/** The refusal to throw, once the log has it. `text` is what was refused. */
export function loggedRefusal(actor: Actor, text: string, message: string): Refusal {
  logActivity(actor, { kind: "refusal", text, outcome: message });
  return new Refusal(message);
}
