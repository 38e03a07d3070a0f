// The net diff of what chats did in a thread, a project or everywhere, since a time.
import { useState } from "preact/hooks";
import { FileList } from "../shared/files.tsx";
import { startOfDay } from "../shared/format.ts";
import { Choice, Empty, Icon, Pending } from "../shared/parts.tsx";
import { useLoaded, useReview } from "../shared/review.ts";
import { scopeOf, usePage } from "./context.ts";

const MINUTE = 60_000;
const CUSTOM = "Since…";

const PERIODS: Record<string, () => number | undefined> = {
  "15 min": () => Date.now() - 15 * MINUTE,
  "1 hour": () => Date.now() - 60 * MINUTE,
  Today: () => startOfDay(Date.now()),
  All: () => undefined,
  [CUSTOM]: () => Date.now() - 180 * MINUTE,
};

/** The value of a `datetime-local` field. */
const localTime = (time: number): string =>
  new Date(time - new Date(time).getTimezoneOffset() * MINUTE).toISOString().slice(0, 16);

/** The start is fixed when it is chosen, so that files do not slip out of the list while it is being read. */
const periodFrom = (name: string) => ({ name, since: PERIODS[name]?.() });

export function Changes() {
  const { route } = usePage();
  const { ask, version, canAct, previewUndo } = useReview();
  const [{ name, since }, setPeriod] = useState(() => periodFrom(route.thread ? "All" : "Today"));
  const [layout, setLayout] = useState("Unified");
  const scope = { ...scopeOf(route), since };
  const subject = JSON.stringify(scope);
  const { value: changed, error } = useLoaded(subject, version, () => ask("files", scope));
  // An undo's range lies in one workspace.
  const undoId = (route.project || route.thread) && canAct && changed?.firstUndoId;
  return (
    <div class="changes scrolls">
      <div class="toolbar">
        <Choice
          label="Period"
          options={Object.keys(PERIODS)}
          chosen={name}
          choose={(to) => setPeriod(periodFrom(to))}
        />
        {name === CUSTOM && since !== undefined && (
          <input
            type="datetime-local"
            aria-label="Since"
            defaultValue={localTime(since)}
            onChange={({ currentTarget: { value } }) => value && setPeriod({ name, since: new Date(value).getTime() })}
          />
        )}
        <span class="spacer" />
        <span class="wide-only">
          <Choice label="Layout" options={["Unified", "Split"]} chosen={layout} choose={setLayout} />
        </span>
      </div>
      {!changed ? (
        <Pending error={error} />
      ) : changed.files.length || changed.git.length || changed.dropped || changed.caveats.length ? (
        <FileList key={subject} changed={changed} scope={scope} split={layout === "Split"}>
          {undoId && (
            <button
              type="button"
              onClick={() => previewUndo({ undoId, later: true, threadOnly: Boolean(route.thread) })}
            >
              <Icon name="rewind" /> Undo all…
            </button>
          )}
        </FileList>
      ) : (
        <Empty icon="diff" title={changed.changes ? "The changes cancel out" : "No changes"}>
          This is the sum of what chats did to files{since === undefined ? "" : " in this period"}. Your own edits are
          never part of it.
        </Empty>
      )}
    </div>
  );
}
