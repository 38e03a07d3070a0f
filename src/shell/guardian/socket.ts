// Keeps a guardian reachable: its socket, and its address in the thread's folder. Cleaners of temp folders remove
// sockets, and logging out removes the whole runtime folder, so both are put back when they are found missing.
import { linkSync, lstatSync, readdirSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { SocketHandler } from "bun";
import { randomId } from "../../runtime/ids.ts";
import { createQueue } from "../../runtime/queue.ts";
import { codeOf } from "../../runtime/refusal.ts";
import { inRuntimeDir, privateDir, runtimeDirs } from "../../store/folders.ts";
import { ADDRESS_FILE, type GuardianAddress, launchesFolder, RESTORE_SIGNAL, readAddress } from "../address.ts";
import type { Guardian } from "./state.ts";

const CHECK_MS = 20_000;

interface OpenSocket {
  socket: string;
  inode: number | undefined;
  /** Stops accepting connections. Those that are open go on. */
  stop(): void;
}

const inodeOf = (path: string): number | undefined => lstatSync(path, { throwIfNoEntry: false })?.ino;

/** Gives the socket its public name, unless a live guardian has that. Two servers may start one at the same time. */
async function publish(bound: string, socket: string): Promise<boolean> {
  for (;;) {
    try {
      linkSync(bound, socket);
      return true;
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    }
    const stale = inodeOf(socket);
    const rival = await Bun.connect({ unix: socket, socket: { data() {} } }).catch(() => undefined);
    rival?.end();
    if (rival) return false;
    if (inodeOf(socket) === stale) rmSync(socket, { force: true });
  }
}

/** Listens at `wanted`, or under the same name in another runtime folder. Nothing if another guardian listens there. */
async function listen<Data>(wanted: string, handlers: SocketHandler<Data>): Promise<OpenSocket | undefined> {
  const bind = (folder: string) => {
    const bound = join(folder, `${randomId(6)}.new`);
    return { bound, listener: Bun.listen({ unix: bound, socket: handlers }) };
  };
  const { bound, listener } = inRuntimeDir(bind, [dirname(wanted), ...runtimeDirs()]);
  const socket = join(dirname(bound), basename(wanted));
  const inode = inodeOf(bound);
  if (await publish(bound, socket).finally(() => rmSync(bound))) return { socket, inode, stop: () => listener.stop() };
  listener.stop();
  return undefined;
}

function writeAddress({ folder, socket }: Guardian): void {
  try {
    const address: GuardianAddress = { pid: process.pid, socket };
    writeFileSync(join(privateDir(folder), ADDRESS_FILE), JSON.stringify(address), { mode: 0o600 });
  } catch {
    // On a full disk clients still find the socket by its usual paths, and the next check writes the address.
  }
}

/** False if the thread has a guardian already. `onReplaced` is called if another one takes over while the socket is gone. */
export async function stayReachable<Data>(
  guardian: Guardian,
  handlers: SocketHandler<Data>,
  onReplaced: () => void,
): Promise<boolean> {
  const first = await listen(guardian.socket, handlers);
  if (!first) return false;
  let current = first;
  const isIntact = (): boolean => inodeOf(current.socket) === current.inode;
  const clearLaunches = (): void => rmSync(launchesFolder(current.socket), { recursive: true, force: true });

  async function check(): Promise<void> {
    if (guardian.ending) return;
    if (isIntact()) return void (readAddress(guardian.folder) || writeAddress(guardian));
    const next = await listen(current.socket, handlers);
    if (!next) return onReplaced();
    current.stop();
    current = next;
    guardian.socket = current.socket;
    writeAddress(guardian);
  }

  const checks = createQueue();
  process.on(RESTORE_SIGNAL, () => checks.run(check));
  setInterval(() => checks.run(check), CHECK_MS);
  guardian.socket = current.socket;
  writeAddress(guardian);
  // A guardian that was killed leaves its shells' start-up files behind.
  clearLaunches();
  guardian.unlisten = () => {
    if (!isIntact() && inodeOf(current.socket)) return;
    rmSync(join(guardian.folder, ADDRESS_FILE), { force: true });
    rmSync(current.socket, { force: true });
    clearLaunches();
    // A sandbox must guard this folder for as long as it exists, which keeps commands from using /dev/shm freely.
    const folder = dirname(current.socket);
    if (folder.startsWith("/dev/shm/belay-") && !readdirSync(folder).length) rmdirSync(folder);
  };
  return true;
}
