// Runs a command, in the main shell or in the background. Every command takes the same path:
//
//   wait for its turn and a free shell → plan (`plan.ts`) → save what it may change (`life.ts`) → a person's yes, if it
//   is held → a shell with the right sandbox (`shells.ts`) → send it to the guardian and wait → join the output with
//   what it changed (`results.ts`)
import { mkdirSync } from "node:fs";
import { HOLD, ownProject } from "../../policy/protection.ts";
import { type Ticket, turnWithin } from "../../runtime/queue.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { confinementKey } from "../../sandbox/launch.ts";
import { scriptFor } from "../../shell/client/launch.ts";
import { type Link, LinkLost } from "../../shell/client/link.ts";
import { brief } from "../../text/strings.ts";
import { firstFew } from "../../text/wording.ts";
import { sweepThreads } from "../../threads/life.ts";
import { isInside } from "../../workspace/paths.ts";
import { requireApproval } from "../approvals.ts";
import { withCwd } from "../calls.ts";
import type { Context } from "../context.ts";
import { type CommandCover, watchWorkspace } from "./checkpoints.ts";
import { beginCommand, cancelCommand, endCommand } from "./life.ts";
import { type CommandPlan, type CommandRequest, checkText, planCommand } from "./plan.ts";
import {
  awaitGuardian,
  type LostShells,
  lostShells,
  resultOf,
  type ShellResult,
  type WaitOptions,
  waitFor,
  waitMs,
} from "./results.ts";
import {
  launchFor,
  type PreparedShell,
  prepareShell,
  type ReadyShell,
  shellPlanFor,
  shellProgram,
  shellsOf,
  withGuardian,
} from "./shells.ts";

/** Long enough to catch a background command that fails at once. */
const BACKGROUND_MS = 700;
/** How long a background command lets a `cd` or `export` that was sent with it go first. */
const SENT_TOGETHER_MS = 250;

export interface RunRequest extends CommandRequest, WaitOptions {
  /** The reasons for a hold that a person has already agreed to in this call. */
  approved?: string[];
}

/** Starts the first snapshot of the folder that every command of the thread will cover. */
const watch = (context: Context): Promise<void> => watchWorkspace(context, ownProject(context.permissions)?.root);

/** Gets the shell and the first checkpoint ready while the model reads Initialize. A failure shows at the first command. */
export function warmShell(context: Context): void {
  void sweepThreads().catch(console.error);
  if (context.permissions.commands.allowed === "none") return;
  const prepare = (): Promise<unknown> => Promise.all([prepareShell(context, 0), watch(context)]);
  shellsOf(context.thread)
    .calls.run(prepare)
    .catch(() => {});
}

function busyRefusal({ redactor }: Context, shell: PreparedShell): Refusal {
  const refusal = (cause: string): Refusal =>
    new Refusal(`Not run: the shell is ${cause}; is_background runs a command beside it.`);
  if (shell.state !== "busy") return refusal("busy with earlier calls. Send the command again");
  if (shell.job && shell.waiting) {
    const job = `\`${brief(redactor.redact(shell.job.text))}\``;
    return refusal(`still running ${job}, which is waiting for input. Use send_text to answer it, or kill`);
  }
  if (shell.job) {
    const seconds = Math.round((Date.now() - shell.job.startedAt) / 1000);
    const job = `\`${brief(redactor.redact(shell.job.text))}\` (${seconds} s)`;
    return refusal(`still running ${job}. Use status_check to wait, send_text to answer it, or kill`);
  }
  if (shell.person) return refusal("in use by the person. Send the command again later");
  return refusal("busy in a prompt hook. Send the command again later, or use kill");
}

/** The reasons for a hold that show only once undo has tried to save what the command may change, with their paths. */
function coverHolds({ permissions, settings }: Context, plan: CommandPlan, cover: CommandCover): [string[], string[]] {
  if (!permissions.holds) return [[], []];
  const required = new Set(plan.save.filter((path) => path.required).map(({ path }) => path));
  // Whoever turns checkpoints off has agreed to do without undo in the covered folders.
  const agreed = (path: string): boolean => !settings.checkpoints && plan.folders.some((root) => isInside(path, root));
  const unsaved = cover.unsaved.filter(({ path }) => required.has(path) && !agreed(path));
  const exposed = settings.checkpoints && !cover.complete && plan.folders.length > 0 && plan.hasUnknownTargets;
  const reasons = [...(unsaved.length ? [HOLD.unsaved] : []), ...(exposed ? [HOLD.unknown] : [])];
  return [reasons, unsaved.map(({ path, reason }) => `${path} (${reason})`)];
}

/**
 * Plans the command and takes its checkpoint. If it is held, a person is asked once, about every reason together, and
 * the checkpoint is taken again afterwards. `approved` gains the reasons that they agree to.
 */
async function authorizeAndBegin(
  context: Context,
  request: RunRequest,
  { call, approved, background }: { call: Ticket; approved: Set<string>; background: boolean },
): Promise<{ id: string; plan: CommandPlan }> {
  for (;;) {
    context.signal.throwIfAborted();
    const plan = await planCommand(context, request);
    const { id, cover } = await beginCommand(context, request.text, plan, background);
    const [uncovered, paths] = coverHolds(context, plan, cover);
    const reasons = [...new Set([...plan.holds, ...uncovered])].filter((reason) => !approved.has(reason));
    if (!reasons.length) return { id, plan };

    await cancelCommand(context, id);
    const notes = [
      ...(request.writes?.length ? [`It may change: ${request.writes.join(", ")}`] : []),
      ...(paths.length ? [`Cannot be undone: ${firstFew(paths, 10)}`] : []),
    ];
    const subject = [request.text, ...notes].join("\n\n");
    // A question to the person must not keep other calls from the shell.
    const asking = setTimeout(call.leave, 500);
    const proposal = { action: `run this in ${context.thread.cwd}`, subject, reasons };
    await requireApproval(context, proposal).finally(() => clearTimeout(asking));
    for (const reason of reasons) approved.add(reason);
  }
}

interface Attempt {
  link: Link;
  /** The main shell as it was found, or else how to start a background one. */
  shell: Parameters<typeof launchFor>[1];
  call: Ticket;
  approved: Set<string>;
  waitMs: number;
  /** Lets the thread's next call in. */
  onSent(): void;
}

/** Gives nothing if another server, or the person, took the main shell first. */
async function attempt(
  context: Context,
  request: RunRequest,
  { link, shell, call, approved, waitMs, onSent }: Attempt,
): Promise<ShellResult | LostShells | undefined> {
  const { signal, thread, permissions } = context;
  const { text, pattern } = request;
  const background = "background" in shell;
  const { id, plan } = await authorizeAndBegin(context, request, { call, approved, background });
  let sent = false;
  try {
    signal.throwIfAborted();
    for (const folder of plan.makeFolders) mkdirSync(folder, { recursive: true });
    const { onTaken, ...launches } = launchFor(context, shell, plan, text);
    const pending = link.open("run", {
      id,
      text,
      script: scriptFor(text, shellProgram(context)),
      wait: waitFor(context, waitMs, pattern),
      expect: background ? undefined : { cwd: thread.cwd, confinement: confinementKey(permissions) },
      ...launches,
    });
    sent = true;
    onSent();
    const delivery = await awaitGuardian(context, pending).catch((error) => {
      if (!(error instanceof LinkLost)) void endCommand(id, "not run");
      throw error;
    });
    if ("busy" in delivery) {
      sent = false;
      return undefined;
    }
    onTaken?.();
    return await resultOf(context, pending, delivery);
  } catch (error) {
    if (error instanceof LinkLost) return await lostShells(context);
    throw error;
  } finally {
    if (!sent) await cancelCommand(context, id);
  }
}

/** Waits for the command's turn and a free shell. The time that a new shell takes to start does not count. */
async function freeShell(
  context: Context,
  tickets: { call: Ticket; command: Ticket },
  ms: number,
): Promise<ReadyShell & { deadline: number }> {
  // A new shell and the first snapshot both take a while, so they start together.
  const watching = shellsOf(context.thread).link ? undefined : watch(context);
  const [first] = await Promise.all([prepareShell(context, 0), watching]);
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
    for (const approved = new Set(request.approved); ; ) {
      const { link, cwd, deadline } = shell;
      const left = (): number => Math.max(0, deadline - performance.now());
      const result = await attempt(withCwd(context, cwd), request, {
        link,
        shell,
        call,
        approved,
        waitMs: left(),
        onSent,
      });
      if (result) return result;
      const next = await prepareShell(context, left());
      if (next.state === "busy") throw busyRefusal(context, next);
      // A person agreed to the command in one directory, and not in another.
      if (next.cwd !== cwd) approved.clear();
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
    const { link, background } = await withGuardian(context, async (link) => ({
      link,
      background: await shellPlanFor(context, link, "background"),
    }));
    const waits = request.waitSeconds !== undefined || request.pattern !== undefined;
    const result = await attempt(withCwd(context, background.cwd), request, {
      link,
      shell: { background },
      call,
      approved: new Set(request.approved),
      waitMs: waits ? waitMs(context, request.waitSeconds) : Math.max(0, start + BACKGROUND_MS - performance.now()),
      onSent: call.leave,
    });
    return result as ShellResult | LostShells;
  } finally {
    call.leave();
  }
}
