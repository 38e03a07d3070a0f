// Git's numbers of variable length, which the index and reftables share. Each byte holds seven bits, most significant
// first, and every byte that is followed by another stands for one more than it holds.

export interface ByteCursor {
  bytes: Buffer;
  at: number;
}

export function readVarint(cursor: ByteCursor): number {
  for (let value = -1; ; ) {
    const byte = cursor.bytes.readUInt8(cursor.at++);
    value = (value + 1) * 128 + (byte & 127);
    if (byte < 128) return value;
  }
}

/** As a Latin-1 string. */
export function varint(value: number): string {
  const bytes = [value % 128];
  for (let rest = Math.floor(value / 128); rest > 0; rest = Math.floor((rest - 1) / 128))
    bytes.unshift(128 + ((rest - 1) % 128));
  return String.fromCharCode(...bytes);
}
