// How much a reply may hold, and how to keep text within that.
import { offload } from "../runtime/worker.ts";
import { estimateFits, estimateLength, estimateTokens } from "./estimate.ts";
import { boundary } from "./strings.ts";
import type { TokenJobs } from "./tokens.worker.ts";

export interface Budget {
  tokens: number;
  characters: number;
}

const tokenizer = offload<TokenJobs>("text/tokens.worker.ts");

/** A budget allows at most this many characters for each token, so that huge text is never tokenized whole. */
const CHARACTERS_PER_TOKEN = 10;

export function budgetOf(tokens: number, characters: number = Infinity): Budget {
  return { tokens, characters: Math.min(characters, tokens * CHARACTERS_PER_TOKEN) };
}

export function share(budget: Budget, fraction: number): Budget {
  return { tokens: Math.floor(budget.tokens * fraction), characters: Math.floor(budget.characters * fraction) };
}

/** What is left of `budget` after `text`, by the estimate. */
export function spend(budget: Budget, text: string): Budget {
  return {
    tokens: Math.max(0, budget.tokens - estimateTokens(text)),
    characters: Math.max(0, budget.characters - text.length),
  };
}

/** True when the estimate alone shows that `text` fits. If it is false, `fits` gives the exact answer. */
export function surelyFits(text: string, budget: Budget): boolean {
  if (text.length > budget.characters) return false;
  return estimateFits(text, budget.tokens);
}

export async function fits(text: string, budget: Budget): Promise<boolean> {
  return text.length <= budget.characters && (await take(text, budget)).head.length === text.length;
}

/** The longest start of `text` that fits, counted exactly where the estimate cannot tell, and the budget left. */
export async function take(text: string, budget: Budget): Promise<{ head: string; left: Budget }> {
  const candidate = text.slice(0, boundary(text, budget.characters));
  const estimate = estimateTokens(candidate);
  const { length, used } =
    estimate <= budget.tokens
      ? { length: candidate.length, used: estimate }
      : await tokenizer("measure", { text: candidate, tokens: budget.tokens });
  return {
    head: candidate.slice(0, length),
    left: { tokens: budget.tokens - used, characters: budget.characters - length },
  };
}

/** A start of `text` that surely fits, ending with a whole line where one is near. */
export function roughHead(text: string, budget: Budget): string {
  const end = boundary(text, Math.min(budget.characters, estimateLength(text, budget.tokens, "start")));
  if (end === text.length) return text;
  const lineEnd = text.lastIndexOf("\n", end - 1) + 1;
  return text.slice(0, lineEnd > end / 2 ? Math.min(end, lineEnd) : end);
}

/** An end of `text` that surely fits, starting with a whole line where one is near. */
export function roughTail(text: string, budget: Budget): string {
  const length = Math.min(budget.characters, estimateLength(text, budget.tokens, "end"));
  if (length === text.length) return text;
  const start = boundary(text, text.length - length + 1);
  const lineStart = text.indexOf("\n", start - 1) + 1;
  return text.slice(lineStart && lineStart - start < length / 2 ? lineStart : start);
}
