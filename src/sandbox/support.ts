// What the running system can enforce, and what it cannot.

import { messageOf } from "../runtime/refusal.ts";
import { lazy } from "../runtime/resources.ts";
import { landlockVersion } from "./landlock.ts";
import { LANDLOCK } from "./rules.ts";
import { seatbeltArgv } from "./seatbelt.ts";

export interface SandboxSupport {
  kind: "landlock" | "seatbelt" | "none";
  summary: string;
  /** What is not stopped here, as phrases. */
  gaps: string[];
}

export type SandboxUse = "read-only" | "writes";

interface Probe extends Pick<SandboxSupport, "kind" | "summary"> {
  version?: number;
}

function probeSeatbelt(): Probe {
  const jail = { strict: false, writable: ["/var"], guarded: ["/var/a"], hidden: ["/var/a"], sockets: [] };
  const { success, stderr } = Bun.spawnSync(seatbeltArgv(jail, undefined, ["/usr/bin/true"]));
  if (!success) throw new Error(stderr.toString().split("\n")[0]);
  return { kind: "seatbelt", summary: "Seatbelt" };
}

function probe(): Probe {
  try {
    if (process.platform === "darwin") return probeSeatbelt();
    const version = landlockVersion();
    return { kind: "landlock", summary: `Landlock ABI ${version}`, version };
  } catch (error) {
    return { kind: "none", summary: `no sandbox (${messageOf(error)})` };
  }
}

export function landlockGaps(version: number, use?: SandboxUse): string[] {
  const writer = (gap: string): string | false => use !== "read-only" && (use ? gap : `in code_writer, ${gap}`);
  return [
    writer("changes to the permissions and times of files outside"),
    version < LANDLOCK.sockets && writer("what Docker, tmux or D-Bus is asked to do through its socket"),
    version < LANDLOCK.scopes && "signals to your other processes",
    version < LANDLOCK.truncate && "emptying a file by opening it read-only with O_TRUNC",
  ].filter((gap) => gap !== false);
}

const probed = lazy(probe);

/** With `use`, only the gaps of that kind of sandbox. */
export function sandboxSupport(use?: SandboxUse): SandboxSupport {
  const { kind, summary, version } = probed();
  if (version) return { kind, summary, gaps: landlockGaps(version, use) };
  const unconfined = "whatever an allowed program writes; architect falls back to a list of read-only commands";
  return { kind, summary, gaps: kind === "none" ? [unconfined] : [] };
}
