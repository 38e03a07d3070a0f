// How long a guardian lives.
import type { Life } from "../protocol.ts";
import { endProcesses, processesOf } from "./kill.ts";
import { personRuns } from "./readiness.ts";
import { closePane } from "./shells.ts";
import { type Guardian, panes, runningIn } from "./state.ts";

/** For a guardian whose server died before it said how long the shells should live. */
const UNCLAIMED: Life = { idleMs: 15_000, busyMs: 15_000 };

let ending: Promise<never> | undefined;

export function shutDown(guardian: Guardian, reason: string): Promise<never> {
  ending ??= (async () => {
    guardian.unlisten?.();
    for (const { wire } of guardian.clients) wire.send({ event: "closed", reason });
    await Promise.all(panes(guardian).map((pane) => closePane(guardian, pane)));
    // Also what belongs to results that were forgotten, and to a shell that was just starting.
    await endProcesses(guardian, () => processesOf([guardian.id]), ["SIGKILL"]);
    process.exit(0);
  })();
  return ending;
}

/** When the shells are to end if nobody comes back. */
function expiry(guardian: Guardian): number {
  const { idleMs, busyMs } = guardian.life ?? UNCLAIMED;
  const busy = panes(guardian).some((pane) => runningIn(pane) || (pane.shell && personRuns(pane.shell)));
  return busy ? guardian.heldAt + busyMs : Math.max(guardian.heldAt, guardian.activeAt) + idleMs;
}

let timer: Timer | undefined;

/** Called at the start and whenever a client leaves. It looks again while unheld, since a command may end. */
export function reviewLife(guardian: Guardian): void {
  clearTimeout(timer);
  if ([...guardian.clients].some(({ holds }) => holds)) return;
  const left = expiry(guardian) - Date.now();
  if (left <= 0) void shutDown(guardian, "the shells were left unused");
  else timer = setTimeout(reviewLife, Math.min(left, 60_000, (guardian.life ?? UNCLAIMED).idleMs), guardian);
}
