// Hands out a command's new output. It counts as read only when the client says that the reply has left.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { excerpt } from "../output/excerpt.ts";
import { gap, read, release } from "../output/log.ts";
import { redrawsScreen, unfinishedBytes } from "../output/render.ts";
import { screenText } from "../output/screen.ts";
import { type Delivery, type Output, type Report, UNSURE_OUTPUT, type Wait } from "../protocol.ts";
import { personRuns } from "./readiness.ts";
import { type Command, type Guardian, type GuardianRequest, jobOf, nextChange, type Pane, wake } from "./state.ts";
import { type WaitResult, waitOn } from "./waiting.ts";

/** Output this fresh is probably in the middle of its line. */
const FLOWING_MS = 20;
const TAIL_BYTES = 64 << 10;
/** How long another request may hold a command's output before its server is taken to be stuck. */
const CLAIM_MS = 10_000;

function addReader(guardian: Guardian, command: Command, request: GuardianRequest): void {
  command.readers++;
  request.onSettle.push(() => {
    command.readers--;
    wake(guardian);
  });
}

export function statusOf(command: Command, waiting: boolean): Omit<Report, "output"> {
  const { endDelivered, memo, leftJobApart, jobGroups } = command;
  const status = command.end ? "exited" : waiting ? "waiting" : "running";
  return { ...jobOf(command), ...command.end, status, repeated: endDelivered, memo, leftJobApart, jobGroups };
}

/** Where a running command's output can be cut, and whether it only makes sense as a screen. */
function deliverable(pane: Pane, command: Command, outcome: WaitResult): { to: number; redraws: boolean } {
  const { log, delivered } = command;
  const from = Math.max(delivered, log.length - TAIL_BYTES, gap(log)[1]);
  const tail = read(log, from, log.length);
  const flowing = outcome === "over" && performance.now() - command.activeAt < FLOWING_MS;
  const lineEnd = flowing ? tail.lastIndexOf(10) + 1 : 0;
  const redraws = redrawsScreen(tail.toString("latin1"), pane.screen.size);
  return { to: from + (lineEnd && !redraws ? lineEnd : tail.length - unfinishedBytes(tail)), redraws };
}

/** Adds the screen to the output. If the output drew that screen, only its lines that have scrolled off are kept. */
function withScreen(output: Output, screen: string, redrawn: boolean): Output {
  const { head, cut } = output;
  if (cut) return { ...output, cut: { ...cut, tail: `${cut.tail}\n${screen}` }, screen: true };
  const above = redrawn ? head.trimEnd().split("\n").slice(0, -screen.split("\n").length).join("\n") : head;
  return { ...output, head: above + (above && !above.endsWith("\n") ? "\n" : "") + screen, screen: true };
}

async function claim(
  pane: Pane,
  command: Command,
  outcome: WaitResult,
  wait: Wait,
  request: GuardianRequest,
): Promise<Report> {
  const status = statusOf(command, outcome === "waiting");
  const { activeAt, log, end } = command;
  const repeats = wait.repeatable && command.endDelivered && !log.released;
  const { to, redraws } = end ? { to: log.length, redraws: false } : deliverable(pane, command, outcome);
  command.claimed = true;
  request.onSettle.push((arrived, memo) => {
    command.claimed = false;
    if (!arrived) return;
    command.delivered = Math.max(command.delivered, to);
    command.memo = end ? undefined : memo;
    command.toldWaitingAt = outcome === "waiting" ? activeAt : undefined;
    command.endDelivered ||= Boolean(end);
    if (!end || wait.repeatable) return;
    command.lastScreen = undefined;
    release(log);
  });
  // Taken first, so that it shows the same moment as the log.
  const shown = end ? command.lastScreen : pane.screen.alternate || redraws ? screenText(pane.screen) : undefined;
  const output = await excerpt(log, [repeats ? 0 : command.delivered, to], pane.screen.size, wait, command.scriptPath);
  const screen = (await shown)?.trimEnd();
  return { ...status, output: screen === undefined ? output : withScreen(output, screen, redraws) };
}

/** Waits on the pane's latest command, then reports it after any earlier results that nobody has read. */
export async function deliver(guardian: Guardian, pane: Pane, wait: Wait, request: GuardianRequest): Promise<Delivery> {
  const command = pane.commands.at(-1);
  const reports: Report[] = [];
  if (command && !request.cancelled) {
    addReader(guardian, command, request);
    const outcome = await waitOn(guardian, pane, command, wait, request);
    // Nothing may be awaited between the end of this loop and the claim, or two requests could claim the same output.
    const deadline = performance.now() + CLAIM_MS;
    while (command.claimed && !request.cancelled && performance.now() < deadline)
      await nextChange(guardian, CLAIM_MS / 10);
    const earlier = pane.commands.slice(0, Math.max(0, pane.commands.indexOf(command)));
    const unread = request.cancelled ? [] : earlier.filter((other) => !other.endDelivered && !other.readers);
    for (const other of unread) addReader(guardian, other, request);
    const wanted = request.cancelled ? [] : [...unread, command];
    reports.push(...(await Promise.all(wanted.map((each) => claim(pane, each, outcome, wait, request)))));
  }
  const notices = request.cancelled ? [] : [...guardian.notices];
  guardian.notices = new Set(request.cancelled ? guardian.notices : []);
  request.onSettle.push((arrived) => {
    if (!arrived) for (const notice of notices) guardian.notices.add(notice);
  });
  request.sent = { reports, tempDir: wait.tempDir };
  return { reports, notices, cwd: pane.cwd, person: pane.shell && personRuns(pane.shell) };
}

const textOf = ({ output: { head, cut } }: Report): string => (cut ? `[in ${cut.file}]\n` : head);

/**
 * A reply that was being written when its server died has almost surely arrived, so it is not repeated. In case it has
 * not, its output is saved to a file that the next reply names. Returns false if that failed.
 */
export function keepUnsure(guardian: Guardian, requests: GuardianRequest[]): boolean {
  const sent = requests.flatMap((request) => request.sent ?? []);
  const text = sent.flatMap(({ reports }) => reports.map(textOf)).join("");
  if (!sent[0] || !text) return true;
  const path = join(sent[0].tempDir, UNSURE_OUTPUT);
  try {
    // Exclusive, since a sandboxed command could have put a link at this name.
    rmSync(path, { force: true });
    writeFileSync(path, text, { flag: "wx", mode: 0o600 });
    guardian.notices.add("reply-unsure");
    return true;
  } catch {
    return false;
  }
}
