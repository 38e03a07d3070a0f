// Finds the rest of a generated secret that a page, a mail or a narrow terminal has broken over lines.
import { matchAt, type Secret } from "./leads.ts";
import { isRandom, isUnpronounceable } from "./values.ts";

/** A line end, and the first word of the next line, unless that is a setting's name or part of a call or a path. */
const NEXT_WORD =
  /-?[ \t]{0,8}\r?\n[ \t]{0,80}(-?[\w+/][\w+/.-]{0,4096}(?<!\.)={0,2})(?=[.,;)"']{0,3}(?:\s(?! ?[=:])|$))/dy;
const SHORTEST_START = 12;

/** Whether a word can be the rest of a generated value that starts with `start`. */
function continues(start: string, word: string): boolean {
  // A commit's id often starts the line after a token.
  if (/^[a-f\d-]+$/.test(word)) return /[a-f\d-]{8}$/.test(start) && /\d/.test(word) && /[a-f]/.test(word);
  if (/^[A-Z\d]+_[A-Z\d_]*=?$|^[A-Z][A-Z\d]{3,}=$/.test(word)) return false;
  if (isRandom(word)) return true;
  if (/^[A-Z]?[a-z]+(?:[A-Z_./-][a-z]{2,})*\d*$|^[A-Z]+\d*$/.test(word))
    return word.length > 7 && !/[_./-]/.test(word) && isUnpronounceable(word);
  return /[a-z\d][A-Z]|\d[a-z]|=$/.test(word) && !/[a-z]{5}|[A-Z]{2}_|\.\w{1,4}$/.test(word);
}

/** The words that continue a secret on the following lines, `most` of them at most. */
export function continuationsOf(text: string, { start, end, kind }: Secret, most = Infinity): Secret[] {
  const parts: Secret[] = [];
  const first = text.slice(Math.max(start, end - 256), end);
  for (let match = matchAt(NEXT_WORD, text, end); match; match = matchAt(NEXT_WORD, text, NEXT_WORD.lastIndex)) {
    const [from, to] = match.indices?.[1] ?? [0, 0];
    if (parts.length >= most || !continues(first, text.slice(from, Math.min(to, from + 256)))) break;
    parts.push({ start: from, end: to, kind });
  }
  return parts;
}

/** Adds the rest of each secret that is generated and ends its line. */
export function addContinuations(text: string, found: Secret[]): void {
  let reached = 0;
  for (const secret of found.toSorted((a, b) => a.end - b.end)) {
    const { start, end, kind } = secret;
    if (end <= reached || end - start < SHORTEST_START || kind === "private-key") continue;
    const value = text.slice(Math.max(start, end - 256), end);
    if (!/^[\w+/.~-]+$/.test(value) || !/\d/.test(value) || !(isRandom(value) || /_|[a-f\d]{12}/.test(value))) continue;
    for (const part of continuationsOf(text, secret)) {
      found.push(part);
      reached = part.end;
    }
  }
}
