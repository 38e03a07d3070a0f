// Background commands, each in a shell of its own.
import { rmSync } from "node:fs";
import { Refusal } from "../../runtime/refusal.ts";
import { brief } from "../../text/strings.ts";
import { gap, read, release } from "../output/log.ts";
import { plainText } from "../output/render.ts";
import { createScreen } from "../output/screen.ts";
import type { Ending, Launch, Methods, Wait } from "../protocol.ts";
import { addCommand, failCommand, type PaneCommand, trigger } from "./commands.ts";
import { closePane, startedBy, startShell, whileJobsRun } from "./shells.ts";
import {
  type Command,
  createPane,
  type Guardian,
  type GuardianRequest,
  jobOf,
  type Pane,
  runningIn,
  until,
} from "./state.ts";

const MAX_BACKGROUND = 32;
const KEPT_RESULTS = 64;
/** A screen takes much memory, and only those of the latest results are likely to be looked at. */
const KEPT_SCREENS = 8;
const ENDING_BYTES = 4000;

export function paneFor(guardian: Guardian, background: string | undefined): Pane {
  const pane = background === undefined ? guardian.main : guardian.background.get(background);
  if (pane) return pane;
  const known = [...guardian.background]
    .slice(-10)
    .map(([id, { commands }]) => `${id} (${brief(commands[0]?.text ?? "", 40)})`);
  const next = known.length
    ? `Use one of: ${known.join(", ")}.`
    : "This thread has none; start one with is_background.";
  throw new Refusal(`There is no background command ${brief(background ?? "", 40)}. ${next}`);
}

function forgetOldResults(guardian: Guardian): void {
  const ended = [...guardian.background].filter(([, pane]) => !pane.shell && !runningIn(pane));
  for (const [id, pane] of ended.slice(0, -KEPT_RESULTS)) {
    if (pane.commands.some(({ readers }) => readers)) continue;
    for (const { log } of pane.commands) release(log);
    guardian.background.delete(id);
  }
  for (const [, pane] of ended.slice(0, -KEPT_SCREENS)) pane.screen = createScreen();
}

async function runAlone(guardian: Guardian, pane: Pane, command: Command, request: PaneCommand): Promise<void> {
  await pane.starting;
  const { shell } = pane;
  if (!shell) return failCommand(guardian, pane, pane.failure ?? "");
  command.startedAt = Date.now();
  trigger(guardian, pane, shell, request);
  await until(guardian, () => command.end);
  await until(guardian, () => pane.shell?.phase !== "closing", 1000);
  for (const { wire } of pane.viewers) wire.send({ event: "closed", reason: "the background command has ended" });
  // `server &` ends at once, and closing its terminal would end the job.
  await whileJobsRun(() => pane.shell === shell && startedBy(command, shell).length > 0);
  if (pane.shell === shell) await closePane(guardian, pane);
}

/** A command counts towards the limit while it runs, and while a job that it left does. */
function occupiesPlace({ commands: [command], shell }: Pane, exact: boolean): boolean {
  if (!command?.end) return true;
  return shell !== undefined && (!exact || startedBy(command, shell).length > 0);
}

export function startBackground(guardian: Guardian, launch: Launch, request: PaneCommand): Pane {
  const occupied = (exact: boolean): string[] =>
    [...guardian.background].flatMap(([name, pane]) => (occupiesPlace(pane, exact) ? name : []));
  const names = occupied(false).length >= MAX_BACKGROUND ? occupied(true) : [];
  if (names.length >= MAX_BACKGROUND) {
    rmSync(launch.folder, { recursive: true, force: true });
    throw new Refusal(
      `A thread runs at most ${MAX_BACKGROUND} background commands, counting those whose & jobs still run. ` +
        `First kill one of: ${names.join(" ")}.`,
    );
  }
  const pane = { ...createPane(), cwd: launch.cwd };
  // With a part of the guardian's own id, so that an id from before a restart never names another command.
  const name = `bg${++guardian.lastBackground}${guardian.id.replace(/\d/g, "").slice(0, 2)}`;
  const command = addCommand(guardian, pane, { ...request, background: name });
  guardian.background.set(name, pane);
  startShell(guardian, pane, launch);
  void runAlone(guardian, pane, command, request).finally(() => forgetOldResults(guardian));
  return pane;
}

/** The background commands whose end no reply has carried, those that ended first at the front. */
function unreported(guardian: Guardian): { pane: Pane; command: Command }[] {
  return [...guardian.background.values()]
    .flatMap((pane) => pane.commands.map((command) => ({ pane, command })))
    .filter(({ command }) => command.end && !command.endDelivered)
    .sort((a, b) => (a.command.endedAt ?? 0) - (b.command.endedAt ?? 0));
}

/** Waits for the first background command to end. If none does in time, gives the one that has run longest. */
export async function firstToEnd(guardian: Guardian, wait: Wait, request: GuardianRequest): Promise<Pane> {
  if (wait.pattern !== undefined) throw new Refusal("wait_for needs the id of one background command, not any.");
  const running = (): Pane | undefined => [...guardian.background.values()].find(runningIn);
  const already = new Set(unreported(guardian).flatMap(({ command }) => (command.endAnnounced ? command : [])));
  const ended = (): Pane | undefined =>
    unreported(guardian).find(({ command }) => !already.has(command) && !command.claimed)?.pane;
  const first = running();
  await until(guardian, () => ended() || !running() || request.cancelled, wait.ms);
  const pane = ended() ?? running() ?? first ?? unreported(guardian)[0]?.pane;
  if (!pane)
    throw new Refusal("No background command is running or has an unread result. Start one with is_background.");
  return pane;
}

function endingOf({ pane, command }: { pane: Pane; command: Command }): Ending {
  const { log, end } = command;
  const bytes = read(log, Math.max(gap(log)[1], log.length - ENDING_BYTES), log.length);
  const tail = plainText(bytes.toString()).replaceAll(command.scriptPath ?? "script", "script");
  return { ...jobOf(command), exitCode: end?.exitCode ?? 0, tail, cwd: pane.cwd };
}

/** Each end is announced once. Its output stays unread. */
export function announceEndings(guardian: Guardian, request: GuardianRequest): Methods["endings"]["result"] {
  const news = unreported(guardian).filter(({ command }) => !command.endAnnounced);
  const taken = news.filter(({ command }) => !command.readers);
  for (const { command } of taken) {
    command.endAnnounced = true;
    request.onSettle.push((delivered) => {
      command.endAnnounced = delivered;
    });
  }
  return { endings: taken.map(endingOf), more: taken.length < news.length };
}
