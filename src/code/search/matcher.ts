// A compiled pattern, which finds the matching lines of UTF-8 text.
import { automatonOf } from "./automaton.ts";
import { prefilterOf } from "./literals.ts";
import { parsePattern, type SearchPattern } from "./pattern.ts";

export interface LineMatcher {
  /** False only if no line can match, however much of the text is hidden. */
  mayMatch(bytes: Buffer): boolean;
  /** For each matching line, an offset in its first match. Throws `SearchTimeout` after `deadline`, by `Date.now()`. */
  lines(bytes: Buffer, deadline: number): number[];
  /** Has no deadline, so it is only for patterns that Belay makes itself. */
  hasMatch(bytes: Buffer): boolean;
}

const LF = 10;

/** The start of the line that holds this offset. A line feed belongs to the line that it ends. */
export const lineStart = (bytes: Uint8Array, at: number): number => (at ? bytes.lastIndexOf(LF, at - 1) + 1 : 0);

/** A pattern that names a placeholder is matched against placeholders, which no file's own bytes foretell. */
export const namesPlaceholder = ({ text }: SearchPattern): boolean => text.includes("REDACTED");

export function matcherOf(pattern: SearchPattern): LineMatcher {
  const root = parsePattern(pattern);
  const firstMatch = automatonOf(root);
  const prefilter = namesPlaceholder(pattern) ? undefined : prefilterOf(root);

  function lines(bytes: Buffer, deadline: number, most = Infinity): number[] {
    const found: number[] = [];
    // A typed array's own search costs less for each call than Buffer's.
    const plain = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
    const filter = prefilter?.serves(bytes) ? prefilter : undefined;
    for (let from = 0; from < bytes.length && found.length < most; ) {
      const hit = filter ? filter.find(bytes, from) : firstMatch(plain, from, bytes.length, deadline);
      if (hit < 0) break;
      from = plain.indexOf(LF, hit) + 1 || bytes.length;
      const at = !filter || filter.isExact ? hit : firstMatch(plain, lineStart(plain, hit), from, deadline);
      if (at >= 0) found.push(at);
    }
    return found;
  }

  const mayMatch = (bytes: Buffer): boolean => !prefilter || prefilter.find(bytes, 0) >= 0 || !prefilter.serves(bytes);
  return { mayMatch, lines, hasMatch: (bytes) => mayMatch(bytes) && lines(bytes, Infinity, 1).length > 0 };
}
