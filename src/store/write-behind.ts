// Rows that must never make a call wait or fail. While their database is locked or its disk is full, they are kept in
// memory, where this server finds them, and written as soon as that works again.
import type { Database } from "bun:sqlite";
import { Refusal } from "../runtime/refusal.ts";
import { resource } from "../runtime/resources.ts";
import { isBusy, type Store } from "./database.ts";

const BUSY_RETRY_MS = 5;
const FAILED_RETRY_MS = 1000;

export interface WriteBehind<Row> {
  put(key: string, row: Row): void;
  /** The rows that the database does not have yet. They are newer than any that it has under the same key. */
  unsaved(): Map<string, Row>;
  /** Gives `fallback` if the database cannot be opened, as on a full disk. */
  read<Result>(work: (database: Database) => Result, fallback: Result): Result;
}

export function writeBehind<Row>(store: Store, save: (database: Database, row: Row) => void): WriteBehind<Row> {
  let retry: Timer | undefined;
  const unsaved = resource(
    () => new Map<string, Row>(),
    (rows) => flush(rows),
  );

  function flush(rows: Map<string, Row>): void {
    clearTimeout(retry);
    if (!rows.size) return;
    try {
      store.writeNow((database) => {
        for (const row of rows.values()) save(database, row);
      });
      rows.clear();
    } catch (error) {
      retry = setTimeout(flush, isBusy(error) ? BUSY_RETRY_MS : FAILED_RETRY_MS, rows).unref();
    }
  }

  return {
    put: (key, row) => flush(unsaved.get().set(key, row)),
    unsaved: unsaved.get,
    read(work, fallback) {
      try {
        return store.read(work);
      } catch (error) {
        if (error instanceof Refusal) throw error;
        return fallback;
      }
    },
  };
}
