// Makes a batch of edits, and words how it went.
import type { Context } from "../../app/context.ts";
import { type EditOptions, makeEdits } from "../../app/edits.ts";
import type { EditEntry } from "../../files/edit/request.ts";
import type { Reply } from "../tool.ts";
import { refusalText } from "./refusal.ts";
import { successText } from "./report.ts";
import { withVerification } from "./verify.ts";

export async function editReply(context: Context, entries: EditEntry[], options: EditOptions = {}): Promise<Reply> {
  const result = await makeEdits(context, entries, options);
  if ("failures" in result) return { text: await refusalText(context, result.failures, result.entries), isError: true };
  const dryRun = Boolean(options.dryRun);
  // The notice of a late check mostly arrives while the command runs, and so ends this same reply.
  const types = result.types === "late" && options.verify ? undefined : result.types;
  const onTypes =
    result.refactorings || types ? (await import("./types.ts")).typeLines(context, { ...result, types }, dryRun) : [];
  const text = successText(result, { dryRun, onTypes }, context.thread, context.budget);
  return { text: await withVerification(context, text, options, result.approved) };
}
