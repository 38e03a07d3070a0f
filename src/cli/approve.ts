// `belay approve`: a person lets a held call through, or lets a client sign in.

import { type Command, Option } from "commander";
import { APPROVAL_MINUTES, type ApprovalScope, type HeldCall } from "../activity/approvals.ts";
import { approveCall, denyCall, heldCalls } from "../app/approvals.ts";
import { inBelayShell } from "../app/owner.ts";
import { allowSignIn, denySignIn, listSignIns, type SignInSummary } from "../app/sign-ins.ts";
import { Refusal } from "../runtime/refusal.ts";

interface ApproveOptions {
  thread?: boolean;
  mode?: string;
  deny?: boolean;
}

const SIGN_INS_SHOWN = 10;

const described = ({ id, thread, principal, question }: HeldCall): string =>
  `approval_id = ${id} (thread ${thread}, principal ${principal})\n${question}\n`;

async function approve(id: string, scope: ApprovalScope): Promise<string> {
  const { reasons } = await approveCall(id, scope);
  const later = scope === "thread" ? `, and the thread's later calls that are held for ${reasons.join(" or ")}` : "";
  return `Approved once, for ${APPROVAL_MINUTES} minutes${later}. Tell the chat to make the same call again.`;
}

function describedSignIn({ id, clientName, redirectUri, resource }: SignInSummary): string {
  return [
    `Sign-in ${id} at ${resource}`,
    `  Calls itself: ${JSON.stringify(clientName)}`,
    `  Redirects to: ${new URL(redirectUri).host} (${redirectUri})`,
  ].join("\n");
}

/** Anyone can start a sign-in under any name, so none is offered for a yes: the owner must bring the id from their page. */
function showSignIns(waiting: SignInSummary[]): void {
  for (const signIn of waiting.slice(0, SIGN_INS_SHOWN)) {
    console.log(`${describedSignIn(signIn)}\nOnly if your own browser shows this id: belay approve ${signIn.id}\n`);
  }
  if (waiting.length > SIGN_INS_SHOWN) console.log(`${waiting.length - SIGN_INS_SHOWN} older sign-ins wait too.\n`);
}

async function review(scope: ApprovalScope): Promise<void> {
  const [calls, signIns] = [heldCalls(), listSignIns()];
  if (!calls.length && !signIns.length) console.log("Nothing is waiting for approval.");
  showSignIns(signIns);
  for (const held of calls) {
    console.log(described(held));
    if (!process.stdin.isTTY) console.log(`To allow it: belay approve ${held.id}\n`);
    else if (confirm("Allow it?")) console.log(await approve(held.id, scope));
  }
}

async function answerSignIn(id: string, { mode, deny }: ApproveOptions): Promise<string> {
  if (deny) return `${describedSignIn(await denySignIn(id))}\nDenied.`;
  const signIn = await allowSignIn(id, mode);
  const limit = signIn.mode ? `in ${signIn.mode} at most` : "with all that the server allows";
  return `${describedSignIn(signIn)}\nAllowed, ${limit}. To take that back: belay clients --revoke ${id}`;
}

async function run(id: string | undefined, options: ApproveOptions): Promise<void> {
  if (inBelayShell()) throw new Refusal("approve does not work from a Belay shell. Run it in a terminal of your own.");
  const scope = options.thread ? "thread" : "once";
  const held = heldCalls(true).find((call) => call.id === id);
  if (options.mode !== undefined && (held || id === undefined)) throw new Refusal("--mode needs the id of a sign-in.");
  if (options.deny && id === undefined) throw new Refusal("--deny needs an id. `belay approve` lists what waits.");
  if (id === undefined) return review(scope);
  if (held && options.deny) return console.log(`${described(await denyCall(id))}\nDenied. The chat is told so.`);
  const forSignIn = options.mode !== undefined || options.deny;
  if (forSignIn || listSignIns().some((signIn) => signIn.id === id)) {
    if (options.thread) throw new Refusal("--thread is for a held call, and not for a sign-in.");
    return console.log(await answerSignIn(id, options));
  }
  if (held) console.log(described(held));
  console.log(await approve(id, scope));
}

export function define(program: Command): void {
  program
    .command("approve")
    .description("allow a call that is held, or a client that is signing in")
    .argument("[id]", "its approval_id, or the id on the sign-in page (default: go through all that wait)")
    .option("--thread", "also allow the thread's later calls that are held for the same reason")
    .option("--mode <mode>", "the widest mode that the client may use: wcgw, code_writer or architect")
    .addOption(new Option("--deny", "refuse the call or the sign-in").conflicts(["mode", "thread"]))
    .action(run);
}
