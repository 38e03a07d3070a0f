// Loads the user's rc files as a chat's shell would, with the PATH that a desktop client passes on.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { randomId } from "../../runtime/ids.ts";
import { MAC } from "../../runtime/platform.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { waitAtMost } from "../../runtime/timeout.ts";
import { writeLaunch } from "../../shell/client/launch.ts";
import { findShell, type ShellProgram } from "../../shell/client/program.ts";
import { plainText } from "../../shell/output/render.ts";
import type { LaunchAttempt } from "../../shell/protocol.ts";
import { shellQuoted } from "../../text/shell-quote.ts";
import { brief } from "../../text/strings.ts";
import { type Finding, fine, warning } from "./finding.ts";

const SLOW_MS = 1000;
/** As long as a guardian waits before it starts a shell without them. */
const HUNG_MS = 5000;
const BARE_PATH = `${MAC ? "" : "/usr/local/bin:"}/usr/bin:/bin:/usr/sbin:/sbin`;
const COMMON_TOOLS = ["git", "node", "npm", "bun", "python3", "uv", "cargo", "go", "java", "ruby", "docker", "rg"];

interface RcFilesRun {
  ms: number;
  printed: string;
  /** The PATH that the rc files left. Absent if the shell never got to the end of them. */
  path?: string;
}

async function loadRcFiles(program: ShellProgram, guarded: boolean): Promise<RcFilesRun> {
  const threadId = `doctor-${randomId(6)}`;
  const launch = writeLaunch({
    threadId,
    program,
    rc: true,
    cwd: homedir(),
    env: { ...process.env, PATH: BARE_PATH },
    fixed: { BELAY_THREAD_ID: threadId },
    confinement: "",
    confine: (argv) => ({ argv, env: {} }),
  });
  const { folder, cwd } = launch;
  const { argv, env, typed } = (guarded ? launch.guarded : launch.attempts[0]) as LaunchAttempt;
  if (typed) throw new Refusal(`They were not tried, since ${dirname(dirname(folder))} is full.`);
  const result = join(folder, "path");
  const start = performance.now();
  let printed = "";
  const closed = Promise.withResolvers<unknown>();
  const shell = Bun.spawn([...argv, "-c", `builtin printf %s "$PATH" >|${shellQuoted(result)}`], {
    cwd,
    env,
    timeout: HUNG_MS,
    killSignal: "SIGKILL",
    terminal: {
      data(_, bytes) {
        if (printed.length < 65_536) printed += Buffer.from(bytes).toString();
      },
      exit: closed.resolve,
    },
  });
  try {
    await shell.exited;
    const ms = Math.round(performance.now() - start);
    // The last output may come after the exit, and an agent that the rc files started may keep the terminal open.
    await waitAtMost(100, closed.promise);
    return {
      ms,
      printed: plainText(printed).trim(),
      path: existsSync(result) ? readFileSync(result, "utf8") : undefined,
    };
  } finally {
    shell.terminal?.close();
    rmSync(dirname(folder), { recursive: true, force: true });
  }
}

export async function checkRcFiles(shell: string | undefined): Promise<Finding[]> {
  const program = findShell(shell);
  const first = await loadRcFiles(program, false);
  // A guardian makes the same second try.
  const leaves = first.path === undefined && first.ms < HUNG_MS;
  const { ms, printed, path } = leaves ? await loadRcFiles(program, true) : first;
  const file = `~/.${program.kind}rc`;
  const skip = `Put [ -n "$BELAY_THREAD_ID" ] && return above that part of ${file} or your profile, or use --no-rc.`;
  const lines = printed.split("\n").map((line) => brief(line.replace(/\p{Cc}/gu, " ")));
  if (path === undefined) {
    const fault = ms >= HUNG_MS ? "wait for an answer or hang" : "end the shell";
    return [warning(`They ${fault}, so chats get a shell without them${printed && `: ${lines.at(-1)}`}`, skip)];
  }
  const lost = COMMON_TOOLS.flatMap((tool) => (Bun.which(tool, { PATH: path }) ? [] : (Bun.which(tool) ?? [])));
  const findings = [
    leaves && warning("They end the shell with exec or exit, so a chat loads them a second time without those", skip),
    ms > SLOW_MS && warning(`They take ${ms} ms, which every new shell waits for`, skip),
    printed !== "" && warning(`They print what no chat sees, and it may be an error: ${lines[0]}`, skip),
    lost.length > 0 &&
      warning(
        `This terminal finds ${lost.join(", ")}, but a shell started by a desktop client would not`,
        `Add ${[...new Set(lost.map(dirname))].join(" and ")} to PATH in ${file}.`,
      ),
  ].filter((finding) => finding !== false);
  return findings.length ? findings : [fine(`Loaded in ${ms} ms, silently`)];
}
