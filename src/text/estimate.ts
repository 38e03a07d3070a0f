// Estimates o200k tokens in one pass. It overestimates, so a reply that fits by the estimate needs no tokenizer.

/** For each letter, those that commonly follow it in English and in code. A word breaks into tokens at other pairs. */
const COMMON_FOLLOWERS =
  "bcdgiklmnprstuvy aeiloruy aehiklortu aeiosu acdefglmnpqrstvwxy aefiloru aehir aeiot abcdefglmnoprstvz es ei " +
  "adeilostuy abeimopu acdefgiostu bcdfgjklmnoprstuvw aeiloprtu u acdegimnorstuy acehiopstu aehiorstuy " +
  "abceilmnprst aei aehio pt ps e";

const [OTHER, LOWER, UPPER, DIGIT, SPACE, NEWLINE, SYMBOL] = [0, 1, 2, 3, 4, 5, 6];
const KINDS = Uint8Array.from({ length: 128 }, (_, code) => {
  const char = String.fromCharCode(code);
  return [/[a-z]/, /[A-Z]/, /\d/, / /, /\n/, /[!-~]/].findIndex((kind) => kind.test(char)) + 1;
});

/** Costs are in hundredths of a token. */
const TOKEN = 100;
const STRIDE = 1024;

function pairCost(before: number, code: number): number {
  const [previous, kind] = [KINDS[before], KINDS[code]];
  if (kind === DIGIT) return previous === DIGIT ? 34 : previous === SPACE ? 2 * TOKEN : TOKEN;
  if (kind === SPACE) return previous === SPACE ? 10 : 0;
  if (kind === NEWLINE) return previous === SYMBOL ? 50 : TOKEN;
  if (kind === SYMBOL) return previous === SYMBOL ? (before === code ? 55 : 72) : TOKEN;
  if (kind === OTHER) return previous === SPACE ? 2 * TOKEN : TOKEN;
  if (previous !== LOWER && previous !== UPPER) return TOKEN;
  if (previous === LOWER && kind === UPPER) return TOKEN;
  const common = FOLLOWERS[(before | 32) - 97]?.includes(String.fromCharCode(code | 32));
  return common ? (kind === UPPER ? 45 : 16) : 85;
}

const FOLLOWERS = COMMON_FOLLOWERS.split(" ");
/** A memo of the cost of each pair of bytes. It stores the cost plus one, so that zero means not computed yet. */
const pairCosts = new Uint8Array(256 * 256);

/** No token is shorter than a byte, so other scripts are priced at their UTF-8 length. */
function memoizeCost(before: number, byte: number): number {
  const cost = byte < 128 ? pairCost(before < 128 ? before : 0, byte) : before === 32 ? 2 * TOKEN : TOKEN;
  pairCosts[(before << 8) | byte] = cost + 1;
  return cost + 1;
}

const byteCost = (before: number, byte: number): number =>
  (pairCosts[(before << 8) | byte] || memoizeCost(before, byte)) - 1;

function costAfter(before: number, code: number): number {
  const moreBytes = code < 128 ? 0 : code < 0x800 || (code & 0xf800) === 0xd800 ? 1 : 2;
  return byteCost(Math.min(before, 128), Math.min(code, 128)) + moreBytes * TOKEN;
}

/** A loop over bytes is three times as fast as one over a string. */
function costOf(bytes: Buffer, from: number, to: number): number {
  let cost = 0;
  for (let index = from, before = bytes[from - 1] ?? 0; index < to; index++) {
    const byte = bytes[index] as number;
    cost += byteCost(before, byte);
    before = byte;
  }
  return cost;
}

export function estimateTokens(text: string): number {
  const bytes = Buffer.from(text);
  return Math.ceil(costOf(bytes, 0, bytes.length) / TOKEN);
}

/** Whether the estimate is at most `tokens`. It stops once the rest would fit even at a token for each byte. */
export function estimateFits(text: string, tokens: number): boolean {
  // No UTF-16 unit takes more than three bytes.
  if (3 * text.length <= tokens) return true;
  const bytes = Buffer.from(text);
  let left = tokens;
  for (let at = 0; left >= 0 && bytes.length - at > left; at += STRIDE) {
    left -= costOf(bytes, at, Math.min(bytes.length, at + STRIDE)) / TOKEN;
  }
  return left >= 0;
}

/** How many UTF-16 units from one end of `text` the estimate puts within `tokens`. */
export function estimateLength(text: string, tokens: number, from: "start" | "end"): number {
  let left = (tokens - 1) * TOKEN;
  for (let length = 0; length < text.length; length++) {
    const index = from === "start" ? length : text.length - 1 - length;
    left -= costAfter(index ? text.charCodeAt(index - 1) : 0, text.charCodeAt(index));
    if (left < 0) return length;
  }
  return text.length;
}
