// Keeps an interpreter running between edits, since starting one costs more than the edit.
import type { Subprocess } from "bun";

/** Gives the answer to each text. Rejects if the program dies or is too slow; the next call starts another. */
export type Resident = (texts: string[]) => Promise<string[]>;

const IDLE_MS = 30_000;

interface Running {
  child: Subprocess<"pipe", "pipe", "ignore">;
  output: ReadableStreamDefaultReader<Uint8Array>;
}

function start(argv: string[]): Running {
  // Nothing of the user's reaches it: no variable (BASH_ENV, PYTHONPATH), and no folder to load code from.
  const env = { PATH: "/dev/null", LC_ALL: "C" };
  const child = Bun.spawn(argv, { cwd: "/", env, stdin: "pipe", stdout: "pipe", stderr: "ignore", detached: true });
  child.unref();
  return { child, output: child.stdout.getReader() as Running["output"] };
}

/**
 * The program reads a line with a number and then that many bytes, and ends each answer with a NUL. It exits when its
 * input closes, so it never outlives the server.
 */
export function resident(argv: string[], deadlineMs: number): Resident {
  let running: Running | undefined;
  let idle: Timer | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  function end(): void {
    const child = running?.child;
    running = undefined;
    if (!child || child.exitCode !== null || child.signalCode) return;
    try {
      // The whole group, since bash parses in a subshell.
      process.kill(-child.pid, "SIGKILL");
    } catch {
      // It has just ended by itself.
    }
  }

  async function ask(texts: string[]): Promise<string[]> {
    clearTimeout(idle);
    if (running?.child.killed) end();
    running ??= start(argv);
    const { child, output } = running;
    const late = setTimeout(end, deadlineMs);
    try {
      const request = texts.map((text) => `${Buffer.byteLength(text)}\n${text}`).join("");
      await Promise.all([child.stdin.write(request), child.stdin.flush()]);
      for (let received = Buffer.alloc(0); ; ) {
        const { value } = await output.read();
        if (!value) throw new Error(`${argv[0]} gave no answer`);
        received = Buffer.concat([received, value]);
        const answers = received.toString().split("\0");
        if (answers.length > texts.length) return answers.slice(0, -1);
      }
    } catch (error) {
      end();
      throw error;
    } finally {
      clearTimeout(late);
      idle = setTimeout(end, IDLE_MS).unref();
    }
  }

  return (texts) => {
    const result = queue.then(() => ask(texts));
    queue = result.catch(() => {});
    return result;
  };
}
