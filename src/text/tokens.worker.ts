// Counts tokens exactly. The tokenizer takes half a second and 60 MB to load, so it lives in a worker.
import tablePath from "tiktoken/encoders/o200k_base.json" with { type: "file" };
import { init, Tiktoken } from "tiktoken/lite/init";
import wasmPath from "tiktoken/lite/tiktoken_bg.wasm" with { type: "file" };
import { readAsset } from "../runtime/asset.ts";
import { serveJobs } from "../runtime/worker.ts";
import { boundary } from "./strings.ts";

/** The tokenizer is quadratic on runs of one character, so it gets small slices. That can only raise the count. */
const SLICE = 1024;
const LAST_SLICE = 32;

async function load(): Promise<Tiktoken> {
  await init((imports) => WebAssembly.instantiate(readAsset(wasmPath), imports));
  const table = JSON.parse(readAsset(tablePath as unknown as string).toString());
  return new Tiktoken(table.bpe_ranks, table.special_tokens, table.pat_str);
}

const loading = load();

/** How much of the start of `text` fits in `tokens`, and how many tokens that takes. */
async function measure({ text, tokens }: { text: string; tokens: number }): Promise<{ length: number; used: number }> {
  const tokenizer = await loading;
  let [length, used] = [0, 0];
  for (let slice = SLICE; length < text.length && slice >= LAST_SLICE; ) {
    const end = boundary(text, length + slice);
    const cost = tokenizer.encode_ordinary(text.slice(length, end)).length;
    if (used + cost > tokens) slice /= 2;
    else [length, used] = [end, used + cost];
  }
  return { length, used };
}

const jobs = { measure };
export type TokenJobs = typeof jobs;
serveJobs(jobs);
