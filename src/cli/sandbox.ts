// `belay sandbox [flag] <rules> <program> <arguments…>` confines itself and becomes the program, keeping its pid and
// terminal. The flags are described in sandbox/supervisor/start.ts.
import { MAC } from "../runtime/platform.ts";
import { Refusal } from "../runtime/refusal.ts";
import { enterSandbox } from "../sandbox/landlock.ts";
import type { SandboxRules } from "../sandbox/rules.ts";
import { seatbeltArgv } from "../sandbox/seatbelt.ts";
import { listenToDestroyingCalls } from "../sandbox/seccomp.ts";
import { SUPERVISED, submitToSupervisor, TAKE_OVER, TRY_LISTENER } from "../sandbox/supervisor/start.ts";

function terminalPath(): string | undefined {
  const { success, stdout } = Bun.spawnSync(["/usr/bin/tty"], { stdin: "inherit" });
  return success ? stdout.toString().trim() : undefined;
}

export async function run(args: string[]): Promise<void> {
  const flag = args[0]?.startsWith("--") ? args[0] : undefined;
  const [json, ...command] = args.slice(flag ? 1 : 0);
  if (!json || !command[0] || !process.execve) throw new Refusal("sandbox is started by Belay itself. Use --mode.");
  const rules: SandboxRules = JSON.parse(json);
  const argv = MAC ? seatbeltArgv(rules, terminalPath(), command) : command;
  if (flag === TAKE_OVER && rules.net)
    return (await import("../sandbox/supervisor/supervise.ts")).takeOver(rules.net, Number(command[0]));
  // Bun ignores these, and the shell would inherit that. A signal with a handler starts afresh instead.
  for (const signal of ["SIGPIPE", "SIGXFSZ"]) process.on(signal, () => {});
  // Nothing is awaited from here on: the rules bind one thread, which must be the one that executes.
  if (!MAC) enterSandbox(rules);
  if (flag === SUPERVISED && rules.net) submitToSupervisor(rules.net);
  if (flag === TRY_LISTENER) listenToDestroyingCalls();
  process.execve(argv[0] as string, argv, process.env);
}
