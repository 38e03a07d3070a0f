// The server's side of the process that converts documents. It is a process, since ending a worker stops no WASM and
// frees no memory. It stays for the next document until it has been idle for a while.
import type { Subprocess } from "bun";
import { createQueue } from "../../runtime/queue.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { resource } from "../../runtime/resources.ts";
import { selfArgv } from "../../runtime/self.ts";
import { mebibytes } from "../../text/wording.ts";
import type { ConverterAnswer, ConverterJobs } from "./converter-process.ts";
import { MAX_CONVERT_MEMORY, MAX_CONVERT_SECONDS, OUT_OF_MEMORY } from "./limits.ts";

interface RunningConverter {
  child: Subprocess<"ignore", "pipe", "ignore">;
  idleTimer?: Timer;
  /** Ends the wait for the job that is under way. */
  settle?(answer: ConverterAnswer): void;
}

const IDLE_MS = 30_000;

/** Tests lower the limits, so that an ordinary document can pass them. */
const deadlineMs = (): number => Number(process.env.BELAY_CONVERT_MS ?? MAX_CONVERT_SECONDS * 1000);
const memoryCap = (): number => Number(process.env.BELAY_CONVERT_MEMORY ?? MAX_CONVERT_MEMORY);

function start(): RunningConverter {
  const child = Bun.spawn([...selfArgv(), "convert", String(process.pid), String(memoryCap())], {
    cwd: "/",
    // It gets none of the secrets that the environment may hold.
    env: { HOME: process.env.HOME },
    stdio: ["ignore", "pipe", "ignore"],
    serialization: "advanced",
    ipc: (answer) => converter.settle?.(answer),
    async onExit() {
      if (running.peek() === converter) running.close();
      const outOfMemory = (await child.stdout.text()).includes(OUT_OF_MEMORY);
      const error = outOfMemory ? `it needs over ${mebibytes(memoryCap())} of memory` : "the converter crashed on it";
      converter.settle?.({ error, spent: true });
    },
  });
  const converter: RunningConverter = { child };
  child.unref();
  return converter;
}

const running = resource(start, ({ child, idleTimer }) => {
  clearTimeout(idleTimer);
  child.kill("SIGKILL");
});

const queue = createQueue();

async function runJob(job: string, input: unknown, signal: AbortSignal): Promise<unknown> {
  signal.throwIfAborted();
  const converter = running.get();
  clearTimeout(converter.idleTimer);
  const { promise, resolve } = Promise.withResolvers<ConverterAnswer>();
  converter.settle = resolve;
  const stop = (): void => resolve({ error: `it took over ${deadlineMs() / 1000} s and was stopped`, spent: true });
  const timer = setTimeout(stop, deadlineMs());
  signal.addEventListener("abort", stop);
  converter.child.send({ job, input, deadlineMs: deadlineMs() });
  const answer = await promise;
  clearTimeout(timer);
  signal.removeEventListener("abort", stop);
  if (answer.spent) running.close();
  else converter.idleTimer = setTimeout(running.close, IDLE_MS).unref();
  signal.throwIfAborted();
  if ("error" in answer) throw new Refusal(answer.error);
  return answer.value;
}

/** Jobs run one at a time. A refusal's message is a clause about the file, such as "it is encrypted". */
export function convert<Job extends keyof ConverterJobs>(
  job: Job,
  input: Parameters<ConverterJobs[Job]>[0],
  signal: AbortSignal,
): ReturnType<ConverterJobs[Job]> {
  return queue.run(() => runJob(job, input, signal)) as never;
}
