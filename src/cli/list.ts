import type { Command } from "commander";
import { isDefaultMode } from "../policy/mode.ts";
import { brief } from "../text/strings.ts";
import { visibleLine } from "../text/wording.ts";

function ago(time: number): string {
  const seconds = Math.max(0, Math.round((Date.now() - time) / 1000));
  return seconds < 120
    ? `${seconds} s`
    : seconds < 7200
      ? `${Math.round(seconds / 60)} min`
      : `${Math.round(seconds / 3600)} h`;
}

async function list({ json }: { json?: boolean }): Promise<void> {
  const { threadRedactor } = await import("../app/secrets.ts");
  const { liveThreads } = await import("../threads/shells.ts");
  const principal = (await import("../app/owner.ts")).shellPrincipal();
  const threads = (await liveThreads((thread) => !principal || thread.principal === principal)).map(
    ({ thread, status }) => ({
      thread_id: thread.id,
      principal: thread.principal,
      mode: thread.mode.name,
      workspace: thread.workspace,
      cwd: status.cwd ?? thread.cwd,
      guardian_pid: status.pid,
      attached: status.attached,
      active_at: new Date(status.activeAt),
      jobs: status.jobs.map((job) => ({
        bg_command_id: job.background,
        command: threadRedactor(thread).redact(job.text),
        started_at: new Date(job.startedAt),
      })),
    }),
  );
  if (json) console.log(JSON.stringify(threads, undefined, 2));
  else if (!threads.length) console.log("No thread has a live shell.");
  for (const thread of json ? [] : threads) {
    const state = thread.jobs.length ? "busy" : `idle ${ago(thread.active_at.getTime())}`;
    const notes = [state, !isDefaultMode({ name: thread.mode }) && thread.mode, thread.attached && "attached"].filter(
      Boolean,
    );
    console.log(`${thread.thread_id}  ${visibleLine(thread.workspace)}  (${notes.join(", ")})`);
    for (const job of thread.jobs) {
      console.log(
        `  ${job.bg_command_id ?? "main"}  ${ago(job.started_at.getTime())}  ${visibleLine(brief(job.command))}`,
      );
    }
  }
}

export function define(program: Command): void {
  program
    .command("list")
    .description("show the threads that have live shells, and what they are running")
    .option("--json", "print JSON")
    .action(list);
}
