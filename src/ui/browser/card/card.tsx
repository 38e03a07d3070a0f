// The card that a client with MCP Apps shows for `Review`. A chat may hold many, so one asks only when it appears and when
// it is used, and never polls.
import "../shared/base.css";
import "../shared/review.css";
import "./card.css";
import { render } from "preact";
import { useState } from "preact/hooks";
import { CARD_META, CARD_TOOL, type CardTicket, type ReviewArgument } from "../../../app/review/data.ts";
import { visible } from "../../../text/wording.ts";
import { FileList } from "../shared/files.tsx";
import { baseName, counted, oneLine, relativeTo } from "../shared/format.ts";
import { answeredText, HeldCall } from "../shared/held.tsx";
import { Choice, Icon, More, Note, Pending } from "../shared/parts.tsx";
import { ReviewContext, type ReviewHost, type UndoTarget, useLoaded, useReview } from "../shared/review.ts";
import { EntryIcon, EntrySummary } from "../shared/summary.tsx";
import { UndoPanel } from "../shared/undo.tsx";
import { type ChatHost, connectHost, textOf } from "./host.ts";

const STEPS_AT_ONCE = 8;
const MOST_STEPS = 200;

function NetChange({ scope }: Pick<CardTicket, "scope">) {
  const { ask, version, previewUndo } = useReview();
  const { value: changed, error } = useLoaded("files", version, () => ask("files", scope));
  if (!changed) return <Pending error={error} />;
  const undoId = changed.files.length + changed.git.length > 0 && changed.firstUndoId;
  return (
    <FileList changed={changed} scope={scope} compact>
      {undoId && (
        <button
          type="button"
          onClick={() => previewUndo({ undoId, later: true, paths: scope.path ? [scope.path] : undefined })}
        >
          <Icon name="rewind" /> Undo all…
        </button>
      )}
    </FileList>
  );
}

function Steps({ scope: { folder, threadId, since, sinceId } }: Pick<CardTicket, "scope">) {
  const { ask, version, previewUndo } = useReview();
  const [limit, setLimit] = useState(STEPS_AT_ONCE);
  const { value: page, error } = useLoaded("steps", `${version} ${limit}`, () =>
    ask("timeline", { folder, threadId, since, sinceId, changesOnly: true, limit }),
  );
  if (!page) return <Pending error={error} />;
  return (
    <ul class="steps" aria-label="Steps">
      {page.entries.map(({ change, ...entry }) => (
        <li key={entry.id}>
          <EntryIcon entry={{ ...entry, change }} />
          <EntrySummary entry={{ ...entry, change }} />
          {change && change.undone !== "wholly" && (
            <button type="button" onClick={() => previewUndo({ undoId: change.undoId })}>
              Undo…
            </button>
          )}
        </li>
      ))}
      {!page.entries.length && <li class="muted">This chat has changed nothing.</li>}
      {page.next && limit < MOST_STEPS && (
        <More onMore={() => setLimit(limit + 3 * STEPS_AT_ONCE)}>
          {counted(page.total - page.entries.length, "older step")}
        </More>
      )}
    </ul>
  );
}

function Card({ host, ticket: { key, threadId, workspace, scope } }: { host: ChatHost; ticket: CardTicket }) {
  const [version, setVersion] = useState(0);
  const [view, setView] = useState("Files");
  const [undoing, setUndoing] = useState<UndoTarget>();
  const [told, setTold] = useState<string>();
  const refresh = (): void => setVersion((count) => count + 1);

  const ask: ReviewHost["ask"] = async (call, argument) => {
    const result = await host.callTool(CARD_TOOL, { thread_id: threadId, key, call, argument });
    if (result.isError) throw new Error(textOf(result));
    if (call === "answer") setTold(answeredText(argument as ReviewArgument<"answer">));
    if (call === "answer" || (call === "undo" && !("preview" in argument))) refresh();
    return result.structuredContent?.answer as never;
  };
  const held = useLoaded("held", version, () => ask("held", {})).value ?? [];
  const showPath = (path: string): string => relativeTo(workspace, path) ?? path;
  const previewUndo = (target: UndoTarget): void => setUndoing({ ...target, threadOnly: true });
  return (
    <ReviewContext value={{ ask, version: `${version}`, canAct: true, revealed: false, showPath, previewUndo }}>
      {undoing && <UndoPanel key={JSON.stringify(undoing)} target={undoing} onClose={() => setUndoing(undefined)} />}
      <main hidden={Boolean(undoing)}>
        <header class="toolbar">
          <h1>{oneLine(baseName(workspace))}</h1>
          <span class="spacer" />
          <Choice label="Show" options={["Files", "Steps"]} chosen={view} choose={setView} />
          <button type="button" class="quiet" onClick={refresh}>
            Refresh
          </button>
        </header>
        {held.map((call, index) => (
          <HeldCall key={call.id} call={call} position={index} />
        ))}
        {told && <Note tone="info">{told}</Note>}
        {view === "Files" ? <NetChange scope={scope} /> : <Steps scope={scope} />}
      </main>
    </ReviewContext>
  );
}

render(<Pending />, document.body);
const host = connectHost((result) => {
  const ticket = result._meta?.[CARD_META] as CardTicket | undefined;
  // A refusal has no ticket, and neither has a result whose `_meta` the client dropped.
  render(
    ticket ? <Card key={ticket.key} host={host} ticket={ticket} /> : <pre>{visible(textOf(result))}</pre>,
    document.body,
  );
});
