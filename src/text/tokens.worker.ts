// Counts tokens exactly. The tokenizer takes a while to load and is seldom needed, so it lives in a worker.
import tablePath from "tiktoken/encoders/o200k_base.json" with { type: "file" };
import { readAsset } from "../runtime/asset.ts";
import { serveJobs } from "../runtime/worker.ts";
import { boundary } from "./strings.ts";
import { countTokens, createTokenizer } from "./tokenizer.ts";

/** The tokenizer is quadratic on runs of one character, so it gets small slices. That can only raise the count. */
const SLICE = 1024;
const LAST_SLICE = 32;

const tokenizer = createTokenizer(JSON.parse(readAsset(tablePath as unknown as string).toString()));

/** How much of the start of `text` fits in `tokens`, and how many tokens that takes. */
function measure({ text, tokens }: { text: string; tokens: number }): { length: number; used: number } {
  let [length, used] = [0, 0];
  for (let slice = SLICE; length < text.length && slice >= LAST_SLICE; ) {
    const end = boundary(text, length + slice);
    const cost = countTokens(tokenizer, text.slice(length, end));
    if (used + cost > tokens) slice /= 2;
    else [length, used] = [end, used + cost];
  }
  return { length, used };
}

const jobs = { measure };
export type TokenJobs = typeof jobs;
serveJobs(jobs);
