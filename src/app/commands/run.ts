// Runs a command, in the main shell or in the background. Every command takes the same path:
//
//   wait for its turn and a free shell → plan (`plan.ts`) → a person's yes, if it is held → checkpoint (`life.ts`)
//   → send it to the guardian → wait → join the output with what it changed (`results.ts`)
import { rmSync } from "node:fs";
import { type Ticket, turnWithin } from "../../runtime/queue.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { confinementKey } from "../../sandbox/launch.ts";
import { scriptFor } from "../../shell/client/launch.ts";
import { type Link, LinkLost } from "../../shell/client/link.ts";
import type { Launch } from "../../shell/protocol.ts";
import { brief } from "../../text/strings.ts";
import { sweepThreads } from "../../threads/life.ts";
import { requireApproval } from "../approvals.ts";
import { withCwd } from "../calls.ts";
import type { Context } from "../context.ts";
import { watchWorkspace } from "./checkpoints.ts";
import { beginCommand, endCommand } from "./life.ts";
import { type CommandRequest, checkText, planCommand } from "./plan.ts";
import {
  answerTo,
  type LostShells,
  lostShells,
  resultOf,
  type ShellResult,
  type WaitOptions,
  waitFor,
  waitMs,
} from "./results.ts";
import { type PreparedShell, planShell, prepareShell, shellProgram, shellsOf, withGuardian } from "./shells.ts";

/** Long enough to catch a background command that fails at once. */
const BACKGROUND_MS = 700;
/** How long a background command lets a `cd` or `export` that was sent with it go first. */
const SENT_TOGETHER_MS = 250;

export interface RunRequest extends CommandRequest, WaitOptions {
  /** The reasons for a hold that a person has already agreed to in this call. */
  approved?: string[];
}

/** Gets the shell and the first checkpoint ready while the model reads Initialize. A failure shows at the first command. */
export function warmShell(context: Context): void {
  void sweepThreads().catch(console.error);
  if (context.permissions.commands.allowed === "none") return;
  const prepare = (): Promise<unknown> => Promise.all([prepareShell(context, 0), watchWorkspace(context)]);
  shellsOf(context.thread)
    .calls.run(prepare)
    .catch(() => {});
}

function busyRefusal({ redactor }: Context, shell: PreparedShell): Refusal {
  const refusal = (cause: string): Refusal =>
    new Refusal(`Not run: the shell is ${cause}; is_background runs a command beside it.`);
  if (shell.state !== "busy") return refusal("busy with earlier calls. Send the command again");
  if (shell.job) {
    const seconds = Math.round((Date.now() - shell.job.startedAt) / 1000);
    const job = `\`${brief(redactor.redact(shell.job.text))}\` (${seconds} s)`;
    return refusal(`still running ${job}. Use status_check to wait, send_text to answer it, or kill`);
  }
  if (shell.person) return refusal("in use by the person. Send the command again later");
  return refusal("busy in a prompt hook. Send the command again later, or use kill");
}

/** Plans the command and, if it is held, asks a person. A question must not keep other calls from the shell. */
async function authorize(context: Context, request: RunRequest, call: Ticket): Promise<void> {
  const plan = await planCommand(context, request);
  const reasons = plan.holdReasons.filter((reason) => !request.approved?.includes(reason));
  if (!reasons.length) return;
  const asking = setTimeout(call.leave, 500);
  const proposal = { action: `run this in ${context.thread.cwd}`, subject: request.text, reasons };
  await requireApproval(context, proposal).finally(() => clearTimeout(asking));
}

interface Destination {
  link: Link;
  /** For a background command, how to start its shell. */
  launch?: Launch;
  /** When the wait ends, by `performance.now()`. */
  deadline: number;
  /** Lets the thread's next call in. */
  onSent(): void;
}

/** Sends the command and waits. Gives nothing if another server, or the person, took the main shell first. */
async function send(
  context: Context,
  { text, pattern }: RunRequest,
  { link, launch, deadline, onSent }: Destination,
): Promise<ShellResult | LostShells | undefined> {
  const { signal, thread, permissions } = context;
  signal.throwIfAborted();
  const wait = waitFor(context, Math.max(0, deadline - performance.now()), pattern);
  const expect = launch ? undefined : { cwd: thread.cwd, confinement: confinementKey(permissions) };
  const id = await beginCommand(context, text, Boolean(launch));
  let taken = false;
  try {
    signal.throwIfAborted();
    const pending = link.open("run", {
      id,
      text,
      script: scriptFor(text, shellProgram(context)),
      wait,
      launch,
      expect,
    });
    onSent();
    const delivery = await answerTo(context, pending);
    if ("busy" in delivery) return undefined;
    taken = true;
    return await resultOf(context, pending, delivery);
  } catch (error) {
    if (!(error instanceof LinkLost)) throw error;
    taken = true;
    return await lostShells(context);
  } finally {
    if (!taken) void endCommand(id, "not run");
  }
}

/** Waits for the command's turn and a free shell. The time that a new shell takes to start does not count. */
async function freeShell(
  context: Context,
  tickets: { call: Ticket; command: Ticket },
  ms: number,
): Promise<{ link: Link; cwd: string; deadline: number }> {
  const [first] = await Promise.all([prepareShell(context, 0), watchWorkspace(context)]);
  const deadline = performance.now() + ms;
  if (first.state === "ready" && !tickets.command.turn) return { ...first, deadline };
  tickets.call.leave();
  const hasTurn = await turnWithin(tickets.command, ms, context.signal);
  context.signal.throwIfAborted();
  const shell = await prepareShell(context, hasTurn ? Math.max(0, deadline - performance.now()) : 0);
  if (shell.state === "busy" || !hasTurn) throw busyRefusal(context, shell);
  return { ...shell, deadline };
}

export async function runCommand(context: Context, request: RunRequest): Promise<ShellResult | LostShells> {
  checkText(context, request.text);
  const shells = shellsOf(context.thread);
  const call = shells.calls.join();
  await call.turn;
  const command = shells.commands.join();
  const onSent = (): void => {
    command.leave();
    call.leave();
  };
  try {
    let shell = await freeShell(context, { call, command }, waitMs(context, request.waitSeconds));
    for (let authorizedIn: string | undefined; ; ) {
      const here = withCwd(context, shell.cwd);
      const before = performance.now();
      if (shell.cwd !== authorizedIn) await authorize(here, request, call);
      authorizedIn = shell.cwd;
      // The time that a person takes to answer is not part of the wait.
      const deadline = shell.deadline + performance.now() - before;
      const result = await send(here, request, { link: shell.link, deadline, onSent });
      if (result) return result;
      const next = await prepareShell(context, Math.max(0, deadline - performance.now()));
      if (next.state === "busy") throw busyRefusal(context, next);
      shell = { ...next, deadline };
    }
  } finally {
    onSent();
  }
}

export async function runInBackground(context: Context, request: RunRequest): Promise<ShellResult | LostShells> {
  checkText(context, request.text);
  const shells = shellsOf(context.thread);
  const call = shells.calls.join();
  try {
    await call.turn;
    const start = performance.now();
    const command = shells.commands.join();
    command.leave();
    await turnWithin(command, SENT_TOGETHER_MS, context.signal);
    const { link, launch } = await withGuardian(context, async (link) => ({
      link,
      launch: await planShell(context, link, "background"),
    }));
    const here = withCwd(context, launch.cwd);
    await authorize(here, request, call).catch((error) => {
      rmSync(launch.folder, { recursive: true, force: true });
      throw error;
    });
    const waits = request.waitSeconds !== undefined || request.pattern !== undefined;
    const deadline = waits ? performance.now() + waitMs(context, request.waitSeconds) : start + BACKGROUND_MS;
    return (await send(here, request, { link, launch, deadline, onSent: call.leave })) as ShellResult | LostShells;
  } finally {
    call.leave();
  }
}
