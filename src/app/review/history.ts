// The log and undo's history, as the views need them. A page asks often, so each is read only as far as it has changed.
import { LOG_FILE_BYTES, type LogEntry } from "../../activity/log.ts";
import { logReader } from "../../activity/log-reader.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { resource } from "../../runtime/resources.ts";
import { brief } from "../../text/strings.ts";
import { type ChangeHeading, headingsAfter, recentChanges, stepsOf } from "../../undo/history/history.ts";
import { selectValues, undoStore } from "../../undo/history/store.ts";
import { isInside, realPath, resolvePath, withRealParent } from "../../workspace/paths.ts";
import { isDirectory } from "../../workspace/plain-file.ts";
import type { ReviewScope } from "./data.ts";
import { maySeeThread, type Reviewer } from "./reviewer.ts";
import { type UndoMark, undoMarks } from "./undone.ts";

export interface History {
  version: string;
  /** By id, oldest first. */
  changes: Map<string, ChangeHeading>;
  marks: UndoMark[];
  /** By folder, the changes made in it or to its files. */
  inFolder: Map<string, Set<string>>;
}

const LEAST_ENTRY_BYTES = 100;

const known = resource(() => ({
  read: logReader(),
  logged: [] as LogEntry[],
  characters: 0,
  history: undefined as History | undefined,
}));

/** Oldest first. It is the same array for as long as nothing is added. */
export function loggedEntries(): LogEntry[] {
  const state = known.get();
  // What the log itself has dropped must not pile up here.
  if (state.characters > 3 * LOG_FILE_BYTES) Object.assign(state, { read: logReader(), logged: [], characters: 0 });
  const added = state.read();
  for (const { text, outcome } of added) state.characters += text.length + outcome.length + LEAST_ENTRY_BYTES;
  if (added.length) state.logged = state.logged.concat(added);
  return state.logged;
}

/** Differs whenever a change has been added, finished or dropped, also in a history that has begun anew. */
export function historyVersion(): string {
  const query = `SELECT (SELECT count(*) FROM changes) || '.' || coalesce((SELECT id FROM changes ORDER BY seq DESC LIMIT 1), '')
    || '.' || (SELECT total(seq) FROM pending)`;
  return undoStore.exists() ? String(selectValues(query)[0]) : "";
}

export function currentHistory(): History {
  const state = known.get();
  const version = historyVersion();
  if (state.history?.version === version) return state.history;
  const kept = new Set(version ? selectValues<string>("SELECT id FROM changes") : []);
  const earlier = [...(state.history?.changes.values() ?? [])].filter(({ id }) => kept.has(id));
  let added = headingsAfter(earlier.at(-1)?.seq ?? 0);
  // A change that was still being written at the last look lies among the earlier ones.
  if (earlier.length + added.length < kept.size) [earlier.length, added] = [0, headingsAfter(0)];
  const changes = [...earlier, ...added.filter(({ pending }) => !pending)];
  state.history = {
    version,
    changes: new Map(changes.map((change) => [change.id, change])),
    marks: undoMarks(changes, ({ seq }) => stepsOf(seq)),
    inFolder: new Map(),
  };
  return state.history;
}

export function changeNamed(reviewer: Reviewer, history: History, id: string): ChangeHeading {
  const change = history.changes.get(id.trim());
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
  function touches(change: ChangeHeading, root: string): boolean {
    if (!history.inFolder.has(root)) history.inFolder.set(root, new Set(recentChanges(root).map(({ id }) => id)));
    return Boolean(history.inFolder.get(root)?.has(change.id));
  }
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
  if (currentHistory().changes.has(given)) return { sinceId: given };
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
