// The `verify_command` of an edit or an undo. The shell's code is loaded only for a call that has one.
import { withBudget } from "../../app/calls.ts";
import type { Context } from "../../app/context.ts";
import type { EditOptions } from "../../app/edits.ts";
import { messageOf } from "../../runtime/refusal.ts";
import { share, spend } from "../../text/budget.ts";

/** The call has no field for a wait, and a check is expected to end, so it gets longer than other commands. */
const WAIT_SECONDS = 45;

/** The edit's reply, then the command's. The edit stands whatever becomes of the command, so nothing here fails. */
export async function withVerification(
  context: Context,
  editText: string,
  { verify, dryRun }: EditOptions,
  approved: string[],
): Promise<string> {
  if (!verify || dryRun) return editText;
  const [{ runCommand }, { shellReply }] = await Promise.all([
    import("../../app/commands/run.ts"),
    import("../bash-command/reply.ts"),
  ]);
  const rest = withBudget(context, share(spend(context.budget, editText), 0.95));
  const { text } = await runCommand(rest, { text: verify, approved, waitSeconds: WAIT_SECONDS })
    .then((result) => shellReply(rest, result, "verify_undo_id"))
    .catch((error) => ({ text: `It did not run: ${messageOf(error)}` }));
  return `${editText}\nverify_command:\n${text}`;
}
