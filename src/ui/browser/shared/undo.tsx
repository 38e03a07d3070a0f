// An undo from its preview to its result. Nothing is changed until the person has seen what will be.
import { useEffect, useRef, useState } from "preact/hooks";
import type { UndoReport } from "../../../app/review/data.ts";
import { counted } from "./format.ts";
import { Badge, Failure, More, Note, Path, Pending, Sentence } from "./parts.tsx";
import { type UndoTarget, useAction, useLoaded, useReview } from "./review.ts";

const LISTED = 100;

const ACTIONS = {
  restore: { label: "bring back", tone: "good" },
  revert: { label: "revert", tone: "info" },
  remove: { label: "remove", tone: "bad" },
} as const;

function Plan({ report: { files, git } }: { report: UndoReport }) {
  const [shown, setShown] = useState(LISTED);
  if (!files.length && !git) return null;
  return (
    <ul class="plan" aria-label="What the undo does">
      {git && (
        <li>
          <Badge>git</Badge>
          <Sentence text={git} />
        </li>
      )}
      {files.slice(0, shown).map(({ path, action, merged }) => (
        <li key={path}>
          <Badge tone={ACTIONS[action].tone}>{ACTIONS[action].label}</Badge>
          <Path path={path} />
          {merged && <span class="muted">keeps later changes to other lines</span>}
        </li>
      ))}
      {files.length > shown && (
        <More onMore={() => setShown(shown + 5 * LISTED)}>{counted(files.length - shown, "more file")}</More>
      )}
    </ul>
  );
}

function UnsureChoice({
  paths,
  chosen,
  choose,
}: {
  paths: string[];
  chosen: Set<string>;
  choose(paths: Set<string>): void;
}) {
  const [shown, setShown] = useState(LISTED);
  const toggled = (path: string): Set<string> => chosen.symmetricDifference(new Set([path]));
  const all = chosen.size === paths.length;
  return (
    <fieldset>
      <legend>{counted(paths.length, "unsure file")}</legend>
      <p class="muted">
        You or another chat may have changed these. Only those that you tick are undone.
        <button type="button" class="link" onClick={() => choose(new Set(all ? [] : paths))}>
          {all ? "Tick none" : "Tick all"}
        </button>
      </p>
      <div class="plan">
        {paths.slice(0, shown).map((path) => (
          <label key={path}>
            <input type="checkbox" checked={chosen.has(path)} onChange={() => choose(toggled(path))} />
            <Path path={path} />
          </label>
        ))}
        {paths.length > shown && (
          <More onMore={() => setShown(shown + 5 * LISTED)}>{counted(paths.length - shown, "more file")}</More>
        )}
      </div>
    </fieldset>
  );
}

function titleOf({ later, paths }: UndoTarget): string {
  if (paths) return "Undo this file";
  return later ? "Undo back to this point" : "Undo this change";
}

function reachOf({ threadOnly, paths }: UndoTarget, changes: number): string {
  if (changes < 2) return "This is what the undo will do.";
  const last = `last ${counted(changes, "change")}`;
  if (threadOnly) return `This goes back over the thread's ${last}, and keeps what other chats did.`;
  return `This goes back over the project's ${last}${paths ? ", whichever chat made them" : ""}.`;
}

const planOf = ({ ok, changes, files, git }: UndoReport): string => JSON.stringify([ok, changes, files, git]);

/** Give it a new `key` for each target. */
export function UndoPanel({ target, onClose }: { target: UndoTarget; onClose(): void }) {
  const { ask, previewUndo } = useReview();
  const { busy, error, run } = useAction();
  const [chosen, setChosen] = useState(new Set<string>());
  const [outdated, setOutdated] = useState(0);
  const [result, setResult] = useState<UndoReport>();
  const close = useRef<HTMLButtonElement>(null);
  useEffect(() => close.current?.focus(), [result]);

  const first = useLoaded(`${outdated}`, 0, () => ask("undo", { ...target, preview: true }));
  const unsure = first.value?.unsure ?? [];
  const left = unsure.filter((path) => !chosen.has(path)).map((path) => `!${path}`);
  const request = unsure.length ? { ...target, paths: [...(target.paths ?? ["."]), ...left] } : target;
  const narrowed = useLoaded(unsure.length ? JSON.stringify([outdated, left]) : undefined, 0, () =>
    ask("undo", { ...request, preview: true }),
  );
  const preview = unsure.length ? narrowed : first;
  const report = preview.value;
  const awaitsChoice = unsure.length > 0 && !chosen.size && !report?.files.length && !report?.git;

  async function confirm(seen: UndoReport): Promise<void> {
    // A chat may have worked on while the preview was being read, and a range would take that work back unseen.
    const now = await ask("undo", { ...request, preview: true });
    if (planOf(now) !== planOf(seen)) return setOutdated(outdated + 1);
    setResult(await ask("undo", request));
  }

  const undoId = result?.undoId;
  return (
    <div class="panel undo">
      <h2>{result ? (result.ok ? "Undone" : "Nothing was undone") : titleOf(target)}</h2>
      {result ? (
        <Note tone={result.ok ? "good" : "bad"}>
          <Sentence text={result.message} />
        </Note>
      ) : (
        <>
          {outdated > 0 && <Note tone="warn">Something changed after the preview. Look at it again.</Note>}
          {unsure.length > 0 && <UnsureChoice paths={unsure} chosen={chosen} choose={setChosen} />}
          {!report && <Pending error={preview.error} />}
          {report && !report.ok && !awaitsChoice && <Failure error={report.message} />}
          {report?.ok && !awaitsChoice && (
            <>
              <p>{reachOf(target, report.changes)} It can be undone in turn.</p>
              <Plan report={report} />
              {report.caveats.map((caveat) => (
                <Note key={caveat} tone="warn">
                  <Sentence text={caveat} />
                </Note>
              ))}
            </>
          )}
        </>
      )}
      <Failure error={error} />
      <footer>
        {!result && report?.laterIds?.length && !target.later ? (
          <button type="button" onClick={() => previewUndo({ ...target, later: true })}>
            Include the later changes…
          </button>
        ) : null}
        {undoId && (
          <button type="button" onClick={() => previewUndo({ undoId })}>
            Undo the undo…
          </button>
        )}
        <button type="button" ref={close} onClick={onClose}>
          {result ? "Close" : "Cancel"}
        </button>
        {!result && (
          <button
            type="button"
            class="primary"
            disabled={busy || !report?.ok || awaitsChoice}
            onClick={() => report && run(() => confirm(report))}
          >
            {busy ? "Undoing…" : "Undo"}
          </button>
        )}
      </footer>
    </div>
  );
}
