// `belay guardian <socket> <folder>`, which a server starts for each thread, and the two helpers of a guardian.
import { writeSync } from "node:fs";
import { Refusal } from "../runtime/refusal.ts";
import { serveGuardian } from "../shell/guardian/serve.ts";
import { INSPECT_FLAG } from "../shell/inspectors.ts";
import { MATCH_FLAG, serveMatches } from "../shell/output/pattern.ts";

export async function run(argv: string[]): Promise<void> {
  if (argv[0] === MATCH_FLAG) return serveMatches();
  if (argv[0] === INSPECT_FLAG)
    process.exit(await (await import("../shell/client/inspect.ts")).runInspector(argv.slice(1)));
  const [socket, folder] = argv;
  if (!socket || !folder)
    throw new Refusal("A guardian is started by the server. To join a terminal, use belay attach.");
  const serving = await serveGuardian(socket, folder);
  writeSync(1, "\n");
  if (!serving) process.exit(0);
}
