// Ties a command's start and end to the workspace checkpoints and the activity log.
import { randomId } from "../runtime/ids.ts";
import type { Report } from "../shell/protocol.ts";
import type { Thread } from "../threads/thread.ts";
import type { CommandChanges } from "../undo/checkpoints.ts";
import { logActivity } from "./guard-log.ts";
import type { Call } from "./tool.ts";

interface Tracked {
  call: Call;
  thread: Thread;
  text: string;
  /** No call was waiting for all of its run, so a person may have been at work meanwhile. */
  outlasted: boolean;
  /** The log says that it is running. */
  announced?: boolean;
  changes?: Promise<CommandChanges>;
}

const NO_CHANGES: CommandChanges = { notices: [] };
const tracked = new Map<string, Tracked>();

let engine: Promise<typeof import("../undo/checkpoints.ts")> | undefined;

function checkpoints({ settings }: Call): typeof engine {
  if (settings.checkpoints) engine ??= import("../undo/checkpoints.ts");
  return settings.checkpoints ? engine : undefined;
}

export async function watchWorkspace(call: Call, thread: Thread): Promise<void> {
  (await checkpoints(call))?.prepareCheckpoints(thread.workspace);
}

/** To be awaited just before a command starts. Gives its id. */
export async function commandStarting(call: Call, thread: Thread, text: string, background: boolean): Promise<string> {
  const commandId = randomId(12);
  const { workspace, principal } = thread;
  await (await checkpoints(call))?.beginCommand({
    workspace,
    principal,
    threadId: thread.id,
    commandId,
    command: text,
  });
  tracked.set(commandId, { call, thread, text, outlasted: background });
  return commandId;
}

async function collect(
  id: string,
  { call, thread, text, outlasted }: Tracked,
  outcome: string,
): Promise<CommandChanges> {
  const undo = await checkpoints(call);
  void undo?.endCommand(id, { outlasted });
  const changes = (await undo?.changesOf(id)) ?? NO_CHANGES;
  // After the reply, which does not need it.
  setImmediate(logActivity, call, thread, { kind: "command", text, outcome, undoId: changes.undoId });
  return changes;
}

export function commandEnded(id: string, outcome: string, unattended: boolean): void {
  const command = tracked.get(id);
  if (!command) return;
  command.outlasted ||= unattended;
  command.changes ??= collect(id, command, outcome);
}

/** For a command that the guardian did not take. */
export function commandRefused(id: string): void {
  commandEnded(id, "not run", false);
  tracked.delete(id);
}

/** The guardian is gone, and with it every result. */
export function abandonCommands(thread: Thread): void {
  for (const [id, command] of tracked) {
    if (command.thread.id !== thread.id) continue;
    commandEnded(id, "ended with its shell", true);
    tracked.delete(id);
  }
}

/** What the reported command changed, once it has ended. Another server may have started it. */
export async function changesFor(call: Call, thread: Thread, report: Report): Promise<CommandChanges> {
  const command = tracked.get(report.id);
  if (report.status !== "exited") {
    if (command && !command.announced)
      logActivity(call, thread, { kind: "command", text: command.text, outcome: "still running" });
    if (command) Object.assign(command, { outlasted: true, announced: true });
    return NO_CHANGES;
  }
  if (report.repeated) return NO_CHANGES;
  tracked.delete(report.id);
  return (
    command?.changes ??
    collect(report.id, command ?? { call, thread, text: report.text, outlasted: true }, `exit ${report.exitCode}`)
  );
}
