// A cursor stands for the rest of an answer, which is kept in memory for as long as the files stay as they were.
import { randomId } from "../../runtime/ids.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { type Budget, roughHead, spend, surelyFits } from "../../text/budget.ts";
import { brief } from "../../text/strings.ts";
import type { Pager } from "./pages.ts";

export interface Answer {
  pager: Pager;
  /** Lines that close the first page. */
  notes: string[];
  /** The state of the files that the answer came from, asked for only if there is a second page. */
  versionThen(): Promise<number>;
  versionNow(): Promise<number>;
}

interface Rest {
  answer: Answer;
  offset: number;
  version: number;
  threadId: string;
  /** The first page's, for a call that names no budget. */
  tokens: number;
}

const KEEP_MS = 30 * 60_000;
const KEPT = 32;
const LONGEST_CLOSING = "Showing 1000 of 100000 files. For more, pass\ncursor = w8w8w8";

const rests = new Map<string, Rest>();

function keep(rest: Rest): string {
  const cursor = randomId(6);
  rests.set(cursor, rest);
  if (rests.size > KEPT) rests.delete(rests.keys().next().value as string);
  setTimeout(() => rests.delete(cursor), KEEP_MS).unref();
  return cursor;
}

export async function pageOf(answer: Answer, threadId: string, budget: Budget, from?: Rest): Promise<string> {
  const notes = from ? [] : answer.notes;
  const room = spend(budget, [...notes, LONGEST_CLOSING].join("\n"));
  const { lines, rest } = answer.pager(from?.offset ?? 0, room);
  const parts = [fitted(lines.join("\n"), room), ...notes];
  if (rest) {
    const version = from?.version ?? (await answer.versionThen());
    const cursor = keep({ answer, offset: rest.offset, version, threadId, tokens: budget.tokens });
    parts.push(`${rest.summary}. For more, pass\ncursor = ${cursor}`);
  }
  return parts.filter(Boolean).join("\n");
}

/** A page holds one item however small the budget is, so that one may need cutting. */
function fitted(text: string, budget: Budget): string {
  if (surelyFits(text, budget)) return text;
  return `${roughHead(text, budget)}…`;
}

export async function restAt(cursor: string, threadId: string): Promise<Rest> {
  const rest = rests.get(cursor);
  const cause = rest?.threadId !== threadId ? "it is unknown or has expired" : "files have changed since";
  if (rest?.threadId === threadId && rest.version === (await rest.answer.versionNow())) return rest;
  throw new Refusal(`The cursor ${brief(cursor, 20)} is stale: ${cause}. Call CodeMap again without it.`);
}
