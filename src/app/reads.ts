// Gets the rows that a path spec asks for, as far as the thread may see them.

import { isUtf8 } from "node:buffer";
import { lacking, type Range, spelled, union } from "../files/ranges.ts";
import { type Excerpt, shownBy } from "../files/read/excerpt.ts";
import type { PathSpec } from "../files/read/path-spec.ts";
import { type Limits, type Row, restOfLine, rowsOf } from "../files/read/rows.ts";
import { type TextFile, withTextFile } from "../files/read/text-file.ts";
import { findRecord, recordShown } from "../files/read-records.ts";
import { messageOf, Refusal } from "../runtime/refusal.ts";
import { isPlainlyUtf8, UNDECODED, UTF8 } from "../text/encoding.ts";
import { displayPath, realPath } from "../workspace/paths.ts";
import type { Context } from "./context.ts";

export interface ReadRequest extends PathSpec {
  /** Instead of `first` and `last`. What lies past the end of the file is dropped. */
  ranges?: Range[];
  encoding?: string;
  /** The length at which lines are cut, where it is not the usual one. */
  width?: number;
}

const LINE_WIDTH = 4000;
/** Several definitions of one name are shown when they are this short together, and otherwise only listed. */
const SHORT_DEFINITIONS = 200;
const LISTED_DEFINITIONS = 30;

type Choice = Pick<Excerpt, "wanted" | "notices">;

async function symbolLines(file: TextFile, name: string, path: string, symbol: string): Promise<Choice> {
  if (!file.bytes) throw new Refusal(`${name} is too large to parse. Read it by range, as in ${name}:1-100.`);
  const { findSymbol } = await import("../code/map/symbols.ts");
  const text = file.codec.decode(file.bytes.subarray(file.mark)).replaceAll(file.lineEnd, "\n");
  const found = await findSymbol(path, text, symbol).catch((error) => {
    throw new Refusal(`${name}#${symbol}: ${messageOf(error)}`);
  });
  const wanted = union(found.map(({ start, end }) => [start, Math.min(end, file.total)]));
  if (found.length === 1) return { wanted, notices: [] };
  const listed = found
    .slice(0, LISTED_DEFINITIONS)
    .map((match) => `${match.name} ${spelled([match.start, match.end])}`);
  const matches = `${found.length} matches: ${listed.join(", ")}`;
  const length = wanted.reduce((sum, [first, last]) => sum + last - first + 1, 0);
  if (length <= SHORT_DEFINITIONS) return { wanted, notices: [`[${matches}]`] };
  return { wanted: [], notices: [`[${matches}. Read one by its range or its full name]`] };
}

function rangeLines({ total }: TextFile, name: string, { first = 1, last = total, ranges }: ReadRequest): Choice {
  if (total && first > total) throw new Refusal(`${name} ends at line ${total}. Ask for a range within it.`);
  const asked = ranges ?? [[first, last]];
  return { wanted: union(asked.map(([from, to]) => [Math.max(1, from), Math.min(to, total)])), notices: [] };
}

function encodingNotices({ codec, bytes }: TextFile, rows: Row[]): string[] {
  if (codec !== UTF8 && bytes && isPlainlyUtf8(bytes)) return ["[It is valid UTF-8: read it without encoding]"];
  const undecoded = codec === UTF8 && bytes ? !isUtf8(bytes) : rows.some(({ text }) => text.includes(UNDECODED));
  const advice = `[Bytes that are not ${codec.name} show as ${UNDECODED}. Give the file's encoding, such as latin1]`;
  return undecoded ? [advice] : [];
}

/** The rest of a cut line, and the lines after it unless the reply that cut it went on to show them. */
async function continued(
  file: TextFile,
  request: ReadRequest,
  seen: Range[],
  limits: Limits,
): Promise<[Row[], Range[]]> {
  const { first = 1, column = 1 } = request;
  const row = await restOfLine(file, first, column, { ...limits, width: limits.characters });
  if (column > 1 && !row.text) throw new Refusal(`Line ${first} ends before character ${column}. Use a lower one.`);
  const last = row.next || !lacking([[first + 1, first + 1]], seen).length ? first : file.total;
  return [[row, ...(await rowsOf(file, [[first + 1, last]], limits))], [[first, last]]];
}

export async function excerptOf(context: Context, request: ReadRequest): Promise<Excerpt> {
  const { thread, files, redactor, signal } = context;
  files.checkRead(request.path);
  const { cwd } = thread;
  const { encoding } = request;
  const name = displayPath(request.path, cwd);
  const opening = { cwd, encoding, signal, mayName: files.mayRead };
  return withTextFile(request.path, opening, async (file) => {
    const { revision, total } = file;
    const path = realPath(request.path);
    if (file.binary) {
      // The thread now knows what is there, which is all that deleting it needs.
      recordShown(thread.id, path, { revision, lines: [] });
      const ways = "ReadImage shows an image, encoding reads UTF-16, BashCommand inspects the rest";
      throw new Refusal(`${name} is binary (${file.size} bytes). ${ways}.`);
    }
    const choice = request.symbol
      ? await symbolLines(file, name, path, request.symbol)
      : rangeLines(file, name, request);
    const { characters } = context.budget;
    const width = Math.min(
      characters,
      request.width ?? (request.last && request.last === request.first ? Infinity : LINE_WIDTH),
    );
    const limits = { characters, width, redactor, signal };
    const known = request.column ? findRecord(thread.id, path) : undefined;
    const [rows, wanted] =
      request.column && total
        ? await continued(file, request, known?.revision === revision ? known.lines : [], limits)
        : [await rowsOf(file, choice.wanted, limits), choice.wanted];
    const notices = [...choice.notices, ...encodingNotices(file, rows)];
    return { name, path, revision, encoding, total, wanted, rows, notices };
  });
}

/** Records that the thread was shown the excerpt, which an edit of those lines needs. */
export function countAsRead({ thread, signal }: Context, excerpt: Excerpt): void {
  const shown = excerpt.rows.length || !excerpt.total;
  if (shown && !signal.aborted) recordShown(thread.id, excerpt.path, shownBy(excerpt));
}
