// Counts equal stretches of a text without making a string of each one, which would take most of the time.

/**
 * Calls `visit` once for each different stretch, in the order in which they first occur. `spans` holds the start and the
 * end of each stretch in turn.
 */
export function tally(text: string, spans: number[], visit: (stretch: string, count: number) => void): void {
  // An open hash table, at most half full, of 1 + the index in `counts` and `firsts`.
  const bits = 32 - Math.clz32(spans.length | 1);
  const slots = new Int32Array(1 << bits);
  const [firsts, counts]: [number[], number[]] = [[], []];
  for (let at = 0; at < spans.length; at += 2) {
    let slot = hashOf(text, spans[at] as number, spans[at + 1] as number) >>> (32 - bits);
    let index = (slots[slot] as number) - 1;
    while (index >= 0 && !areEqual(text, spans, at, firsts[index] as number)) {
      slot = (slot + 1) & (slots.length - 1);
      index = (slots[slot] as number) - 1;
    }
    if (index >= 0) (counts[index] as number)++;
    else {
      slots[slot] = firsts.push(at);
      counts.push(1);
    }
  }
  for (let index = 0; index < firsts.length; index++) {
    const at = firsts[index] as number;
    visit(text.slice(spans[at], spans[at + 1]), counts[index] as number);
  }
}

/** Its high bits are the well mixed ones. */
function hashOf(text: string, from: number, to: number): number {
  let hash = 0;
  for (let at = from; at < to; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x9e3779b1);
  return hash;
}

function areEqual(text: string, spans: number[], one: number, other: number): boolean {
  const from = spans[one] as number;
  const to = spans[one + 1] as number;
  const shift = (spans[other] as number) - from;
  if (spans[other + 1] !== to + shift) return false;
  for (let at = from; at < to; at++) if (text.charCodeAt(at) !== text.charCodeAt(at + shift)) return false;
  return true;
}
