// `belay approve`: a person lets a call through that `--confirm` held.

import { readFileSync } from "node:fs";
import type { Command } from "commander";
import { APPROVAL_MINUTES, type ApprovalScope, type HeldCall } from "../activity/approvals.ts";
import { approveCall, heldCalls } from "../app/approvals.ts";
import { Refusal } from "../runtime/refusal.ts";
import { isInsideSandbox } from "../sandbox/support.ts";

function processInfo(pid: number): { parent: number; command: string } {
  if (process.platform !== "linux") {
    const line = Bun.spawnSync(["/bin/ps", "-ww", "-o", "ppid=,command=", "-p", String(pid)]).stdout.toString();
    return { parent: Number.parseInt(line, 10), command: line.trim().replace(/^\d+\s+/, "") };
  }
  try {
    const read = (name: string): string => readFileSync(`/proc/${pid}/${name}`, "utf8");
    return {
      parent: Number(/^PPid:\s*(\d+)/m.exec(read("status"))?.[1]),
      command: read("cmdline").replaceAll("\0", " "),
    };
  } catch {
    return { parent: 0, command: "" };
  }
}

/**
 * No process can leave a sandbox. A shell without one is known by its variable, which `env -i` and `sudo` remove, or by
 * its guardian, which `setsid` leaves behind.
 */
function inBelayShell(): boolean {
  if (isInsideSandbox() || process.env.BELAY_THREAD_ID) return true;
  for (let pid = process.ppid; pid > 1; ) {
    const { parent, command } = processInfo(pid);
    if (/(belay[^/ ]*|main\.ts) guardian( |$)/.test(command)) return true;
    pid = parent;
  }
  return false;
}

const described = ({ id, thread, principal, question }: HeldCall): string =>
  `approval_id = ${id} (thread ${thread}, principal ${principal})\n${question}\n`;

async function approve(id: string, scope: ApprovalScope): Promise<string> {
  const { reasons } = await approveCall(id, scope);
  const later = scope === "thread" ? `, and the thread's later calls that are held for ${reasons.join(" or ")}` : "";
  return `Approved once, for ${APPROVAL_MINUTES} minutes${later}. Tell the chat to make the same call again.`;
}

async function review(waiting: HeldCall[], scope: ApprovalScope): Promise<void> {
  if (waiting.length === 0) console.log("Nothing is waiting for approval.");
  for (const held of waiting) {
    console.log(described(held));
    if (!process.stdin.isTTY) console.log(`To allow it: belay approve ${held.id}\n`);
    else if (confirm("Allow it?")) console.log(await approve(held.id, scope));
  }
}

async function run(id: string | undefined, options: { thread?: boolean }): Promise<void> {
  if (inBelayShell()) throw new Refusal("approve does not work from a Belay shell. Run it in a terminal of your own.");
  const scope = options.thread ? "thread" : "once";
  if (id === undefined) return review(heldCalls(), scope);
  for (const held of heldCalls()) if (held.id === id) console.log(described(held));
  console.log(await approve(id, scope));
}

export function define(program: Command): void {
  program
    .command("approve")
    .description("allow a call that is held")
    .argument("[id]", "its approval_id (default: go through all that wait)")
    .option("--thread", "also allow the thread's later calls that are held for the same reason")
    .action(run);
}
