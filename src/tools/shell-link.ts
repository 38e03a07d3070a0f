// Gets a call to its thread's guardian, and starts shells under the thread's rules.
import { existsSync } from "node:fs";
import { exportsFile } from "../policy/own-files.ts";
import { Refusal } from "../runtime/refusal.ts";
import { confine, confinementKey } from "../sandbox/launch.ts";
import { canEnter, nearest } from "../shell/client/directory.ts";
import { offerScreen } from "../shell/client/gnu-screen.ts";
import { startGuardian } from "../shell/client/guardians.ts";
import { writeLaunch } from "../shell/client/launch.ts";
import { connectGuardian, type Link, LinkLost } from "../shell/client/link.ts";
import { findShell, type ShellProgram } from "../shell/client/program.ts";
import type { GuardianEvent, Launch, Readiness } from "../shell/protocol.ts";
import { privateDir } from "../store/folders.ts";
import { shellLife } from "../threads/life.ts";
import { lastDirectory } from "../threads/shells.ts";
import { findThread, type Thread, tempDir, threadDir } from "../threads/thread.ts";
import { abandonCommands, commandEnded } from "./shell-tracking.ts";
import type { Call } from "./tool.ts";

const links = new Map<string, Promise<Link | undefined>>();
/** What each thread's next reply must say about its shell. */
const notices = new Map<string, Set<string>>();
let program: ShellProgram | undefined;

export function shellProgram(call: Call): ShellProgram {
  program ??= findShell(call.settings.shell);
  return program;
}

export function notify(thread: Thread, notice: string): void {
  notices.set(thread.id, (notices.get(thread.id) ?? new Set<string>()).add(notice));
}

export function takeNotices(thread: Thread): string[] {
  const taken = notices.get(thread.id) ?? [];
  notices.delete(thread.id);
  return [...taken];
}

function environment(call: Call): Record<string, string> {
  const kept = Object.entries(process.env).filter(([name]) => !call.settings.secretVariables.includes(name));
  return Object.fromEntries(kept) as Record<string, string>;
}

function onEvent(event: GuardianEvent): void {
  if (event.event === "ended") commandEnded(event.command, `exit ${event.exitCode}`, !event.awaited);
}

/** Keeps a connection for as long as it lasts. Calls that arrive together share one attempt. */
function remember(thread: Thread, attempt: Promise<Link | undefined>): Promise<Link | undefined> {
  const forget = (): void => void (links.get(thread.id) === attempt && links.delete(thread.id));
  links.set(thread.id, attempt);
  attempt.then((link) => (link ? link.closed.then(forget).then(() => abandonCommands(thread)) : forget()), forget);
  return attempt;
}

export function existingLink(thread: Thread): Promise<Link | undefined> {
  return links.get(thread.id) ?? remember(thread, connectGuardian(thread.id, onEvent));
}

async function newGuardian(call: Call, thread: Thread): Promise<Link> {
  shellProgram(call);
  const env = environment(call);
  const link = await startGuardian(thread.id, privateDir(threadDir(thread.id)), env, onEvent);
  if (lastDirectory(thread)) {
    notify(
      thread,
      "The thread's shells had ended. This is a new shell in the last directory, without their variables.",
    );
  }
  if (call.settings.screen && !offerScreen(thread.id, thread.workspace, env)) {
    notify(thread, `--screen needs GNU screen, which is not installed. The user can run: belay attach ${thread.id}`);
  }
  return link;
}

/** Does `work` with the thread's guardian, which is started if need be. `work` may be repeated if that dies. */
export async function withGuardian<Result>(call: Call, thread: Thread, work: (link: Link) => Promise<Result>) {
  for (let tries = 1; ; tries++) {
    const link =
      (await existingLink(thread)) ?? (await (links.get(thread.id) ?? remember(thread, newGuardian(call, thread))));
    try {
      if (link) return await work(link);
    } catch (error) {
      if (!(error instanceof LinkLost) || tries >= 3) throw error;
    }
  }
}

export const confinementOf = (call: Call, thread: Thread): string => confinementKey(thread, call.principal.ceiling);

function existingDirectory(thread: Thread, wanted: string): string {
  const cwd = nearest(wanted, canEnter);
  if (cwd !== wanted)
    notify(
      thread,
      `${wanted} ${existsSync(wanted) ? "cannot be entered" : "no longer exists"}, so the new shell started in ${cwd}.`,
    );
  return cwd;
}

/** A shell that takes over the main shell's directory and exported variables. */
export async function planShell(call: Call, thread: Thread, link: Link, role: "main" | "background"): Promise<Launch> {
  const confinement = confinementOf(call, thread);
  const inherited = await link.ask("inheritance", { confinement, life: shellLife(call.settings) });
  const temp = privateDir(tempDir(thread.id));
  return writeLaunch({
    threadId: thread.id,
    program: shellProgram(call),
    rc: call.settings.rc && inherited.rc,
    cwd: existingDirectory(thread, inherited.cwd ?? lastDirectory(thread) ?? findThread(thread.id)?.cwd ?? thread.cwd),
    env: environment(call),
    fixed: {
      BELAY_THREAD_ID: thread.id,
      BELAY_TEMP_DIR: temp,
      WINX_TEMP_DIR: temp,
      WINX_WORKSPACE_ROOT: thread.workspace,
    },
    withheld: call.settings.secretVariables,
    exports: inherited.exports,
    exportsFile: role === "main" ? exportsFile(temp) : undefined,
    confinement,
    confine: (argv) => confine(argv, thread, call.principal.ceiling, temp),
  });
}

export type Prepared = Extract<Readiness, { state: "ready" | "busy" }> & { link: Link };

/** Starts the main shell if there is none, and waits up to `waitMs` for it to be free. */
export function prepareShell(call: Call, thread: Thread, waitMs: number): Promise<Prepared> {
  const params = { confinement: confinementOf(call, thread), waitMs, life: shellLife(call.settings) };
  return withGuardian(call, thread, async (link) => {
    for (let launches = 0; ; launches++) {
      const pending = link.open("prepare", params);
      const cancel = (): void => pending.settle(false);
      if (waitMs) call.signal.addEventListener("abort", cancel);
      const readiness = await pending.result.finally(() => call.signal.removeEventListener("abort", cancel));
      if (readiness.state === "ready" || readiness.state === "busy") return { ...readiness, link };
      if (readiness.state === "failed" || launches === 3) {
        const output = readiness.state === "failed" ? readiness.output : "it ends at once";
        throw new Refusal(`${shellProgram(call).path} did not start: ${output}\nAsk the user to run belay doctor.`);
      }
      await link.ask("launch", await planShell(call, thread, link, "main"));
    }
  });
}
