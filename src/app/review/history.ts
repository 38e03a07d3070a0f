// Undo's history, as the views need it. A view reads only the changes of its scope, so its memory does not grow with
// what other chats have done. What it has read is kept for the next question, until something happens or a while passes.
import { logFiles } from "../../activity/log.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { resource } from "../../runtime/resources.ts";
import { brief } from "../../text/strings.ts";
import {
  type ChangeHeading,
  findHeading,
  headingsAfter,
  headingsOfThread,
  recentChanges,
} from "../../undo/history/history.ts";
import { selectValues, undoStore } from "../../undo/history/store.ts";
import { isInside, realPath, resolvePath, withRealParent } from "../../workspace/paths.ts";
import { isDirectory, stampOf, statsOf } from "../../workspace/plain-file.ts";
import type { ReviewScope } from "./data.ts";
import { maySeeThread, type Reviewer } from "./reviewer.ts";

/** What has been read of one version of the history and the log. */
export interface History {
  version: string;
  /** By id. Nothing for one that is not kept, or is still being written. */
  changes: Map<string, ChangeHeading | undefined>;
  /** By folder, the changes made in it or to its files. */
  inFolder: Map<string, Map<string, ChangeHeading>>;
}

const KEPT_MS = 30_000;

const latest = resource(
  (): { history?: History; timer: Timer } => ({ timer: setTimeout(() => latest.close(), KEPT_MS).unref() }),
  ({ timer }) => clearTimeout(timer),
);

/** Differs whenever the log has grown or a change has been added, finished or dropped, also in a history that has begun anew. */
export function historyVersion(): string {
  const query = `SELECT (SELECT count(*) FROM changes) || '.' || coalesce((SELECT id FROM changes ORDER BY seq DESC LIMIT 1), '')
    || '.' || (SELECT total(seq) FROM pending)`;
  return `${stampOf(statsOf(logFiles()[1]))} ${undoStore.exists() ? selectValues(query)[0] : ""}`;
}

export function currentHistory(): History {
  const [state, version] = [latest.get(), historyVersion()];
  state.timer.refresh();
  if (state.history?.version !== version) state.history = { version, changes: new Map(), inFolder: new Map() };
  return state.history;
}

export function changeWithId({ changes }: History, id: string): ChangeHeading | undefined {
  return changes.getOrInsertComputed(id, () => {
    const change = findHeading(id);
    return change?.pending ? undefined : change;
  });
}

function byId({ changes }: History, headings: ChangeHeading[]): Map<string, ChangeHeading> {
  const found = new Map(headings.filter(({ pending }) => !pending).map((change) => [change.id, change]));
  for (const [id, change] of found) changes.set(id, change);
  return found;
}

const changesInFolder = (history: History, folder: string): Map<string, ChangeHeading> =>
  history.inFolder.getOrInsertComputed(folder, () => byId(history, recentChanges(folder).reverse()));

/** By id and oldest first: the thread's changes, or else the folder's, or else all. */
export function changesOf(history: History, { threadId, folder }: ReviewScope): Map<string, ChangeHeading> {
  if (threadId) return byId(history, headingsOfThread(threadId));
  return folder ? changesInFolder(history, folder) : byId(history, headingsAfter(0));
}

export function changeNamed(reviewer: Reviewer, history: History, id: string): ChangeHeading {
  const change = changeWithId(history, id.trim());
  if (change && maySeeThread(reviewer, change.threadId, change.principal)) return change;
  const whose = reviewer.context ? "This thread has" : "There is";
  throw new Refusal(`${whose} no change with the undo id ${brief(id, 40)}. Changes are kept for up to 7 days.`);
}

/** Something that happened, whether or not it changed a file. */
export interface ScopedEvent {
  at: number;
  threadId: string;
  principal: string;
  workspace: string;
  change?: ChangeHeading;
}

export function scopeTest(reviewer: Reviewer, history: History, scope: ReviewScope): (what: ScopedEvent) => boolean {
  const { folder, threadId, since = 0, sinceId } = scope;
  const first = sinceId === undefined ? undefined : changeNamed(reviewer, history, sinceId);
  const touches = ({ id }: ChangeHeading, root: string): boolean => changesInFolder(history, root).has(id);
  return ({ at, change, ...what }) =>
    at >= since &&
    maySeeThread(reviewer, what.threadId, what.principal) &&
    (!first || (change ? change.seq >= first.seq : at >= first.at)) &&
    (!threadId || what.threadId === threadId) &&
    (!folder || isInside(what.workspace, folder) || (change !== undefined && touches(change, folder)));
}

/** A path that a person or a model gave. A symlink that is named is meant itself, so only its folder is resolved. */
export function reviewedPath(text: string, cwd: string): string {
  const path = resolvePath(text, cwd);
  return isDirectory(path) ? realPath(path) : withRealParent(path);
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const AGE =
  /^(\d+(?:\.\d+)?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)(?: ago)?$/i;

/** Reads an undo id, an age such as `90m`, or a date and time. A date without a zone is local. */
export function sinceScope(text: string | undefined): Pick<ReviewScope, "since" | "sinceId"> {
  const given = text?.trim();
  if (!given) return {};
  if (changeWithId(currentHistory(), given)) return { sinceId: given };
  const [, count, unit = ""] = AGE.exec(given) ?? [];
  if (count) return { since: Date.now() - Number(count) * (UNIT_MS[unit.charAt(0).toLowerCase()] as number) };
  const since = /^\d{4}-\d\d-\d\d/.test(given)
    ? Date.parse(given.length === 10 ? `${given}T00:00` : given)
    : Number.NaN;
  if (!Number.isNaN(since)) return { since };
  throw new Refusal(
    `"${brief(given, 40)}" is not an age (30m, 2h, 1d), a time (2031-05-17 14:30) or the undo id of a change that is still kept. Leave it out for all.`,
  );
}
