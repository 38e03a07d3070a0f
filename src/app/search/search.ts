// Searches the files that the thread may read, as they are on disk now. Workers read them all and count. A count
// stands if the file is known to hold no secret; any other file is masked and searched again here. Rows are made only
// for the files that a reply has room for.
import { closeSync } from "node:fs";
import { join } from "node:path";
import { type LineMatcher, matcherOf, namesPlaceholder } from "../../code/search/matcher.ts";
import type { SearchPattern } from "../../code/search/pattern.ts";
import {
  type FileScan,
  noteFlaws,
  piecesOf,
  type TextPiece,
  textPiece,
  type UnsearchedReason,
} from "../../code/search/pieces.ts";
import { matchLines, readWhileListing, scanFiles } from "../../code/search/workers.ts";
import type { DocumentText } from "../../files/documents/text.ts";
import { kindOfBytes, PACKAGE_NAME, SNIFFED_END } from "../../files/read/document-kind.ts";
import { revisionOf } from "../../files/read/text-file.ts";
import { recordShown } from "../../files/read-records.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { shouldYield, type TimeLimit, yieldToEventLoop } from "../../runtime/yielding.ts";
import { UNDECODED } from "../../text/encoding.ts";
import { withDiskCase } from "../../workspace/letter-case.ts";
import { displayPath } from "../../workspace/paths.ts";
import { readPlainFile } from "../../workspace/plain-file.ts";
import type { Context } from "../context.ts";
import { documentRows } from "./document-rows.ts";
import { type MaskedPiece, maskerFor } from "./masking.ts";
import { countLineFeeds, type LineRow, rowsIn } from "./rows.ts";
import { type ScopeQuery, type SearchScope, searchScopeOf } from "./scope.ts";

export interface SearchQuery extends ScopeQuery {
  /** Without one, the files are only listed. */
  pattern?: SearchPattern;
  /** How many lines to show on each side of a match. */
  around: number;
}

/** Here and below, a path is relative to the scope's root. */
export interface SearchPosition {
  path: string;
  line: number;
}

export interface SearchRow extends LineRow, SearchPosition {
  /** Absent for a file that is too large to edit. */
  revision?: string;
}

export type OmissionReason = UnsearchedReason | "nul" | "lossy" | "document";

export interface SearchResult {
  scope: SearchScope;
  /** The files that match, by path, each with its number of matching lines. */
  counts: { path: string; count: number }[];
  omitted: { path: string; why: OmissionReason }[];
  /** The path as a reply gives it. */
  nameOf(path: string): string;
  rows(after?: SearchPosition): AsyncGenerator<SearchRow>;
}

type SourcePiece = TextPiece & { document?: DocumentText };

interface SearchedPiece extends MaskedPiece {
  matches: number[];
  source: SourcePiece;
}

const WAIT_SECONDS = 10;
const CHECK_SHARE = 0.25;
const ROUND_POSITION = 256;
/** Rows get this much more time, so that a search which met its deadline still shows what it found. */
const ROWS_MS = 1500;

const NOTEBOOK_NAME = /\.ipynb$/i;
/** Converting a document takes long, so only one that the caller names is searched. */
const isDocumentName = (path: string): boolean => /\.(pdf|doc|xls|ppt)$/i.test(path) || PACKAGE_NAME.test(path);

const byPath = (a: { path: string }, b: { path: string }): number => (a.path < b.path ? -1 : 1);

/** The text that ReadFiles shows, if the file is a document. */
async function documentPiece(context: Context, path: string): Promise<SourcePiece | undefined> {
  const head = readPlainFile(path, SNIFFED_END)?.bytes;
  if (!head || !kindOfBytes(path, head)) return undefined;
  const found = await (await import("../documents/text.ts")).searchableText(context, path);
  return found && { ...textPiece(Buffer.from(found.text)), revision: found.revision, document: found.document };
}

function pieceSearcher(context: Context, { root, isFile }: SearchScope, pattern: SearchPattern, matcher: LineMatcher) {
  const masker = maskerFor(context, namesPlaceholder(pattern));

  async function* sourcesOf(path: string): AsyncGenerator<SourcePiece | UnsearchedReason> {
    let fd: number | undefined;
    try {
      const document = isFile || NOTEBOOK_NAME.test(path) ? await documentPiece(context, root + path) : undefined;
      if (document) return yield document;
      fd = context.files.open(root + path).fd;
      yield* piecesOf(fd);
    } catch (error) {
      if (isFile && error instanceof Refusal) throw error;
      yield "unreadable";
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }

  async function* searchPieces(path: string, limit: TimeLimit): AsyncGenerator<SearchedPiece | UnsearchedReason> {
    for await (const source of sourcesOf(path)) {
      if (shouldYield()) await yieldToEventLoop();
      limit.signal?.throwIfAborted();
      if (typeof source === "string") return yield source;
      if (performance.now() > limit.deadline) return yield "late";
      if (!matcher.mayMatch(source.bytes)) {
        yield { source, bytes: source.bytes, placeholders: new Map(), matches: [] };
        continue;
      }
      const masked = await masker.mask(source);
      const matches = await matchLines(masked.bytes, pattern, matcher, limit);
      if (matches === "late") return yield matches;
      yield { ...masked, source, matches };
    }
  }

  async function scan(path: string, limit: TimeLimit): Promise<FileScan> {
    const file: FileScan = { path, count: 0, digests: [] };
    for await (const piece of searchPieces(path, limit)) {
      if (typeof piece === "string") file.stopped = piece;
      else {
        file.count += piece.matches.length;
        noteFlaws(file, piece.source, pattern);
      }
    }
    return file;
  }

  return { searchPieces, scan, isClean: masker.isClean };
}

type PieceSearcher = ReturnType<typeof pieceSearcher>;
type Tally = Pick<SearchResult, "counts" | "omitted">;

/** A file is read by the workers, by the main thread, which can turn a document into text, or not at all. */
type FileReader = "workers" | "main" | "nobody";

const readerOf = ({ isFile }: SearchScope, path: string): FileReader =>
  isFile || NOTEBOOK_NAME.test(path) ? "main" : isDocumentName(path) ? "nobody" : "workers";

async function countMatches(
  scope: SearchScope,
  { main = [], nobody = [] }: Partial<Record<FileReader, string[]>>,
  scans: FileScan[],
  searcher: PieceSearcher,
  limit: TimeLimit,
): Promise<Tally> {
  const { files, isFile } = scope;
  const { counts, omitted }: Tally = { counts: [], omitted: [] };
  const doubtful = [...main];

  function add({ path, count, stopped, hasNul, isLossy }: FileScan): void {
    // Like ripgrep, a search shows the lines of a file with a NUL only if it was named.
    const isShown = isFile || !hasNul;
    if (count && isShown) counts.push({ path, count });
    const why = stopped ?? (count && !isShown ? "nul" : isLossy && isShown ? "lossy" : undefined);
    if (why && (why !== "binary" || isFile)) omitted.push({ path, why });
  }

  for (const path of nobody) omitted.push({ path, why: "document" });
  for (const scan of scans) {
    if (scan.stopped === "late") add({ ...scan, count: 0 });
    else if (scan.digests.every(searcher.isClean)) add(scan);
    else doubtful.push(scan.path);
  }
  for (const path of doubtful.sort()) {
    const scan = await searcher.scan(path, limit);
    if (scan.stopped !== "late") {
      add(scan);
      continue;
    }
    // Which files were still to be checked would tell which of them hold a literal, perhaps inside a secret. So every
    // file from a round position on is reported as left out, unless it is known to match.
    const sorted = files.toSorted();
    const settled = new Set([...counts, ...omitted].map((file) => file.path));
    const rest = sorted.slice(sorted.indexOf(path) & -ROUND_POSITION).filter((other) => !settled.has(other));
    for (const other of rest) omitted.push({ path: other, why: "late" });
    break;
  }
  return { counts: counts.sort(byPath), omitted: omitted.sort(byPath) };
}

export async function search(context: Context, query: SearchQuery): Promise<SearchResult> {
  const { pattern, around, ...where } = query;
  const { thread, settings, permissions, signal } = context;
  // A bad pattern is refused before any folder is listed.
  const matcher = pattern && matcherOf(pattern);
  const wait = 1000 * Math.min(WAIT_SECONDS, settings.maxWaitSeconds);
  const limit = { deadline: performance.now() + wait, signal };
  const listing = searchScopeOf(context, where, limit).then((scope) => ({
    scope,
    readers: pattern ? Object.groupBy(scope.files, (path) => readerOf(scope, path)) : {},
  }));

  function scanInWorkers(asked: SearchPattern): Promise<FileScan[]> {
    const key = JSON.stringify([thread.workspace, thread.cwd, where, permissions.read]);
    const list = listing.then(({ scope, readers }) => ({ root: scope.root, paths: readers.workers ?? [] }));
    // The workers stop a little early, which leaves time to check what they found.
    const early = { deadline: limit.deadline - CHECK_SHARE * wait, signal };
    return readWhileListing(key, list, (files) => scanFiles(files, asked, early));
  }

  const [{ scope, readers }, scans] = await Promise.all([listing, pattern ? scanInWorkers(pattern) : []]);
  const searcher = matcher && pieceSearcher(context, scope, pattern, matcher);
  const { counts, omitted }: Tally = searcher
    ? await countMatches(scope, readers, scans, searcher, limit)
    : { counts: scope.files.toSorted().map((path) => ({ path, count: 1 })), omitted: [] };
  for (const path of scope.unreadableFolders) omitted.push({ path, why: "unreadable" });

  async function* rows(after?: SearchPosition): AsyncGenerator<SearchRow> {
    const rowLimit = { deadline: Math.max(limit.deadline, performance.now() + ROWS_MS), signal };
    for (const { path } of counts.filter(({ path }) => !after || path >= after.path)) {
      const skipped = path === after?.path ? after.line : -1;
      if (!searcher && skipped < 0) yield { path, line: 0, text: "", isMatch: true, isWhole: false };
      let first = 1;
      for await (const piece of searcher?.searchPieces(path, rowLimit) ?? []) {
        if (typeof piece === "string") {
          if (!omitted.some((other) => other.path === path)) omitted.push({ path, why: piece });
          break;
        }
        const { whole, document } = piece.source;
        const revision = whole ? revisionOf(whole) : piece.source.revision;
        const found = rowsIn(piece, piece.matches, { first, skipped, around });
        for (const row of document ? documentRows(document, piece, found, around) : found) {
          // A notebook's outputs are searched as empty lines.
          yield { ...row, path, revision, isWhole: row.isWhole && Boolean(whole || row.text) };
        }
        if (!whole) first += countLineFeeds(piece.bytes, 0, piece.bytes.length);
      }
    }
  }

  const nameOf = (path: string): string => displayPath(scope.isFile ? scope.base : join(scope.base, path), thread.cwd);
  return { scope, counts, omitted, nameOf, rows };
}

/** A line that was shown whole counts as read, so an edit of it needs no ReadFiles first. */
export function countRowsAsRead({ thread, signal }: Context, { root }: SearchScope, rows: SearchRow[]): void {
  if (signal.aborted) return;
  const read = rows.filter(({ isWhole, text }) => isWhole && !text.includes(UNDECODED));
  for (const [path, own] of Map.groupBy(read, ({ path }) => path)) {
    const revision = own[0]?.revision;
    if (!revision) continue;
    recordShown(thread.id, withDiskCase(root + path), {
      revision,
      lines: own.map(({ line }) => [line, line]),
      bySearch: true,
    });
  }
}
