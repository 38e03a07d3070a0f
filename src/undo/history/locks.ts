// Locks shared by every server. Each is one byte of the file undo.lock, which the kernel frees when its holder dies.
import { closeSync, constants, openSync } from "node:fs";
import { createQueue, type Queue, type Ticket } from "../../runtime/queue.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { resource } from "../../runtime/resources.ts";
import { privateDir, stateDir } from "../../store/folders.ts";
import { foldCase } from "../../workspace/letter-case.ts";
import { libc } from "../libc.ts";

/** Paths share this many bytes, which bounds the kernel's list of locks. The bytes after them belong to snapshots. */
const FILE_SLOTS = 8192;
const WAIT_MS = 30_000;
const [UNLOCK, TRY_LOCK, TEST] = [0, 2, 3];

/** The kernel's locks are per process, so the callers in this process queue for a slot before they lock it. */
interface SlotUsers {
  queue: Queue;
  count: number;
  holder?: Ticket;
}

/** There is one descriptor, since closing any descriptor of a file frees all of the process's locks on it. */
const locks = resource(
  () => ({
    descriptor: openSync(`${privateDir(stateDir())}/undo.lock`, constants.O_RDWR | constants.O_CREAT, 0o600),
    slots: new Map<number, SlotUsers>(),
  }),
  ({ descriptor }) => closeSync(descriptor),
);

export const lockFile = (): number => locks.get().descriptor;

function lockf(slot: number, operation: number): boolean {
  libc().lseek(lockFile(), slot, 0);
  return libc().lockf(lockFile(), operation, 1) === 0;
}

function usersOf(slot: number): SlotUsers {
  const { slots } = locks.get();
  const users = slots.get(slot) ?? { queue: createQueue(), count: 0 };
  slots.set(slot, users);
  users.count++;
  return users;
}

export const slotOf = (key: string): number => Bun.hash.crc32(foldCase(key)) % FILE_SLOTS;
export const snapshotSlot = (id: number): number => FILE_SLOTS + id;
export const isLocked = (slot: number): boolean => locks.get().slots.has(slot) || !lockf(slot, TEST);

export function tryLock(slot: number): boolean {
  if (locks.get().slots.has(slot) || !lockf(slot, TRY_LOCK)) return false;
  const users = usersOf(slot);
  users.holder = users.queue.join();
  return true;
}

export function unlock(slot: number): void {
  const users = locks.peek()?.slots.get(slot);
  if (!users) return;
  lockf(slot, UNLOCK);
  users.holder?.leave();
  if (--users.count === 0) locks.get().slots.delete(slot);
}

async function lock(slot: number, deadline: number): Promise<void> {
  const users = usersOf(slot);
  const ticket = users.queue.join();
  await ticket.turn;
  users.holder = ticket;
  for (let pause = 1; !lockf(slot, TRY_LOCK); pause = Math.min(pause + 1, 10)) {
    if (Date.now() > deadline) {
      unlock(slot);
      throw new Refusal("Another Belay process is still writing one of these files. Nothing was changed; try again.");
    }
    await Bun.sleep(pause);
  }
}

/** Slots are taken in rising order, so no two callers can wait for each other. */
export async function withLocks<T>(slots: Set<number>, work: () => Promise<T>): Promise<T> {
  const taken: number[] = [];
  const deadline = Date.now() + WAIT_MS;
  try {
    for (const slot of [...slots].sort((a, b) => a - b)) {
      if (!tryLock(slot)) await lock(slot, deadline);
      taken.push(slot);
    }
    return await work();
  } finally {
    taken.forEach(unlock);
  }
}
