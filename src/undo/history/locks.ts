// Locks shared by every server: bytes of one file, which the kernel frees when their holder dies.
import { constants, openSync } from "node:fs";
import { Refusal } from "../../runtime/refusal.ts";
import { privateDir, stateDir } from "../../store/folders.ts";
import { libc } from "../libc.ts";
import { folded } from "../names.ts";

/** Paths share this many bytes, which bounds the kernel's list. The bytes after them belong to checkpoints. */
const FILE_SLOTS = 8192;
const PATIENCE_MS = 30_000;
const [UNLOCK, TRY_LOCK, TEST] = [0, 2, 3];

let descriptor: number | undefined;

/** It is never closed: closing any descriptor of a file frees all of the process's locks on it. */
export function lockFile(): number {
  descriptor ??= openSync(`${privateDir(stateDir())}/undo.lock`, constants.O_RDWR | constants.O_CREAT, 0o600);
  return descriptor;
}

function control(slot: number, operation: number): boolean {
  libc().lseek(lockFile(), slot, 0);
  return libc().lockf(lockFile(), operation, 1) === 0;
}

/** The kernel's locks are per process, so callers in this one queue here. A slot is present while it is held. */
const queues = new Map<number, (() => void)[]>();

export const slotOf = (key: string): number => Bun.hash.crc32(folded(key)) % FILE_SLOTS;
export const checkpointSlot = (id: number): number => FILE_SLOTS + id;
export const isLocked = (slot: number): boolean => queues.has(slot) || !control(slot, TEST);

export function tryLock(slot: number): boolean {
  if (queues.has(slot) || !control(slot, TRY_LOCK)) return false;
  queues.set(slot, []);
  return true;
}

export function unlock(slot: number): void {
  control(slot, UNLOCK);
  const next = queues.get(slot)?.shift();
  if (next) next();
  else queues.delete(slot);
}

async function lock(slot: number, deadline: number): Promise<void> {
  const queue = queues.get(slot);
  if (queue) await new Promise<void>((resolve) => queue.push(resolve));
  else queues.set(slot, []);
  for (let pause = 1; !control(slot, TRY_LOCK); pause = Math.min(pause + 1, 10)) {
    if (Date.now() > deadline) {
      unlock(slot);
      throw new Refusal("Another Belay process is still writing one of these files. Nothing was changed; try again.");
    }
    await Bun.sleep(pause);
  }
}

/** Slots are taken in rising order, so no two callers can wait for each other. */
export async function withLocks<T>(slots: Set<number>, work: () => Promise<T>): Promise<T> {
  const held: number[] = [];
  const deadline = Date.now() + PATIENCE_MS;
  try {
    for (const slot of [...slots].sort((a, b) => a - b)) {
      if (!tryLock(slot)) await lock(slot, deadline);
      held.push(slot);
    }
    return await work();
  } finally {
    held.forEach(unlock);
  }
}
