// Records which lines of which revision of a file each thread has seen, so that an edit cannot overwrite unseen text.
// The records are in a database that all servers share.
import { existsSync } from "node:fs";
import { countWhile } from "../runtime/collections.ts";
import { parseStored, stateStore } from "../store/database.ts";
import { writeBehind } from "../store/write-behind.ts";
import type { LineChange } from "../text/diff.ts";
import { type LineRange, mergeRanges } from "./ranges.ts";

export interface ReadRecord {
  revision: string;
  lines: LineRange[];
  /** The encoding that the file was read with, so that an edit need not name it again. */
  encoding?: string;
  /** For each line that was shown only in part, the first character that has not been shown. */
  partial?: Record<number, number>;
  /** Lines that the thread's own edits have moved down by `by` since they were shown. */
  moved?: { lines: LineRange; by: number }[];
  /** The hashes, joined by spaces, of edits that were refused as likely mistakes. They are accepted the second time. */
  warned?: string;
  /** The thread has seen only what searches showed, so the file is not among those that it works on. */
  searchedOnly?: boolean;
  /** The record as it was before the thread's last edit. */
  before?: { undoId: string; record: ReadRecord };
}

const MAX_WARNINGS = 16;

const store = stateStore("reads", [
  `CREATE TABLE reads (
    thread TEXT NOT NULL, path TEXT NOT NULL, record TEXT NOT NULL, edited INTEGER NOT NULL, usedAt REAL NOT NULL,
    PRIMARY KEY (thread, path)
  ) WITHOUT ROWID`,
]);

interface StoredRead {
  thread: string;
  path: string;
  /** A `ReadRecord` as JSON. */
  record: string;
  edited: number;
  usedAt: number;
}

const rows = writeBehind<StoredRead>(store, (database, row) =>
  database
    .query(
      `INSERT INTO reads VALUES ($thread, $path, $record, $edited, $usedAt) ON CONFLICT DO UPDATE
       SET record = excluded.record, edited = edited OR excluded.edited, usedAt = excluded.usedAt`,
    )
    .run({ ...row }),
);

/** Every path in this module has its symlinks resolved. */
export function findRecord(threadId: string, path: string): ReadRecord | undefined {
  const query = "SELECT record FROM reads WHERE thread = ? AND path = ?";
  const unsaved = rows.unsaved().get(threadId + path);
  if (unsaved) return JSON.parse(unsaved.record);
  return rows.read((database) => {
    const row = database.query<Pick<StoredRead, "record">, string[]>(query).get(threadId, path);
    return row ? parseStored<ReadRecord>(row.record) : undefined;
  }, undefined);
}

/** Never waits and never fails, so it is safe to call after a file has been written. */
export function saveRecord(threadId: string, path: string, record: ReadRecord, edited = false): void {
  const key = threadId + path;
  rows.put(key, {
    thread: threadId,
    path,
    record: JSON.stringify(record),
    edited: Number(edited) || (rows.unsaved().get(key)?.edited ?? 0),
    usedAt: performance.timeOrigin + performance.now(),
  });
}

export interface ShownLines extends Pick<ReadRecord, "revision" | "lines" | "encoding"> {
  /** Parts of lines: from one character up to another, or to the end. */
  pieces?: { line: number; from: number; to?: number }[];
  bySearch?: boolean;
}

/** Adds to what the thread has seen of this revision. What it saw of another is forgotten. */
export function recordShown(threadId: string, path: string, { pieces = [], bySearch, ...shown }: ShownLines): void {
  const known = findRecord(threadId, path);
  const kept = known?.revision === shown.revision ? known : undefined;
  const lines = [...(kept?.lines ?? []), ...shown.lines];
  const partial = { ...kept?.partial };
  for (const { line, from, to } of pieces) {
    const reached = partial[line] ?? 1;
    if (from > reached) continue;
    if (to === undefined) lines.push([line, line]);
    else partial[line] = Math.max(reached, to);
  }
  const searchedOnly = (bySearch && (!known || known.searchedOnly)) || undefined;
  saveRecord(threadId, path, { ...kept, ...shown, lines: mergeRanges(lines), partial, searchedOnly });
}

export function recordWarning(threadId: string, path: string, hash: string): void {
  const record = findRecord(threadId, path);
  const hashes = [...(record?.warned?.split(" ") ?? []), hash].slice(-MAX_WARNINGS);
  if (record) saveRecord(threadId, path, { ...record, warned: hashes.join(" ") });
}

/** When a thread undoes its own last edit of a file, the record from before that edit is valid again. */
export function recordUndone(threadId: string, path: string, undoId: string): void {
  const { before } = findRecord(threadId, path) ?? {};
  if (before?.undoId === undoId) saveRecord(threadId, path, before.record, true);
}

export async function forgetReads(threadId: string): Promise<void> {
  for (const [key, { thread }] of rows.unsaved()) if (thread === threadId) rows.unsaved().delete(key);
  await store.write((database) => database.query("DELETE FROM reads WHERE thread = ?").run(threadId));
}

/** The files that the thread has read or edited, most recent first. */
export function touchedFiles(threadId: string): { path: string; edited: boolean }[] {
  const query = `SELECT path, edited FROM reads
    WHERE thread = ? AND json_extract(record, '$.searchedOnly') IS NULL ORDER BY usedAt DESC`;
  const saved = rows.read(
    (database) => database.query<Pick<StoredRead, "path" | "edited">, [string]>(query).all(threadId),
    [],
  );
  const unsaved = [...rows.unsaved().values()].filter(
    ({ thread, record }) => thread === threadId && !JSON.parse(record).searchedOnly,
  );
  const byPath = Map.groupBy([...unsaved.sort((a, b) => b.usedAt - a.usedAt), ...saved], ({ path }) => path);
  return [...byPath]
    .filter(([path]) => existsSync(path))
    .map(([path, group]) => ({ path, edited: group.some(({ edited }) => edited) }));
}

// Carries what a thread has seen of a file across its own edit.

type MovedLines = NonNullable<ReadRecord["moved"]>[number];

/** A search may copy line numbers that earlier edits have since shifted, so this many shifted ranges are remembered. */
const MAX_MOVED_RANGES = 64;

/** The parts of a range that the edit keeps, at their new numbers, each with how far it moved. */
function keptParts([first, last]: LineRange, hunks: LineChange[]): MovedLines[] {
  const parts: MovedLines[] = [];
  let index = countWhile(hunks.length, (at) => (hunks[at] as LineChange).from < first);
  for (let next = first; next <= last; index++) {
    const [previous, hunk] = [hunks[index - 1], hunks[index]];
    const by = previous ? previous.to + previous.added - previous.from - previous.removed : 0;
    const start = previous ? Math.max(next, previous.from + previous.removed + 1) : next;
    const end = Math.min(last, hunk?.from ?? last);
    if (start <= end) parts.push({ lines: [start + by, end + by], by });
    next = Math.max(start, end + 1);
  }
  return parts;
}

/** Renumbers the lines that a thread had seen before its own edit, and adds the lines that it wrote. */
export function seenAfterEdit(seen: ReadRecord | undefined, hunks: LineChange[]): Pick<ReadRecord, "lines" | "moved"> {
  const kept = (seen?.lines ?? []).flatMap((range) => keptParts(range, hunks));
  const earlier = (seen?.moved ?? []).flatMap(({ lines, by }) =>
    keptParts(lines, hunks).map((part) => ({ lines: part.lines, by: by + part.by })),
  );
  const written = hunks.map(({ to, added }): LineRange => [to + 1, to + added]);
  const moved = new Map([...earlier, ...kept].filter(({ by }) => by).map((part) => [`${part.lines} ${part.by}`, part]));
  return {
    lines: mergeRanges([...kept.map(({ lines }) => lines), ...written]),
    moved: [...moved.values()].slice(0, MAX_MOVED_RANGES).sort((a, b) => a.lines[0] - b.lines[0]),
  };
}
