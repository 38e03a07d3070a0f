// The files of one change, or of a net change. A diff is fetched only when it comes into view, so a long list is cheap.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { ChangedFile, ChangedFiles, FileScope } from "../../../app/review/data.ts";
import { visible } from "../../../text/wording.ts";
import { Diff } from "./diff.tsx";
import { counted, whyUnsure } from "./format.ts";
import { Badge, Icon, More, Note, Path, Pending, Sentence, useNearness } from "./parts.tsx";
import { useLoaded, useReview } from "./review.ts";

const FILTER_FROM = 8;

const OMITTED: Record<NonNullable<ChangedFile["omitted"]>, string> = {
  binary: "This is not a text file, so it has no lines to compare.",
  "too large": "This file is too large to compare.",
  "too many differences": "The two versions differ too much to compare.",
  "not saved": "Its content was not saved, so it cannot be compared.",
};

const Counts = ({ added = 0, removed = 0 }: Pick<ChangedFile, "added" | "removed">) => (
  <span class="counts">
    {added > 0 && <ins>+{added.toLocaleString("en")}</ins>}
    {removed > 0 && <del>−{removed.toLocaleString("en")}</del>}
  </span>
);

interface FileProps {
  file: ChangedFile;
  scope: FileScope;
  split?: boolean;
  startsOpen: boolean;
}

function FileView({ file, scope, split, startsOpen }: FileProps) {
  const { ask, canAct, revealed, reveal, previewUndo } = useReview();
  const [chosen, setChosen] = useState<boolean>();
  const [near, setNear] = useState(false);
  // In a net diff, what is unsure may not be a chat's work at all.
  const open = chosen ?? (startsOpen && !file.generated && !(file.unsure && !scope.undoId));
  const section = useNearness<HTMLElement>(near ? undefined : setNear);
  const { path, undoIds, omitted } = file;
  const subject = open && (near || chosen) && !omitted ? `${path} ${revealed}` : undefined;
  const { value, error } = useLoaded(subject, undoIds.join(), () => ask("diff", { ...scope, path }));
  const { notes, omitted: reason } = value ?? file;
  const hasLines = value?.sections.some(({ hunks }) => hunks.length);
  const undoId = scope.undoId ?? undoIds[0];
  const paths = file.from ? [path, file.from] : [path];
  return (
    <section class="file" ref={section}>
      <header>
        <button type="button" class="fold" aria-expanded={open} onClick={() => setChosen(!open)}>
          <Icon name="next" />
          <Path path={path} />
          {file.verb !== "modified" && (
            <Badge tone={({ created: "good", deleted: "bad", moved: "info" } as const)[file.verb]}>{file.verb}</Badge>
          )}
          {file.generated && <Badge>generated</Badge>}
          {file.outside && <Badge tone="warn">outside the workspace</Badge>}
          {file.unsure && (
            <Badge tone="warn" title={whyUnsure(file.unsure)}>
              unsure
            </Badge>
          )}
          {file.undone && <Badge>undone</Badge>}
          <Counts {...(value ?? file)} />
        </button>
        {canAct && undoId && !file.undone && (
          <button
            type="button"
            class="quiet"
            aria-label="Undo this file"
            title="Undo this file"
            onClick={() => previewUndo({ undoId, later: !scope.undoId, threadOnly: Boolean(scope.threadId), paths })}
          >
            <Icon name="undo" />
          </button>
        )}
      </header>
      {open && (
        <div class="body">
          {file.from && (
            <p class="aside">
              Moved from <Path path={file.from} />
            </p>
          )}
          {notes.length > 0 && <p class="aside">{visible(notes.join(" · "))}</p>}
          {value?.hasSecrets && !revealed && (
            <p class="aside">
              Secrets are hidden.
              {reveal && (
                <button type="button" class="link" onClick={reveal}>
                  Show secrets
                </button>
              )}
            </p>
          )}
          {reason && <p class="aside">{OMITTED[reason]}</p>}
          {value && hasLines && <Diff comparison={value} split={split} />}
          {value && !hasLines && !reason && !notes.length && !file.from && (
            <p class="aside">{path.endsWith("/") ? "An empty folder." : "No lines to show."}</p>
          )}
          {!value && !reason && <Pending error={error} />}
        </div>
      )}
    </section>
  );
}

interface FileListProps {
  changed: ChangedFiles;
  scope: FileScope;
  split?: boolean;
  /** For the card, which must stay short: few files start open, and more come only when asked for. */
  compact?: boolean;
  /** Shown beside the totals. */
  children?: ComponentChildren;
}

export function FileList({
  changed: { files, git, dropped, caveats },
  scope,
  split,
  compact,
  children,
}: FileListProps) {
  const { showPath } = useReview();
  const batch = compact ? 10 : 40;
  const [shown, setShown] = useState(batch);
  const [gitShown, setGitShown] = useState(3);
  const [filter, setFilter] = useState("");
  const wanted = filter.trim().toLowerCase();
  const matching = wanted ? files.filter(({ path }) => showPath(path).toLowerCase().includes(wanted)) : files;
  const total = (side: "added" | "removed"): number => files.reduce((sum, file) => sum + (file[side] ?? 0), 0);
  const allCounted = files.every(
    (file) => file.added !== undefined || file.omitted || file.notes.length || file.path.endsWith("/"),
  );
  const isShort = ({ added = Infinity, removed = 0, generated, unsure }: ChangedFile): boolean =>
    !generated && !unsure && added + removed <= 30;
  const firstShort = compact ? files.slice(0, batch).filter(isShort).slice(0, 3) : [];
  return (
    <div class="files">
      <div class="toolbar">
        <strong>{files.length ? `${counted(files.length, "file")} changed` : "No files changed"}</strong>
        {allCounted && <Counts added={total("added")} removed={total("removed")} />}
        <span class="spacer" />
        {(files.length >= FILTER_FROM || filter) && (
          <input
            type="search"
            placeholder="Filter files"
            aria-label="Filter files"
            value={filter}
            onInput={({ currentTarget }) => {
              setFilter(currentTarget.value);
              setShown(batch);
            }}
          />
        )}
        {children}
      </div>
      {git.length > 0 && (
        <ul class="git" aria-label="Changes in git">
          {git.length > gitShown && (
            <More onMore={() => setGitShown(gitShown + 50)}>
              {counted(git.length - gitShown, "earlier git change")}
            </More>
          )}
          {git.slice(-gitShown).map(({ undoId, text, unsure }) => (
            <li key={undoId}>
              <Icon name="branch" />
              <strong>git</strong>
              <span>{visible(text)}</span>
              {unsure && (
                <Badge tone="warn" title={whyUnsure(unsure)}>
                  unsure
                </Badge>
              )}
            </li>
          ))}
        </ul>
      )}
      {matching.slice(0, shown).map((file) => (
        <FileView
          key={file.path}
          file={file}
          scope={scope}
          split={split}
          startsOpen={!compact || firstShort.includes(file)}
        />
      ))}
      {wanted && !matching.length && <p class="aside">No file's path holds that.</p>}
      {matching.length > shown && (
        <More onMore={() => setShown((count) => count + batch)} shown={compact ? undefined : shown}>
          {counted(matching.length - shown, "more file")}
        </More>
      )}
      {dropped > 0 && <p class="aside">Not shown: {counted(dropped, "older change")} that undo no longer keeps.</p>}
      {/* An entry shows its own caveats above its files. */}
      {!scope.undoId &&
        caveats.map((caveat) => (
          <Note key={caveat} tone="warn">
            <Sentence text={caveat} />
          </Note>
        ))}
    </div>
  );
}
