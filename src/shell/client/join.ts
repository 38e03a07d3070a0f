// Connects the person's own terminal to one of a thread's.

import { Refusal } from "../../runtime/refusal.ts";
import { connectGuardian } from "./link.ts";
import { notingScreen } from "./notes.ts";

const DETACH_KEY = 0x1d;
/** Leaves the alternate screen without moving the cursor, and turns off every mode that a program may have left on. */
const RESET =
  "\x1b7\x1b[?1047l\x1b[r\x1b8\x1b[?1l\x1b>\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1006l\x1b[?2004l" +
  "\x1b[>4;0m\x1b[<u\x1b[4l\x1b[?7h\x1b[?25h\x1b(B\x1b[m";

/** Node's raw mode leaves newline translation on, which would misplace a full-screen program's cursor. */
const stty = (...args: string[]): string =>
  Bun.spawnSync(["stty", ...args], { stdin: "inherit" })
    .stdout.toString()
    .trim();

/** Resolves, with the terminal restored, to the reason for leaving. `followNotes` is given the way to add a line. */
export async function joinTerminal(
  threadId: string,
  background: string | undefined,
  passive: boolean,
  followNotes: (note: (line: string) => void) => void,
): Promise<string> {
  const { stdin, stdout } = process;
  const left = Promise.withResolvers<string>();
  const screen = notingScreen((bytes) => stdout.write(bytes));
  const link = await connectGuardian(threadId, (event) => {
    if (event.event === "show") screen.show(event.data);
    if (event.event === "closed") left.resolve(`Detached: ${event.reason}.`);
  });
  if (!link) throw new Refusal(`Thread ${threadId} has no live shell. belay list shows those that do.`);
  const size = (): [number, number] => [stdout.columns, stdout.rows];
  const detached = `Detached from ${threadId}. Its shells keep running.`;
  void link.closed.then(() => left.resolve("Detached: the thread's guardian ended."));
  for (const signal of ["SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT"]) process.on(signal, () => left.resolve(detached));
  const modes = stty("-g");
  stty("raw", "-echo", "-iexten");
  try {
    const banner = passive
      ? undefined
      : `Attached to ${threadId}${background ? ` ${background}` : ""}. Ctrl-] detaches.`;
    followNotes(screen.note);
    await link.ask("attach", { background, passive, banner, size: passive ? undefined : size() });
    stdout.on("resize", () => link.send({ resize: size() }));
    stdin.on("data", (keys: Buffer) => {
      const end = passive ? -1 : keys.indexOf(DETACH_KEY);
      if (end) link.send({ keys: keys.toString("latin1", 0, end < 0 ? keys.length : end) });
      if (end >= 0) left.resolve(detached);
    });
    for (const event of ["end", "error"]) stdin.on(event, () => left.resolve(detached));
    return await left.promise;
  } finally {
    link.close();
    stdout.write(`${RESET}\r\n`);
    stty(modes);
  }
}
