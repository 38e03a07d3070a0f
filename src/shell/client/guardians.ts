// Finds, starts and ends guardians.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { endProcesses, listProcesses, signal, startedWith, withDescendants } from "../../runtime/processes.ts";
import { createQueue } from "../../runtime/queue.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { resource } from "../../runtime/resources.ts";
import { selfArgv } from "../../runtime/self.ts";
import { isPrivateDir, runtimeDir, runtimeDirs, stateDir, threadDir } from "../../store/folders.ts";
import { ADDRESS_FILE, guardianPids, launchesFolder, RESTORE_SIGNAL, socketPaths } from "../address.ts";
import { processesOf } from "../family.ts";
import { type GuardianEvent, type GuardianStatus, LAST_DIRECTORY } from "../protocol.ts";
import { connectGuardian, GuardianStuck, type Link, LinkLost } from "./link.ts";

const MAX_GUARDIANS = 64;
/** The size of `sun_path` on macOS, less its NUL. */
const MAX_SOCKET_PATH = 103;
/** How long a guardian may be silent before a listing goes on without it, or `endGuardian` uses signals. */
const BRIEF_SILENCE_MS = 3000;
const START_MS = 30_000;

/** The guardians that this process is starting. They are counted against the limit one at a time, and start side by side. */
const starts = resource(() => ({ admissions: createQueue(), spawns: new Set<Promise<void>>() }));

/** The threads of this state folder that have a guardian, or had one that was killed. */
export function guardedThreads(): string[] {
  runtimeDir();
  const sockets = new Set(runtimeDirs().flatMap((folder) => (isPrivateDir(folder) ? readdirSync(folder) : [])));
  const threads = existsSync(stateDir("threads")) ? readdirSync(stateDir("threads")) : [];
  return threads.filter((id) => sockets.has(`${id}.sock`) || existsSync(threadDir(id, ADDRESS_FILE)));
}

/** Connects, does `work`, and leaves. Gives nothing if the thread has no guardian. */
export async function withLink<Result>(
  threadId: string,
  work: (link: Link) => Promise<Result>,
  silenceMs?: number,
): Promise<Result | undefined> {
  const link = await connectGuardian(threadId, undefined, silenceMs);
  try {
    return link && (await work(link));
  } finally {
    link?.close();
  }
}

/** The status of each guardian that answers, and the threads of those that are stopped or stuck. */
export async function surveyGuardians(
  wanted: (threadId: string) => boolean = () => true,
): Promise<{ live: Map<string, GuardianStatus>; stuck: string[] }> {
  const survey = { live: new Map<string, GuardianStatus>(), stuck: [] as string[] };
  const ask = async (id: string): Promise<void> => {
    try {
      const status = await withLink(id, (link) => link.ask("status", {}), BRIEF_SILENCE_MS);
      if (status) survey.live.set(id, status);
    } catch (error) {
      if (error instanceof GuardianStuck) survey.stuck.push(id);
    }
  };
  await Promise.all(guardedThreads().filter(wanted).map(ask));
  return survey;
}

export async function liveGuardians(wanted?: (threadId: string) => boolean): Promise<Map<string, GuardianStatus>> {
  return (await surveyGuardians(wanted)).live;
}

/** Removes what a guardian that was killed has left. */
export function removeGuardianFiles(threadId: string): void {
  for (const socket of socketPaths(threadId).filter((path) => isPrivateDir(dirname(path)))) {
    for (const path of [socket, launchesFolder(socket)]) rmSync(path, { recursive: true, force: true });
  }
  rmSync(threadDir(threadId, ADDRESS_FILE), { force: true });
}

/** The same, unless the thread has a guardian now. */
export function clearDeadGuardian(threadId: string): void {
  if (!guardianPids(threadId).length) removeGuardianFiles(threadId);
}

/** Ends a guardian that cannot be asked to, and all that its shells started. False if there was none. */
async function killGuardian(threadId: string): Promise<boolean> {
  const pids = guardianPids(threadId);
  if (!pids.length) return false;
  const shells = listProcesses().flatMap(({ pid, parent }) => (pids.includes(parent) ? pid : []));
  const family = () => {
    const all = listProcesses();
    const guardians = all.filter(({ pid }) => pids.includes(pid));
    const daemons = startedWith(`BELAY_TEMP_DIR=${threadDir(threadId)}/`, all);
    const found = withDescendants([...guardians, ...daemons, ...processesOf([], shells, all)], all);
    return found.filter(({ pid }) => pid !== process.pid);
  };
  // The guardian goes first and at once: woken from a stop, it would carry out the requests that were given up on.
  await endProcesses(() => pids.flatMap((pid) => listProcesses(pid)), ["SIGKILL"]);
  await endProcesses(family, ["SIGHUP", "SIGTERM"]);
  removeGuardianFiles(threadId);
  return true;
}

/** Returns when the guardian and all that its shells started have ended. False if there was none. */
export async function endGuardian(threadId: string): Promise<boolean> {
  // The request is never answered: the connection closes instead.
  const shutDown = (link: Link): Promise<boolean> =>
    link.ask("shutdown", {}).then(
      () => true,
      (error) => (error instanceof LinkLost ? true : Promise.reject(error)),
    );
  try {
    return (await withLink(threadId, shutDown, BRIEF_SILENCE_MS)) ?? false;
  } catch {
    return killGuardian(threadId);
  }
}

async function makeRoom(spawns: Set<Promise<void>>): Promise<void> {
  if (guardedThreads().length + spawns.size < MAX_GUARDIANS) return;
  await Promise.allSettled(spawns);
  const live = [...(await liveGuardians())];
  if (live.length < MAX_GUARDIANS) return;
  const idle = live.filter(([, { jobs, attached, person }]) => !jobs.length && !attached && !person);
  const [longestIdle] = idle.sort(([, a], [, b]) => a.activeAt - b.activeAt);
  if (!longestIdle) {
    throw new Refusal(
      `All ${MAX_GUARDIANS} threads with live shells are busy, which is the limit. ` +
        "Try again when a command has ended, or ask the user to end a thread with belay kill.",
    );
  }
  await endGuardian(longestIdle[0]);
}

async function spawnGuardian(threadId: string, folder: string, env: Record<string, string>): Promise<void> {
  const socket = join(runtimeDir(), `${threadId}.sock`);
  if (Buffer.byteLength(socket) > MAX_SOCKET_PATH) {
    throw new Refusal(`${socket} is too long for a socket. Ask the user to set XDG_RUNTIME_DIR to a shorter folder.`);
  }
  // Some clients end their server's whole process tree when they quit. `sh` exits at once, and so takes the guardian out of it.
  const argv = ["/bin/sh", "-c", '"$@" &', "sh", ...selfArgv(), "guardian", socket, folder];
  const child = Bun.spawn(argv, { cwd: "/", env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  child.unref();
  // It prints a line when it is listening.
  const reader = child.stdout.getReader();
  const late = setTimeout(() => void killGuardian(threadId), START_MS);
  const { done } = await reader.read().finally(() => clearTimeout(late));
  if (done) throw new Refusal(`No guardian could be started for the shell: ${(await child.stderr.text()).trim()}`);
  await Promise.all([reader.cancel(), child.stderr.cancel()]);
}

/** Connects to a guardian that is just starting or can put its socket back. One of the first release cannot, and is ended. */
async function revive(threadId: string, pids: number[], onEvent: (event: GuardianEvent) => void) {
  const alive = (): number[] => pids.flatMap((pid) => guardianPids(threadId, pid));
  for (const deadline = performance.now() + BRIEF_SILENCE_MS; alive().length; await Bun.sleep(50)) {
    const link = await connectGuardian(threadId, onEvent);
    if (link) return link;
    if (performance.now() > deadline) await killGuardian(threadId);
    else for (const pid of alive()) signal(pid, RESTORE_SIGNAL);
  }
  return undefined;
}

/** Starts a guardian for the thread. At the limit, the one that has been idle longest is ended. */
export async function startGuardian(
  threadId: string,
  folder: string,
  env: Record<string, string>,
  onEvent: (event: GuardianEvent) => void,
): Promise<Link> {
  // The thread has had shells. Their guardian may be alive but out of reach, if a cleaner took its socket and it has no address.
  const lost = existsSync(join(folder, LAST_DIRECTORY)) ? guardianPids(threadId) : [];
  const revived = lost.length ? await revive(threadId, lost, onEvent) : undefined;
  if (revived) return revived;
  const { admissions, spawns } = starts.get();
  const admitted = admissions.run(async () => {
    await makeRoom(spawns);
    const spawn = spawnGuardian(threadId, folder, env);
    const forget = (): boolean => spawns.delete(spawn);
    spawns.add(spawn);
    spawn.then(forget, forget);
    return { spawn };
  });
  await (await admitted).spawn;
  const link = await connectGuardian(threadId, onEvent);
  if (!link)
    throw new Refusal("The shell's guardian ended as it started. Try again, or ask the user to run belay doctor.");
  return link;
}
