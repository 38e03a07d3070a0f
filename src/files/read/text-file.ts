// A file of any size, opened for reading by line. A huge one is never held in memory.
import { closeSync, readFileSync, readSync, type Stats } from "node:fs";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { countWhile } from "../../runtime/collections.ts";
import { resource } from "../../runtime/resources.ts";
import { countLineEnds, type Format, formatOf, lineFinder, UTF8 } from "../../text/encoding.ts";
import { openFile } from "../../workspace/open-file.ts";
import type { MayName } from "../../workspace/paths.ts";
import { type DocumentKind, documentKindOf, SNIFFED_END } from "./document-kind.ts";

export const MAX_EDIT_BYTES = 32 * 2 ** 20;
export const CHUNK = 2 ** 18;
const CHUNKS_BETWEEN_YIELDS = 32;
const KEPT_INDEXES = 8;

interface ByteSource {
  size: number;
  revision: string;
  /** The whole file, unless it is too large to edit. */
  bytes?: Buffer;
  /** The result may be overwritten by the next read. */
  read(position: number, length: number): Buffer;
}

interface LineIndex {
  total: number;
  /** For each chunk, the number of line ends before it. */
  endsBefore: number[];
}

export interface TextFile extends ByteSource, Format, LineIndex {}

export const revisionOf = (content: Uint8Array | string): string =>
  Bun.hash.xxHash3(content).toString(36).slice(-8).padStart(8, "0");

function inMemory(bytes: Buffer): ByteSource {
  const read = (position: number, length: number): Buffer => bytes.subarray(position, position + length);
  return { size: bytes.length, revision: revisionOf(bytes), bytes, read };
}

function sourceOf(fd: number, stats: Stats): ByteSource {
  if (stats.size <= MAX_EDIT_BYTES) return inMemory(readFileSync(fd));
  const buffer = Buffer.allocUnsafe(CHUNK);
  return {
    size: stats.size,
    // A file this large cannot be edited, so its revision can come from its metadata instead of its content.
    revision: revisionOf(`${stats.dev} ${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`),
    read: (position, length) =>
      buffer.subarray(0, readSync(fd, buffer, 0, Math.max(0, Math.min(length, stats.size - position)), position)),
  };
}

export async function* chunksOf(source: ByteSource, from: number, signal: AbortSignal): AsyncGenerator<Buffer> {
  for (let count = 0; from + count * CHUNK < source.size; count++) {
    if (count && count % CHUNKS_BETWEEN_YIELDS === 0) await yieldToOthers();
    signal.throwIfAborted();
    yield source.read(from + count * CHUNK, CHUNK);
  }
}

export async function allBytes(source: ByteSource, signal: AbortSignal): Promise<Buffer> {
  if (source.bytes) return source.bytes;
  const bytes = Buffer.alloc(source.size);
  let length = 0;
  for await (const chunk of chunksOf(source, 0, signal)) length += chunk.copy(bytes, length);
  return bytes;
}

export const kindOfFile = (path: string, { read, size }: ByteSource): DocumentKind | undefined =>
  documentKindOf(path, read(0, SNIFFED_END), () => read(Math.max(0, size - SNIFFED_END), SNIFFED_END));

async function indexLines(source: ByteSource, format: Format, signal: AbortSignal): Promise<LineIndex> {
  const endsBefore: number[] = [];
  let [ends, unfinished] = [0, false];
  for await (const chunk of chunksOf(source, 0, signal)) {
    endsBefore.push(ends);
    const end = format.codec.encode(format.lineEnd);
    ends += countLineEnds(chunk, format);
    const endsLine = chunk.length % end.length === 0 && end.equals(chunk.subarray(-end.length));
    unfinished = !endsLine && source.size > format.mark;
  }
  return { total: ends + Number(unfinished), endsBefore };
}

/** Cached so that paging through a huge file counts its lines only once. */
const hugeIndexes = resource(() => new Map<string, LineIndex>());

async function indexOf(source: ByteSource, format: Format, signal: AbortSignal): Promise<LineIndex> {
  if (format.binary) return { total: 0, endsBefore: [] };
  if (source.bytes) return indexLines(source, format, signal);
  const key = `${source.revision} ${format.codec.name}`;
  const cache = hugeIndexes.get();
  const index = cache.get(key) ?? (await indexLines(source, format, signal));
  if (cache.size >= KEPT_INDEXES) cache.clear();
  cache.set(key, index);
  return index;
}

/** The byte at which a line starts; past the last line, the file's size. */
export function offsetOfLine(file: TextFile, line: number): number {
  if (line <= 1) return file.mark;
  if (line > file.total) return file.size;
  const { endsBefore } = file;
  const chunk = countWhile(endsBefore.length, (index) => (endsBefore[index] as number) < line - 1) - 1;
  const after = lineFinder(file.read(chunk * CHUNK, CHUNK), file);
  let offset = 0;
  for (let ends = endsBefore[chunk] as number; ends < line - 1; ends++) offset = after(offset);
  return chunk * CHUNK + offset;
}

/** A text that is not on disk, such as a document's, in the form of a file. */
export async function textFileOf(text: string, signal: AbortSignal): Promise<TextFile> {
  const source = inMemory(Buffer.from(text));
  const format: Format = { codec: UTF8, mark: 0, binary: false, lineEnd: "\n" };
  return { ...source, ...format, ...(await indexLines(source, format, signal)) };
}

export interface OpenOptions {
  cwd: string;
  encoding?: string;
  signal: AbortSignal;
  /** These two shape the suggestions for a file that does not exist. */
  mayName?: MayName;
  workspace?: string;
}

export async function withTextFile<T>(
  path: string,
  options: OpenOptions,
  use: (file: TextFile) => Promise<T>,
): Promise<T> {
  const { fd, stats } = openFile(path, options.cwd, options.mayName, options.workspace);
  try {
    const source = sourceOf(fd, stats);
    const format = await formatOf(source.bytes ?? source.read(0, CHUNK), options.encoding);
    return await use({ ...source, ...format, ...(await indexOf(source, format, options.signal)) });
  } finally {
    closeSync(fd);
  }
}
