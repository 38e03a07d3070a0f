// Starts a command, in the main shell or in the background.
import { rmSync } from "node:fs";
import { Refusal } from "../runtime/refusal.ts";
import { scriptFor } from "../shell/client/launch.ts";
import type { Link } from "../shell/client/link.ts";
import type { Launch } from "../shell/protocol.ts";
import { brief } from "../text/strings.ts";
import { sweepThreads } from "../threads/life.ts";
import type { Thread } from "../threads/thread.ts";
import { guardCommand } from "./guard.ts";
import { redactorFor } from "./guard-secrets.ts";
import { confinementOf, type Prepared, planShell, prepareShell, shellProgram, withGuardian } from "./shell-link.ts";
import { enterGate, joinQueue, type Place, turnWithin } from "./shell-order.ts";
import { awaitAnswer, replyWith, type UndoLabel, waitFor } from "./shell-reply.ts";
import { commandRefused, commandStarting, watchWorkspace } from "./shell-tracking.ts";
import type { Call, Reply } from "./tool.ts";

export const DEFAULT_WAIT_SECONDS = 15;
const MAX_COMMAND_BYTES = 1 << 20;
/** Long enough to catch a background command that fails at once. */
const BACKGROUND_MS = 700;
/** How long a background command lets a `cd` or `export` that was sent with it go first. */
const SENT_TOGETHER_MS = 250;

export interface CommandOptions {
  waitSeconds?: number;
  pattern?: string;
  undoLabel?: UndoLabel;
  /** `checkCommand` has passed it. */
  checked?: boolean;
}

export const waitMs = (call: Call, seconds: number = DEFAULT_WAIT_SECONDS): number =>
  1000 * Math.max(0, Math.min(seconds, call.settings.maxWaitSeconds));

const mayUseShell = ({ principal }: Call): boolean => principal.tools?.includes("BashCommand") ?? true;

function checkText(call: Call, command: string): void {
  if (!mayUseShell(call)) throw new Refusal("The operator does not allow commands here. Leave the command out.");
  if (command.length > MAX_COMMAND_BYTES / 3 && Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
    throw new Refusal("The command is over the limit of 1 MiB. Write it to a file with EditFiles, then run the file.");
  }
  if (command.includes("\0")) throw new Refusal("A shell cannot take a NUL character. Write it as printf '\\0'.");
}

/** Every refusal that does not depend on the shell, for a caller that must know before it acts. */
export async function checkCommand(call: Call, thread: Thread, command: string): Promise<void> {
  checkText(call, command);
  shellProgram(call);
  await guardCommand(call, thread, command);
}

/** Gets the shell and the first checkpoint ready while the model reads `Initialize`. Failures show at the first command. */
export function warmShell(call: Call, thread: Thread): void {
  void sweepThreads().catch(console.error);
  if (!mayUseShell(call)) return;
  const gate = enterGate(thread.id);
  void Promise.resolve(gate.turn)
    .then(() => Promise.all([prepareShell(call, thread, 0), watchWorkspace(call, thread)]))
    .catch(() => {})
    .finally(gate.leave);
}

function busy(call: Call, shell: Prepared): Refusal {
  const { job, person } = shell.state === "busy" ? shell : { job: undefined, person: false };
  const seconds = job && Math.round((Date.now() - job.startedAt) / 1000);
  const cause = job
    ? `still running \`${brief(redactorFor(call).redact(job.text))}\` (${seconds} s). Use status_check to wait, send_text to answer it, or kill`
    : person
      ? "in use by the person. Send the command again later"
      : shell.state === "busy"
        ? "busy in a prompt hook. Send the command again later, or use kill"
        : "busy with earlier calls. Send the command again";
  return new Refusal(`Not run: the shell is ${cause}; is_background runs a command beside it.`);
}

/** Sends the command, lets the next call in, and waits. Gives nothing if somebody else took the shell first. */
async function send(
  call: Call,
  thread: Thread,
  { link, launch, cwd, deadline }: { link: Link; launch?: Launch; cwd?: string; deadline: number },
  text: string,
  options: CommandOptions,
  started: () => void,
): Promise<Reply | undefined> {
  call.signal.throwIfAborted();
  const left = deadline - performance.now();
  const id = await commandStarting(call, thread, text, Boolean(launch));
  try {
    call.signal.throwIfAborted();
    const wait = waitFor(call, thread, Math.max(0, left), options.pattern);
    const expect = cwd === undefined ? undefined : { cwd, confinement: confinementOf(call, thread) };
    const pending = link.open("run", { id, text, script: scriptFor(text, shellProgram(call)), wait, launch, expect });
    started();
    const delivery = await awaitAnswer(call, pending);
    if (!("busy" in delivery)) return await replyWith(call, thread, pending, delivery, options.undoLabel);
  } catch (error) {
    if (!call.signal.aborted || error === call.signal.reason) commandRefused(id);
    throw error;
  }
  commandRefused(id);
  return undefined;
}

/** Waits for the command's turn and a free shell. Starting a shell does not count against the wait. */
async function freeShell(call: Call, thread: Thread, gate: Place, queue: Place, ms: number) {
  const [first] = await Promise.all([prepareShell(call, thread, 0), watchWorkspace(call, thread)]);
  const deadline = performance.now() + ms;
  if (first.state === "ready" && !queue.turn) return { ...first, deadline };
  gate.leave();
  const turn = await turnWithin(queue, ms, call.signal);
  call.signal.throwIfAborted();
  const shell = await prepareShell(call, thread, turn ? Math.max(0, deadline - performance.now()) : 0);
  if (shell.state === "busy" || !turn) throw busy(call, shell);
  return { ...shell, deadline };
}

/** A question to the person must not keep other calls from the shell. */
async function guard(call: Call, thread: Thread, command: string, gate: Place): Promise<void> {
  const asking = call.settings.confirm === "off" ? undefined : setTimeout(gate.leave, 500);
  await guardCommand(call, thread, command).finally(() => clearTimeout(asking));
}

export async function runCommand(
  call: Call,
  thread: Thread,
  command: string,
  options: CommandOptions = {},
): Promise<Reply> {
  checkText(call, command);
  const gate = enterGate(thread.id);
  await gate.turn;
  const queue = joinQueue(thread.id);
  const started = (): void => {
    queue.leave();
    gate.leave();
  };
  try {
    let shell = await freeShell(call, thread, gate, queue, waitMs(call, options.waitSeconds));
    for (let checkedIn = options.checked ? thread.cwd : undefined; ; ) {
      const before = performance.now();
      if (shell.cwd !== checkedIn) await guard(call, { ...thread, cwd: shell.cwd }, command, gate);
      checkedIn = shell.cwd;
      const deadline = shell.deadline + performance.now() - before;
      const reply = await send(call, thread, { ...shell, deadline }, command, options, started);
      if (reply) return reply;
      // Another server, or the person, took the shell first.
      const next = await prepareShell(call, thread, Math.max(0, deadline - performance.now()));
      if (next.state === "busy") throw busy(call, next);
      shell = { ...next, deadline };
    }
  } finally {
    started();
  }
}

export async function runInBackground(
  call: Call,
  thread: Thread,
  command: string,
  options: CommandOptions,
): Promise<Reply> {
  checkText(call, command);
  const gate = enterGate(thread.id);
  try {
    await gate.turn;
    const start = performance.now();
    const queue = joinQueue(thread.id);
    queue.leave();
    await turnWithin(queue, SENT_TOGETHER_MS, call.signal);
    const { link, launch } = await withGuardian(call, thread, async (link) => ({
      link,
      launch: await planShell(call, thread, link, "background"),
    }));
    await guard(call, { ...thread, cwd: launch.cwd }, command, gate).catch((error) => {
      rmSync(launch.folder, { recursive: true, force: true });
      throw error;
    });
    const asked = options.waitSeconds !== undefined || options.pattern !== undefined;
    const deadline = asked ? performance.now() + waitMs(call, options.waitSeconds) : start + BACKGROUND_MS;
    return (await send(call, thread, { link, launch, deadline }, command, options, gate.leave)) as Reply;
  } finally {
    gate.leave();
  }
}
