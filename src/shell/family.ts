// Finds the processes that a shell has started.
import { listProcesses, type ProcessInfo, START_ERROR_MS, startedWith, withDescendants } from "../runtime/processes.ts";

/** Every shell exports this variable, by which its daemons are recognised after they have left its tree and session. */
export const MARKER_VARIABLE = "BELAY_SHELL_ID";

/** The shells with these ids, the other members of their sessions, whatever carries one of the markers, and all their descendants. */
export function processesOf(markers: string[], shellPids: number[] = [], all = listProcesses()): ProcessInfo[] {
  const own = all.filter(({ pid, session }) => shellPids.includes(pid) || shellPids.includes(session));
  const marked = markers.flatMap((marker) => startedWith(`${MARKER_VARIABLE}=${marker}`, all));
  return withDescendants([...own, ...marked], all);
}

/** The process groups of the jobs that a shell has started since `time`. */
export function jobGroupsOf(shellPid: number, time: number): number[] {
  const jobs = listProcesses().filter(
    ({ group, session, startedAt }) => session === shellPid && group !== shellPid && startedAt > time - START_ERROR_MS,
  );
  return [...new Set(jobs.map(({ group }) => group))];
}
