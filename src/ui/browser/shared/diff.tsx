// One file's diff, in one column or two, with the changed words of a line marked.
import { diffWordsWithSpace } from "diff";
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { DiffHunk, FileComparison } from "../../../app/review/data.ts";
import { visible } from "../../../text/wording.ts";
import { counted, whyUnsure } from "./format.ts";
import { More } from "./parts.tsx";

const FIRST_ROWS = 400;
const MORE_ROWS = 2000;
const LONG_LINE = 1000;
/** Past this many changed words, marks help nobody, and finding them takes long. */
const MOST_EDITS = 24;

interface DiffLine {
  sign: string;
  text: string;
  oldNumber?: number;
  newNumber?: number;
  /** The line that this one replaced, or that replaced it. */
  partner?: DiffLine;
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

function rowsOf({ sections }: FileComparison): DiffRow[] {
  return sections.flatMap(({ hunks, unsure }, index) => [
    ...(index ? [{ heading: "Later, and apart from the change above" }] : []),
    ...(unsure && sections.length > 1 ? [{ heading: whyUnsure(unsure), warns: true }] : []),
    ...hunks.flatMap((hunk) => {
      const atTop = Math.max(hunk.oldStart, hunk.newStart) <= 1;
      return [...(atTop ? [] : [{ heading: `Line ${hunk.newStart}` }]), ...linesOf(hunk)];
    }),
  ]);
}

function markedWords({ sign, text, partner }: DiffLine): ComponentChildren {
  const comparable = partner && partner.text.length + text.length < LONG_LINE;
  const [before, after] = sign === "-" ? [text, partner?.text] : [partner?.text, text];
  const parts = comparable && diffWordsWithSpace(before ?? "", after ?? "", { maxEditLength: MOST_EDITS });
  const kept = (parts || []).reduce(
    (sum, part) => sum + (part.added || part.removed ? 0 : part.value.trim().length),
    0,
  );
  // Two lines that have little in common are a removal and an addition.
  if (!parts || kept < Math.max(text.trim().length, partner.text.trim().length) / 3) return visible(text);
  return parts
    .filter((part) => !(sign === "-" ? part.added : part.removed))
    .map(({ value, added, removed }, index) =>
      added || removed ? <mark key={index}>{visible(value)}</mark> : visible(value),
    );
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
  const rows = useMemo(() => rowsOf(comparison), [comparison]);
  const [shown, setShown] = useState(FIRST_ROWS);
  const twoColumns = split && !["created", "deleted"].includes(comparison.verb);
  const body = useMemo(
    () => rows.slice(0, shown).map((row, index) => <Row key={index} row={row} split={twoColumns} />),
    [rows, shown, twoColumns],
  );
  return (
    <>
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
    </>
  );
}
