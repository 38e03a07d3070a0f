// `belay approve`: a person lets a call through that `--confirm` held.
import { readFileSync } from "node:fs";
import type { Command } from "commander";
import { APPROVAL_MINUTES, approve, type Held, waitingCalls } from "../activity/approvals.ts";
import { record } from "../activity/log.ts";
import { Refusal } from "../runtime/refusal.ts";
import { redact } from "../secrets/redact.ts";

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

const described = ({ id, thread, principal, question }: Held): string =>
  `approval_id = ${id} (thread ${thread}, principal ${principal})\n${question}\n`;

function grant({ id, thread, principal, question }: Held): void {
  approve(id);
  record({ thread, principal, kind: "approval", text: redact(question), outcome: `approved as ${id}` });
  console.log(`Approved once, for ${APPROVAL_MINUTES} minutes. Tell the chat to make the same call again.`);
}

function review(waiting: Held[]): void {
  if (waiting.length === 0) console.log("Nothing is waiting for approval.");
  for (const held of waiting) {
    console.log(described(held));
    if (!process.stdin.isTTY) console.log(`To allow it: belay approve ${held.id}\n`);
    else if (confirm("Allow it?")) grant(held);
  }
}

function approveOne(id: string): void {
  const held = waitingCalls().find((call) => call.id === id);
  if (!held) {
    throw new Refusal(
      `Nothing waits as ${id}: it is approved already, or has expired. \`belay approve\` lists what waits.`,
    );
  }
  console.log(described(held));
  grant(held);
}

function run(id: string | undefined): void {
  if (inBelayShell()) throw new Refusal("approve does not work from a Belay shell. Run it in a terminal of your own.");
  if (id === undefined) review(waitingCalls());
  else approveOne(id);
}

export function define(program: Command): void {
  program
    .command("approve")
    .description("allow, once, a call that --confirm held")
    .argument("[id]", "its approval_id (default: go through all that wait)")
    .action(run);
}
