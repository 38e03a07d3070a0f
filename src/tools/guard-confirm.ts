// Puts a call to a person: through the client where it can ask, else through `belay approve`.
import { hold, spendApproval } from "../activity/approvals.ts";
import { visible } from "../text/wording.ts";
import type { Thread } from "../threads/thread.ts";
import { logActivity, loggedRefusal } from "./guard-log.ts";
import type { Call } from "./tool.ts";

export interface Proposal {
  /** Completes "Allow Belay to …". */
  action: string;
  /** The exact command, text or paths. */
  subject: string;
  /** Why a person is asked. */
  reason: string;
  /** What else tells this call from another with the same subject. */
  identity?: string;
}

export async function confirmWithPerson(call: Call, thread: Thread, proposal: Proposal): Promise<void> {
  const { action, subject, reason } = proposal;
  const principal = call.principal.name;
  const digest = Bun.SHA256.hash(JSON.stringify([principal, thread.id, proposal]), "hex");
  if (spendApproval(digest)) return;
  const question = visible(`Allow Belay to ${action}? (${reason})\n\n${subject}`);
  const answer = await call.ask?.(question).catch(() => undefined);
  call.signal.throwIfAborted();
  if (answer) return logActivity(call, thread, { kind: "approval", text: subject, outcome: "approved in the client" });
  const rule = `--confirm holds this for the user (${reason})`;
  const message =
    answer === false
      ? `${rule}, who declined or did not answer. Nothing was done. Ask them how to go on; do not work around it.`
      : waiting(rule, hold(digest, { thread: thread.id, principal, question }));
  throw loggedRefusal(call, thread, subject, message);
}

function waiting(rule: string, id: string): string {
  const next = `Ask them to run \`belay approve ${id}\` in their own terminal, then make exactly this call again.`;
  return `${rule}. Nothing was done. ${next}\napproval_id = ${id}`;
}
