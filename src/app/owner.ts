// Tells the owner from a model: what only a person may do is refused in a shell of Belay's.

import { LOCAL } from "../policy/principal.ts";
import { commandLines, listProcesses } from "../runtime/processes.ts";
import { Refusal } from "../runtime/refusal.ts";
import { HISTORY_CLOSED } from "../sandbox/rules.ts";
import { isInsideSandbox } from "../sandbox/support.ts";
import { findThread } from "../threads/thread.ts";
import type { TerminalReviewer } from "./review/reviewer.ts";

/**
 * No process can leave a sandbox. A shell without one is known by its variable, which `env -i` and `sudo` remove, or by
 * its guardian, which `setsid` leaves behind.
 */
export function inBelayShell(): boolean {
  if (isInsideSandbox() || process.env.BELAY_THREAD_ID) return true;
  for (let pid = process.ppid; pid > 1; pid = listProcesses(pid)[0]?.parent ?? 0) {
    if (commandLines(pid).some(([, line]) => /(belay[^/ ]*|main\.ts) guardian( |$)/.test(line))) return true;
  }
  return false;
}

/** The principal whose shell this runs in. Nothing in the owner's own terminal. */
export function shellPrincipal(): string | undefined {
  if (!inBelayShell()) return undefined;
  if (process.env[HISTORY_CLOSED]) {
    throw new Refusal(
      "Some files are kept from this shell, and Belay's history may hold copies of them. Use the Review and EditFiles " +
        "tools, or run this in a terminal of your own.",
    );
  }
  return findThread(process.env.BELAY_THREAD_ID ?? "")?.principal ?? LOCAL;
}

/** Who has run a subcommand that shows the history. */
export function terminalReviewer(reveal?: boolean): TerminalReviewer {
  const principal = shellPrincipal();
  if (reveal && principal)
    throw new Refusal("--reveal does not work from a Belay shell. Run it in a terminal of your own.");
  return { reveal, principal };
}
