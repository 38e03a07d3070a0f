// Holding a call until a person agrees. The client asks at once if it can. Otherwise, or without a yes, the call is
// refused with an id, which the person can approve before the model makes the same call again.

import {
  type ApprovalScope,
  allowForThread,
  denialOf,
  dropHeldCall,
  type HeldCall,
  heldCalls,
  holdCall,
  markApproved,
  markDenied,
  reasonsAllowedFor,
  spendApproval,
} from "../activity/approvals.ts";
import { record } from "../activity/log.ts";
import { Refusal } from "../runtime/refusal.ts";
import { redactScript } from "../secrets/scripts.ts";
import { brief } from "../text/strings.ts";
import { visible } from "../text/wording.ts";
import { findThread } from "../threads/thread.ts";
import { logActivity, loggedRefusal } from "./activity.ts";
import type { Answer, Context } from "./context.ts";
import { postNotice, withdrawNotice } from "./notices.ts";
import { inBelayShell } from "./owner.ts";

export interface Proposal {
  /** Completes "Allow Belay to …". */
  action: string;
  /** The exact command, text or paths. */
  subject: string;
  /** Why a person is asked. With none, nobody is. */
  reasons: string[];
  /** What else tells this call from another with the same subject. */
  identity?: string;
}

export const CONFIRM_ALL = "--confirm=all";

/** Returns once a person has agreed, and throws a `Refusal` otherwise. */
export async function requireApproval(context: Context, proposal: Proposal): Promise<void> {
  if (!proposal.reasons.length) return;
  const { thread, redactor } = context;
  const { action, subject } = proposal;
  const digest = Bun.SHA256.hash(JSON.stringify([thread.principal, thread.id, proposal]), "hex");
  if (await spendApproval(digest)) return;
  const denied = denialOf(digest);
  if (denied) {
    withdrawNotice(thread.id, denied);
    const advice = `Do not work around that. If they do want it after all, they can run \`belay approve ${denied}\``;
    throw loggedRefusal(
      context,
      subject,
      `The user denied this call. Nothing was done. ${advice} in their own terminal.`,
    );
  }
  const allowed = reasonsAllowedFor(thread.id);
  const reasons = proposal.reasons.filter((reason) => !allowed.includes(reason));
  if (!reasons.length) return;

  const shown = { action: visible(redactor.redact(action)), subject: visible(redactScript(redactor, subject)) };
  const question = `Allow Belay to ${shown.action}? (${visible(reasons.join("; "))})\n\n${shown.subject}`;
  const hold = (): Promise<string> =>
    holdCall(digest, { ...shown, thread: thread.id, principal: thread.principal, question, reasons });
  // A yes that comes after the call has stopped waiting lets the same call through when it is made again.
  const onLateAnswer = (late: Answer): void => {
    if (late !== "no")
      hold()
        .then((id) => approveCall(id, late))
        .catch(console.error);
  };
  // The client of a server that runs in a Belay shell may be a model, which would answer for itself.
  const answer = context.ask && !inBelayShell() ? await context.ask(question, onLateAnswer) : undefined;
  context.signal.throwIfAborted();
  if (answer === "once" || answer === "thread") {
    // On a full disk the yes still counts for this call, which may be the one that frees the space.
    if (answer === "thread") await allowForThread(thread.id, reasons).catch(console.error);
    await dropHeldCall(digest).catch(console.error);
    const outcome = `approved in the client${answer === "thread" ? ", for the thread" : ""}`;
    return logActivity(context, { kind: "approval", text: subject, outcome });
  }

  const id = await hold();
  const inCard = context.showsCards ? "allow it in the card that they get when you call Review, or " : "";
  const approve = `${inCard}run \`belay approve ${id}\` in their own terminal`;
  const next = {
    no: `It was declined in the client. Do not work around that. If the user does want it, they can ${approve}`,
    unanswered: `The user has not answered. Ask them to, or to ${approve}`,
    unasked: `Ask the user to ${approve}`,
  }[answer ?? "unasked"];
  const held = `This needs the user's approval (${reasons.join("; ")}). Nothing was done.`;
  throw loggedRefusal(context, subject, `${held} ${next}; then make exactly this call again.\napproval_id = ${id}`);
}

export { heldCalls };

function heldAs(id: string): HeldCall {
  const held = heldCalls(true).find((call) => call.id === id);
  if (held) return held;
  throw new Refusal(
    `Nothing waits as ${brief(id, 40)}: it is approved already, or has expired. \`belay approve\` lists what waits.`,
  );
}

function logAnswer({ thread, principal, question }: HeldCall, outcome: string): void {
  record({ thread, principal, kind: "approval", text: question, outcome, workspace: findThread(thread)?.workspace });
}

/** The owner's yes to a held call. `where` is added to the log's entry. */
export async function approveCall(id: string, scope: ApprovalScope, where = ""): Promise<HeldCall> {
  const held = heldAs(id);
  await markApproved(id);
  if (scope === "thread") await allowForThread(held.thread, held.reasons);
  withdrawNotice(held.thread, id);
  logAnswer(held, `approved as ${id}${where}${scope === "thread" ? ", and for the thread" : ""}`);
  return held;
}

/** The owner's no. The model is told with its next reply, and again if it repeats the call. */
export async function denyCall(id: string, where = ""): Promise<HeldCall> {
  const held = heldAs(id);
  await markDenied(id);
  postNotice(held.thread, id, `The user denied the held call ${id}. Do not repeat it or work around that.`);
  logAnswer(held, `denied as ${id}${where}`);
  return held;
}
