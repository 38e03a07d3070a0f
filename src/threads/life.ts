// How long a thread and its shells last.
import { rm } from "node:fs/promises";
import { forgetApprovals } from "../activity/approvals.ts";
import { forgetReads } from "../files/read-records.ts";
import { resource } from "../runtime/resources.ts";
import type { Settings } from "../runtime/settings.ts";
import { endGuardian, liveGuardians, removeGuardianFiles } from "../shell/client/guardians.ts";
import type { ShellLifetime } from "../shell/protocol.ts";
import { forgetEvents } from "./events.ts";
import { allThreads, deleteThread, threadDir } from "./thread.ts";

const MINUTE_MS = 60_000;
const UNUSED_THREAD_MS = 7 * 24 * 60 * MINUTE_MS;

export function shellLife({ ephemeral }: Settings): ShellLifetime {
  return ephemeral ? { idleMs: 0, busyMs: 0 } : { idleMs: 30 * MINUTE_MS, busyMs: 24 * 60 * MINUTE_MS };
}

/** Ends the thread's shells and deletes all that was kept for it. */
export async function removeThread(id: string): Promise<void> {
  await endGuardian(id);
  removeGuardianFiles(id);
  await rm(threadDir(id), { recursive: true, force: true });
  await Promise.all([forgetReads(id), forgetEvents(id), forgetApprovals(id)]);
  await deleteThread(id);
}

const sweeps = resource(() => ({ lastAt: 0 }));

/** Removes the threads that nobody has used for a week, unless a command or a person is still at work in them. */
export async function sweepThreads(): Promise<void> {
  const now = Date.now();
  if (now - sweeps.get().lastAt < 60 * MINUTE_MS) return;
  sweeps.get().lastAt = now;
  for (const { id } of allThreads().filter(({ usedAt }) => now - usedAt > UNUSED_THREAD_MS)) {
    const status = (await liveGuardians((other) => other === id)).get(id);
    if (!status?.jobs.length && !status?.attached) await removeThread(id).catch(console.error);
  }
}
