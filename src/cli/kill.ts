import type { Command } from "commander";
import { Refusal } from "../runtime/refusal.ts";

async function kill(threadId: string | undefined, { all }: { all?: boolean }): Promise<void> {
  if (Boolean(threadId) === Boolean(all)) throw new Refusal("Name one thread (belay list shows them), or give --all.");
  const { clearDeadGuardian, endGuardian, guardedThreads } = await import("../shell/client/guardians.ts");
  const principal = (await import("../app/owner.ts")).shellPrincipal();
  const { findThread } = await import("../threads/thread.ts");
  const ids = guardedThreads().filter(
    (id) => (all || id === threadId) && (!principal || findThread(id)?.principal === principal),
  );
  const outcomes = await Promise.allSettled(ids.map(endGuardian));
  const ended = ids.filter((_, index) => outcomes[index]?.status === "fulfilled" && outcomes[index].value);
  for (const id of ids) clearDeadGuardian(id);
  for (const id of ended) console.log(`Ended the shells of ${id}.`);
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  if (ended.length) return;
  if (threadId) throw new Refusal(`Thread ${threadId} has no live shell. belay list shows those that do.`);
  console.log("No thread has a live shell.");
}

export function define(program: Command): void {
  program
    .command("kill")
    .description("end a thread's shells and all that they started")
    .argument("[thread]", "a thread id from belay list")
    .option("--all", "every thread")
    .action(kill);
}
