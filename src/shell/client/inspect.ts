// The stand-in for a program that lists other processes. `inspectors.ts` explains why there is one.
import { writeFileSync } from "node:fs";
import { MARKER_VARIABLE } from "../family.ts";
import { inspectorPath } from "../inspectors.ts";
import { connectGuardian } from "./link.ts";

/** `lsof -r` and `netstat -c` run until they are interrupted. */
const WAIT_MS = 86_400_000;
const BROKEN_PIPE = 141;
const NOT_FOUND = 127;

/** Resolves to the exit code. If the guardian cannot be reached or refuses, the real program is run here. */
export async function runInspector([program = "", ...args]: string[]): Promise<number> {
  const [cwd, { BELAY_THREAD_ID: threadId = "", [MARKER_VARIABLE]: marker = "" }] = [process.cwd(), process.env];
  // Or `fuser -k .` would find this process too.
  process.chdir("/");
  let printed = false;
  try {
    const link = await connectGuardian(threadId, (event) => {
      if (event.event !== "printed") return;
      printed = true;
      try {
        writeFileSync(event.stream === "stdout" ? 1 : 2, event.data, "latin1");
      } catch {
        process.exit(BROKEN_PIPE);
      }
    });
    if (link) return (await link.ask("inspect", { marker, program, args, cwd, waitMs: WAIT_MS })).exitCode;
  } catch (error) {
    if (printed) throw error;
  }
  const path = inspectorPath(program);
  return path ? Bun.spawn([path, ...args], { cwd, stdio: ["inherit", "inherit", "inherit"] }).exited : NOT_FOUND;
}
