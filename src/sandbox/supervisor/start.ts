// Landlock can let a command remove a file only by opening the file's whole folder, with all that lies below it. The
// supervisor closes that gap. Seccomp pauses each call of such a command that removes, renames or empties a file, and
// the supervisor lets it go on only if it can tell that the call spares the file's neighbours.
//
// It is a thread of the guardian, since many systems let only a process's ancestors read the paths in its memory.
import { closeSync } from "node:fs";
import { randomId } from "../../runtime/ids.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { resource } from "../../runtime/resources.ts";
import { startWorker } from "../../runtime/worker.ts";
import type { NetRules } from "../rules.ts";
import { listenToDestroyingCalls } from "../seccomp.ts";
import { openChannel, sendDescriptor } from "./channel.ts";

/** The flag of `belay sandbox` by which a guardian knows that the shell needs its supervisor. */
export const SUPERVISED = "--supervised";
/** With this flag, it fails where a shell cannot be supervised. */
export const TRY_LISTENER = "--try-listener";
/** With this one it runs no program, and supervises the listener on its standard input. */
export const TAKE_OVER = "--take-over";

const supervisor = resource(
  () => {
    // Any user can see the socket's name and send to it, so a message must also have the key.
    const [name, key] = [`belay-${randomId(12)}`, randomId(24)];
    const socket = openChannel(name, "bind");
    const worker = startWorker("sandbox/supervisor/supervisor.worker.ts");
    worker.onerror = () => supervisor.close();
    worker.postMessage({ socket, key });
    worker.unref();
    return { address: `${name} ${key}`, socket, worker };
  },
  ({ socket, worker }) => {
    worker.terminate();
    closeSync(socket);
  },
);

/** The guardian's side: the variables to add for a shell with this argv. The supervisor is started if it is needed. */
export function supervisorVariables(argv: string[]): Record<string, string> {
  return argv.includes(SUPERVISED) ? { BELAY_SUPERVISOR: supervisor.get().address } : {};
}

/** The shell's side. Call it inside the sandbox, just before the shell is executed. */
export function submitToSupervisor(rules: NetRules): void {
  const [name, key] = process.env.BELAY_SUPERVISOR?.split(" ") ?? [];
  delete process.env.BELAY_SUPERVISOR;
  if (!name) throw new Refusal("An earlier Belay started this thread's shells. Run `belay kill --all`.");
  sendDescriptor(openChannel(name, "connect"), listenToDestroyingCalls(), `${key}${JSON.stringify(rules)}`);
}
