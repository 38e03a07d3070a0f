import { type Activity, LONGEST_TEXT, record } from "../activity/log.ts";
import type { Connection } from "../app/context.ts";
import { Refusal } from "../runtime/refusal.ts";
import { LOOKBEHIND } from "../secrets/redact.ts";
import type { Thread } from "../threads/thread.ts";
import { redactorFor } from "./guard-secrets.ts";

type Entry = Omit<Activity, "thread" | "principal">;

export function logActivity(call: Connection, thread: Pick<Thread, "id">, entry: Entry): void {
  // The margin lets a secret that lies across the log's own cut be seen whole.
  const hide = (text: string): string => redactorFor(call).redact(text.slice(0, LONGEST_TEXT + LOOKBEHIND));
  const [text, outcome] = [hide(entry.text), hide(entry.outcome)];
  record({ thread: thread.id, principal: call.principal.name, ...entry, text, outcome });
}

/** The refusal to throw, once the log has it. `text` is what was refused. */
export function loggedRefusal(call: Connection, thread: Thread, text: string, message: string): Refusal {
  logActivity(call, thread, { kind: "refusal", text, outcome: message });
  return new Refusal(message);
}
