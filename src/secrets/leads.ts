// A lead is a short literal text near which a secret may stand, such as `ghp_` or `password`. One pass finds the leads
// of all rules, and only the text around them is examined. A regular expression would find them several times slower.
import { lazy } from "../runtime/resources.ts";
import type { TextSpan } from "../text/strings.ts";

/** A secret's place in a text. Its kind is the word in its placeholder. */
export interface Secret extends TextSpan {
  kind: string;
}

export interface SecretRule {
  /** Each has three characters or more. */
  leads: string[];
  /** The leads are in small letters, and match in any case. */
  anyCase?: boolean;
  /**
   * Adds the secrets that belong to the lead at `index` to `found`. It is not called again for a lead before the offset
   * that it returns. `floor` is the offset that it last returned, behind which it need not look.
   */
  find(text: string, index: number, lead: string, found: Secret[], floor: number): number | undefined;
}

/** Setting this bit in each byte makes capitals small. */
const ANY_CASE = 0x2020_2020;
/** A 16-bit hash of the three low bytes. */
const slotOf = (bytes: number): number => Math.imul(bytes, 0x3779_b100) >>> 16;

/** A text is copied here a piece at a time, a byte for each character, so that one load reads four characters. */
const PIECE = 1 << 14;
const scratch = lazy(() => {
  const words = new Int32Array(PIECE / 4 + 2);
  return { words, bytes: Buffer.from(words.buffer) };
});

/** The offsets in the first `count` words whose slots are in use, each followed by its slot. */
function usedSlots(words: Int32Array, count: number, isUsed: Uint8Array): number[] {
  const hits: number[] = [];
  let word = (words[0] as number) | ANY_CASE;
  for (let at = 0; at < count; at++) {
    const next = (words[at + 1] as number) | ANY_CASE;
    const shifted = (word >>> 16) | (next << 16);
    const a = slotOf(word);
    const b = slotOf(word >> 8);
    const c = slotOf(shifted);
    const d = slotOf(shifted >> 8);
    word = next;
    if (!((isUsed[a] as number) | (isUsed[b] as number) | (isUsed[c] as number) | (isUsed[d] as number))) continue;
    if (isUsed[a]) hits.push(4 * at, a);
    if (isUsed[b]) hits.push(4 * at + 1, b);
    if (isUsed[c]) hits.push(4 * at + 2, c);
    if (isUsed[d]) hits.push(4 * at + 3, d);
  }
  return hits;
}

interface Candidate {
  rule: number;
  lead: string;
  anyCase: boolean;
  /** Where in the lead the three characters are by which it is found. */
  offset: number;
  /** Another with the same slot. */
  next: Candidate | undefined;
}

/** The characters of source code, the most frequent first. */
const BY_FREQUENCY = " etrsnaiolcd_vpu.mf(,h:g=/b-yxwkqjz";

/** Which three characters of a lead are the least likely to occur by chance. */
function rarestOffset(lead: string): number {
  const small = lead.toLowerCase();
  let rarest = 0;
  for (let at = 0, best = 0, first = 0, second = 0; at < small.length; at++) {
    const third = BY_FREQUENCY.indexOf(small[at] as string) + 1 || 25;
    if (first * second * third > best) {
      best = first * second * third;
      rarest = at - 2;
    }
    first = second;
    second = third;
  }
  return rarest;
}

function startsAt(text: string, index: number, { lead, anyCase }: Candidate): boolean {
  if (index + lead.length > text.length) return false;
  for (let offset = 0; offset < lead.length; offset++) {
    const code = text.charCodeAt(index + offset);
    if ((anyCase && code >= 65 && code <= 90 ? code + 32 : code) !== lead.charCodeAt(offset)) return false;
  }
  return true;
}

/** A function that gives what the rules find in a text. The secrets are in no order, and may overlap. */
export function scannerOf(rules: SecretRule[]): (text: string) => Secret[] {
  const isUsed = new Uint8Array(1 << 16);
  const bySlot = new Map<number, Candidate>();
  for (const [rule, { leads, anyCase = false }] of [...rules.entries()].reverse()) {
    for (const lead of leads.toReversed()) {
      const offset = rarestOffset(lead);
      const slot = slotOf(Buffer.from(lead, "latin1").readIntLE(offset, 3) | ANY_CASE);
      isUsed[slot] = 1;
      bySlot.set(slot, { rule, lead, anyCase, offset, next: bySlot.get(slot) });
    }
  }
  return (text) => {
    const found: Secret[] = [];
    const floors = new Int32Array(rules.length);
    const { bytes, words } = scratch();
    for (let from = 0; from < text.length; from += PIECE) {
      const length = bytes.write(text.slice(from, from + PIECE + 2), "latin1");
      const hits = usedSlots(words, (Math.min(length, PIECE) + 3) >> 2, isUsed);
      for (let hit = 0; hit < hits.length; hit += 2) {
        for (let candidate = bySlot.get(hits[hit + 1] as number); candidate; candidate = candidate.next) {
          const at = from + (hits[hit] as number) - candidate.offset;
          const floor = floors[candidate.rule] as number;
          if (at < floor || !startsAt(text, at, candidate)) continue;
          floors[candidate.rule] = rules[candidate.rule]?.find(text, at, candidate.lead, found, floor) ?? floor;
        }
      }
    }
    return found;
  };
}

/** One pattern that matches wherever one of these does. */
export const anyOf = (patterns: RegExp[], flags = ""): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join("|"), flags);

/** What a sticky pattern matches at `index`. */
export function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** The part of a line before `index`, up to `limit` characters of it. */
export function lineBefore(text: string, index: number, limit = 200): string {
  const before = text.slice(Math.max(0, index - limit), index);
  return before.slice(before.lastIndexOf("\n") + 1);
}

/** A secret for each line of a span, without the line's indentation or its end, so that lines keep their numbers. */
export function addLines(text: string, { start, end, kind }: Secret, found: Secret[]): void {
  for (const { index, 0: line } of text.slice(start, end).matchAll(/\S[^\r\n]*/g))
    found.push({ start: start + index, end: start + index + line.trimEnd().length, kind });
}
