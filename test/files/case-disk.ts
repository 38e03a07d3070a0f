// A workspace on a disk that ignores case. On Linux a FUSE file system stands in for one, in the server's own namespace.
import { test } from "bun:test";
import { accessSync, constants, mkdirSync } from "node:fs";
import { join } from "node:path";
import { executable } from "../support/box.ts";

const PYTHON = "/usr/bin/python3";

function canMount() {
  try {
    accessSync("/dev/fuse", constants.R_OK | constants.W_OK);
    return Bun.spawnSync(["unshare", "-Urm", PYTHON, "-c", "import fusepy"]).success;
  } catch {
    return false;
  }
}

/** `test`, where such a disk is at hand. Elsewhere it is skipped by name, and under CI it fails. */
export const testIgnoringCase =
  process.platform === "darwin" || canMount()
    ? test
    : (name) =>
        test.skipIf(!process.env.CI)(`${name} (needs python3-fusepy, /dev/fuse and user namespaces)`, () => {
          throw new Error("python3-fusepy, /dev/fuse and user namespaces must be available under CI");
        });

/** A thread whose workspace ignores case. The test sees the same files, under their exact names, in `box.ws`. */
export function openIgnoringCase(box, args = {}, flags = []) {
  if (process.platform === "darwin") return box.open(args, flags);
  const backing = join(box.dir, "backing");
  mkdirSync(backing, { recursive: true });
  const script = `mount --bind "$1" "$2" && ${PYTHON} "$0" "$2" "$1" && cd "$1" && shift 2 && exec "$@"`;
  const argv = ["unshare", "-Urm", "sh", "-c", script, join(import.meta.dir, "case-disk.py"), box.ws, backing];
  return box.open(args, flags, { argv: [...argv, executable, ...flags] });
}
