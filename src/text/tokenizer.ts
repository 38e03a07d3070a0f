// Counts o200k_base tokens, from tiktoken's table. Its own WASM takes half a second and 40 MB to load that table, since
// it builds maps for both directions. A count needs only each token's rank, which fits in 4 MB of typed arrays.

/** As tiktoken ships it. `bpe_ranks` is "! 0", and then every token in base64, by rank. */
export interface TokenTable {
  pat_str: string;
  bpe_ranks: string;
}

export interface Tokenizer {
  /** Splits text into the pieces that no token crosses. */
  pieces: RegExp;
  /** Every token's bytes, by rank. Each ends where the next one starts. */
  bytes: Buffer;
  starts: Uint32Array;
  /** A hash table of ranks. */
  slots: Int32Array;
}

const SLOTS = 2 ** 19;
const NO_TOKEN = 2 ** 30;

/** The slot that holds the token with these bytes, or else the free one where it would be. */
function slotOf({ bytes, starts, slots }: Tokenizer, text: Buffer, from: number, to: number): number {
  let hash = 0;
  for (let at = from; at < to; at++) hash = Math.imul(hash ^ (text[at] as number), 0x9e3779b1) + 1;
  for (let slot = (hash >>> 8) % SLOTS; ; slot = (slot + 1) % SLOTS) {
    const rank = slots[slot] as number;
    if (rank === NO_TOKEN) return slot;
    let [at, own] = [from, starts[rank] as number];
    if ((starts[rank + 1] as number) - own !== to - from) continue;
    while (at < to && text[at] === bytes[own++]) at++;
    if (at === to) return slot;
  }
}

export function createTokenizer({ pat_str, bpe_ranks }: TokenTable): Tokenizer {
  // The pattern is Rust's, whose `\s` has U+0085 and lacks the byte order mark.
  const pattern = pat_str.replaceAll("\\s", "\\p{White_Space}").replaceAll("\\S", "\\P{White_Space}");
  const tokenizer = {
    pieces: new RegExp(pattern, "gu"),
    bytes: Buffer.alloc(bpe_ranks.length),
    starts: new Uint32Array(SLOTS / 2),
    slots: new Int32Array(SLOTS).fill(NO_TOKEN),
  };
  const { bytes, starts, slots } = tokenizer;
  for (let rank = 0, at = "! 0 ".length, start = 0; at < bpe_ranks.length; rank++) {
    const next = bpe_ranks.indexOf(" ", at) + 1 || bpe_ranks.length + 1;
    const end = start + bytes.write(bpe_ranks.slice(at, next - 1), start, "base64");
    starts[rank + 1] = end;
    slots[slotOf(tokenizer, bytes, start, end)] = rank;
    [at, start] = [next, end];
  }
  return tokenizer;
}

/** Byte pair encoding: of all neighbours that together make a token, those of the lowest rank are joined first. */
function countInPiece(tokenizer: Tokenizer, piece: Buffer): number {
  const rankOf = (from: number, to: number): number => tokenizer.slots[slotOf(tokenizer, piece, from, to)] as number;
  if (rankOf(0, piece.length) !== NO_TOKEN) return 1;
  const cuts = [...piece.keys(), piece.length];
  const rankOfPair = (part: number): number =>
    part + 2 < cuts.length ? rankOf(cuts[part] as number, cuts[part + 2] as number) : NO_TOKEN;
  const ranks = cuts.map((_, part) => rankOfPair(part));
  for (;;) {
    let best = 0;
    for (let part = 1; part < ranks.length; part++) if ((ranks[part] as number) < (ranks[best] as number)) best = part;
    if (ranks[best] === NO_TOKEN) return cuts.length - 1;
    cuts.splice(best + 1, 1);
    ranks.splice(best + 1, 1);
    ranks[best] = rankOfPair(best);
    if (best) ranks[best - 1] = rankOfPair(best - 1);
  }
}

/** It is quadratic on a long run of one character. */
export function countTokens(tokenizer: Tokenizer, text: string): number {
  const pieces = text.toWellFormed().match(tokenizer.pieces) ?? [];
  return pieces.reduce((sum: number, piece) => sum + countInPiece(tokenizer, Buffer.from(piece)), 0);
}
