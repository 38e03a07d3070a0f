// The file by which a client shows that it may be served. A sandboxed command can connect to a socket, but cannot
// write to the folder that it is in.
import { closeSync, openSync, readFileSync, rmSync } from "node:fs";
import type { Leaving } from "../protocol.ts";

/** Opens the file and takes its name away. Gives nothing if the client did not make it. */
export function takeProof(path: string): number | undefined {
  try {
    return openSync(path, "r");
  } catch {
    return undefined;
  } finally {
    rmSync(path, { force: true });
  }
}

/** What the client wrote there last. */
export function closeProof(fd: number): Leaving {
  try {
    return JSON.parse(readFileSync(fd, "utf8").split("\n")[0] || "[]");
  } catch {
    return [];
  } finally {
    closeSync(fd);
  }
}
