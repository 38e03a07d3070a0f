// Background commands, each in a shell of its own.
import { rmSync } from "node:fs";
import { Refusal } from "../../runtime/refusal.ts";
import { brief } from "../../text/strings.ts";
import { append, release } from "../output/log.ts";
import { createScreen } from "../output/screen.ts";
import type { Launch } from "../protocol.ts";
import { addCommand, endCommand, type Order, trigger } from "./commands.ts";
import { startedBy } from "./kill.ts";
import { closePane, startShell } from "./shells.ts";
import { type Command, createPane, type Guardian, type Pane, runningIn, until } from "./state.ts";

const MAX_BACKGROUND = 32;
const KEPT_RESULTS = 64;
const DAY_MS = 86_400_000;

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

async function runAlone(guardian: Guardian, pane: Pane, command: Command, text: string): Promise<void> {
  await pane.starting;
  const { shell } = pane;
  if (!shell) {
    append(command.log, Buffer.from(pane.failure ?? ""));
    return endCommand(guardian, pane, { exitCode: 127, neverRan: true });
  }
  command.startedAt = Date.now();
  trigger(pane, shell, text);
  while (!(await until(guardian, () => command.end, DAY_MS)));
  // `server &` ends at once. Its shell stays for as long as the pane is kept, so that the job does.
  const leftJobs = pane.shell === shell && startedBy(command, shell).length > 0;
  await until(guardian, () => pane.shell?.phase !== "closing", 1000);
  if (!leftJobs && pane.shell === shell) await closePane(guardian, pane);
  for (const { wire } of pane.viewers) wire.send({ event: "closed", reason: "the background command has ended" });
}

function forgetOldResults(guardian: Guardian): void {
  const ended = [...guardian.background].filter(([, pane]) => !pane.shell && !runningIn(pane));
  for (const [id, pane] of ended.slice(0, -KEPT_RESULTS)) {
    if (pane.commands.some(({ readers }) => readers)) continue;
    for (const { log } of pane.commands) release(log);
    guardian.background.delete(id);
  }
  // An emulator is large, and only the latest results are likely to be looked at.
  for (const [, pane] of ended.slice(0, -8)) pane.screen = createScreen();
}

export function startBackground(guardian: Guardian, launch: Launch, order: Order): Pane {
  const live = [...guardian.background].filter(
    ([, pane]) => runningIn(pane) || (pane.shell && pane.shell.phase === "idle"),
  );
  if (live.length >= MAX_BACKGROUND) {
    rmSync(launch.folder, { recursive: true, force: true });
    const ids = live.map(([name]) => name).join(" ");
    throw new Refusal(`A thread runs at most ${MAX_BACKGROUND} background commands. First kill one of: ${ids}.`);
  }
  forgetOldResults(guardian);
  const pane = { ...createPane(), cwd: launch.cwd };
  // With a part of the guardian's own id, so that an id from before a restart never names another command.
  const name = `bg${++guardian.lastBackground}${guardian.id.replace(/\d/g, "").slice(0, 2)}`;
  const command = addCommand(guardian, pane, launch.folder, { ...order, background: name });
  guardian.background.set(name, pane);
  startShell(guardian, pane, launch);
  void runAlone(guardian, pane, command, order.text);
  return pane;
}
