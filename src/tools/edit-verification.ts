// The `verify_command` of an edit. The shell's code is loaded only for a call that has one.
import { messageOf } from "../runtime/refusal.ts";
import { share, spend } from "../text/budget.ts";
import type { Thread } from "../threads/thread.ts";
import type { Call } from "./tool.ts";

/** Refuses a command that may not run, before anything is written. */
export async function checkVerification(call: Call, thread: Thread, command: string): Promise<void> {
  const { checkCommand } = await import("./run-command.ts");
  await checkCommand(call, thread, command);
}

/** The edit's reply, then the command's. The edit stands whatever becomes of the command, so nothing here fails. */
export async function verified(call: Call, thread: Thread, edited: string, command: string): Promise<string> {
  const { runCommand } = await import("./run-command.ts");
  const budget = share(spend(call.budget, edited), 0.95);
  const options = { undoLabel: "verify_undo_id", checked: true } as const;
  const { text } = await runCommand({ ...call, budget }, thread, command, options).catch((error) => ({
    text: `It did not run: ${messageOf(error)}`,
  }));
  return `${edited}\nverify_command:\n${text}`;
}
