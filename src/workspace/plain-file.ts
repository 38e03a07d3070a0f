import { closeSync, constants, fstatSync, openSync, readSync, statSync } from "node:fs";

/**
 * The first `maxBytes` of a regular file, and its whole size. Nothing if it is absent or unreadable, or is a pipe or
 * a device, which are never opened.
 */
export function readPlainFile(path: string, maxBytes: number): { bytes: Buffer; size: number } | undefined {
  let descriptor: number | undefined;
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const { size } = fstatSync(descriptor);
    const bytes = Buffer.allocUnsafe(Math.min(size, maxBytes));
    return { bytes: bytes.subarray(0, readSync(descriptor, bytes)), size };
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
