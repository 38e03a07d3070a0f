// A timeline entry in brief, as the page's list and the card show it.
import type { ChangeSummary, TimelineEntry } from "../../../app/review/data.ts";
import { baseName, counted, oneLine, whyUnsure } from "./format.ts";
import { Badge, Icon } from "./parts.tsx";

export const RUNNING = "still running";

const isDenial = ({ kind, outcome }: TimelineEntry): boolean => kind === "approval" && /denied|revoked/.test(outcome);

function toneOf(entry: TimelineEntry): string {
  if (entry.kind === "refusal" || entry.exitCode || isDenial(entry)) return "bad";
  if (entry.outcome === RUNNING || entry.kind === "approval") return "good";
  return entry.kind === "hold" ? "warn" : entry.change ? "info" : "";
}

export const EntryIcon = ({ entry }: { entry: TimelineEntry }) => (
  <span class={`disc ${toneOf(entry)}`}>
    <Icon name={isDenial(entry) ? "refusal" : entry.kind} />
  </span>
);

export function EntryBadges({ entry: { kind, outcome, exitCode, byPerson, change } }: { entry: TimelineEntry }) {
  return (
    <>
      {outcome === RUNNING && <Badge tone="good">running</Badge>}
      {exitCode ? <Badge tone="bad">exit {exitCode}</Badge> : null}
      {kind === "refusal" && <Badge tone="bad">refused</Badge>}
      {kind === "hold" && <Badge tone="warn">held</Badge>}
      {byPerson && <Badge tone="info">by you</Badge>}
      {change?.outside && <Badge tone="warn">outside the workspace</Badge>}
      {change?.unsure && (
        <Badge tone="warn" title={whyUnsure(change.unsure)}>
          unsure
        </Badge>
      )}
      {change?.undone && <Badge>{change.undone === "wholly" ? "undone" : "partly undone"}</Badge>}
    </>
  );
}

const UNDO_VERBS = { created: "brought back", modified: "reverted", deleted: "removed" };

/** An edit's title names its files already. */
function changeText({ groups, git }: ChangeSummary, kind: TimelineEntry["kind"]): string {
  const files = groups.map(({ verb: done, count, examples }) => {
    const verb = kind === "undo" ? UNDO_VERBS[done] : done;
    if (kind === "edit") return `${verb} ${counted(count, "file")}`;
    const named = examples.slice(0, 2).map(baseName);
    const rest = count - named.length;
    return `${verb} ${named.join(", ")}${rest > 0 ? ` +${rest.toLocaleString("en")}` : ""}`;
  });
  return [...files, ...(git ? [`git: ${git}`] : [])].join(" · ");
}

export function EntrySummary({ entry }: { entry: TimelineEntry }) {
  const { kind, title, outcome, exitCode, change } = entry;
  const saysMore = exitCode === undefined && outcome !== RUNNING && kind !== "hold";
  const below = change ? changeText(change, kind) : saysMore && outcome;
  return (
    <span class={`summary ${change?.undone === "wholly" ? "undone" : ""}`}>
      <span class={`title ${kind}`}>{oneLine(title)}</span>
      <span class="facts">
        <EntryBadges entry={entry} />
        {below && <span class="muted">{oneLine(below)}</span>}
      </span>
    </span>
  );
}
