// This server's side of a thread's shells: its connection to the guardian, the order of the thread's calls, and
// starting shells under the thread's permissions.
import { existsSync } from "node:fs";
import { exportsFile } from "../../policy/own-files.ts";
import type { Permissions } from "../../policy/permissions.ts";
import { LINUX } from "../../runtime/platform.ts";
import { createQueue, type Queue } from "../../runtime/queue.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { resource } from "../../runtime/resources.ts";
import { confinementKey, confiner, hasNet, type Widening } from "../../sandbox/launch.ts";
import { tryNetEarly } from "../../sandbox/support.ts";
import { eraseVariables } from "../../sandbox/syscalls.ts";
import { makeProgramFolders } from "../../sandbox/tool-caches.ts";
import { canEnter, nearestFolder } from "../../shell/client/directory.ts";
import { sessionVariables } from "../../shell/client/environment.ts";
import { offerScreen } from "../../shell/client/gnu-screen.ts";
import { startGuardian } from "../../shell/client/guardians.ts";
import { type ShellPlan, temporaryLaunch, writeLaunch } from "../../shell/client/launch.ts";
import { connectGuardian, type Link, LinkLost } from "../../shell/client/link.ts";
import { findShell, type ShellProgram } from "../../shell/client/program.ts";
import type { GuardianEvent, Launch, Readiness } from "../../shell/protocol.ts";
import { shellLife } from "../../threads/life.ts";
import { lastDirectory, resetShells } from "../../threads/shells.ts";
import { findThread, makeTempDir, type Thread, tempDir, threadDir } from "../../threads/thread.ts";
import type { Context } from "../context.ts";
import { endCommand, endCommandsOf, recoverResults } from "./life.ts";
import { isNetOutdated, noteMainNet } from "./main-net.ts";
import type { CommandPlan } from "./plan.ts";

/** Something that happened as a shell was started, which the thread's next shell reply tells. */
export type ShellEvent =
  { kind: "restarted" } | { kind: "no-screen" } | { kind: "moved"; from: string; to: string; exists: boolean };

interface ThreadShells {
  /** Calls that arrive together share one attempt to connect. */
  link?: Promise<Link | undefined>;
  /**
   * Keeps the thread's shell calls in the order in which they came. A call leaves it as soon as it has reached the
   * shell or found it busy, so `kill` and typed input never wait behind a queued command.
   */
  calls: Queue;
  /** Commands wait in this one until they have started. */
  commands: Queue;
  events: ShellEvent[];
}

const threads = resource(
  () => new Map<string, ThreadShells>(),
  (all) => {
    for (const shells of all.values()) void shells.link?.then((link) => link?.close()).catch(() => {});
  },
);

const programs = resource(() => new Map<string | undefined, ShellProgram>());

export function shellsOf({ id }: Thread): ThreadShells {
  return threads.get().getOrInsertComputed(id, () => ({ calls: createQueue(), commands: createQueue(), events: [] }));
}

export const shellProgram = ({ settings }: Context): ShellProgram =>
  programs.get().getOrInsertComputed(settings.shell, findShell);

function addEvent(thread: Thread, event: ShellEvent): void {
  const { events } = shellsOf(thread);
  if (!events.some((earlier) => Bun.deepEquals(earlier, event))) events.push(event);
}

function environment({ settings }: Context): Record<string, string> {
  const kept = Object.entries(process.env).filter(([name]) => !settings.secretVariables.includes(name));
  return Object.fromEntries(kept) as Record<string, string>;
}

function onEvent(event: GuardianEvent): void {
  if (event.event === "ended") void endCommand(event.command, `exit ${event.exitCode}`, event.jobGroups);
}

/** Keeps a connection for as long as it lasts. */
function keepLink(thread: Thread, attempt: Promise<Link | undefined>): Promise<Link | undefined> {
  const shells = shellsOf(thread);
  const forget = (): void => {
    if (shells.link === attempt) shells.link = undefined;
  };
  const onClosed = (): void => {
    forget();
    // A server that is itself closing leaves its commands running, for the next one.
    if (threads.peek()) void endCommandsOf(thread.id);
  };
  shells.link = attempt;
  attempt.then((link) => (link ? link.closed.then(onClosed) : forget()), forget);
  return attempt;
}

/** Nothing if the thread has no guardian. */
export function existingLink(thread: Thread): Promise<Link | undefined> {
  return shellsOf(thread).link ?? keepLink(thread, connectGuardian(thread.id, onEvent));
}

async function newGuardian(context: Context): Promise<Link> {
  const { thread, settings } = context;
  shellProgram(context);
  const env = environment(context);
  makeTempDir(thread.id);
  const starting = startGuardian(thread.id, threadDir(thread.id), env, onEvent);
  const [link] = await Promise.all([starting, context.permissions.net && tryNetEarly()]);
  if (lastDirectory(thread)) {
    addEvent(thread, { kind: "restarted" });
    await recoverResults(context, false);
  }
  if (settings.screen && !offerScreen(thread.id, thread.workspace, env)) addEvent(thread, { kind: "no-screen" });
  return link;
}

/** Does `work` with the thread's guardian, which is started if need be. `work` may be repeated if the guardian dies. */
export async function withGuardian<Result>(context: Context, work: (link: Link) => Promise<Result>): Promise<Result> {
  const { thread } = context;
  for (let tries = 1; ; tries++) {
    const link =
      (await existingLink(thread)) ?? (await (shellsOf(thread).link ?? keepLink(thread, newGuardian(context))));
    try {
      if (link) return await work(link);
    } catch (error) {
      if (!(error instanceof LinkLost) || tries >= 3) throw error;
    }
  }
}

/** Starts the guardian while Initialize looks at the workspace. A failure shows at the first command. */
export function warmGuardian(context: Context): void {
  if (context.permissions.commands.allowed === "none") return;
  shellsOf(context.thread)
    .calls.run(() => withGuardian(context, async () => {}))
    .catch(() => {});
}

function existingDirectory(thread: Thread, wanted: string): string {
  const cwd = nearestFolder(wanted, canEnter);
  if (cwd !== wanted) addEvent(thread, { kind: "moved", from: wanted, to: cwd, exists: existsSync(wanted) });
  return cwd;
}

const confinerFor = (permissions: Permissions, widening?: Widening): ShellPlan["confine"] =>
  confiner(permissions, { ...widening, sshAgent: process.env.SSH_AUTH_SOCK ?? sessionVariables().SSH_AUTH_SOCK });

function basicPlan(context: Context, cwd: string): ShellPlan {
  const { thread, settings, permissions } = context;
  const temp = makeTempDir(thread.id);
  // A sandboxed `ps` on macOS runs outside the sandbox, and could read them.
  eraseVariables(settings.secretVariables);
  return {
    threadId: thread.id,
    program: shellProgram(context),
    rc: false,
    cwd,
    env: environment(context),
    fixed: {
      BELAY_THREAD_ID: thread.id,
      BELAY_TEMP_DIR: temp,
      WINX_TEMP_DIR: temp,
      WINX_WORKSPACE_ROOT: thread.workspace,
    },
    withheld: settings.secretVariables,
    confinement: confinementKey(permissions),
    confine: confinerFor(permissions),
    inspectOutside: hasNet(permissions) && !permissions.restricted && LINUX,
  };
}

/** How to start a shell that takes over the main shell's directory and exported variables. */
export async function shellPlanFor(context: Context, link: Link, role: "main" | "background"): Promise<ShellPlan> {
  const { thread, settings, permissions } = context;
  const confinement = confinementKey(permissions);
  const inherited = await link.ask("inheritance", { confinement, life: shellLife(settings) });
  const wanted = inherited.cwd ?? lastDirectory(thread) ?? findThread(thread.id)?.cwd ?? thread.cwd;
  return {
    ...basicPlan(context, existingDirectory(thread, wanted)),
    rc: settings.rc && inherited.rc,
    exports: inherited.exports,
    exportsFile: role === "main" ? exportsFile(tempDir(thread.id)) : undefined,
  };
}

/**
 * The shell for one command, where that is not the main shell as it is. A sandbox cannot be widened once it is on, so a
 * command that needs more than the main shell has gets a temporary one, with the same state.
 */
export function launchFor(
  context: Context,
  shell: ReadyShell | { background: ShellPlan },
  { grants, withoutNet }: CommandPlan,
  script: string,
): { launch?: Launch; temporary?: Launch; onTaken?(): void } {
  const { thread, settings, permissions } = context;
  const widened = (plan: ShellPlan): ShellPlan => ({
    ...plan,
    confine: confinerFor(permissions, { grants, withoutNet }),
  });
  if (hasNet(permissions)) makeProgramFolders(script);
  if ("background" in shell) return { launch: writeLaunch(widened(shell.background)) };
  if (grants.length || withoutNet) return { temporary: temporaryLaunch(shell, widened(basicPlan(context, shell.cwd))) };
  // A new shell cannot start in a directory that is gone, and the command may be the `cd` that leaves it.
  // A guardian of the first release cannot replace its shell, which then keeps the narrower rights.
  if (!shell.program || !isNetOutdated(thread, permissions) || !canEnter(shell.cwd)) return {};
  // This one has the usual rights, brought up to date, so it stays on as the main shell.
  const plan = {
    ...basicPlan(context, shell.cwd),
    rc: settings.rc,
    exportsFile: exportsFile(tempDir(thread.id)),
    keep: true,
  };
  return { onTaken: noteMainNet(thread, permissions), temporary: temporaryLaunch(shell, plan) };
}

export type ReadyShell = Extract<Readiness, { state: "ready" }> & { link: Link };
export type PreparedShell = ReadyShell | (Extract<Readiness, { state: "busy" }> & { link: Link });

/** Starts the main shell if there is none, and waits up to `waitMs` for it to be free. */
export function prepareShell(context: Context, waitMs: number): Promise<PreparedShell> {
  const { permissions, settings, signal } = context;
  const params = { confinement: confinementKey(permissions), waitMs, life: shellLife(settings) };
  return withGuardian(context, async (link) => {
    for (let launches = 0; ; launches++) {
      const pending = link.open("prepare", params);
      const cancel = (): void => pending.settle(false);
      if (waitMs) signal.addEventListener("abort", cancel);
      const readiness = await pending.result.finally(() => signal.removeEventListener("abort", cancel));
      if (readiness.state === "ready" || readiness.state === "busy") return { ...readiness, link };
      if (readiness.state === "failed" || launches === 3) {
        const output = readiness.state === "failed" ? readiness.output : "it ends at once";
        throw new Refusal(`${shellProgram(context).path} did not start: ${output}\nAsk the user to run belay doctor.`);
      }
      const plan = await shellPlanFor(context, link, "main");
      if (hasNet(permissions)) makeProgramFolders("");
      const noteNet = noteMainNet(context.thread, permissions);
      await link.ask("launch", writeLaunch(plan));
      noteNet();
    }
  });
}

/** Gives the number of background commands that were ended. */
export function endShells(thread: Thread, which: "main" | "all"): Promise<number> {
  // This waits for earlier calls. A shell that one of them is starting would otherwise come up afterwards, in the old folder.
  return shellsOf(thread).calls.run(() => resetShells(thread, which));
}
