// How much a reply may hold, and how to keep text within that.
import { offload } from "../runtime/worker.ts";
import { estimateFits, estimateLength, estimateTokens } from "./estimate.ts";
import { boundary, countNewlines } from "./strings.ts";
import type { TokenJobs } from "./tokens.worker.ts";

export interface Budget {
  tokens: number;
  characters: number;
  /** In UTF-8. Like `lines`, it is set only for a client that cuts replies by this measure. */
  bytes?: number;
  /** The number of line breaks. */
  lines?: number;
}

const tokenizer = offload<TokenJobs>("text/tokens.worker.ts");

/** A budget allows at most this many characters for each token, so that huge text is never tokenized whole. */
const CHARACTERS_PER_TOKEN = 10;

export function budgetOf(tokens: number, characters: number = Infinity): Budget {
  return { tokens, characters: Math.min(characters, tokens * CHARACTERS_PER_TOKEN) };
}

/** `budget`, lowered to each of these limits. */
export function limitedTo(budget: Budget, limits: Partial<Budget>): Budget {
  const least = (measure: keyof Budget): number => Math.min(budget[measure] ?? Infinity, limits[measure] ?? Infinity);
  const [tokens, bytes] = [least("tokens"), least("bytes")];
  return { ...budgetOf(tokens, Math.min(least("characters"), bytes)), bytes, lines: least("lines") };
}

export function share({ tokens, characters, bytes, lines }: Budget, fraction: number): Budget {
  const part = (amount: number): number => Math.floor(amount * fraction);
  const partIfSet = (amount = Infinity): number => (amount === Infinity ? amount : part(amount));
  return { tokens: part(tokens), characters: part(characters), bytes: partIfSet(bytes), lines: partIfSet(lines) };
}

/** What is left of `budget` after `text`, which is `tokens` long. A measure that is overspent comes out negative. */
function after(
  { bytes = Infinity, lines = Infinity, ...budget }: Budget,
  text: string,
  tokens: number,
): Required<Budget> {
  return {
    tokens: budget.tokens - tokens,
    characters: budget.characters - text.length,
    bytes: bytes === Infinity ? bytes : bytes - Buffer.byteLength(text),
    lines: lines === Infinity ? lines : lines - countNewlines(text),
  };
}

/** What is left of `budget` after `text`, by the estimate. */
export function spend(budget: Budget, text: string): Budget {
  const { tokens, characters, bytes, lines } = after(budget, text, estimateTokens(text));
  const left = (amount: number): number => Math.max(0, amount);
  return { tokens: left(tokens), characters: left(characters), bytes: left(bytes), lines: left(lines) };
}

/** Whether `text` keeps to every measure but tokens. */
function fitsInSize(text: string, budget: Budget): boolean {
  const { characters, bytes = Infinity, lines = Infinity } = budget;
  return (
    text.length <= characters &&
    (3 * text.length <= bytes || Buffer.byteLength(text) <= bytes) &&
    (text.length <= lines || countNewlines(text) <= lines)
  );
}

/** How many UTF-16 units from one end of `text` keep to every measure but tokens. */
function lengthInSize(text: string, budget: Budget, from: "start" | "end"): number {
  const most = Math.min(text.length, budget.characters);
  let { bytes = Infinity, lines = Infinity } = budget;
  if (bytes === Infinity && lines === Infinity) return most;
  for (let length = 0; length < most; length++) {
    const code = text.charCodeAt(from === "start" ? length : text.length - 1 - length);
    // Each half of a surrogate pair stands for two of its character's four bytes.
    bytes -= code < 0x80 ? 1 : code < 0x800 || (code & 0xf800) === 0xd800 ? 2 : 3;
    if (code === 0x0a) lines--;
    if (bytes < 0 || lines < 0) return length;
  }
  return most;
}

/** True when the estimate alone shows that `text` fits. If it is false, `fits` gives the exact answer. */
export function surelyFits(text: string, budget: Budget): boolean {
  return fitsInSize(text, budget) && estimateFits(text, budget.tokens);
}

export async function fits(text: string, budget: Budget): Promise<boolean> {
  return fitsInSize(text, budget) && (await take(text, budget)).head.length === text.length;
}

/** The longest start of `text` that fits, counted exactly where the estimate cannot tell, and the budget left. */
export async function take(text: string, budget: Budget): Promise<{ head: string; left: Budget }> {
  const candidate = text.slice(0, boundary(text, lengthInSize(text, budget, "start")));
  const estimate = estimateTokens(candidate);
  const { length, used } =
    estimate <= budget.tokens
      ? { length: candidate.length, used: estimate }
      : await tokenizer("measure", { text: candidate, tokens: budget.tokens });
  const head = candidate.slice(0, length);
  return { head, left: after(budget, head, used) };
}

/** A start of `text` that surely fits, ending with a whole line where one is near. */
export function roughHead(text: string, budget: Budget): string {
  const end = boundary(
    text,
    Math.min(lengthInSize(text, budget, "start"), estimateLength(text, budget.tokens, "start")),
  );
  if (end === text.length) return text;
  const lineEnd = text.lastIndexOf("\n", end - 1) + 1;
  return text.slice(0, lineEnd > end / 2 ? Math.min(end, lineEnd) : end);
}

/** An end of `text` that surely fits, starting with a whole line where one is near. */
export function roughTail(text: string, budget: Budget): string {
  const length = Math.min(lengthInSize(text, budget, "end"), estimateLength(text, budget.tokens, "end"));
  if (length === text.length) return text;
  const start = boundary(text, text.length - length + 1);
  const lineStart = text.indexOf("\n", start - 1) + 1;
  return text.slice(lineStart && lineStart - start < length / 2 ? lineStart : start);
}
