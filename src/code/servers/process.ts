// Runs a server in a process group of its own, which ends when Belay does, however that happens.
import { spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { brief } from "../../text/strings.ts";

export interface ServerProcess {
  /** Also the id of its process group. */
  pid: number;
  input: Writable;
  output: Readable;
  /** Settles with the cause, as a phrase that follows the server's name. */
  ended: Promise<string>;
  stop(cause: string): void;
}

/** The read returns when the pipe from Belay closes, which the kernel does even after `kill -9`. */
const WATCHDOG = 'read line; kill -s KILL -- "-$1"';
const KEPT_ERROR_TEXT = 4000;

function complaintIn(text: string): string {
  const lines = text.split("\n").filter((line) => line.trim());
  const line = lines.find((candidate) => /^\w*(?:error|panic|fatal)\b/i.test(candidate)) ?? lines.at(-1);
  return line ? `: ${brief(line.trim(), 160)}` : "";
}

export function startProcess([program = "", ...args]: string[], cwd: string, env: NodeJS.ProcessEnv): ServerProcess {
  const child = spawn(program, args, { cwd, env, detached: true });
  const pid = child.pid ?? 0;
  const watchdog = pid
    ? spawn("/bin/sh", ["-c", WATCHDOG, "belay-watchdog", String(pid)], {
        cwd: "/",
        detached: true,
        stdio: ["pipe", "ignore", "ignore"],
      })
    : undefined;
  const { promise: ended, resolve } = Promise.withResolvers<string>();
  function stop(cause: string): void {
    resolve(cause);
    watchdog?.stdin.end();
  }
  let errors = "";
  child.stderr?.on("data", (chunk: Buffer) => {
    errors = (errors + chunk.toString()).slice(-KEPT_ERROR_TEXT);
  });
  child.on("error", (error) => stop(`could not start: ${error.message}`));
  child.on("exit", () => watchdog?.stdin.end());
  child.on("close", (code, signal) => stop(`ended with ${signal ?? `code ${code}`}${complaintIn(errors)}`));
  // A write to a process that has ended fails, and `ended` reports that.
  for (const stream of [child.stdin, watchdog?.stdin]) stream?.on("error", () => {});
  watchdog?.on("error", () => child.kill("SIGKILL"));
  return { pid, input: child.stdin, output: child.stdout, ended, stop };
}
