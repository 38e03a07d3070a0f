// `belay guardian <socket> <folder>`, which a server starts for each thread.
import { writeSync } from "node:fs";
import { Refusal } from "../runtime/refusal.ts";
import { serveGuardian } from "../shell/guardian/serve.ts";
import { MATCH_FLAG, serveMatches } from "../shell/output/pattern.ts";

export async function run([socket, folder]: string[]): Promise<void> {
  if (socket === MATCH_FLAG) return serveMatches();
  if (!socket || !folder)
    throw new Refusal("A guardian is started by the server. To join a terminal, use belay attach.");
  const serving = await serveGuardian(socket, folder);
  writeSync(1, "\n");
  if (!serving) process.exit(0);
}
