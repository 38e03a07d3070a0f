// What EditFiles says of a batch that was refused, with the text that lets the next try work.

import { withBudget } from "../../app/calls.ts";
import type { Context } from "../../app/context.ts";
import { countAsRead, excerptOf } from "../../app/reads.ts";
import type { Failure } from "../../files/edit/failure.ts";
import { isWhole, render, specsFor } from "../../files/read/excerpt.ts";
import { findRecord, recordShown, saveRecord } from "../../files/read-records.ts";
import { type Budget, roughHead, share, spend, surelyFits, take } from "../../text/budget.ts";
import { brief } from "../../text/strings.ts";
import type { Thread } from "../../threads/thread.ts";
import { displayPath } from "../../workspace/paths.ts";

/** The text that a thread must see before its edit can be made, or else the ranges that hold it. */
async function withText(context: Context, failure: Failure, budget: Budget): Promise<{ text: string; left: Budget }> {
  const { path, encoding, unseen = [], needed = unseen } = failure.remedy as NonNullable<Failure["remedy"]>;
  const excerpt = await excerptOf(withBudget(context, budget), {
    path,
    encoding,
    ranges: unseen,
    width: Infinity,
  }).catch(() => undefined);
  const text =
    excerpt && isWhole(excerpt)
      ? ` Here is the text, now counted as read; check your edit and send it again.\n${render(excerpt)}`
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

function remember(thread: Thread, { remedy }: Failure, whole: boolean): void {
  if (!remedy) return;
  const { path, revision, encoding, shown, warned } = remedy;
  if (shown && whole) recordShown(thread.id, path, { revision, encoding, lines: shown });
  const record = warned ? findRecord(thread.id, path) : undefined;
  if (record) saveRecord(thread.id, path, { ...record, warned });
}

/** An entry is told by its file, and by its place in the call if the file has others. */
function labelled({ index, name, message }: Failure, entries: { name: string }[]): string {
  if (entries.some((other, at) => other.name === name && at !== index))
    return `${brief(name, 300)} (entry ${index + 1}): ${message}`;
  return message.startsWith(`${name} `) ? message : `${brief(name, 300)}: ${message}`;
}

/** Every text keeps its first sentence, and the earliest keep the rest as far as there is room. */
function shortened(texts: string[], budget: Budget): string[] {
  const openings = texts.map((text) =>
    roughHead(text.split(/(?<=\.)\s/, 1)[0] as string, share(budget, 1 / texts.length)),
  );
  let left = spend(budget, openings.join("\n"));
  return texts.map((text, at) => {
    if (!surelyFits(text, left)) return openings[at] as string;
    left = spend(left, text.slice(openings[at]?.length));
    return text;
  });
}

export async function refusalText(context: Context, failures: Failure[], entries: { name: string }[]): Promise<string> {
  const opening =
    entries.length > 1
      ? `Nothing was changed: ${failures.length} of ${entries.length} entries failed. Correct them and send the whole call again.`
      : "Nothing was changed.";
  const full = failures.map((failure) => labelled(failure, entries));
  const texts = shortened(full, share(context.budget, 0.8));
  // Room is kept for naming the ranges of every file whose text does not fit.
  const reserved = failures.map(({ name, remedy }) => (remedy?.unseen ? ` Read ${name}:10000-10000 first.` : ""));
  let left = spend(share(context.budget, 0.97), [opening, ...texts, ...reserved].join("\n"));
  const shown = new Set<string>();
  for (const [index, failure] of failures.entries()) {
    remember(context.thread, failure, texts[index] === full[index]);
    const key = `${failure.remedy?.path} ${failure.remedy?.unseen}`;
    if (!failure.remedy?.unseen || shown.has(key)) continue;
    shown.add(key);
    const remedy = await withText(context, failure, left);
    texts[index] += remedy.text;
    left = remedy.left;
  }
  return [opening, ...texts].join("\n");
}
