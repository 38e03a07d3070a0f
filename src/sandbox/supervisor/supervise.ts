// The supervisor's loop. It takes listeners from shells that start, and answers their paused calls until no process of
// a shell is left.
import { closeSync } from "node:fs";
import { constants } from "node:os";
import { selfArgv } from "../../runtime/self.ts";
import type { NetRules } from "../rules.ts";
import { CALLS, syscall } from "../syscalls.ts";
import { receiveDescriptor } from "./channel.ts";
import { mayHitNeighbour, type PausedCall, type SupervisedCommand, supervisedCommand } from "./neighbours.ts";
import { TAKE_OVER } from "./start.ts";

/** `SECCOMP_IOCTL_NOTIF_*`, and the flags that go with them. */
const [RECEIVE, SEND, SET_FLAGS] = [0xc0502100, 0xc0182101, 0x40082104];
const [CONTINUE, SYNC_WAKE_UP] = [1, 1];
const POLLIN = 1;
/** A shell that lives this long gets a standby. Most are gone sooner, and are spared its cost. */
const STANDBY_AFTER_MS = 1000;

interface Listener {
  descriptor: number;
  command: SupervisedCommand;
  standby?: Bun.Subprocess | "none";
}

function answer({ descriptor, command }: Listener): void {
  // `struct seccomp_notif` and `struct seccomp_notif_resp`.
  const [request, response] = [Buffer.alloc(80), Buffer.alloc(24)];
  try {
    syscall("seccomp", CALLS.ioctl, descriptor, RECEIVE, request);
    const args = Array.from({ length: 5 }, (_, index) => request.readBigUInt64LE(32 + 8 * index));
    const call: PausedCall = { thread: request.readUInt32LE(8), number: request.readInt32LE(16), args };
    request.copy(response, 0, 0, 8);
    if (mayHitNeighbour(command, call)) response.writeInt32LE(-constants.errno.EACCES, 16);
    else response.writeUInt32LE(CONTINUE, 20);
    syscall("seccomp", CALLS.ioctl, descriptor, SEND, response);
  } catch {
    // A signal has ended the call, or its process.
  }
}

function accept(socket: number, key: string): Listener[] {
  const { descriptor, text = "" } = receiveDescriptor(socket) ?? {};
  if (descriptor === undefined) return [];
  if (!text.startsWith(key)) {
    closeSync(descriptor);
    return [];
  }
  try {
    syscall("seccomp", CALLS.ioctl, descriptor, SET_FLAGS, SYNC_WAKE_UP);
  } catch {
    // This only makes answers quicker, and came with Linux 6.6.
  }
  return [{ descriptor, command: supervisedCommand(JSON.parse(text.slice(key.length)), Date.now()) }];
}

/**
 * Once a listener is closed, its processes can never remove a file again. A daemon may outlive the guardian, so a small
 * shell holds the listener too, and becomes the supervisor when its pipe from the guardian closes.
 */
function startStandby({ descriptor, command }: Listener): Listener["standby"] {
  const successor = [
    ...selfArgv(),
    "sandbox",
    TAKE_OVER,
    JSON.stringify({ net: command.rules }),
    `${command.startedAt}`,
  ];
  try {
    return Bun.spawn(["/bin/sh", "-c", 'read line; exec "$@" <&3', "belay-standby", ...successor], {
      stdio: ["pipe", "ignore", "ignore", descriptor],
      cwd: "/",
      env: {},
      detached: true,
    });
  } catch {
    return "none";
  }
}

/** Waits for the descriptors, and gives the events of each. */
function poll(descriptors: number[], ms: number | undefined): number[] {
  const entries = new Int32Array(descriptors.flatMap((descriptor) => [descriptor, POLLIN]));
  const timeout = ms === undefined ? 0 : new BigInt64Array([Math.floor(ms / 1000), (ms % 1000) * 1e6].map(BigInt));
  try {
    syscall("poll", CALLS.ppoll, entries, descriptors.length, timeout);
  } catch {
    // A signal ended the wait.
  }
  return descriptors.map((_, index) => (entries[2 * index + 1] as number) >>> 16);
}

/** With a `channel` on which more listeners arrive, it never returns. */
export async function supervise(first: Listener[], channel?: { socket: number; key: string }): Promise<void> {
  const listeners = new Set(first);
  while (channel || listeners.size) {
    const polled = [...listeners];
    const descriptors = [...polled.map(({ descriptor }) => descriptor), ...(channel ? [channel.socket] : [])];
    const events = poll(descriptors, polled.some(({ standby }) => !standby) ? STANDBY_AFTER_MS / 4 : undefined);
    for (const [index, listener] of polled.entries()) {
      const { descriptor, command, standby } = listener;
      if ((events[index] as number) & POLLIN) answer(listener);
      else if (events[index]) {
        // The listener has hung up, so the last process of its shell is gone.
        listeners.delete(listener);
        closeSync(descriptor);
        if (typeof standby === "object") {
          standby.kill("SIGKILL");
          await standby.exited;
        }
        continue;
      }
      if (Date.now() - command.startedAt > STANDBY_AFTER_MS) listener.standby ??= startStandby(listener);
    }
    for (const listener of channel && events.at(-1) ? accept(channel.socket, channel.key) : []) listeners.add(listener);
  }
}

/** For a standby whose guardian has gone. */
export const takeOver = (rules: NetRules, startedAt: number): Promise<void> =>
  supervise([{ descriptor: 0, command: supervisedCommand(rules, startedAt), standby: "none" }]);
