// The timeline: a list of what happened, newest first, beside the entry that is open.
import { Fragment } from "preact";
import { useState } from "preact/hooks";
import type { ReviewArgument, TimelineEntry, TimelinePage } from "../../../app/review/data.ts";
import { baseName, clockTime, dayName, oneLine, startOfDay } from "../shared/format.ts";
import { Choice, Empty, More, Pending } from "../shared/parts.tsx";
import { type ReviewHost, useLoaded, useReview } from "../shared/review.ts";
import { EntryIcon, EntrySummary, RUNNING } from "../shared/summary.tsx";
import { linkTo, type PlacedThread, scopeOf, threadsIn, usePage } from "./context.ts";
import { EntryView } from "./entry.tsx";

type TimelineQuery = ReviewArgument<"timeline">;

const PAGE_SIZE = 100;

const FILTERS: Record<string, TimelineQuery> = {
  Everything: {},
  Changes: { changesOnly: true },
  Refusals: { kinds: ["refusal", "hold", "approval"] },
};

/** Older entries are fetched again too, since an undo changes how they show. */
async function newest(ask: ReviewHost["ask"], query: TimelineQuery, count: number): Promise<TimelinePage> {
  const entries: TimelineEntry[] = [];
  for (let before: string | undefined; ; ) {
    const page = await ask("timeline", { ...query, before, limit: Math.min(500, count - entries.length) });
    entries.push(...page.entries);
    before = page.next;
    if (!before || entries.length >= count) return { ...page, entries };
  }
}

/** A command is logged only when its first call returns, so the newest ones are known from their guardians alone. */
function justStarted(threads: PlacedThread[], logged: TimelineEntry[]): TimelineEntry[] {
  const known = new Set(logged.map(({ id }) => id));
  return threads
    .flatMap(({ id: threadId, principal, workspace, running }) =>
      running.map(({ id, text, startedAt }): TimelineEntry => {
        const title = text.slice(0, 200).split("\n")[0] ?? "";
        return { id, at: startedAt, kind: "command", threadId, principal, workspace, title, outcome: RUNNING };
      }),
    )
    .filter(({ id, at }) => !known.has(id) && at > (logged[PAGE_SIZE - 1]?.at ?? 0));
}

function NothingYet({ filtered }: { filtered: boolean }) {
  const { projects } = usePage().live;
  if (filtered) {
    return (
      <Empty icon="rewind" title="Nothing of this kind">
        Choose Everything to see the rest.
      </Empty>
    );
  }
  return projects?.length ? (
    <Empty icon="rewind" title="Nothing has happened here yet">
      Commands, edits, refusals and undos appear as the chat makes them.
    </Empty>
  ) : (
    <Empty icon="rewind" title="No chat has used Belay yet">
      Add Belay to a client with <code>belay install &lt;client&gt;</code>, and ask a chat to open a project. What it
      runs and edits appears here, with a way to undo it.
    </Empty>
  );
}

export function Timeline() {
  const { route, live } = usePage();
  const { ask, version } = useReview();
  const [filter, setFilter] = useState("Everything");
  const [count, setCount] = useState(PAGE_SIZE);
  const query = { ...scopeOf(route), ...FILTERS[filter] };
  const { value: page, error } = useLoaded(JSON.stringify(query), `${version} ${count}`, () =>
    newest(ask, query, count),
  );
  const filtered = filter !== "Everything";
  const started = page && !filtered ? justStarted(threadsIn(route, live.projects), page.entries) : [];
  const entries = [...started, ...(page?.entries ?? [])];
  if (started.length) entries.sort((a, b) => b.at - a.at);
  const severalProjects = !route.project && (live.projects?.length ?? 0) > 1;
  if (page && !entries.length && !filtered && !route.entry) return <NothingYet filtered={false} />;
  return (
    <div class={`timeline ${route.entry ? "has-entry" : ""}`}>
      <section class="entries scrolls" aria-label="Timeline">
        <div class="toolbar">
          <Choice label="Show" options={Object.keys(FILTERS)} chosen={filter} choose={setFilter} />
          <span class="spacer" />
          {page && <span class="muted">{(page.total + started.length).toLocaleString("en")}</span>}
        </div>
        {!page && <Pending error={error} />}
        {page && !entries.length && <NothingYet filtered={filtered} />}
        {entries.map((entry, index) => (
          <Fragment key={entry.id}>
            {startOfDay(entry.at) !== startOfDay(entries[index - 1]?.at ?? 0) && <h3>{dayName(entry.at)}</h3>}
            <a
              class="entry"
              href={linkTo({ ...route, entry: entry.id })}
              aria-current={entry.id === route.entry}
              tabIndex={entry.id === route.entry || !index ? 0 : -1}
            >
              <EntryIcon entry={entry} />
              <EntrySummary entry={entry} />
              <span class="when muted">
                <time>{clockTime(entry.at)}</time>
                {severalProjects && <span>{oneLine(baseName(entry.workspace))}</span>}
              </span>
            </a>
          </Fragment>
        ))}
        {page?.next && (
          <More onMore={() => setCount(page.entries.length + PAGE_SIZE)} shown={page.entries.length}>
            {(page.total - page.entries.length).toLocaleString("en")} older
          </More>
        )}
      </section>
      <section key={route.entry} class="detail scrolls" aria-label="Entry">
        {route.entry ? (
          <EntryView id={route.entry} />
        ) : (
          <Empty icon="diff" title="Choose an entry">
            It opens here with its output and its diff, and can be undone. <kbd>j</kbd> and <kbd>k</kbd> move through
            the list.
          </Empty>
        )}
      </section>
    </div>
  );
}
