// `belay approve`: a person lets a call through that `--confirm` held.

import { readFileSync } from "node:fs";
import type { Command } from "commander";
import { APPROVAL_MINUTES, type HeldCall } from "../activity/approvals.ts";
import { approveCall, heldCalls } from "../app/approvals.ts";
import { Refusal } from "../runtime/refusal.ts";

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

/** The variable is missing after `env -i` or `sudo`, and the guardian is no ancestor after `setsid`: both are tried. */
function inBelayShell(): boolean {
  if (process.env.BELAY_THREAD_ID) return true;
  for (let pid = process.ppid; pid > 1; ) {
    const { parent, command } = processInfo(pid);
    if (/(belay[^/ ]*|main\.ts) guardian( |$)/.test(command)) return true;
    pid = parent;
  }
  return false;
}

const described = ({ id, thread, principal, question }: HeldCall): string =>
  `approval_id = ${id} (thread ${thread}, principal ${principal})\n${question}\n`;

const APPROVED = `Approved once, for ${APPROVAL_MINUTES} minutes. Tell the chat to make the same call again.`;

async function review(waiting: HeldCall[]): Promise<void> {
  if (waiting.length === 0) console.log("Nothing is waiting for approval.");
  for (const held of waiting) {
    console.log(described(held));
    if (!process.stdin.isTTY) console.log(`To allow it: belay approve ${held.id}\n`);
    else if (confirm("Allow it?")) await approveCall(held.id, "once").then(() => console.log(APPROVED));
  }
}

async function run(id: string | undefined): Promise<void> {
  if (inBelayShell()) throw new Refusal("approve does not work from a Belay shell. Run it in a terminal of your own.");
  if (id === undefined) return review(heldCalls());
  console.log(`${described(await approveCall(id, "once"))}\n${APPROVED}`);
}

export function define(program: Command): void {
  program
    .command("approve")
    .description("allow, once, a call that --confirm held")
    .argument("[id]", "its approval_id (default: go through all that wait)")
    .action(run);
}
