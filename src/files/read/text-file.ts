// A file of any size, opened for reading by line. A huge one is never held in memory.
import { closeSync, readFileSync, readSync, type Stats } from "node:fs";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { type Format, formatOf, lineFinder } from "../../text/encoding.ts";
import { openFile } from "../../workspace/open-file.ts";
import type { MayName } from "../../workspace/paths.ts";
import { countWhile } from "../splice.ts";

export const MAX_EDIT_BYTES = 32 * 2 ** 20;
export const CHUNK = 2 ** 18;
const CHUNKS_BETWEEN_YIELDS = 32;
const KEPT_INDEXES = 8;

interface Source {
  size: number;
  revision: string;
  /** All of it, unless it is too large to edit. */
  bytes?: Buffer;
  /** What is read is valid until the next read. */
  read(position: number, length: number): Buffer;
}

interface LineIndex {
  total: number;
  /** For each chunk, the number of line ends before it. */
  endsBefore: number[];
}

export interface TextFile extends Source, Format, LineIndex {}

export const revisionOf = (content: Uint8Array | string): string =>
  Bun.hash.xxHash3(content).toString(36).slice(-8).padStart(8, "0");

function sourceOf(fd: number, stats: Stats): Source {
  if (stats.size <= MAX_EDIT_BYTES) {
    const bytes = readFileSync(fd);
    const read = (position: number, length: number): Buffer => bytes.subarray(position, position + length);
    return { size: bytes.length, revision: revisionOf(bytes), bytes, read };
  }
  const buffer = Buffer.allocUnsafe(CHUNK);
  return {
    size: stats.size,
    // No edit rests on this revision, so it need not cost a pass over the content.
    revision: revisionOf(`${stats.dev} ${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`),
    read: (position, length) =>
      buffer.subarray(0, readSync(fd, buffer, 0, Math.max(0, Math.min(length, stats.size - position)), position)),
  };
}

export async function* chunksOf(source: Source, from: number, signal: AbortSignal): AsyncGenerator<Buffer> {
  for (let count = 0; from + count * CHUNK < source.size; count++) {
    if (count && count % CHUNKS_BETWEEN_YIELDS === 0) await yieldToOthers();
    signal.throwIfAborted();
    yield source.read(from + count * CHUNK, CHUNK);
  }
}

async function indexLines(source: Source, format: Format, signal: AbortSignal): Promise<LineIndex> {
  const endsBefore: number[] = [];
  let [ends, unfinished] = [0, false];
  for await (const chunk of chunksOf(source, 0, signal)) {
    endsBefore.push(ends);
    const after = lineFinder(chunk, format);
    let start = 0;
    for (let next = after(0); next; next = after(next)) {
      start = next;
      ends++;
    }
    unfinished = start < chunk.length && source.size > format.mark;
  }
  return { total: ends + Number(unfinished), endsBefore };
}

/** Paging through a huge file scans it once. */
const hugeIndexes = new Map<string, LineIndex>();

async function indexOf(source: Source, format: Format, signal: AbortSignal): Promise<LineIndex> {
  if (format.binary) return { total: 0, endsBefore: [] };
  if (source.bytes) return indexLines(source, format, signal);
  const key = `${source.revision} ${format.codec.name}`;
  const index = hugeIndexes.get(key) ?? (await indexLines(source, format, signal));
  if (hugeIndexes.size >= KEPT_INDEXES) hugeIndexes.clear();
  hugeIndexes.set(key, index);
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

export interface Opening {
  cwd: string;
  encoding?: string;
  signal: AbortSignal;
  mayName?: MayName;
}

export async function withTextFile<T>(path: string, opening: Opening, use: (file: TextFile) => Promise<T>): Promise<T> {
  const { fd, stats } = openFile(path, opening.cwd, opening.mayName);
  try {
    const source = sourceOf(fd, stats);
    const format = await formatOf(source.bytes ?? source.read(0, CHUNK), opening.encoding);
    return await use({ ...source, ...format, ...(await indexOf(source, format, opening.signal)) });
  } finally {
    closeSync(fd);
  }
}
