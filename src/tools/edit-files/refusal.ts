// The reply to a batch that was refused. It includes the unread text that a retry needs, and counts that as read.
import { withBudget } from "../../app/calls.ts";
import type { Context } from "../../app/context.ts";
import { countAsRead, excerptOf } from "../../app/reads.ts";
import type { FailedEntry } from "../../files/edit/failure.ts";
import { isWhole, renderExcerpt, specsFor } from "../../files/read/excerpt.ts";
import { recordShown, recordWarning } from "../../files/read-records.ts";
import { type Budget, roughHead, share, spend, surelyFits, take } from "../../text/budget.ts";
import { brief } from "../../text/strings.ts";
import type { Thread } from "../../threads/thread.ts";
import { displayPath } from "../../workspace/paths.ts";

/** The text that a thread must see before its edit can be made, or else the ranges that hold it. */
async function unseenText(
  context: Context,
  failure: FailedEntry,
  budget: Budget,
): Promise<{ text: string; left: Budget }> {
  const { path, encoding, unseen = [], needed = unseen } = failure.help as NonNullable<FailedEntry["help"]>;
  const excerpt = await excerptOf(withBudget(context, budget), {
    path,
    encoding,
    ranges: unseen,
    width: Infinity,
  }).catch(() => undefined);
  const text =
    excerpt && isWhole(excerpt)
      ? ` Here is the text, now counted as read; check your edit and send it again.\n${renderExcerpt(excerpt)}`
      : "";
  const taken = text && text.length <= budget.characters ? await take(text, budget) : undefined;
  if (excerpt && taken?.head === text) {
    countAsRead(context, excerpt);
    return { text, left: taken.left };
  }
  return {
    text: ` Read ${specsFor(displayPath(path, context.thread.cwd), needed, excerpt?.total ?? Infinity)} first.`,
    left: budget,
  };
}

function updateRecord(thread: Thread, { help }: FailedEntry, whole: boolean): void {
  if (!help) return;
  const { path, revision, encoding, shown, warned } = help;
  if (shown && whole) recordShown(thread.id, path, { revision, encoding, lines: shown });
  if (warned) recordWarning(thread.id, path, warned);
}

/** Names the entry by its file, and also by its position if the call has several entries for that file. */
function labelled({ index, name, message }: FailedEntry, entries: { name: string }[]): string {
  if (entries.some((other, at) => other.name === name && at !== index))
    return `${brief(name, 300)} (entry ${index + 1}): ${message}`;
  return message.startsWith(`${name} `) ? message : `${brief(name, 300)}: ${message}`;
}

/** Every text keeps its first sentence, and the earliest keep the rest as far as there is room. */
function shortened(texts: string[], budget: Budget): string[] {
  const firstSentences = texts.map((text) =>
    roughHead(text.split(/(?<=\.)\s/, 1)[0] as string, share(budget, 1 / texts.length)),
  );
  let left = spend(budget, firstSentences.join("\n"));
  return texts.map((text, at) => {
    if (!surelyFits(text, left)) return firstSentences[at] as string;
    left = spend(left, text.slice(firstSentences[at]?.length));
    return text;
  });
}

export async function refusalText(
  context: Context,
  failures: FailedEntry[],
  entries: { name: string }[],
): Promise<string> {
  const summary =
    entries.length > 1
      ? `Nothing was changed: ${failures.length} of ${entries.length} entries failed. Correct them and send the whole call again.`
      : "Nothing was changed.";
  const full = failures.map((failure) => labelled(failure, entries));
  const texts = shortened(full, share(context.budget, 0.8));
  // Room is kept for naming the ranges of every file whose text does not fit.
  const reserved = failures.map(({ name, help }) => (help?.unseen ? ` Read ${name}:10000-10000 first.` : ""));
  let left = spend(share(context.budget, 0.97), [summary, ...texts, ...reserved].join("\n"));
  const shown = new Set<string>();
  for (const [index, failure] of failures.entries()) {
    updateRecord(context.thread, failure, texts[index] === full[index]);
    const key = `${failure.help?.path} ${failure.help?.unseen}`;
    if (!failure.help?.unseen || shown.has(key)) continue;
    shown.add(key);
    const help = await unseenText(context, failure, left);
    texts[index] += help.text;
    left = help.left;
  }
  return [summary, ...texts].join("\n");
}
