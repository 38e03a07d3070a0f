// A lead is a short literal text near which a secret may stand, such as `ghp_` or `password`. One pass finds the leads
// of all rules, and only the text around them is examined. A regular expression would find them several times slower.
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

/** Six bits for a character, which are the same for a letter in either case. */
const bitsOf = (code: number): number => (code & 31) | ((code & 64) >> 1);
/** The bits of the last three characters, after one more is read. */
const nextHash = (hash: number, code: number): number => ((hash << 6) | bitsOf(code)) & 0x3ffff;
const hashAt = (text: string, at: number): number =>
  nextHash(nextHash(bitsOf(text.charCodeAt(at)), text.charCodeAt(at + 1)), text.charCodeAt(at + 2));

/** The next offset whose three characters have their bit set in `likely`, or -1. */
function nextLikely(text: string, from: number, likely: Int32Array): number {
  if (from + 3 > text.length) return -1;
  let hash = nextHash(bitsOf(text.charCodeAt(from)), text.charCodeAt(from + 1));
  for (let at = from + 2; at < text.length; at++) {
    hash = nextHash(hash, text.charCodeAt(at));
    if ((likely[hash >> 5] as number) & (1 << hash)) return at - 2;
  }
  return -1;
}

interface Candidate {
  rule: number;
  lead: string;
  anyCase?: boolean;
}

function startsAt(text: string, index: number, { lead, anyCase }: Candidate): boolean {
  for (let offset = 0; offset < lead.length; offset++) {
    const code = text.charCodeAt(index + offset);
    if ((anyCase && code >= 65 && code <= 90 ? code + 32 : code) !== lead.charCodeAt(offset)) return false;
  }
  return true;
}

/** A function that gives what the rules find in a text. The secrets are in no order, and may overlap. */
export function scannerOf(rules: SecretRule[]): (text: string) => Secret[] {
  const all = rules.flatMap(({ leads, anyCase }, rule) => leads.map((lead): Candidate => ({ rule, lead, anyCase })));
  const candidates = Map.groupBy(all, ({ lead }) => hashAt(lead, 0));
  const likely = new Int32Array(1 << 13);
  for (const hash of candidates.keys()) likely[hash >> 5] = (likely[hash >> 5] as number) | (1 << hash);
  return (text) => {
    const found: Secret[] = [];
    const floors = new Int32Array(rules.length);
    for (let at = nextLikely(text, 0, likely); at >= 0; at = nextLikely(text, at + 1, likely)) {
      for (const candidate of candidates.get(hashAt(text, at)) as Candidate[]) {
        const floor = floors[candidate.rule] as number;
        if (at < floor || !startsAt(text, at, candidate)) continue;
        floors[candidate.rule] = rules[candidate.rule]?.find(text, at, candidate.lead, found, floor) ?? floor;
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
