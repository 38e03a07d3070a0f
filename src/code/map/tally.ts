// Counts equal stretches of a text without making a string of each one, which would take most of the time.

export interface Stretch {
  /** Where it first occurs. */
  from: number;
  to: number;
  count: number;
  /** Another one in the same bucket. */
  next: Stretch | undefined;
}

/** A hash table of the different stretches of one text. */
export interface Tally {
  text: string;
  buckets: (Stretch | undefined)[];
  /** In the order in which they were added. */
  stretches: Stretch[];
}

/** Source code has a new word or name in about every 50 characters. */
const CHARACTERS_PER_BUCKET = 32;

/** FNV-1a. `hash` is that of what comes before. */
export function hashOf(text: string, from = 0, to = text.length, hash = 0x811c9dc5 | 0): number {
  let result = hash;
  for (let at = from; at < to; at++) result = Math.imul(result ^ text.charCodeAt(at), 0x01000193);
  return result;
}

export function newTally(text: string): Tally {
  const size = 2 << (32 - Math.clz32(text.length / CHARACTERS_PER_BUCKET / 2));
  return { text, buckets: Array(size).fill(undefined), stretches: [] };
}

function isAt(text: string, stretch: Stretch, from: number, to: number): boolean {
  const shift = stretch.from - from;
  if (stretch.to !== to + shift) return false;
  for (let at = from; at < to; at++) if (text.charCodeAt(at) !== text.charCodeAt(at + shift)) return false;
  return true;
}

export function addStretch({ text, buckets, stretches }: Tally, from: number, to: number): void {
  const bucket = hashOf(text, from, to) & (buckets.length - 1);
  let stretch = buckets[bucket];
  while (stretch && !isAt(text, stretch, from, to)) stretch = stretch.next;
  if (stretch) stretch.count++;
  else {
    buckets[bucket] = { from, to, count: 1, next: buckets[bucket] };
    stretches.push(buckets[bucket]);
  }
}
