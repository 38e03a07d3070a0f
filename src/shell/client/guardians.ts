// Finds and starts guardians. The folder of sockets is the only registry.
import { readdirSync } from "node:fs";
import { Refusal } from "../../runtime/refusal.ts";
import { selfArgv } from "../../runtime/self.ts";
import { runtimeDir } from "../../store/folders.ts";
import { type GuardianEvent, type Status, socketPath } from "../protocol.ts";
import { connectGuardian, type Link } from "./link.ts";

const MAX_GUARDIANS = 64;
/** The size of `sun_path` on macOS, less its NUL. */
const MAX_SOCKET_PATH = 103;

/** The threads that have a socket, live or stale. */
export const guardedThreads = (): string[] =>
  readdirSync(runtimeDir()).flatMap((name) => (name.endsWith(".sock") ? [name.slice(0, -".sock".length)] : []));

/** Connects, does `work`, and leaves. Gives nothing if the thread has no guardian. */
export async function visit<Result>(
  threadId: string,
  work: (link: Link) => Promise<Result>,
): Promise<Result | undefined> {
  const link = await connectGuardian(threadId);
  try {
    return link && (await work(link));
  } finally {
    link?.close();
  }
}

/** The guardians that answer, by thread id. */
export async function liveGuardians(wanted: (threadId: string) => boolean = () => true): Promise<Map<string, Status>> {
  const ask = async (id: string): Promise<[string, Status][]> => {
    const status = await visit(id, (link) => link.ask("status", {})).catch(() => undefined);
    return status ? [[id, status]] : [];
  };
  return new Map((await Promise.all(guardedThreads().filter(wanted).map(ask))).flat());
}

/** Returns when the guardian and all that its shells started have ended. False if there was none. */
export async function endGuardian(threadId: string): Promise<boolean> {
  const ended = visit(threadId, async (link) => {
    link.ask("shutdown", {}).catch(() => {});
    await link.closed;
    return true;
  });
  return (await ended) ?? false;
}

async function makeRoom(starting: number): Promise<void> {
  if (guardedThreads().length + starting < MAX_GUARDIANS) return;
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
  const socket = socketPath(threadId);
  if (Buffer.byteLength(socket) > MAX_SOCKET_PATH) {
    throw new Refusal(`${socket} is too long for a socket. Ask the user to set XDG_RUNTIME_DIR to a shorter folder.`);
  }
  const argv = [...selfArgv(), "guardian", socket, folder];
  const child = Bun.spawn(argv, { cwd: "/", env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  child.unref();
  // It prints a line when it is listening.
  const reader = child.stdout.getReader();
  const { done } = await reader.read();
  if (done) throw new Refusal(`No guardian could be started for the shell: ${(await child.stderr.text()).trim()}`);
  await Promise.all([reader.cancel(), child.stderr.cancel()]);
}

const spawns = new Set<Promise<void>>();
let admissions: Promise<unknown> = Promise.resolve();

/** Starts a guardian for the thread. At the limit, the one that has been idle longest gives way. */
export async function startGuardian(
  threadId: string,
  folder: string,
  env: Record<string, string>,
  onEvent: (event: GuardianEvent) => void,
): Promise<Link> {
  // Counted one at a time, and started side by side.
  const admitted = admissions.then(async () => {
    await makeRoom(spawns.size);
    const spawn = spawnGuardian(threadId, folder, env);
    const forget = (): boolean => spawns.delete(spawn);
    spawns.add(spawn);
    spawn.then(forget, forget);
    return { spawn };
  });
  admissions = admitted.catch(() => {});
  await (await admitted).spawn;
  const link = await connectGuardian(threadId, onEvent);
  if (!link)
    throw new Refusal("The shell's guardian ended as it started. Try again, or ask the user to run belay doctor.");
  return link;
}
