// Substring search in linear time (Knuth-Morris-Pratt). `indexOf` alone is quadratic when both texts are repetitive.

/** Up to this length `indexOf` is quick on any text, so it skips to where the needle may start. */
const LEAD = 24;

/** The failure table: for each prefix of `needle`, the length of its longest proper prefix that is also its suffix. */
function bordersOf(needle: string): Uint32Array {
  const borders = new Uint32Array(needle.length + 1);
  for (let at = 1, length = 0; at < needle.length; at++) {
    while (length && needle.charCodeAt(at) !== needle.charCodeAt(length)) length = borders[length] as number;
    if (needle.charCodeAt(at) === needle.charCodeAt(length)) length++;
    borders[at + 1] = length;
  }
  return borders;
}

/** Every offset of `needle` in `text`, those that overlap included. */
export function* occurrences(text: string, needle: string): Generator<number, undefined> {
  if (!needle) return;
  const [lead, borders] = [needle.slice(0, LEAD), bordersOf(needle)];
  for (let found = text.indexOf(lead); found >= 0; ) {
    let [at, matched] = [found + lead.length, lead.length];
    for (; matched; at++) {
      if (matched === needle.length) yield at - matched;
      if (at === text.length) return;
      const code = text.charCodeAt(at);
      while (matched && code !== needle.charCodeAt(matched)) matched = borders[matched] as number;
      if (code === needle.charCodeAt(matched)) matched++;
    }
    found = text.indexOf(lead, at);
  }
}

export const firstOccurrence = (text: string, needle: string): number | undefined =>
  occurrences(text, needle).next().value;
