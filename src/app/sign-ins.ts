// The owner's side of OAuth: answering the sign-ins that wait, and listing and ending grants. No route of the HTTP server
// may call the functions that allow or deny, since those routes face the internet.
import { forgetApprovals } from "../activity/approvals.ts";
import { record } from "../activity/log.ts";
import { allGrants, endGrant, type OAuthGrant, principalName } from "../grants/grants.ts";
import { answerSignIn, type SignIn, waitingSignIns } from "../grants/sign-ins.ts";
import { modeFrom } from "../policy/mode.ts";
import { Refusal } from "../runtime/refusal.ts";
import { brief } from "../text/strings.ts";

/** What the owner needs to judge a sign-in. The name and the redirect are the client's own words. */
export type SignInSummary = Pick<SignIn, "id" | "clientName" | "redirectUri" | "resource" | "mode" | "startedAt">;
export type GrantSummary = Omit<OAuthGrant, "clientId"> & { principal: string };

function summaryOf({ id, clientName, redirectUri, resource, mode, startedAt }: SignIn): SignInSummary {
  return { id, clientName, redirectUri, resource, mode, startedAt };
}

export function logGrant(id: string, clientName: string, outcome: string): void {
  record({ thread: "", principal: principalName(id), kind: "approval", text: `sign-in of ${clientName}`, outcome });
}

function answered(id: string, signIn: SignIn | undefined): SignInSummary {
  if (!signIn) throw new Refusal(`No sign-in waits as ${brief(id)}: it is answered already, or has expired.`);
  const limit = signIn.mode ? `, in ${signIn.mode} at most` : "";
  logGrant(id, signIn.clientName, `${signIn.status} for ${signIn.redirectUri}${limit}`);
  return summaryOf(signIn);
}

/** Newest first. */
export const listSignIns = (): SignInSummary[] => waitingSignIns().map(summaryOf);

/** `mode` is the widest that the grant may use. The server's own limits apply as well. */
export async function allowSignIn(id: string, mode?: string): Promise<SignInSummary> {
  return answered(id, await answerSignIn(id, "allowed", mode === undefined ? null : modeFrom({ name: mode }).name));
}

export const denySignIn = async (id: string): Promise<SignInSummary> => answered(id, await answerSignIn(id, "denied"));

/** Oldest first. */
export function listGrants(): GrantSummary[] {
  return allGrants().map(({ clientId: _, ...grant }) => ({ ...grant, principal: principalName(grant.id) }));
}

/**
 * Ends the shells of a grant that is over, with all that they started, and withdraws its held calls. Gives the threads
 * whose shells could not be ended.
 */
export async function endShellsOfGrant(id: string): Promise<string[]> {
  const { allThreads } = await import("../threads/thread.ts");
  const { endGuardian, guardedThreads } = await import("../shell/client/guardians.ts");
  const threads = allThreads().flatMap((thread) => (thread.principal === principalName(id) ? thread.id : []));
  const guarded = guardedThreads().filter((thread) => threads.includes(thread));
  const outcomes = await Promise.allSettled(guarded.map(endGuardian));
  for (const thread of threads) await forgetApprovals(thread);
  return guarded.filter((_, index) => outcomes[index]?.status === "rejected");
}

/** Its tokens, open calls and shells end at once. `liveThreads` are those whose shells could not be ended. */
export async function revokeGrant(id: string): Promise<{ clientName: string; liveThreads: string[] }> {
  const clientName = await endGrant(id);
  if (clientName === undefined) throw new Refusal(`There is no grant ${brief(id)}. \`belay clients\` lists them.`);
  logGrant(id, clientName, "revoked by the owner");
  return { clientName, liveThreads: await endShellsOfGrant(id) };
}
