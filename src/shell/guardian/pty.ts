// The one place that touches Bun's PTY.
import { readdirSync, readSync } from "node:fs";
import { LINUX } from "../../runtime/platform.ts";
import { listProcesses, readProc } from "../../runtime/processes.ts";
import { waitAtMost } from "../../runtime/timeout.ts";
import type { TerminalSize } from "../output/xterm.ts";

export const TTY_FLAGS = LINUX ? { icanon: 0x2, echo: 0x8, ixon: 0x400 } : { icanon: 0x100, echo: 0x8, ixon: 0x200 };

/** After the process has exited, how long its last output may take when others still hold the terminal open. */
const LAST_OUTPUT_MS = 30;
/** Enough reads for all that the kernel buffers for a terminal. A job may go on writing for ever. */
const LAST_READS = 32;
const MODES = ["inputFlags", "outputFlags", "localFlags"] as const;

export interface Pty {
  pid: number;
  write(data: string | Buffer): void;
  resize(size: TerminalSize): void;
  localFlags(): number;
  /** Passes on output that has been written but has not been announced yet. False if there was none. */
  pullOutput(): boolean;
  /** Puts back the modes that the terminal started with. */
  restoreModes(): void;
  kill(): void;
  close(): void;
  /** The exit code, once the output has arrived. Jobs may hold the terminal open, so its end of file is not enough. */
  exited: Promise<number>;
}

export const inLineMode = (pty: Pty): boolean => Boolean(pty.localFlags() & TTY_FLAGS.icanon);

/** Read from a terminal of their own, since a shell starts changing its modes at once. */
function freshModes(): number[] {
  const terminal = new Bun.Terminal({});
  // With flow control on, a stray Ctrl-S would hold back every mark.
  terminal.inputFlags &= ~TTY_FLAGS.ixon;
  const modes = MODES.map((name) => terminal[name]);
  terminal.close();
  return modes;
}

const NON_BLOCKING = 0o4000;

/** This process's end of the terminal with this number. Bun does not expose it. */
function masterOf(index: string): number | undefined {
  return readdirSync("/proc/self/fd")
    .map(Number)
    .find((fd) => {
      const [, flags = "", found] = /^flags:\s*(\d+).*^tty-index:\s*(\d+)/ms.exec(readProc(`self/fdinfo/${fd}`)) ?? [];
      return found !== undefined && found === index && Number.parseInt(flags, 8) & NON_BLOCKING;
    });
}

/** Linux moves output to the master in a kernel worker, which a busy machine delays by many ms. A read waits for it. */
function pendingOutput(index: string | undefined): Buffer | undefined {
  const [fd, bytes] = [index === undefined ? undefined : masterOf(index), Buffer.alloc(4096)];
  try {
    return fd === undefined ? undefined : bytes.subarray(0, readSync(fd, bytes));
  } catch {
    // Nothing is pending.
    return undefined;
  }
}

export function openPty(
  program: { argv: string[]; env: Record<string, string>; cwd: string },
  size: TerminalSize,
  onData: (bytes: Buffer) => void,
): Pty {
  const endOfFile = Promise.withResolvers<void>();
  const child = Bun.spawn(program.argv, {
    cwd: program.cwd,
    env: program.env,
    terminal: {
      cols: size.columns,
      rows: size.rows,
      data: (_, data) => onData(Buffer.from(data.buffer, data.byteOffset, data.length)),
      exit: () => endOfFile.resolve(),
    },
  });
  const terminal = child.terminal as Bun.Terminal;
  const modes = freshModes();
  const index = LINUX ? listProcesses(child.pid)[0]?.terminal?.split("/").at(-1) : undefined;
  function pullOutput(): boolean {
    const bytes = terminal.closed ? undefined : pendingOutput(index);
    if (bytes?.length) onData(bytes);
    return Boolean(bytes?.length);
  }
  return {
    pid: child.pid,
    write: (data) => void (terminal.closed || terminal.write(data)),
    resize: ({ columns, rows }) => void (terminal.closed || terminal.resize(columns, rows)),
    localFlags: () => terminal.localFlags,
    pullOutput,
    restoreModes() {
      for (const [at, name] of MODES.entries()) {
        if (terminal[name] !== modes[at]) terminal[name] = modes[at] as number;
      }
    },
    kill: () => child.kill("SIGKILL"),
    close: () => terminal.close(),
    exited: child.exited.then(async (code) => {
      const isLate = (await waitAtMost(LAST_OUTPUT_MS, endOfFile.promise)) === "late";
      for (let reads = 0; isLate && reads < LAST_READS && pullOutput(); reads++);
      return code;
    }),
  };
}
