// People who have joined a terminal. A slow one is skipped and redrawn later, so it never holds a command up.
import { excerpt } from "../output/excerpt.ts";
import { DEFAULT_SIZE, feed, replay, resizeScreen } from "../output/screen.ts";
import type { TerminalSize } from "../output/xterm.ts";
import type { Methods } from "../protocol.ts";
import { inLineMode } from "./pty.ts";
import type { Command, GuardianClient, Pane } from "./state.ts";

const MAX_BACKLOG_BYTES = 1 << 20;
const MAX_SIZE: TerminalSize = { columns: 500, rows: 200 };
const SHOWN_COMMAND = 4000;
const UNREAD_END_BYTES = 48 << 10;

function send(client: GuardianClient, bytes: Buffer): void {
  const { viewing, wire } = client;
  if (!viewing || viewing.behind) return;
  if (viewing.queued) viewing.queued.push(Buffer.from(bytes));
  else if (wire.backlog() > MAX_BACKLOG_BYTES) viewing.behind = true;
  else wire.send({ event: "show", data: bytes.toString("latin1") });
}

export function show(pane: Pane, bytes: Buffer): void {
  feed(pane.screen, bytes);
  pane.midLine = bytes.at(-1) !== 10;
  for (const viewer of pane.viewers) send(viewer, bytes);
}

/** A killed editor leaves its modes on, whether it was the model's or the person's. */
function leaveAlternate(pane: Pane): void {
  if (pane.screen.alternate) show(pane, Buffer.from("\x1b[?1049l\x1b[?1000l\x1b[?1002l\x1b[?1006l\x1b[?25h\x1b[m"));
  pane.screen.alternate = false;
}

/** Shows the command where its alias was typed. The line editor's modes were on at the prompt, and end here. */
export function announce(pane: Pane, text: string): void {
  const shown = text
    .slice(0, SHOWN_COMMAND)
    .trimEnd()
    .replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f]/g, "?")
    .replaceAll("\n", "\r\n");
  const cut = text.length > SHOWN_COMMAND ? "…" : "";
  leaveAlternate(pane);
  show(pane, Buffer.from(`\x1b[?2004l\x1b[?1l\r\x1b[K\x1b[0;1m$ ${shown}${cut}\x1b[m\r\n`));
}

/** A line from Belay itself. */
export function tell(pane: Pane, text: string): void {
  show(pane, Buffer.from(`\r\n\x1b[0;2m[${text}]\x1b[m\r\n`));
}

/** Readies the screen for the prompt. Output may end within a line. */
export function tidyScreen(pane: Pane): void {
  leaveAlternate(pane);
  // A row of spaces wraps only if the cursor is not at the left edge.
  if (pane.midLine) show(pane, Buffer.from(`${" ".repeat(pane.screen.size.columns)}\r\x1b[K`));
}

/** Draws the screen so far, then whatever arrived while that was being made. */
export async function redraw(client: GuardianClient, banner?: string): Promise<void> {
  const { viewing } = client;
  if (!viewing || viewing.queued) return;
  const queued: Buffer[] = [];
  Object.assign(viewing, { behind: false, queued });
  const screen = await replay(viewing.pane.screen);
  viewing.queued = undefined;
  // At the right, where it hides the least. The person's own screen is scrolled away, not erased.
  const { columns, rows } = viewing.pane.screen.size;
  const label = banner ? `\x1b7\x1b[1;${Math.max(1, columns - banner.length)}H\x1b[0;7m${banner}\x1b8` : "";
  const drawn = `\x1b[?1047l\x1b[m${"\r\n".repeat(rows)}\x1b[H\x1b[J${screen}${label}`;
  send(client, Buffer.concat([Buffer.from(drawn), ...queued]));
}

/** A terminal that does not know its size reports zero. */
export function resizePane(pane: Pane, columns: number, rows: number): void {
  const size = {
    columns: columns >= 2 ? Math.min(MAX_SIZE.columns, Math.floor(columns)) : DEFAULT_SIZE.columns,
    rows: rows >= 2 ? Math.min(MAX_SIZE.rows, Math.floor(rows)) : DEFAULT_SIZE.rows,
  };
  if (size.columns === pane.screen.size.columns && size.rows === pane.screen.size.rows) return;
  resizeScreen(pane.screen, size);
  pane.shell?.pty.resize(size);
  for (const { wire } of pane.viewers) wire.send({ event: "size", ...size });
}

export function leave(client: GuardianClient): void {
  const pane = client.viewing?.pane;
  pane?.viewers.delete(client);
  if (pane && ![...pane.viewers].some(({ keepsAlive }) => keepsAlive))
    resizePane(pane, DEFAULT_SIZE.columns, DEFAULT_SIZE.rows);
}

/** The two ends of what the model has not read, for a person. */
export async function unreadOf(pane: Pane, command: Command): Promise<Methods["unread"]["result"]> {
  const { log, delivered, memo, scriptPath } = command;
  const { length } = log;
  // With no limit on characters, nothing is written to a file.
  const text = async (from: number, to: number): Promise<string> =>
    (await excerpt(log, [from, to], pane.screen.size, { characters: Infinity, tempDir: "" }, scriptPath)).head;
  if (length - delivered <= 2 * UNREAD_END_BYTES) return { head: await text(delivered, length), memo };
  const head = await text(delivered, delivered + UNREAD_END_BYTES);
  return { head, tail: await text(length - UNREAD_END_BYTES, length), memo };
}

/** A person's keys go to the running command or the prompt. They are dropped while the guardian starts or ends a command. */
export function personTypes(pane: Pane, keys: string): void {
  const { shell } = pane;
  if (!shell || (shell.phase !== "idle" && shell.phase !== "running")) return;
  if (shell.phase === "idle") {
    if (!shell.person) shell.editsLines ||= !inLineMode(shell.pty);
    const entered = Boolean(shell.person?.entered) || /[\r\n]/.test(keys);
    shell.person = { entered, halfTyped: !/[\r\n\x03]$/.test(keys), at: performance.now() };
  }
  shell.pty.write(Buffer.from(keys, "latin1"));
}
