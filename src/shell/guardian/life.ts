// Decides when a guardian ends, and shuts it down.
import { endProcesses } from "../../runtime/processes.ts";
import { processesOf } from "../family.ts";
import type { ShellLifetime } from "../protocol.ts";
import { personRuns } from "./readiness.ts";
import { closePane } from "./shells.ts";
import { type Guardian, panes, reportError, runningIn } from "./state.ts";

/** For a guardian whose server died before it said how long the shells should live. */
const UNCLAIMED: ShellLifetime = { idleMs: 15_000, busyMs: 15_000 };

async function endEverything(guardian: Guardian, reason: string): Promise<never> {
  const steps = [
    () => guardian.unlisten?.(),
    () => {
      for (const { wire } of guardian.clients) wire.send({ event: "closed", reason });
    },
    () => Promise.all(panes(guardian).map((pane) => closePane(guardian, pane))),
    // This finds what belongs to results that were forgotten, and to a shell that was just starting.
    () => endProcesses(() => processesOf([guardian.id]), ["SIGKILL"]),
  ];
  for (const step of steps) {
    try {
      await step();
    } catch (error) {
      reportError(guardian, error);
    }
  }
  process.exit(0);
}

export function stopGuardian(guardian: Guardian, reason: string): Promise<never> {
  guardian.ending ??= endEverything(guardian, reason);
  return guardian.ending;
}

/** When the shells are to end if nobody comes back. */
function expiry(guardian: Guardian): number {
  const { idleMs, busyMs } = guardian.life ?? UNCLAIMED;
  const busy = panes(guardian).some((pane) => runningIn(pane) || (pane.shell && personRuns(pane.shell)));
  return busy ? guardian.usedAt + busyMs : Math.max(guardian.usedAt, guardian.activeAt) + idleMs;
}

/** Called at the start and whenever a client leaves. While there is no client it looks again, since a command may end. */
export function endIfUnused(guardian: Guardian): void {
  clearTimeout(guardian.lifeTimer);
  if ([...guardian.clients].some(({ keepsAlive }) => keepsAlive)) return;
  const left = expiry(guardian) - Date.now();
  const pause = Math.min(left, 60_000, (guardian.life ?? UNCLAIMED).idleMs);
  if (left <= 0) void stopGuardian(guardian, "the shells were left unused");
  else guardian.lifeTimer = setTimeout(endIfUnused, pause, guardian);
}
