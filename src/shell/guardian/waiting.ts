// Waits until a command ends, asks for input or prints what the caller is waiting for.
import { gap, read } from "../output/log.ts";
import { plainText } from "../output/render.ts";
import { view } from "../output/screen.ts";
import type { Wait } from "../protocol.ts";
import { awaitsInput } from "./os.ts";
import { type Command, type Guardian, nap, type Pane } from "./state.ts";

const QUIET_MS = 60;
const SECOND_PROBE_MS = 25;
const MAX_PROBE_MS = 400;
const PATTERN_MS = 10;
/** How far back a match may begin in output that has been searched already. */
const OVERLAP_BYTES = 8192;
const SEARCH_BYTES = 1 << 20;

export type Outcome = "over" | "waiting" | "matched";

export async function screenText(pane: Pane): Promise<string> {
  const { rows } = await view(pane.screen, false);
  return rows.map(({ text }, y) => (rows[y + 1]?.wrapped ? text : `${text.trimEnd()}\n`)).join("");
}

/** Gives a function that says whether output that is still undelivered matches. Each byte is searched about once. */
function searcher(pane: Pane, command: Command, pattern: RegExp): () => Promise<boolean> {
  let [searched, searchedAt] = [command.delivered, command.toldWaitingAt];
  return async () => {
    const { log } = command;
    while (!command.endDelivered && searched < log.length) {
      const [gapStart, gapEnd] = gap(log);
      const wanted = Math.max(command.delivered, searched - OVERLAP_BYTES);
      const from = wanted + SEARCH_BYTES > gapStart ? Math.max(wanted, gapEnd) : wanted;
      searched = Math.min(log.length, from + SEARCH_BYTES);
      const bytes = read(log, from, searched);
      const lineStart = from === command.delivered ? 0 : bytes.subarray(0, OVERLAP_BYTES / 2).indexOf(10) + 1;
      if (pattern.test(plainText(bytes.toString("utf8", lineStart)))) return true;
    }
    if (!pane.screen.alternate || searchedAt === command.activeAt) return false;
    searchedAt = command.activeAt;
    return pattern.test(await screenText(pane));
  };
}

export function probe(pane: Pane, command: Command): boolean {
  const { shell } = pane;
  if (shell?.phase !== "running" || command.end || pane.screen.answer || pane.screen.behindBytes) return false;
  return awaitsInput(shell.pty.pid, shell.pty.localFlags());
}

export async function waitOn(
  guardian: Guardian,
  pane: Pane,
  command: Command,
  wait: Wait,
  request: { cancelled: boolean },
): Promise<Outcome> {
  const deadline = performance.now() + wait.ms;
  const matches = wait.pattern === undefined ? undefined : searcher(pane, command, new RegExp(wait.pattern, "m"));
  let [probeAt, suspected] = [0, -1];
  while (!command.end && !request.cancelled) {
    if (matches && (await matches())) return "matched";
    const now = performance.now();
    const { activeAt } = command;
    const told = command.toldWaitingAt === activeAt;
    if (now - activeAt >= QUIET_MS && (now >= probeAt || now >= deadline)) {
      const asking = probe(pane, command);
      // A watcher that takes keys always waits for input. Someone who knows that and waits for a pattern keeps waiting.
      if (asking && (now >= deadline || ((told || suspected === activeAt) && !(matches && told)))) return "waiting";
      probeAt = now + (asking && !told ? SECOND_PROBE_MS : Math.min(MAX_PROBE_MS, (now - activeAt) / 3));
      suspected = asking ? activeAt : -1;
    }
    if (now >= deadline) break;
    const next = Math.min(deadline, Math.max(probeAt, activeAt + QUIET_MS), matches ? now + PATTERN_MS : Infinity);
    if (!command.end) await nap(guardian, Math.max(1, next - now));
  }
  return "over";
}
