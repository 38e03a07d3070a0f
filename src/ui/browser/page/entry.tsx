// One entry of the timeline, opened to its text, its output and its diff.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ChangeSummary, TimelineEntry } from "../../../app/review/data.ts";
import { visible } from "../../../text/wording.ts";
import { FileList } from "../shared/files.tsx";
import { baseName, clockTime, dayName, oneLine, whyUnsure } from "../shared/format.ts";
import { Icon, Note, Pending, Sentence } from "../shared/parts.tsx";
import { useLoaded, useReview } from "../shared/review.ts";
import { EntryBadges, EntryIcon, RUNNING } from "../shared/summary.tsx";
import { linkTo, terminalName, threadsIn, usePage } from "./context.ts";
import { StopButton } from "./terminals.tsx";

const OUTPUT_POLL_MS = 1000;

const KINDS: Record<TimelineEntry["kind"], string> = {
  command: "Command",
  input: "Typed input",
  edit: "Edit",
  undo: "Undo",
  refusal: "Refusal",
  hold: "Held call",
  approval: "Your answer",
  mode: "Mode",
};

/** Starts at its end, where a failure is, and follows new output unless the person has scrolled up. */
function Output({ text }: { text: string }) {
  const block = useRef<HTMLPreElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    if (follows.current) block.current?.scrollTo(0, block.current.scrollHeight);
  }, [text]);
  return (
    <pre
      class="output"
      ref={block}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        follows.current = scrollHeight - scrollTop - clientHeight < 8;
      }}
    >
      {visible(text)}
    </pre>
  );
}

function ChangeView({ change: { undoId, unsure } }: { change: ChangeSummary }) {
  const { ask, version } = useReview();
  const { value, error } = useLoaded(undoId, version, () => ask("files", { undoId }));
  return (
    <>
      {unsure && <Note tone="warn">{whyUnsure(unsure)}</Note>}
      {value ? <FileList changed={value} scope={{ undoId }} /> : <Pending error={error} />}
    </>
  );
}

export function EntryView({ id }: { id: string }) {
  const { route, live } = usePage();
  const { ask, version, canAct, revealed, previewUndo } = useReview();
  const threads = threadsIn({}, live.projects);
  const running = threads.flatMap((thread) => thread.running).find((command) => command.id === id);
  const [ticks, setTicks] = useState(0);
  useEffect(() => {
    const timer = running && setInterval(() => setTicks((count) => count + 1), OUTPUT_POLL_MS);
    return () => clearInterval(timer);
  }, [Boolean(running)]);
  const { value: entry, error } = useLoaded(`${id} ${revealed}`, `${version} ${ticks} ${Boolean(running)}`, () =>
    ask("entry", { id }),
  );
  const back = (
    <a
      class="button quiet back"
      href={linkTo({ ...route, entry: undefined })}
      data-key="Escape"
      aria-label="Back to the list"
    >
      <Icon name="back" />
    </a>
  );
  if (!entry) {
    return (
      <article>
        <header>{back}</header>
        <Pending error={error} />
      </article>
    );
  }
  const { kind, at, threadId, workspace, text, outcome, exitCode, output, caveats, change } = entry;
  const client = threads.find((thread) => thread.id === threadId)?.client;
  const origin = [`${dayName(at)} ${clockTime(at)}`, baseName(workspace), client, threadId];
  const outcomeIsShown =
    (exitCode !== undefined && outcome === `exit ${exitCode}`) || [RUNNING, "done"].includes(outcome);
  return (
    <article>
      <header>
        {back}
        <EntryIcon entry={entry} />
        <div class="heading">
          <h2>
            {KINDS[kind]}{" "}
            {change && (
              <code class="muted" title="Its undo id">
                {change.undoId}
              </code>
            )}{" "}
            <EntryBadges entry={entry} />
          </h2>
          <p class="muted">{oneLine(origin.filter(Boolean).join(" · "))}</p>
        </div>
        <div class="buttons">
          {running && canAct && (
            <>
              <a
                class="button"
                href={linkTo({ ...route, view: "terminals", terminal: terminalName(threadId, running.backgroundId) })}
              >
                <Icon name="command" /> Open its terminal
              </a>
              <StopButton threadId={threadId} id={id} />
            </>
          )}
          {change && canAct && (
            <>
              {change.undone !== "wholly" && (
                <button type="button" data-key="u" onClick={() => previewUndo({ undoId: change.undoId })}>
                  <Icon name="undo" /> {kind === "undo" ? "Undo the undo…" : "Undo…"}
                </button>
              )}
              <button
                type="button"
                data-key="b"
                title="Undo this and every later change in the project"
                onClick={() => previewUndo({ undoId: change.undoId, later: true })}
              >
                <Icon name="rewind" /> Undo back to here…
              </button>
            </>
          )}
        </div>
      </header>
      {!(change && kind === "edit") && (
        <div class="block">
          <pre class={kind === "command" ? "script" : ""}>{visible(text)}</pre>
          {output && <Output text={output} />}
          {kind === "command" && !output && (
            <p class="aside">
              {output === "" ? (running ? "No output yet." : "It printed nothing.") : "Its output is not kept."}
            </p>
          )}
        </div>
      )}
      {outcome && !outcomeIsShown && !(change && kind === "edit") && (
        <Note tone={kind === "refusal" ? "bad" : kind === "hold" ? "warn" : undefined}>
          <Sentence text={outcome} />
        </Note>
      )}
      {caveats.map((caveat) => (
        <Note key={caveat} tone="warn">
          <Sentence text={caveat} />
        </Note>
      ))}
      {change && <ChangeView change={change} />}
    </article>
  );
}
