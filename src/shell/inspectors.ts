// Runs the programs that list other processes outside the safety net.
//
// A process under Landlock cannot look into /proc of one outside its ruleset, so `lsof -ti:3000` would silently find
// nothing there. A shell under the net has a stand-in for each such program first on its PATH, which asks the guardian
// to run the real one.
import { Refusal } from "../runtime/refusal.ts";

/** The argument after `guardian` that a stand-in starts Belay with. */
export const INSPECT_FLAG = "--inspect";

const INSPECTORS = ["lsof", "fuser", "ss", "netstat"];
/** Only the system's own copies, since a command can put any program elsewhere. */
const SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin";

export const inspectorPath = (name: string): string | undefined =>
  (INSPECTORS.includes(name) && Bun.which(name, { PATH: SYSTEM_PATH })) || undefined;

export const installedInspectors = (): string[] => INSPECTORS.filter(inspectorPath);

/** The guardian's side. `print` is given the output as Latin-1. */
export function startInspector(
  { program, args, cwd }: { program: string; args: string[]; cwd: string },
  print: (stream: "stdout" | "stderr", data: string) => Promise<void>,
): { exitCode: Promise<number>; stop(): void } {
  const path = inspectorPath(program);
  // With these flags `ss` writes to a file or reads one, and only the sandbox may decide about that.
  const opensFile = program === "ss" && args.some((arg) => /^(-[^-]*[DF]|--di|--fi)/.test(arg));
  if (!path || opensFile) throw new Refusal(`${program} is not run outside the sandbox with these arguments.`);
  const child = Bun.spawn([path, ...args], { cwd, stdio: ["ignore", "pipe", "pipe"] });
  const copy = async (stream: "stdout" | "stderr"): Promise<void> => {
    for await (const chunk of child[stream]) await print(stream, Buffer.from(chunk).toString("latin1"));
  };
  const exitCode = Promise.all([child.exited, copy("stdout"), copy("stderr")]).then(([code]) => code);
  return { exitCode, stop: () => child.kill("SIGKILL") };
}
