// One version of a source file's text, and the conversion between its offsets and the protocol's positions.
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Position, Range } from "vscode-languageserver-protocol";
import { countUpTo } from "../../runtime/collections.ts";
import { lazy } from "../../runtime/resources.ts";
import type { TimeLimit } from "../../runtime/yielding.ts";
import type { Definition } from "../map/definitions.ts";
import { inWorkerBy } from "../map/parser-pool.ts";
import { isSkip, linesOf, type SourceLines } from "../map/source.ts";
import { languageOf, MAX_PARSE_BYTES } from "../syntax/languages.ts";
import type { FileSites } from "./sites.ts";

export interface SourceDocument {
  path: string;
  /** Without a byte order mark. Offsets count its UTF-16 code units, as positions do. */
  text: string;
  /** The lines as replies number them. */
  lines(): SourceLines;
  /** Where the protocol's lines start. It also ends one at a lone carriage return. */
  lineStarts(): number[];
  /** Present once the file has been parsed; null if it cannot be. */
  sites?: FileSites | null;
  /** The latest attempt to parse it. */
  parsing?: Promise<void>;
}

export interface SourceRange {
  document: SourceDocument;
  from: number;
  to: number;
}

export interface Replacement extends SourceRange {
  text: string;
}

export interface Refactoring {
  replacements: Replacement[];
  /** Places that may need the same change, and did not get it. */
  unchecked: SourceRange[];
}

export const uriOf = (path: string): string => pathToFileURL(path).href;

/** A URI that names no file, such as one for a server's built-in library, is kept as it is. */
export const pathOfUri = (uri: string): string => (uri.startsWith("file:///") ? fileURLToPath(uri) : uri);

export function documentWith(path: string, text: string): SourceDocument {
  const lines = lazy(() => linesOf(text));
  const lineStarts = lazy(() =>
    /\r(?!\n)/.test(text)
      ? [0, ...Array.from(text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)]
      : lines().starts,
  );
  return { path, text, lines, lineStarts };
}

export function positionIn({ lineStarts }: SourceDocument, offset: number): Position {
  const line = countUpTo(lineStarts(), offset) - 1;
  return { line, character: offset - (lineStarts()[line] as number) };
}

export function rangeIn(document: SourceDocument, { start, end }: Range): SourceRange {
  const offsetOf = ({ line, character }: Position): number =>
    Math.min((document.lineStarts()[line] ?? Infinity) + character, document.text.length);
  return { document, from: offsetOf(start), to: offsetOf(end) };
}

export const textAt = ({ document, from, to }: SourceRange): string => document.text.slice(from, to);
export const lineOfRange = ({ document, from }: SourceRange): number => document.lines().at(from);

export const overlaps = (a: SourceRange, b: SourceRange): boolean =>
  a.document.path === b.document.path && (a.from === b.from || (a.from < b.to && b.from < a.to));

/** Equal for ranges that start at one place. The `#` of a private name is part of it for only some servers. */
export const keyOfRange = ({ document, from }: SourceRange): string =>
  `${document.path}:${document.text[from] === "#" ? from + 1 : from}`;

/** The index of the definition whose name starts here, or -1. */
export const definitionIndexAt = ({ document, from }: SourceRange): number =>
  document.sites?.definitions.findIndex(({ name }) => name.from === from) ?? -1;

/** The definition around the one whose name starts here. */
export function ownerAt(at: SourceRange): Definition | undefined {
  const definitions = at.document.sites?.definitions ?? [];
  return definitions[definitions[definitionIndexAt(at)]?.definition.parent ?? -1]?.definition;
}

/** Parses those that have not been parsed. At the deadline, the rest are left without `sites`. */
export async function parseDocuments(documents: SourceDocument[], limit: TimeLimit): Promise<void> {
  async function parse(document: SourceDocument, isRetry = false): Promise<void> {
    const language = languageOf(document.path)?.id;
    const input = { text: document.text, lossy: false, question: "callers" } as const;
    const fits = language && document.text.length <= MAX_PARSE_BYTES;
    const sites = fits && (await inWorkerBy(limit, "sites", { ...input, language }));
    // A busy machine can make any file slow, and the result is kept for as long as the file is unchanged.
    if (sites === "slow" && !isRetry) return parse(document, true);
    if (sites !== "late") document.sites = !sites || isSkip(sites) ? null : sites;
  }
  function parseOnce(document: SourceDocument): Promise<void> {
    // An earlier attempt may be under way, and may run out of its own time.
    const earlier = document.parsing ?? Promise.resolve();
    document.parsing = earlier.then(() => (document.sites === undefined ? parse(document) : undefined));
    return document.parsing;
  }
  await Promise.all(documents.filter(({ sites }) => sites === undefined).map(parseOnce));
}
