// What a command's reply says of its changes. It is stored, since another server may deliver the reply.
import { redact } from "../../secrets/redact.ts";
import { brief } from "../../text/strings.ts";
import { byPath } from "../history/change.ts";
import { addChange } from "../history/history.ts";
import { database, storeExists, transact } from "../history/store.ts";
import { hold, releaseHeld, touch } from "../snapshot/snapshot.ts";
import type { Running, Tracker } from "../snapshot/tracker.ts";
import { splitCovered } from "./attribution.ts";
import { caveatsOf } from "./caveats.ts";

export interface CommandChanges {
  changed?: string;
  undoId?: string;
  /** Whole lines. */
  notices: string[];
}

const TITLE_LENGTH = 200;

export function saveOutcome(commandId: string, changes: CommandChanges): void {
  database()
    .query("INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?)")
    .run(commandId, Date.now(), JSON.stringify(changes));
}

export function savedOutcome(commandId: string): CommandChanges | undefined {
  if (!storeExists()) return undefined;
  const row = database()
    .query<{ report: string }, [string]>("SELECT report FROM outcomes WHERE commandId = ?")
    .get(commandId);
  return row ? JSON.parse(row.report) : undefined;
}

/** Records what `ended` did. A command that changed nothing and whose call is waiting writes nothing. */
export async function recordOutcome(
  tracker: Tracker,
  commandId: string,
  ended: Running,
  outlasted: boolean,
): Promise<CommandChanges> {
  const { principal, threadId, workspace, startedAt } = ended;
  if (!ended.steps.size && !ended.yielded && !outlasted) return { notices: [] };
  const { covered, uncovered } = splitCovered(ended.steps);
  const caveats = await caveatsOf(ended, covered.sort(byPath), uncovered);
  const changes: CommandChanges = { notices: [...caveats] };
  if (covered.length && outlasted) changes.notices.push("These changes may include a person's, made while it ran.");
  if (ended.yielded) changes.notices.push("What changed after a later command started is counted as that command's.");
  return transact(() => {
    if (covered.length) {
      const title = brief(redact(ended.command.slice(0, 16_384)), TITLE_LENGTH);
      const draft = { principal, threadId, workspace, startedAt, title, caveat: caveats.join("\n") };
      const change = addChange({ ...draft, kind: "command", steps: covered }, false);
      Object.assign(changes, { changed: change.summary, undoId: change.id });
      if (tracker.last) tracker.last.own = change.seq;
    }
    saveOutcome(commandId, changes);
    touch(tracker.snapshot);
    releaseHeld(tracker.snapshot);
    for (const { before, after } of tracker.running.flatMap(({ steps }) => [...steps.values()])) {
      hold(tracker.snapshot, before);
      hold(tracker.snapshot, after);
    }
    return changes;
  });
}
