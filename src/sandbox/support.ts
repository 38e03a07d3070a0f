// What the running system can enforce, and what it cannot.
import { closeSync, openSync } from "node:fs";
import { MAC } from "../runtime/platform.ts";
import { messageOf } from "../runtime/refusal.ts";
import { lazy, resource } from "../runtime/resources.ts";
import { selfArgv } from "../runtime/self.ts";
import { landlockVersion } from "./landlock.ts";
import { LANDLOCK, type SandboxRules } from "./rules.ts";
import { SANDBOX_EXEC } from "./seatbelt.ts";
import { hasMarker } from "./seccomp.ts";
import { TRY_LISTENER } from "./supervisor/start.ts";

export type SandboxUse = "net" | "writes" | "read-only";

export interface SandboxSupport {
  kind: "landlock" | "seatbelt" | "none";
  summary: string;
  /** What is not stopped here, as phrases. */
  gaps: string[];
}

const NO_TRUNCATION_RULE = "overwriting a file outside with > or cp";

/** `argv` started through `belay sandbox`. */
export function sandboxed(rules: SandboxRules, argv: string[], flag?: string): string[] {
  return [...selfArgv(), "sandbox", ...(flag ? [flag] : []), JSON.stringify(rules), ...argv];
}

type Trial = "net" | "writes";
type TrialResult = Omit<SandboxSupport, "gaps"> & { version?: number };

const TRIAL_RULES: Record<Trial, Pick<SandboxRules, "net" | "write">> = {
  net: { net: { home: "/var/empty", system: ["/dev"], except: [], grants: [] } },
  writes: { write: { allow: ["/var"], temp: [], deny: ["/var/empty"], readOnly: false, sockets: [] } },
};
const TRIAL_OPTIONS = { cwd: "/", stdin: "ignore", timeout: 10_000 } as const;

/** A program to start in a sandbox, since a kernel or a container can offer one and still refuse to turn it on. */
const trialArgv = (use: Trial): string[] =>
  sandboxed({ ...TRIAL_RULES[use], read: { deny: [], allow: [] }, network: true }, ["/bin/sh", "-c", ": >/dev/null"]);

const trials = resource(() => ({ netPassed: false }));

/** Runs the net's trial beside other work. If it fails, `sandboxSupport` runs it again and learns the cause. */
export const tryNetEarly: () => Promise<void> = lazy(async () => {
  try {
    const child = Bun.spawn(trialArgv("net"), { ...TRIAL_OPTIONS, stdout: "ignore", stderr: "ignore" });
    trials.get().netPassed = (await child.exited) === 0;
  } catch {
    // It could not be started, which counts as a failure.
  }
});

function trial(use: Trial): void {
  if (use === "net" && trials.get().netPassed) return;
  const { success, stderr } = Bun.spawnSync(trialArgv(use), TRIAL_OPTIONS);
  const [cause] = stderr.toString().split("\n");
  if (!success) throw new Error(cause?.replace(/^belay: /, "") || "its trial failed");
}

function probe(use: Trial): TrialResult {
  try {
    const version = MAC ? undefined : landlockVersion();
    // With the first version every move between folders fails, which few builds survive.
    if (use === "net" && version === 1) throw new Error("Landlock ABI 1 is too old; it needs Linux 5.19");
    trial(use);
    return version
      ? { kind: "landlock", summary: `Landlock ABI ${version}`, version }
      : { kind: "seatbelt", summary: "Seatbelt" };
  } catch (error) {
    return { kind: "none", summary: `no sandbox (${messageOf(error)})` };
  }
}

const probed = { net: lazy(() => probe("net")), writes: lazy(() => probe("writes")) };

export function landlockGaps(version: number, use: SandboxUse): string[] {
  if (use === "net") return version < LANDLOCK.truncate ? [NO_TRUNCATION_RULE] : [];
  return [
    use === "writes" && "changes to the permissions and times of files outside",
    use === "writes" && version < LANDLOCK.sockets && "what Docker, tmux or D-Bus is asked to do through its socket",
    version < LANDLOCK.scopes && "signals to your other processes",
    version < LANDLOCK.truncate && "emptying a file by opening it read-only with O_TRUNC",
  ].filter((gap) => gap !== false);
}

export function sandboxSupport(use: SandboxUse): SandboxSupport {
  const { kind, summary, version } = probed[use === "net" ? "net" : "writes"]();
  return { kind, summary, gaps: version ? landlockGaps(version, use) : [] };
}

/** Yama's higher levels, SELinux and AppArmor can each forbid this. */
function canReadChildMemory(): boolean {
  const child = Bun.spawn(["/bin/sh", "-c", "read line"], { cwd: "/", stdin: "pipe", stdout: "ignore" });
  try {
    closeSync(openSync(`/proc/${child.pid}/mem`, "r"));
    return true;
  } catch {
    return false;
  } finally {
    child.kill("SIGKILL");
  }
}

/** Whether a file in `writes` can be opened without its neighbours. */
export const canSpareNeighbours = lazy((): boolean => {
  if (MAC) return true;
  if (!canReadChildMemory()) return false;
  const argv = sandboxed({ read: { deny: [], allow: [] }, network: true }, ["/bin/sh", "-c", ":"], TRY_LISTENER);
  return Bun.spawnSync(argv, { cwd: "/", stdin: "ignore", timeout: 10_000 }).success;
});

/** Whether this process runs inside a sandbox of Belay's. No variable or parent process can hide that. */
export function isInsideSandbox(): boolean {
  if (!MAC) return hasMarker();
  // Seatbelt does not nest.
  const { stderr } = Bun.spawnSync([SANDBOX_EXEC, "-p", "(version 1)(allow default)", "/usr/bin/true"]);
  return stderr.includes("sandbox_apply");
}

export const hasSandbox = (): boolean => sandboxSupport("read-only").kind !== "none";
