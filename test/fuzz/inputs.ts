// Makes the inputs of a fuzz target, by changing its seeds at random. A target has:
// - `seeds`: good inputs, as text or, with `isBinary`, as a character for each byte;
// - `words`: pieces of its syntax, to put in;
// - `check(input)`: throws a `Refusal` or gives false for an input that is clearly refused. Any other error is a fault;
// - `findings`: inputs that once showed a fault.
import { Refusal } from "../../src/runtime/refusal.ts";

const ODD_TEXT = [
  "\n",
  "\r\n",
  "\r",
  "\0",
  "\t",
  " ",
  "\\",
  '"',
  "'",
  "é",
  "😀",
  "\ufeff",
  "\u2028",
  "\ud800",
  "0",
  "-1",
];
const ODD_WORDS = ["99999999999999999999", "constructor", "__proto__", "$&", "\x1b"];
const ODD_BYTES = [
  "\0",
  "\x01",
  "\x7f",
  "\x80",
  "\xff",
  "\0\0\0\0",
  "\xff\xff\xff\xff",
  "\x7f\xff\xff\xff",
  "\xff\xff\xff\x7f",
];

/** A function that gives whole numbers below its argument, the same ones for the same `key`. */
export function randomFrom(key) {
  let count = 0;
  return (below) => Number(Bun.hash.wyhash(`${key} ${count++}`) % BigInt(Math.max(1, below)));
}

/** The target's input with this number. With `size`, one piece of it is repeated until it has that many characters. */
export function inputOf({ seeds, words = [], isBinary }, number, size = 0) {
  const below = randomFrom(number);
  const pick = (items) => items[below(items.length)];
  const partOf = (text, longest) => text.substr(below(text.length), 1 + below(longest));
  const odd = isBinary ? ODD_BYTES : [...ODD_TEXT, ...ODD_WORDS];
  const piece = () =>
    pick([
      () => pick(odd),
      () => pick(words.length ? words : odd),
      () => pick(words.length ? words : odd),
      () => partOf(pick(seeds), 40),
      () => String.fromCharCode(isBinary ? below(256) : 32 + below(95)),
    ])();
  let input = pick(seeds);
  for (let changes = size ? below(2) : 1 + below(pick([2, 4, 12])); changes > 0; changes--) {
    // A binary format says most in its header.
    const at = below(1 + (isBinary && below(2) ? Math.min(160, input.length) : input.length));
    const added = below(5) ? piece() : "";
    const removed = !below(40) ? input.length : isBinary && below(4) ? added.length : pick([0, 0, 1, below(12)]);
    input = input.slice(0, at) + added + input.slice(at + removed);
  }
  if (!size) return input;
  const [at, repeated] = [below(input.length + 1), piece() + (below(2) ? piece() : "") || " "];
  return input.slice(0, at) + repeated.repeat(size / repeated.length) + input.slice(below(3) ? at : input.length);
}

/** Whether the target accepted the input. It throws if the input shows a fault. */
export async function isAccepted(target, input) {
  try {
    return (await target.check(target.isBinary ? Buffer.from(input, "latin1") : input)) !== false;
  } catch (error) {
    if (error instanceof Refusal && error.message) return false;
    throw error;
  }
}

/** Each part of `whole`, cut at places that depend on `whole` alone. */
export function chunksOf(whole) {
  const [below, chunks] = [randomFrom(Bun.hash(whole)), []];
  for (let at = 0, length = 0; at < whole.length; at += length) {
    length = 1 + below(Math.max(24, whole.length / 20) | 0);
    chunks.push(whole.slice(at, at + length));
  }
  return chunks;
}
