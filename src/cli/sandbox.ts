// `belay sandbox <jail> <program> <arguments…>` confines itself and becomes the program, keeping its pid and terminal.

import { Refusal } from "../runtime/refusal.ts";
import { enterLandlock } from "../sandbox/landlock.ts";
import type { Jail } from "../sandbox/rules.ts";
import { seatbeltArgv } from "../sandbox/seatbelt.ts";

function terminalPath(): string | undefined {
  const { success, stdout } = Bun.spawnSync(["/usr/bin/tty"], { stdin: "inherit" });
  return success ? stdout.toString().trim() : undefined;
}

export async function run([rules, ...command]: string[]): Promise<void> {
  if (!rules || !command[0] || !process.execve) throw new Refusal("sandbox is started by Belay itself. Use --mode.");
  const jail: Jail = JSON.parse(rules);
  const argv = process.platform === "darwin" ? seatbeltArgv(jail, terminalPath(), command) : command;
  // Bun ignores these, and the shell would inherit that. A signal with a handler starts afresh instead.
  for (const signal of ["SIGPIPE", "SIGXFSZ"]) process.on(signal, () => {});
  // Nothing is awaited from here on: the rules bind one thread, which must be the one that executes.
  if (process.platform !== "darwin") enterLandlock(jail);
  process.execve(argv[0] as string, argv, process.env);
}
