// Cuts a byte stream into messages, one a line, in linear time and bounded memory.
import { EDGE_BYTES, idAtEdges, MAX_REQUEST_BYTES, type Reading, readMessage, tooLarge } from "./message.ts";

const NEWLINE = 0x0a;

const isBlank = (line: Uint8Array): boolean => line.every((byte) => byte <= 0x20);

/** Gives the function to feed chunks to. A line over `limit` is refused as soon as its id is known, and skipped. */
export function lineReader(onReading: (reading: Reading) => void, limit = MAX_REQUEST_BYTES): (chunk: Buffer) => void {
  let parts: Uint8Array[] = [];
  let size = 0;
  let refused = false;

  function add(part: Uint8Array): void {
    const fitted = size <= limit;
    size += part.length;
    parts.push(part);
    if (size <= limit) return;
    const id = fitted ? idAtEdges(Buffer.concat(parts, EDGE_BYTES)) : null;
    if (id !== null) {
      refused = true;
      onReading({ fault: tooLarge(id) });
    }
    parts = [Buffer.concat(parts).subarray(-EDGE_BYTES)];
  }

  function finish(): void {
    const line = Buffer.concat(parts);
    if (size <= limit && !isBlank(line)) onReading(readMessage(line));
    if (size > limit && !refused) onReading({ fault: tooLarge(idAtEdges(new Uint8Array(), line)) });
    [parts, size, refused] = [[], 0, false];
  }

  return (chunk) => {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      add(chunk.subarray(start, end));
      finish();
      start = end + 1;
    }
    if (start < chunk.length) add(chunk.subarray(start));
  };
}
