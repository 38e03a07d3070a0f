// One command's raw output: in memory while it is small, else in a nameless file that keeps its head and its tail.
import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import { join } from "node:path";
import { randomId } from "../../runtime/ids.ts";

const KEPT_BYTES = 64 << 20;
const BUFFER_BYTES = 256 << 10;

export interface OutputLog {
  folder: string;
  /** The file holds this many bytes of head, then as many of tail in a ring. */
  half: number;
  length: number;
  /** The newest `buffered` bytes. */
  buffer: Buffer;
  buffered: number;
  fd?: number;
  released?: boolean;
  /** What a full disk did not take. */
  unwritten?: [from: number, to: number];
}

export function createLog(folder: string, kept: number = KEPT_BYTES): OutputLog {
  return { folder, half: kept / 2, length: 0, buffer: Buffer.alloc(0), buffered: 0 };
}

/** Calls `transfer` for each stretch of the file that holds part of these bytes. */
function eachStretch(
  log: OutputLog,
  from: number,
  size: number,
  transfer: (at: number, size: number, to: number) => number,
) {
  for (let done = 0; done < size; ) {
    const offset = from + done;
    const position = offset < log.half ? offset : log.half + (offset % log.half);
    const moved = transfer(done, Math.min(size - done, log.half - (offset % log.half)), position);
    if (!moved) throw new Error("the output log is shorter than it was");
    done += moved;
  }
}

function spill(log: OutputLog): void {
  const from = log.length - log.buffered;
  try {
    if (log.fd === undefined) {
      const path = join(log.folder, `log-${randomId(8)}`);
      log.fd = openSync(path, "wx+", 0o600);
      unlinkSync(path);
    }
    eachStretch(log, from, log.buffered, (at, size, to) => writeSync(log.fd as number, log.buffer, at, size, to));
  } catch {
    log.unwritten = [log.unwritten?.[0] ?? from, log.length];
  }
  log.buffered = 0;
}

export function append(log: OutputLog, bytes: Buffer): void {
  if (log.buffered && log.buffered + bytes.length > BUFFER_BYTES) spill(log);
  const needed = log.buffered + bytes.length;
  if (needed > log.buffer.length) {
    const larger = Buffer.allocUnsafe(Math.max(needed, Math.min(4 * needed, BUFFER_BYTES)));
    larger.set(log.buffer.subarray(0, log.buffered));
    log.buffer = larger;
  }
  log.buffer.set(bytes, log.buffered);
  log.buffered = needed;
  log.length += bytes.length;
}

/** The range of bytes that is no longer kept. It is empty if all are. */
export function gap(log: OutputLog): [from: number, to: number] {
  const overwritten = log.length - log.buffered - log.half;
  if (log.unwritten) return [Math.min(log.unwritten[0], log.half), Math.max(log.unwritten[1], overwritten)];
  return overwritten > log.half ? [log.half, overwritten] : [0, 0];
}

/** A copy of bytes that are all kept. */
export function read(log: OutputLog, from: number, to: number): Buffer {
  const bytes = Buffer.allocUnsafe(to - from);
  const onDisk = log.length - log.buffered;
  const fromDisk = Math.max(0, Math.min(to, onDisk) - from);
  eachStretch(log, from, fromDisk, (at, size, position) => readSync(log.fd as number, bytes, at, size, position));
  if (to > onDisk) bytes.set(log.buffer.subarray(Math.max(0, from - onDisk), to - onDisk), fromDisk);
  return bytes;
}

/** Frees the storage once everything has been delivered. */
export function release(log: OutputLog): void {
  if (log.fd !== undefined) closeSync(log.fd);
  Object.assign(log, { fd: undefined, buffer: Buffer.alloc(0), buffered: 0, released: true });
}
