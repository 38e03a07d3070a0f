// Renders a stretch of a log, block by block, keeping only a head and a tail in memory.
import { isUtf8 } from "node:buffer";
import { boundary, countNewlines } from "../../text/strings.ts";
import type { Output, Wait } from "../protocol.ts";
import { gap, type OutputLog, read } from "./log.ts";
import { render, unfinishedBytes } from "./render.ts";
import { openSpill, type Spill } from "./spill.ts";
import type { TerminalSize } from "./xterm.ts";

const BLOCK_BYTES = 1 << 20;
/** Emulating megabytes of cursor movements would hold the reply for many seconds. */
const EMULATION_MS = 1000;

/** Whole lines where there are any. A number stands for that many bytes that are no longer kept. */
function* blocks(log: OutputLog, from: number, to: number): Generator<Buffer | number> {
  for (let start = from; start < to && !log.released; ) {
    // Asked anew each time: the command may be overwriting the ring while this renders.
    const [gapStart, gapEnd] = gap(log);
    if (start >= gapStart && start < gapEnd) {
      const kept = read(log, Math.min(to, gapEnd), Math.min(to, gapEnd + 4096));
      const resume = Math.min(to, gapEnd) + kept.indexOf(10) + 1;
      yield resume - start;
      start = resume;
      continue;
    }
    const end = Math.min(to, start + BLOCK_BYTES, start < gapStart ? gapStart : to);
    const bytes = read(log, start, end);
    const length = end === to ? bytes.length : bytes.lastIndexOf(10) + 1 || bytes.length - unfinishedBytes(bytes);
    yield bytes.subarray(0, length || bytes.length);
    start += length || bytes.length;
  }
}

/** A NUL after an escape sequence is part of a progress line, as in Vite's names for virtual modules. */
const isBinary = (block: Buffer): boolean =>
  !isUtf8(block) || (block.includes(0) && /^[^\x1b\r\n]*\0/m.test(block.toString("latin1")));

export async function excerpt(
  log: OutputLog,
  [from, to]: [number, number],
  size: TerminalSize,
  { characters, tempDir }: Pick<Wait, "characters" | "tempDir">,
  scriptPath: string = "script",
): Promise<Output> {
  const output: Output = { head: "" };
  let spill: Spill | undefined;
  let [tail, newlines] = ["", 0];
  const deadline = performance.now() + EMULATION_MS;
  for (const block of blocks(log, from, to)) {
    // Other requests get a turn between the blocks of a long output.
    if (spill) await new Promise(setImmediate);
    let text: string;
    if (typeof block === "number") {
      output.droppedBytes = (output.droppedBytes ?? 0) + block;
      text = `[${block} bytes were not kept]\n`;
    } else {
      if (isBinary(block)) output.binary = true;
      // The shell's errors name the file that the command was put in, which means nothing to the model.
      text = (await render(block.toString(), size, deadline)).replaceAll(scriptPath, "script");
    }
    if (!spill) {
      text = output.head + text;
      output.head = text.length > 2 * characters ? text.slice(0, boundary(text, characters)) : text;
      if (output.head.length === text.length) continue;
      spill = openSpill(tempDir);
    }
    spill.write(text);
    newlines += countNewlines(text);
    tail = text.length > characters ? text : tail + text;
    tail = tail.slice(boundary(tail, tail.length - characters));
  }
  if (spill) output.cut = { tail, lines: newlines + (tail.endsWith("\n") ? 0 : 1), file: spill.finish() };
  return output;
}
