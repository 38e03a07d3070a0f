// Waits until a command ends, asks for input or prints what the caller is waiting for.
import { listProcesses } from "../../runtime/processes.ts";
import { gap, read } from "../output/log.ts";
import { createMatcher } from "../output/pattern.ts";
import { plainText } from "../output/render.ts";
import { screenText } from "../output/screen.ts";
import type { Wait } from "../protocol.ts";
import { awaitsInput } from "./blocked.ts";
import { type Command, type Guardian, nextChange, type Pane, reportError, wake } from "./state.ts";

/** A command is asked whether it waits for input only after this long without output. */
export const QUIET_MS = 60;
const SECOND_PROBE_MS = 25;
const MAX_PROBE_MS = 400;
const MARK_REPEAT_MS = 2000;
const PATTERN_MS = 10;
/** How far back a match may begin in output that has been searched already. */
const OVERLAP_BYTES = 8192;
const SEARCH_BYTES = 1 << 20;

/** `over`: the command has ended, the time is up, or the request was cancelled. */
export type WaitResult = "over" | "waiting" | "matched";

interface PatternSearch {
  matched: boolean;
  /** Some output has not been searched to its end yet. */
  busy: boolean;
  /** Starts on any new output, and returns at once. */
  advance(): void;
  stop(): void;
}

/** Searches the undelivered output beside the wait, so that a slow search never prolongs it. Each byte is searched about once. */
function createSearch(guardian: Guardian, pane: Pane, command: Command, pattern: string): PatternSearch {
  const matcher = createMatcher(pattern);
  const { log } = command;
  let [searchedTo, screenSearchedAt] = [command.delivered, command.toldWaitingAt];
  let stopped = false;
  const hasNewOutput = (): boolean => !stopped && !command.endDelivered && searchedTo < log.length;
  const hasNewScreen = (): boolean => !stopped && pane.screen.alternate && screenSearchedAt !== command.activeAt;

  function nextStretch(): string {
    const [gapStart, gapEnd] = gap(log);
    const wanted = Math.max(command.delivered, searchedTo - OVERLAP_BYTES);
    const from = wanted + SEARCH_BYTES > gapStart ? Math.max(wanted, gapEnd) : wanted;
    searchedTo = Math.min(log.length, from + SEARCH_BYTES);
    const bytes = read(log, from, searchedTo);
    const lineStart = from === command.delivered ? 0 : bytes.subarray(0, OVERLAP_BYTES / 2).indexOf(10) + 1;
    return plainText(bytes.toString("utf8", lineStart));
  }

  async function searchNew(): Promise<boolean> {
    while (hasNewOutput()) {
      if (await matcher.test(nextStretch())) return true;
      await new Promise(setImmediate);
    }
    if (!hasNewScreen()) return false;
    screenSearchedAt = command.activeAt;
    return matcher.test(await screenText(pane.screen));
  }

  async function run(): Promise<void> {
    search.busy = true;
    try {
      search.matched = await searchNew();
    } catch (error) {
      reportError(guardian, error);
      search.stop();
    }
    search.busy = false;
    if (search.matched) wake(guardian);
  }

  const search: PatternSearch = {
    matched: false,
    busy: false,
    advance() {
      if (!search.busy && !search.matched && (hasNewOutput() || hasNewScreen())) void run();
    },
    stop() {
      stopped = true;
      matcher.close();
    },
  };
  return search;
}

/** Whether the command waits for input at this instant. */
export function probe(pane: Pane, command: Command): boolean {
  const { shell } = pane;
  if (shell?.phase !== "running" || command.end || pane.screen.answer || pane.screen.behindBytes) return false;
  // An interrupt flushes the terminal, and may take the end's mark with it. The shell then reads until it repeats the mark.
  const justInterrupted = performance.now() - (command.interruptedAt ?? -Infinity) < MARK_REPEAT_MS;
  if (justInterrupted && listProcesses(shell.pty.pid)[0]?.foreground === shell.pty.pid) return false;
  // A shell that has finished the command reads too, and the mark that says so may still be on its way.
  return awaitsInput(shell.pty.pid, shell.pty.localFlags()) && !shell.pty.pullOutput();
}

export async function waitOn(
  guardian: Guardian,
  pane: Pane,
  command: Command,
  wait: Wait,
  request: { cancelled: boolean },
): Promise<WaitResult> {
  const unread = command.delivered < command.log.length;
  const deadline = performance.now() + Math.min(wait.ms, (unread ? wait.unreadMs : undefined) ?? wait.ms);
  const search = wait.pattern === undefined ? undefined : createSearch(guardian, pane, command, wait.pattern);
  // One probe can catch a program between two steps, so it takes two with no output in between.
  let [probeAt, suspectedAt] = [0, -1];
  try {
    while (!command.end && !request.cancelled) {
      search?.advance();
      if (search?.matched) return "matched";
      const now = performance.now();
      const { activeAt } = command;
      const told = command.toldWaitingAt === activeAt;
      if (now - activeAt >= QUIET_MS && (now >= deadline || (now >= probeAt && !search?.busy))) {
        const asking = probe(pane, command);
        // A test watcher that takes keys always waits for input. Once the caller has been told that, a wait for a pattern goes on.
        const isNews = told ? !search : suspectedAt === activeAt;
        if (asking && (now >= deadline || isNews)) return "waiting";
        probeAt = now + (asking && !told ? SECOND_PROBE_MS : Math.min(MAX_PROBE_MS, (now - activeAt) / 3));
        suspectedAt = asking ? activeAt : -1;
      }
      if (now >= deadline) break;
      const nextProbe = search?.busy ? deadline : Math.max(probeAt, activeAt + QUIET_MS);
      await nextChange(
        guardian,
        Math.max(1, Math.min(deadline, nextProbe, search ? now + PATTERN_MS : deadline) - now),
      );
    }
    return "over";
  } finally {
    search?.stop();
  }
}
