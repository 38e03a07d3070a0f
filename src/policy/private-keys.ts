// Finds the extent of a private-key block: whole, cut short, indented, quoted, escaped or with a prefix on each line.

export interface Range {
  start: number;
  end: number;
}

/** Literal texts that every opening or closing line holds. */
export const KEY_LEADS = ["PRIVATE KEY", "Private-Lines: "];

/** More than the longest block, that of a 16,384-bit RSA key. */
export const LOOKBEHIND = 16_384;

/** The most that may lie between two lines of key material: line numbers, paths, quotes or PEM headers. */
const GAP = 300;

const MARKER = /-{4,5} ?(BEGIN|END) [A-Z\d ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}|Private-Lines: \d+/g;
const PIECE = /\\[nr]|-{4,5} ?(BEGIN|END) [A-Z\d ]{1,40}-{4,5}|[A-Za-z\d+/]+=*/;
/** The end of a block that has no closing line: padded, or with a digit or capital inside it, as no word has. */
const SHORT_LAST_LINE = /\r?\n[ \t]*(?=.{0,22}[a-zA-Z][A-Z\d+/=])[A-Za-z\d+/]{2,}={0,2}(?=\r?\n|$)/y;

/** Too long and too mixed to be a name. */
const isMaterial = (run: string): boolean =>
  run.length >= 60 || (run.length >= 24 && /\d/.test(run) && /[a-z]/.test(run) && /[A-Z]/.test(run));

/** Where the block ends whose opening line ends at `from`. Nothing, if that line is only mentioned. */
function blockEnd(text: string, from: number): number | undefined {
  let end: number | undefined;
  // Pieces are sought in a slice, since a flood with none would otherwise be searched once for each opening line.
  for (let at = from; ; ) {
    const reach = end ?? from;
    const ahead = text.slice(at, reach + GAP + 64);
    const piece = PIECE.exec(ahead);
    if (!piece || at + piece.index > reach + GAP || piece[1] === "BEGIN") break;
    const start = at + piece.index;
    at = start + piece[0].length;
    if (piece[1] === "END") {
      const onlyBase64 = /^(?:\s|\\[nr])+[A-Za-z\d+/]{8}(?:[\sA-Za-z\d+/=]|\\[nr])*$/.test(text.slice(from, start));
      return end !== undefined || onlyBase64 ? at : undefined;
    }
    if (!isMaterial(piece[0])) continue;
    while (/[A-Za-z\d+/=]/.test(text[at] ?? "")) at++;
    end = at;
  }
  if (end === undefined) return undefined;
  SHORT_LAST_LINE.lastIndex = end;
  return SHORT_LAST_LINE.test(text) ? SHORT_LAST_LINE.lastIndex : end;
}

/** Where the material starts that leads up to a closing line at `to`, as after `tail`. */
function materialStart(text: string, floor: number, to: number): number | undefined {
  const from = Math.max(floor, to - LOOKBEHIND);
  const runs = [...text.slice(from, to).matchAll(new RegExp(PIECE, "g"))];
  let start: number | undefined;
  for (const run of runs.reverse()) {
    if (run[1] || from + run.index + run[0].length < (start ?? to) - GAP) break;
    if (isMaterial(run[0]) || /^.{8,}=$/.test(run[0])) start = from + run.index;
  }
  return start;
}

/** The marker line that holds the lead found at `index`. */
function markerAt(text: string, index: number): (Range & { closes: boolean }) | undefined {
  const from = Math.max(0, index - 40);
  for (const match of text.slice(from, index + 30).matchAll(MARKER)) {
    const [start, end] = [from + match.index, from + match.index + match[0].length];
    if (start <= index && index < end) return { start, end, closes: match[1] === "END" };
  }
  return undefined;
}

/** The block that the lead at `index` opens or closes. It starts no earlier than `floor`. */
export function keyBlockAt(text: string, index: number, floor: number): Range | undefined {
  const marker = markerAt(text, index);
  if (!marker) return undefined;
  const start = marker.closes ? materialStart(text, floor, marker.start) : Math.max(floor, marker.start);
  const end = marker.closes ? marker.end : blockEnd(text, marker.end);
  return start === undefined || end === undefined ? undefined : { start, end };
}

/** Whether the next characters after `text` may be key material. */
export function endsInsideKey(text: string): boolean {
  const marker = markerAt(text, Math.max(...KEY_LEADS.map((lead) => text.lastIndexOf(lead))));
  return marker !== undefined && !marker.closes && text.length - (blockEnd(text, marker.end) ?? marker.end) <= GAP;
}
