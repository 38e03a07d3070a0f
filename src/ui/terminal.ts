// One page's view of a live terminal. It joins the guardian passively and with no size, so it keeps no shell alive and
// never changes the screen that a model reads.
import { threadRedactor } from "../app/secrets.ts";
import { messageOf } from "../runtime/refusal.ts";
import { NO_REDACTOR } from "../secrets/redact.ts";
import { connectGuardian } from "../shell/client/link.ts";
import { createScreen, feed, resizeScreen, withEmulator } from "../shell/output/screen.ts";
import type { GuardianEvent } from "../shell/protocol.ts";
import { capitalized } from "../text/wording.ts";
import { findThread } from "../threads/thread.ts";
import { frameOf } from "./frame.ts";
import type { TerminalMessage, TerminalTarget } from "./protocol.ts";

const FRAME_MS = 25;
/** Frames take at most a fifth of the time, however fast a program prints. */
const PAUSE_FACTOR = 4;

export interface PageSocket<Message> {
  send(message: Message): void;
  /** Whether the page has yet to take what was sent before. */
  isBehind(): boolean;
  close(): void;
}

export interface SocketListener {
  message?(text: string): void;
  closed(): void;
}

export function watchTerminal(
  { thread: threadId, background, reveal }: TerminalTarget,
  socket: PageSocket<TerminalMessage>,
): SocketListener {
  const thread = findThread(threadId);
  const redactor = thread && !reveal ? threadRedactor(thread) : NO_REDACTOR;
  const screen = createScreen();
  let [changed, drawing, open] = [false, false, true];
  let drawn = Promise.resolve();

  async function draw(): Promise<void> {
    while (changed && open) {
      const began = performance.now();
      if (!socket.isBehind()) {
        changed = false;
        const frame = await withEmulator(screen, (terminal) => frameOf(terminal, redactor));
        screen.alternate = Boolean(frame.grid);
        socket.send(frame);
      }
      await Bun.sleep(Math.min(500, Math.max(FRAME_MS, PAUSE_FACTOR * (performance.now() - began))));
    }
    drawing = false;
  }

  async function end(reason: string): Promise<void> {
    await drawn;
    socket.send({ ended: reason });
    socket.close();
  }

  function onEvent(event: GuardianEvent): void {
    if (event.event === "closed") void end(`${capitalized(event.reason)}.`);
    if (event.event === "size") resizeScreen(screen, event);
    if (event.event !== "show") return;
    feed(screen, Buffer.from(event.data, "latin1"));
    changed = true;
    if (drawing) return;
    drawing = true;
    drawn = draw().catch(() => socket.close());
  }

  async function join() {
    const link = thread && (await connectGuardian(thread.id, onEvent));
    if (!link) return void end("This thread has no live shell. Its next command starts one.");
    void link.closed.then(() => end("The thread's shells have ended."));
    await link.ask("attach", { background, passive: true }).catch(() => end("That command's terminal is gone."));
    return link;
  }

  const joined = join().catch((error) => void end(messageOf(error)));
  return {
    message: (keys) => void joined.then((link) => link?.send({ keys: Buffer.from(keys).toString("latin1") })),
    closed() {
      open = false;
      void joined.then((link) => link?.close());
    },
  };
}
