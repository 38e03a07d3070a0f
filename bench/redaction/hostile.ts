// Shows that redaction takes linear time: each text is redacted at two sizes, and the time for a megabyte is printed.
// Usage: bun bench/redaction/hostile.ts
import { knownValuesOf } from "../../src/secrets/known-values.ts";
import { createRedactor } from "../../src/secrets/redact.ts";
import { TOKEN_FORMATS } from "../../src/secrets/tokens.ts";
import { FORMS, SHOWN } from "../../test/secrets/forms.ts";
import { HELD_OUT_FORMS } from "./held-out-forms.ts";

const known = knownValuesOf(new Map(Array.from({ length: 500 }, (_, n) => [`${"a".repeat(6 + n)}b`, "secret"])));
const { redact, unfinishedTail } = createRedactor(() => [known]);

const openings = [...FORMS, ...HELD_OUT_FORMS].map((form) => form.split(/[①-⑤]/)[0]);
const pieces = [
  ...openings,
  ...SHOWN,
  ...TOKEN_FORMATS.flatMap(({ leads }) => leads),
  "-----BEGIN PRIVATE KEY-----",
  "data:\n ",
  "a",
  "ghp_a1B2c3\n",
  "password=q7Zr2Lm9Xv4Tb8Kd\n",
  "a,password\n",
  "%3D",
];
/** Each piece is repeated, and is also put once before a flood of each of these. */
const FILLERS = [
  " ",
  "\n",
  "\n  ",
  "\n  b",
  "b",
  "B1",
  "\\",
  "'",
  "(",
  "${",
  "<",
  "b.",
  "b=",
  "b ",
  "\nq7Zr2Lm9Xv4T",
  "\nb,c",
];
const texts = pieces.flatMap((piece) => [
  { name: `${JSON.stringify(piece)} repeated`, of: (size) => piece.repeat(size / piece.length) },
  ...FILLERS.map((filler) => ({
    name: `${JSON.stringify(piece)} then ${JSON.stringify(filler)}`,
    of: (size) => piece + filler.repeat(size / filler.length),
  })),
]);

function msPerMegabyte(text) {
  const before = process.cpuUsage();
  redact(text);
  unfinishedTail(text.slice(0, 16_384));
  const { user, system } = process.cpuUsage(before);
  return Math.round((1000 * (user + system)) / text.length);
}

const slowest = texts
  .map((text) => ({ ...text, "40 kB": msPerMegabyte(text.of(40_000)) }))
  .sort((a, b) => b["40 kB"] - a["40 kB"])
  .slice(0, 20);
console.log(`The slowest of ${texts.length} texts, in ms of CPU time for a megabyte:`);
console.table(
  slowest.map(({ name, of, ...row }) => ({ name: name.slice(-60), ...row, "400 kB": msPerMegabyte(of(400_000)) })),
);
