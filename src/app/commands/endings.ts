// Tells the model that a background command has ended, with the next reply of any tool.
import { existsSync } from "node:fs";
import { waitAtMost } from "../../runtime/timeout.ts";
import { ADDRESS_FILE } from "../../shell/address.ts";
import { takeEndings } from "../../shell/client/link.ts";
import type { Ending } from "../../shell/protocol.ts";
import { threadDir } from "../../store/folders.ts";
import { brief } from "../../text/strings.ts";
import { findResult } from "../../threads/events.ts";
import type { Context } from "../context.ts";
import { postNotice } from "../notices.ts";
import type { CommandResult } from "./life.ts";
import { existingLink, shellsOf } from "./shells.ts";

/** A reply waits no longer than this for a slow guardian. The notice then comes with a later one. */
const WAIT_MS = 500;

/** An empty line, a frame of a stack trace, or the version that Node prints below a crash. */
const SAYS_NOTHING = /^\s*$|^\s+at \S.*(\)|:\d+)\s*$|^Node\.js v\d/;
/** Node prints an error's fields in braces after its last frame. */
const ERROR_FIELDS = /^( +at .*) \{\n(?: .*\n)*\}$/gm;

function noticeOf({ redactor }: Context, { id, background, text, exitCode, tail }: Ending): string {
  // Secrets are hidden before the text is cut, since a part of one cannot be recognised.
  const lastLine = redactor
    .redact(tail)
    .replace(ERROR_FIELDS, "$1")
    .split("\n")
    .findLast((line) => !SAYS_NOTHING.test(line))
    ?.trim();
  const undoId = findResult<CommandResult>(id)?.result.changes.undoId;
  return [
    `Background command ${background} (\`${brief(redactor.redact(text), 40)}\`) ended with exit code ${exitCode}.`,
    undoId && `It changed files (undo_id ${undoId}).`,
    lastLine && `status_check gives its unread output. Last line: ${brief(lastLine, 200)}`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Whether the guardian may have an end to tell of. It opens no link. */
export const mayHaveEndings = async ({ thread }: Context): Promise<boolean> =>
  (await shellsOf(thread).link?.catch(() => undefined))?.mayHaveEndings ?? false;

/** Posts a notice for each end that the guardian has told of, and gives those ends. */
export async function postNewEndings(context: Context): Promise<Ending[]> {
  const link = await existingLink(context.thread);
  const news = link && (await takeEndings(link));
  if (!news) return [];
  let posted = false;
  try {
    for (const ending of news.endings)
      postNotice(context.thread.id, ending.background ?? ending.id, noticeOf(context, ending));
    posted = true;
    return news.endings;
  } finally {
    news.settle(posted);
  }
}

/** Call this after a tool's own work, and before its notices are taken. It never rejects. */
export async function postEndings(context: Context): Promise<void> {
  const { thread } = context;
  if (!shellsOf(thread).link && !existsSync(threadDir(thread.id, ADDRESS_FILE))) return;
  // A guardian that cannot be reached is reported by the next call that needs it.
  await waitAtMost(WAIT_MS, postNewEndings(context)).catch(() => {});
}
