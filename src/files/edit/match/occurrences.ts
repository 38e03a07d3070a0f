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

/** A trie of the needles with failure links (Aho-Corasick). State 0 is the root. */
interface Automaton {
  next(state: number, code: number): number;
  /** For each state, the state of the longest needle that ends there, or 0. */
  longestNeedle: Uint32Array;
  failure: Uint32Array;
  /** For each needle, the state in which it ends. */
  finalStates: number[];
}

function automatonOf(needles: string[]): Automaton {
  const size = needles.reduce((sum, needle) => sum + needle.length, 1);
  const [failure, longestNeedle] = [new Uint32Array(size), new Uint32Array(size)];
  const edges = new Map<number, number>();
  const keyOf = (state: number, code: number): number => state * 0x10000 + code;
  const next = (from: number, code: number): number => {
    for (let state = from; ; state = failure[state] as number) {
      const found = edges.get(keyOf(state, code));
      if (found || !state) return found ?? 0;
    }
  };
  // The trie grows one level at a time, because a failure link always points to a shallower state.
  const finalStates = needles.map(() => 0);
  let growing = [...needles.keys()].filter((index) => needles[index]);
  for (let depth = 0; growing.length; depth++) {
    growing = growing.filter((index) => {
      const [needle, parent] = [needles[index] as string, finalStates[index] as number];
      const code = needle.charCodeAt(depth);
      let state = edges.get(keyOf(parent, code));
      if (!state) {
        state = edges.size + 1;
        failure[state] = parent && next(failure[parent] as number, code);
        edges.set(keyOf(parent, code), state);
        longestNeedle[state] = longestNeedle[failure[state] as number] as number;
      }
      finalStates[index] = state;
      if (depth + 1 === needle.length) longestNeedle[state] = state;
      return depth + 1 < needle.length;
    });
  }
  return { next, longestNeedle, failure, finalStates };
}

/**
 * For each needle, the lines on which an occurrence of it ends, found in one pass over the text. Line feeds in the text
 * are skipped. Returns undefined if the needles occur so often that listing them would cost more than the pass itself.
 */
export function linesEndingIn(text: string, needles: string[]): number[][] | undefined {
  const { next, longestNeedle, failure, finalStates } = automatonOf(needles);
  const found = new Map(finalStates.map((state): [number, number[]] => [state, []]));
  let budget = text.length;
  for (let at = 0, state = 0, line = 1; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === 10) {
      line++;
      continue;
    }
    state = next(state, code);
    for (let hit = longestNeedle[state]; hit; hit = longestNeedle[failure[hit] as number]) {
      const lines = found.get(hit) as number[];
      if (lines.at(-1) !== line) lines.push(line);
      if (!budget--) return undefined;
    }
  }
  return finalStates.map((state) => found.get(state) as number[]);
}
