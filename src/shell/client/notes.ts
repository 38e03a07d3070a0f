// Puts Belay's own lines into a person's terminal, between the bytes of the pane that it shows.

/** A program that has been silent this long is taken not to be in the middle of an escape sequence or a character. */
const QUIET_MS = 30;
const MOST_WAITING = 50;
const SCREEN_SWITCH = /\x1b\[\?(?:1049|1047|47)([hl])/g;

export interface NotingScreen {
  /** Shows the pane's bytes, given as Latin-1. */
  show(data: string): void;
  /** The line must have no control character. It waits while a full-screen program runs. */
  note(line: string): void;
}

/** Opens a row above the cursor's, so that a prompt and what was typed at it stay as the shell believes them to be. */
const inserted = (line: string): string => `\x1bD\x1b[A\x1b7\x1b[L\r\x1b[?7l\x1b[0;36m${line}\x1b[?7h\x1b8\x1b[B`;

export function notingScreen(write: (bytes: Buffer) => void): NotingScreen {
  let [waiting, last, alternate] = [[] as string[], "", false];
  let timer: Timer | undefined;
  function flush(): void {
    if (!alternate && waiting.length) write(Buffer.from(waiting.splice(0).map(inserted).join("")));
  }
  function flushWhenQuiet(): void {
    clearTimeout(timer);
    if (last.endsWith("\n")) flush();
    else if (waiting.length) timer = setTimeout(flush, QUIET_MS);
  }
  return {
    show(data) {
      write(Buffer.from(data, "latin1"));
      for (const [, state] of (last + data).matchAll(SCREEN_SWITCH)) alternate = state === "h";
      last = (last + data).slice(-8);
      flushWhenQuiet();
    },
    note(line) {
      waiting = [...waiting.slice(1 - MOST_WAITING), line];
      flushWhenQuiet();
    },
  };
}
