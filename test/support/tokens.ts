import { get_encoding } from "tiktoken";

let encoding = null;

/** The true o200k count. Long runs of one character are counted in parts, which the tokenizer is quadratic on. */
export function countTokens(text) {
  encoding ??= get_encoding("o200k_base");
  return (text.match(/[\s\S]{1,4000}/gu) ?? []).reduce((sum, part) => sum + encoding.encode_ordinary(part).length, 0);
}
