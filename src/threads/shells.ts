// A thread's shells, as seen from outside a command.
import { readFileSync, rmSync } from "node:fs";
import { liveGuardians, withLink } from "../shell/client/guardians.ts";
import { type GuardianStatus, LAST_DIRECTORY } from "../shell/protocol.ts";
import { allThreads, type Thread, threadDir } from "./thread.ts";

export interface RunningJob {
  threadId: string;
  backgroundId?: string;
  command: string;
  startedAt: number;
}

/** Where the main shell was under its last guardian. Nothing if the thread has had no shell since its last reset. */
export function lastDirectory(thread: Thread): string | undefined {
  try {
    return readFileSync(threadDir(thread.id, LAST_DIRECTORY), "utf8") || undefined;
  } catch {
    return undefined;
  }
}

/** Ends the shells; the next command starts one in `thread.cwd`. Gives the number of background commands ended. */
export async function resetShells(thread: Thread, which: "main" | "all"): Promise<number> {
  const result = await withLink(thread.id, (link) => link.ask("reset", { which }));
  rmSync(threadDir(thread.id, LAST_DIRECTORY), { force: true });
  return result?.ended ?? 0;
}

/** The threads that have shells, most recently used first. */
export async function liveThreads(
  wanted: (thread: Thread) => boolean = () => true,
): Promise<{ thread: Thread; status: GuardianStatus }[]> {
  const threads = allThreads().filter(wanted);
  const ids = new Set(threads.map(({ id }) => id));
  const statuses = await liveGuardians((id) => ids.has(id));
  return threads.flatMap((thread) => {
    const status = statuses.get(thread.id);
    return status ? [{ thread, status }] : [];
  });
}

export async function runningJobs(principal: string, workspace: string): Promise<RunningJob[]> {
  const live = await liveThreads((thread) => thread.principal === principal && thread.workspace === workspace);
  return live.flatMap(({ thread, status }) =>
    status.jobs.map((job) => ({
      threadId: thread.id,
      backgroundId: job.background,
      command: job.text,
      startedAt: job.startedAt,
    })),
  );
}
