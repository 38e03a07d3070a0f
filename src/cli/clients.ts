// `belay clients`: the clients that have signed in with OAuth.
import type { Command } from "commander";
import { type GrantSummary, listGrants, revokeGrant } from "../app/sign-ins.ts";
import { Refusal } from "../runtime/refusal.ts";
import { localTime } from "../text/wording.ts";

function asJson(grant: GrantSummary): object {
  return {
    id: grant.id,
    name: grant.clientName,
    redirect_uri: grant.redirectUri,
    resource: grant.resource,
    mode: grant.mode,
    principal: grant.principal,
    created_at: new Date(grant.createdAt),
    used_at: new Date(grant.usedAt),
  };
}

function described({ id, clientName, redirectUri, resource, mode, createdAt, usedAt }: GrantSummary): string {
  const [created, used] = [createdAt, usedAt].map((time) => localTime(time).slice(0, 10));
  const notes = [`by way of ${new URL(redirectUri).host}`, mode && `${mode} at most`].filter(Boolean).join(", ");
  return `${id}  ${JSON.stringify(clientName)}  (${notes})\n  ${resource}, allowed ${created}, last used ${used}`;
}

async function revoke(id: string, json: boolean | undefined): Promise<void> {
  const { clientName, liveThreads } = await revokeGrant(id);
  if (json) return console.log(JSON.stringify({ id, name: clientName, live_threads: liveThreads }, undefined, 2));
  const shells = liveThreads.length ? "" : ", and has no shell left";
  console.log(`Revoked ${id}. ${JSON.stringify(clientName)} can make no more calls${shells}.`);
  for (const thread of liveThreads)
    console.log(`Its thread ${thread} still has a shell. To end it: belay kill ${thread}`);
}

async function run(options: { json?: boolean; revoke?: string }): Promise<void> {
  const principal = (await import("../app/owner.ts")).shellPrincipal();
  if (options.revoke !== undefined) {
    if (principal) throw new Refusal("--revoke does not work from a Belay shell. Run it in a terminal of your own.");
    return revoke(options.revoke, options.json);
  }
  const grants = listGrants().filter((grant) => !principal || grant.principal === principal);
  if (options.json) console.log(JSON.stringify(grants.map(asJson), undefined, 2));
  else console.log(grants.map(described).join("\n") || "No client is signed in.");
}

export function define(program: Command): void {
  program
    .command("clients")
    .description("show the clients that have signed in with OAuth")
    .option("--json", "print JSON")
    .option("--revoke <id>", "end this grant at once, with its calls and shells")
    .action(run);
}
