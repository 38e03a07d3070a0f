// What Belay needs of the system: its folders, a sandbox and file watches.
import * as fs from "node:fs";
import { join } from "node:path";
import { LINUX } from "../../runtime/platform.ts";
import { messageOf } from "../../runtime/refusal.ts";
import { type SandboxUse, sandboxSupport } from "../../sandbox/support.ts";
import { cacheDir, dataDir, privateDir, runtimeDir, stateDir } from "../../store/folders.ts";
import { startWatcher, watcherKind } from "../../undo/snapshot/watcher.ts";
import { type Finding, fine, problem, warning } from "./finding.ts";

const LEAST_FREE_MB = 100;
/** One watch goes to each folder of a workspace, and editors want their share. */
const LEAST_WATCHES = 16_384;

function checkFolder(variable: string, locate: () => string): Finding {
  try {
    const folder = privateDir(locate());
    fs.rmdirSync(fs.mkdtempSync(join(folder, "doctor-")));
    if (fs.statSync(folder).mode & 0o077) return warning(`Others can look into ${folder}`, "Run chmod 700 on it.");
    const { bavail, bsize } = fs.statfsSync(folder);
    const free = Math.floor((bavail * bsize) / 1e6);
    if (locate === runtimeDir || free >= LEAST_FREE_MB) return fine(folder);
    return warning(`${folder} has ${free} MB free`, "Make room: an edit that cannot be recorded for undo is refused.");
  } catch (error) {
    return problem(messageOf(error), `Make that folder yours and writable, or set ${variable} to another.`);
  }
}

export function checkFolders(): Finding[] {
  const folders = {
    XDG_STATE_HOME: stateDir,
    XDG_DATA_HOME: dataDir,
    XDG_CACHE_HOME: cacheDir,
    XDG_RUNTIME_DIR: runtimeDir,
  };
  return Object.entries(folders).map(([variable, locate]) => checkFolder(variable, locate));
}

export function checkSandbox(): Finding[] {
  const linux = "Use Linux 6.2 or later, with landlock in the kernel's lsm= list (under WSL: wsl --update).";
  const cure = LINUX ? linux : "Start Belay outside any other sandbox.";
  const describe = (use: SandboxUse, what: string, without: string): Finding => {
    const { kind, summary, gaps } = sandboxSupport(use);
    if (kind === "none") return warning(`${what} has ${summary}. ${without}`, cure);
    return fine(`${what}: ${summary}${gaps.length ? `. Not stopped: ${gaps.join("; ")}` : ""}`);
  };
  return [
    describe("net", "The safety net", "A command that destroys files which it does not name is held instead"),
    describe(
      "writes",
      "code_writer",
      "Nothing limits what an allowed program writes, and architect runs only what reads",
    ),
  ];
}

/** Watches a scratch folder, as undo watches a workspace, and sees whether a write there is reported. */
async function watchesWork(): Promise<boolean> {
  const folder = fs.realpathSync(fs.mkdtempSync(join(runtimeDir(), "doctor-")));
  const watcher = startWatcher("inotify");
  try {
    watcher.add(folder);
    watcher.take();
    fs.writeFileSync(join(folder, "written"), "");
    return watcher.take()?.has(join(folder, "written")) ?? false;
  } finally {
    watcher.close();
    fs.rmSync(folder, { recursive: true });
  }
}

export async function checkWatches(): Promise<Finding[]> {
  const [here, slower] = [process.cwd(), "so undo scans the whole workspace around each command"];
  const kind = watcherKind(here);
  if (!LINUX) return [fine("Undo scans the workspace around each command that may write")];
  if (kind === "scan") {
    return [warning(`${here} cannot be watched, ${slower}`, "Keep projects on a local disk (under WSL, not in /mnt).")];
  }
  const raise = "Raise fs.inotify.max_user_watches and fs.inotify.max_user_instances with sysctl.";
  if (!(await watchesWork())) {
    return [warning(`A write was not reported, ${slower}`, raise)];
  }
  const limit = Number(fs.readFileSync("/proc/sys/fs/inotify/max_user_watches", "utf8"));
  const text = `Writes are reported, for up to ${limit} folders`;
  return [limit >= LEAST_WATCHES ? fine(text) : warning(text, raise)];
}
