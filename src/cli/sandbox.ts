// `belay sandbox <rules> <program> <arguments…>` confines itself and becomes the program, keeping its pid and terminal.
import { Refusal } from "../runtime/refusal.ts";
import { enterSandbox } from "../sandbox/landlock.ts";
import type { SandboxRules } from "../sandbox/rules.ts";
import { seatbeltArgv } from "../sandbox/seatbelt.ts";

function terminalPath(): string | undefined {
  const { success, stdout } = Bun.spawnSync(["/usr/bin/tty"], { stdin: "inherit" });
  return success ? stdout.toString().trim() : undefined;
}

export async function run([json, ...command]: string[]): Promise<void> {
  if (!json || !command[0] || !process.execve) throw new Refusal("sandbox is started by Belay itself. Use --mode.");
  const rules: SandboxRules = JSON.parse(json);
  const argv = process.platform === "darwin" ? seatbeltArgv(rules, terminalPath(), command) : command;
  // Bun ignores these, and the shell would inherit that. A signal with a handler starts afresh instead.
  for (const signal of ["SIGPIPE", "SIGXFSZ"]) process.on(signal, () => {});
  // Nothing is awaited from here on: the rules bind one thread, which must be the one that executes.
  if (process.platform !== "darwin") enterSandbox(rules);
  process.execve(argv[0] as string, argv, process.env);
}
