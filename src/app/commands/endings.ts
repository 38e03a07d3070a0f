// Tells the model that a background command has ended, with the next reply of any tool.
import { existsSync } from "node:fs";
import { waitAtMost } from "../../runtime/timeout.ts";
import { ADDRESS_FILE } from "../../shell/address.ts";
import { takeEndings } from "../../shell/client/link.ts";
import type { Ending, Report } from "../../shell/protocol.ts";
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

async function post(context: Context): Promise<Ending[]> {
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

/** A server's sockets close a moment before its shell reports its end. */
const DYING_MS = 300;
/** How curl, wget, Node and Python say that the other side went away. */
const DROPPED_CONNECTION =
  /Empty reply from server|Connection reset|No data received|ECONNRESET|socket hang up|RemoteDisconnected/;
/** What `curl -s` exits with then, without a word. */
const CURL_DROPPED = [52, 56];

export function lostConnection({ text, exitCode, output }: Pick<Report, "text" | "exitCode" | "output">): boolean {
  if (!exitCode) return false;
  return (CURL_DROPPED.includes(exitCode) && text.includes("curl")) || DROPPED_CONNECTION.test(output.head);
}

/** The background commands that ended during this foreground one. Their notices are posted. It never rejects. */
export async function endingsDuring(context: Context, report: Report): Promise<Ending[]> {
  const link = await shellsOf(context.thread).link?.catch(() => undefined);
  if (!link) return [];
  if (lostConnection(report))
    for (const deadline = Date.now() + DYING_MS; !link.mayHaveEndings && Date.now() < deadline; ) await Bun.sleep(5);
  return link.mayHaveEndings ? post(context).catch(() => []) : [];
}

/** Call this after a tool's own work, and before its notices are taken. It never rejects. */
export async function postEndings(context: Context): Promise<void> {
  const { thread } = context;
  if (!shellsOf(thread).link && !existsSync(threadDir(thread.id, ADDRESS_FILE))) return;
  // A guardian that cannot be reached is reported by the next call that needs it.
  await waitAtMost(WAIT_MS, post(context)).catch(() => {});
}
