// Reads the lines that a path spec asks for, if the thread may see them, and notes what may be wrong with their
// decoding.
import { isUtf8 } from "node:buffer";
import type { DocumentText } from "../files/documents/text.ts";
import { lineEndKind } from "../files/line-ends.ts";
import { formatRange, type LineRange, mergeRanges, subtractRanges } from "../files/ranges.ts";
import { type FileExcerpt, shownLinesOf } from "../files/read/excerpt.ts";
import type { PathSpec } from "../files/read/path-spec.ts";
import { type ExcerptRow, type RowLimits, restOfLine, rowsOf, singleLines } from "../files/read/rows.ts";
import { CHUNK, kindOfFile, type TextFile, withTextFile } from "../files/read/text-file.ts";
import { findRecord, recordShown } from "../files/read-records.ts";
import { messageOf, Refusal } from "../runtime/refusal.ts";
import { isGarbledBy, needsEncoding, sevenBitEncodingOf, UNDECODED, UTF8 } from "../text/encoding.ts";
import { firstFew } from "../text/wording.ts";
import { withDiskCase } from "../workspace/letter-case.ts";
import { displayPath, realPath } from "../workspace/paths.ts";
import type { Context } from "./context.ts";

export interface ReadRequest extends PathSpec {
  /** Instead of `first` and `last`. What lies past the end of the file is dropped. */
  ranges?: LineRange[];
  encoding?: string;
  /** The length at which lines are cut, where it is not the usual one. */
  width?: number;
  /** The line numbers are those of the file as it is stored, as a program cites them, even if it is a document. */
  asStored?: boolean;
}

const LINE_WIDTH = 4000;
/** Several definitions of one name are shown when they are this short together, and otherwise only listed. */
const SHORT_DEFINITIONS = 200;
const LISTED_DEFINITIONS = 30;
/** A document of more characters opens with its contents. */
const LONG_DOCUMENT = 20_000;

interface ReadSource {
  file: TextFile;
  /** If `file` holds the text of a document. */
  document?: DocumentText;
}

type LineSelection = Pick<FileExcerpt, "wanted" | "notices">;

type NamedLines = { name: string; start: number; end: number };

/** The definitions of a source file, or the headings or keys of another, that `symbol` names. */
async function findNamed({ redactor }: Context, file: TextFile, path: string, symbol: string): Promise<NamedLines[]> {
  if (!file.bytes) throw new Refusal("It is too large to parse. Read it by range, as in :1-100.");
  const text = file.codec.decode(file.bytes.subarray(file.mark)).replaceAll(file.lineEnd, "\n");
  const { findSection, outlineFormatOf } = await import("../code/outlines/outline.ts");
  const format = outlineFormatOf(path);
  if (format) return findSection(path, format, text, symbol, redactor.redact);
  const { findSymbol } = await import("../code/map/symbols.ts");
  return findSymbol(path, text, symbol, file.codec === UTF8 && needsEncoding(file.bytes));
}

function namedLines(file: TextFile, found: NamedLines[]): LineSelection {
  const wanted = mergeRanges(found.map(({ start, end }) => [start, Math.min(end, file.total)]));
  if (found.length === 1) return { wanted, notices: [] };
  const listed = found
    .slice(0, LISTED_DEFINITIONS)
    .map((match) => `${match.name} ${formatRange([match.start, match.end])}`);
  const matches = `${found.length} matches: ${listed.join(", ")}`;
  const length = wanted.reduce((sum, [first, last]) => sum + last - first + 1, 0);
  if (length <= SHORT_DEFINITIONS) return { wanted, notices: [`[${matches}]`] };
  return { wanted: [], notices: [`[${matches}. Read one by its range or its full name]`] };
}

function rangeLines(
  { total }: TextFile,
  name: string,
  { tail, first = tail ? Math.max(1, total - tail + 1) : 1, last = total, ranges }: ReadRequest,
): LineSelection {
  if (total && first > total) throw new Refusal(`${name} ends at line ${total}. Ask for a range within it.`);
  const asked = ranges ?? [[first, last]];
  return { wanted: mergeRanges(asked.map(([from, to]) => [Math.max(1, from), Math.min(to, total)])), notices: [] };
}

/** U+0A00 is unassigned, and is what a line feed becomes in UTF-16 of the wrong byte order. */
const SWAPPED_LINE_FEED = "\u0a00";

function encodingNotice({ codec, mark, bytes }: TextFile, rows: ExcerptRow[]): string | undefined {
  const shows = (character: string): boolean => rows.some(({ text }) => text.includes(character));
  if (bytes && isGarbledBy(bytes, codec)) return "[It is valid UTF-8: read it without encoding]";
  if (codec.newline.length === 2 && !mark && shows(SWAPPED_LINE_FEED)) {
    return "[The byte order is wrong: give the other of utf-16le and utf-16be as encoding]";
  }
  const sevenBit = sevenBitEncodingOf(bytes ?? Buffer.from(rows.map(({ text }) => text).join("")));
  if (sevenBit && codec.newline.length === 1) {
    return `[It is in the encoding ${sevenBit}, so text outside ASCII shows as escape codes. Convert it with iconv to read that]`;
  }
  const undecoded = codec === UTF8 && bytes ? !isUtf8(bytes) : shows(UNDECODED);
  if (!undecoded) return undefined;
  return `[Bytes that are not ${codec.name} show as ${UNDECODED}. Give the file's encoding, such as latin1 or shift_jis]`;
}

/** A client may show a NUL as nothing, and a model that copied the line would then drop it. */
function nulNotice({ bytes }: TextFile, rows: ExcerptRow[]): string | undefined {
  if (bytes && !bytes.includes(0)) return undefined;
  const lines = singleLines(rows).flatMap(({ text, line }) => (text.includes("\0") ? String(line) : []));
  return lines.length ? `[A NUL character, \\u0000 in JSON, is on line ${firstFew(lines, 5)}]` : undefined;
}

/** Reads the rest of a cut line. The following lines are added too, unless the thread has already seen them. */
async function continueLine(
  file: TextFile,
  request: ReadRequest,
  seen: LineRange[],
  limits: RowLimits,
): Promise<[ExcerptRow[], LineRange[]]> {
  const { first = 1, column = 1 } = request;
  const row = await restOfLine(file, first, column, { ...limits, width: limits.characters });
  if (column > 1 && !row.text) throw new Refusal(`Line ${first} ends before character ${column}. Use a lower one.`);
  const last = row.next || !subtractRanges([[first + 1, first + 1]], seen).length ? first : file.total;
  return [[row, ...(await rowsOf(file, [[first + 1, last]], limits))], [[first, last]]];
}

async function selectLines(
  context: Context,
  { file, document }: ReadSource,
  name: string,
  request: ReadRequest,
): Promise<LineSelection> {
  const { symbol, path } = request;
  if (!symbol) return rangeLines(file, name, request);
  try {
    if (!document) return namedLines(file, await findNamed(context, file, realPath(path), symbol));
    const found = (await import("../files/documents/selection.ts")).select(document, symbol, context.redactor.redact);
    return "ranges" in found ? { wanted: found.ranges, notices: [] } : namedLines(file, found.sections);
  } catch (error) {
    throw new Refusal(`${name}#${symbol}: ${messageOf(error)}`);
  }
}

/** What the document is and, when its start is read and the rest will not fit, what it holds. */
async function documentNotices(
  { budget, redactor }: Context,
  document: DocumentText,
  name: string,
  { wanted }: LineSelection,
): Promise<string[]> {
  const { contentsOf, picturesNotice, documentSummary } = await import("../files/documents/selection.ts");
  const isWhole = wanted[0]?.[0] === 1 && wanted[0][1] === document.total;
  const isLong = document.text.length > Math.min(LONG_DOCUMENT, budget.characters / 2);
  const contents = isWhole && isLong ? contentsOf(document, redactor.redact, budget.characters / 10) : undefined;
  return [documentSummary(document), contents ?? [], picturesNotice(document, name, wanted) ?? []].flat();
}

/** The file itself, or its text if it is a document. Naming an encoding gives a notebook's JSON. */
async function sourceFor(context: Context, stored: TextFile, name: string, request: ReadRequest): Promise<ReadSource> {
  const kind = request.asStored ? undefined : kindOfFile(request.path, stored);
  const isConverted = kind && !(kind === "notebook" && request.encoding);
  const opened = isConverted && (await (await import("./documents/text.ts")).openDocument(context, stored, kind, name));
  if (opened) return opened;
  if (!stored.binary) return { file: stored };
  const ways =
    "ReadImage shows an image, encoding utf-16le or utf-16be reads UTF-16 text, BashCommand inspects the rest";
  throw new Refusal(`${name} is binary (${stored.size} bytes). ${ways}.`);
}

export async function excerptOf(context: Context, request: ReadRequest): Promise<FileExcerpt> {
  const { thread, files, redactor, signal } = context;
  files.checkRead(request.path);
  const { cwd, workspace } = thread;
  const name = displayPath(request.path, cwd);
  const openOptions = { cwd, encoding: request.encoding, signal, mayName: files.mayRead, workspace };
  return withTextFile(request.path, openOptions, async (stored) => {
    const path = withDiskCase(realPath(request.path));
    const source = await sourceFor(context, stored, name, request).catch((error) => {
      // The thread now knows what is there, which is all that deleting it needs.
      if (error instanceof Refusal) recordShown(thread.id, path, { revision: stored.revision, lines: [] });
      throw error;
    });
    const { file, document } = source;
    const { revision, total } = file;
    const selection = await selectLines(context, source, name, request);
    const { characters } = context.budget;
    const width = Math.min(
      characters,
      request.width ?? (request.last && request.last === request.first ? Infinity : LINE_WIDTH),
    );
    const limits = { characters, width, redactor, signal };
    const known = request.column ? findRecord(thread.id, path) : undefined;
    const [rows, wanted] =
      request.column && total
        ? await continueLine(file, request, known?.revision === revision ? known.lines : [], limits)
        : [await rowsOf(file, selection.wanted, limits), selection.wanted];
    const about = document
      ? await documentNotices(context, document, name, selection)
      : (encodingNotice(file, rows) ?? []);
    const notices = [about, selection.notices, nulNotice(file, rows) ?? []].flat();
    const lineEnds = document ? "LF" : lineEndKind(file.bytes ?? file.read(0, CHUNK), file);
    const encoding = document ? undefined : request.encoding;
    return { name, path, revision, encoding, lineEnds, total, wanted, rows, notices };
  });
}

/** Records that the thread was shown the excerpt, which an edit of those lines needs. */
export function countAsRead({ thread, signal }: Context, excerpt: FileExcerpt): void {
  const shown = excerpt.rows.length || !excerpt.total;
  if (shown && !signal.aborted) recordShown(thread.id, excerpt.path, shownLinesOf(excerpt));
}
