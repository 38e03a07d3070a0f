// One file's diff, in one column or two, with the changed words of a line marked.
import { diffWordsWithSpace } from "diff";
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { DiffHunk, FileComparison } from "../../../app/review/data.ts";
import { visible } from "../../../text/wording.ts";
import { counted, whyUnsure } from "./format.ts";
import { More, useNearness } from "./parts.tsx";
import { type Colourer, useReview } from "./review.ts";

const FIRST_ROWS = 400;
const MORE_ROWS = 2000;
const LONG_LINE = 1000;
/** Past this many changed words, marks help nobody, and finding them takes long. */
const MOST_EDITS = 24;
/** The rest of a longer diff stays plain, so that it opens at once. */
const COLOURED_CHARACTERS = 40_000;

interface DiffLine {
  sign: string;
  text: string;
  oldNumber?: number;
  newNumber?: number;
  /** The line that this one replaced, or that replaced it. */
  partner?: DiffLine;
  /** The kind of token of each character. */
  kinds?: string[];
}

type DiffRow = DiffLine | { heading: string; warns?: boolean };

function linesOf({ lines, oldStart, newStart }: DiffHunk): DiffLine[] {
  let [oldNumber, newNumber] = [oldStart, newStart];
  let removed: DiffLine[] = [];
  let paired = 0;
  return lines.map((raw) => {
    const line: DiffLine = { sign: raw.charAt(0), text: raw.slice(1) };
    if (line.sign === "\\") return line;
    if (line.sign !== "+") line.oldNumber = oldNumber++;
    if (line.sign !== "-") line.newNumber = newNumber++;
    if (line.sign === " " || (line.sign === "-" && paired)) [removed, paired] = [[], 0];
    if (line.sign === "-") removed.push(line);
    if (line.sign === "+") line.partner = removed[paired++];
    if (line.partner) line.partner.partner = line;
    return line;
  });
}

/** Each side of a hunk is read as a whole, so that a comment or a string may span lines. */
function addColours(lines: DiffLine[], kindsOf: (text: string) => string[]): void {
  for (const side of ["oldNumber", "newNumber"] as const) {
    const own = lines.filter((line) => line[side] !== undefined);
    const kinds = kindsOf(own.map(({ text }) => text).join("\n"));
    let start = 0;
    for (const line of own) {
      line.kinds = kinds.slice(start, start + line.text.length);
      start += line.text.length + 1;
    }
  }
}

function rowsOf({ path, sections }: FileComparison, colour?: Colourer): DiffRow[] {
  let colourable = COLOURED_CHARACTERS;
  function hunkRows(hunk: DiffHunk): DiffRow[] {
    const lines = linesOf(hunk);
    colourable -= lines.reduce((sum, { text }) => sum + text.length, 0);
    if (colour && colourable > 0 && lines.every(({ text }) => text.length < LONG_LINE)) {
      addColours(lines, (text) => colour(path, text));
    }
    return Math.max(hunk.oldStart, hunk.newStart) > 1 ? [{ heading: `Line ${hunk.newStart}` }, ...lines] : lines;
  }
  return sections.flatMap(({ hunks, unsure }, index) => [
    ...(index ? [{ heading: "Later, and apart from the change above" }] : []),
    ...(unsure && sections.length > 1 ? [{ heading: whyUnsure(unsure), warns: true }] : []),
    ...hunks.flatMap(hunkRows),
  ]);
}

/** The line in parts, each of which its partner has too or has not. */
function changedWords({ sign, text, partner }: DiffLine): { value: string; changed?: boolean }[] {
  if (!partner || partner.text.length + text.length > LONG_LINE) return [{ value: text }];
  const [before, after] = sign === "-" ? [text, partner.text] : [partner.text, text];
  const parts = (diffWordsWithSpace(before, after, { maxEditLength: MOST_EDITS }) ?? [])
    .filter((part) => !(sign === "-" ? part.added : part.removed))
    .map(({ value, added, removed }) => ({ value, changed: added || removed }));
  const kept = parts.reduce((sum, { value, changed }) => sum + (changed ? 0 : value.trim().length), 0);
  // Two lines that have little in common are a removal and an addition.
  return !parts.length || kept < Math.min(before.trim().length, after.trim().length) / 3 ? [{ value: text }] : parts;
}

function coloured(text: string, kinds: string[]): ComponentChildren {
  const starts = kinds.flatMap((kind, index) => (index && kind === kinds[index - 1] ? [] : index));
  if (!starts.length) return visible(text);
  return starts.map((start, index) => {
    const part = visible(text.slice(start, starts[index + 1]));
    return kinds[start] ? (
      <span key={start} data-token={kinds[start]}>
        {part}
      </span>
    ) : (
      part
    );
  });
}

function markedWords(line: DiffLine): ComponentChildren {
  let end = 0;
  return changedWords(line).map(({ value, changed }) => {
    end += value.length;
    const shown = coloured(value, line.kinds?.slice(end - value.length, end) ?? []);
    return changed ? <mark key={end}>{shown}</mark> : shown;
  });
}

function LineText({ line }: { line: DiffLine }) {
  const [whole, setWhole] = useState(false);
  const cut = whole ? 0 : Math.max(0, line.text.length - LONG_LINE);
  const text = useMemo(() => (cut ? visible(line.text.slice(0, LONG_LINE)) : markedWords(line)), [line, cut]);
  return (
    <td class="code" data-sign={line.sign}>
      {text}
      {cut > 0 && (
        <button type="button" class="link" onClick={() => setWhole(true)}>
          {counted(cut, "more character")}
        </button>
      )}
    </td>
  );
}

const LineNumber = ({ line, side }: { line?: DiffLine; side: "oldNumber" | "newNumber" }) => (
  <td class="number" data-sign={line?.sign} data-number={line?.[side]} />
);

function Row({ row, split }: { row: DiffRow; split: boolean }) {
  if ("heading" in row || row.sign === "\\") {
    return (
      <tr class={"warns" in row ? "heading warn" : "heading"}>
        <td colSpan={split ? 4 : 3}>{"heading" in row ? row.heading : row.text.trim()}</td>
      </tr>
    );
  }
  if (!split) {
    return (
      <tr>
        <LineNumber line={row} side="oldNumber" />
        <LineNumber line={row} side="newNumber" />
        <LineText line={row} />
      </tr>
    );
  }
  if (row.sign === "+" && row.partner) return null;
  const [left, right] = [row.sign === "+" ? undefined : row, row.sign === "-" ? row.partner : row];
  return (
    <tr>
      <LineNumber line={left} side="oldNumber" />
      {left ? <LineText line={left} /> : <td class="absent" />}
      <LineNumber line={right} side="newNumber" />
      {right ? <LineText line={right} /> : <td class="absent" />}
    </tr>
  );
}

export function Diff({ comparison, split = false }: { comparison: FileComparison; split?: boolean }) {
  const { colour } = useReview();
  const rows = useMemo(() => rowsOf(comparison, colour), [comparison, colour]);
  const [shown, setShown] = useState(FIRST_ROWS);
  const twoColumns = split && !["created", "deleted"].includes(comparison.verb);
  const body = useMemo(
    () => rows.slice(0, shown).map((row, index) => <Row key={index} row={row} split={twoColumns} />),
    [rows, shown, twoColumns],
  );
  // Far from the view, a diff leaves only its height behind, so that scrolling through thousands keeps the page light.
  const [awayHeight, setAwayHeight] = useState(0);
  const holder = useNearness<HTMLDivElement>((isNear, height) => setAwayHeight(isNear ? 0 : height));
  if (awayHeight) return <div ref={holder} style={{ height: `${awayHeight}px` }} />;
  return (
    <div ref={holder}>
      <table class="diff">
        <colgroup>
          <col class="number" />
          {twoColumns && <col />}
          <col class="number" />
          <col />
        </colgroup>
        <tbody>{body}</tbody>
      </table>
      {rows.length > shown && (
        <More onMore={() => setShown(shown + MORE_ROWS)}>Show more of {counted(rows.length - shown, "line")}</More>
      )}
      {rows.length <= shown && comparison.cutLines ? (
        <p class="aside">
          {counted(comparison.cutLines, "more line")} changed. <code>belay diff</code> prints them all.
        </p>
      ) : null}
    </div>
  );
}
