// Search beside ripgrep, on generated patterns and files.
import { expect } from "bun:test";
import * as fc from "fast-check";
import { seeded, testWith } from "../support/checks.ts";
import { openSearch, placesIn } from "./support.ts";

const test = testWith("rg");
const { seed, numRuns } = seeded(200);

const WORDS = [
  "foo",
  "Foo",
  "FOO",
  "bar",
  "ask",
  "a\u017f\u212a",
  "größe",
  "GRÖßE",
  "Привет",
  "привет",
  "σοφός",
  "ΣΟΦΌΣ",
];
const OTHERS = ["a", "b", "é", "日本", "😀", "12", "٣", "_", " ", " ", "\t", "\u00a0", "(", ".", "-", "[", "\\"];
const line = fc.array(fc.constantFrom(...WORDS, ...OTHERS), { maxLength: 7 }).map((parts) => parts.join(""));

const CLASSES =
  String.raw`. \w \W \d \D \s \S [a-f] [^a-z] [[:alpha:]] [[:^digit:]] [[:punct:][:space:]] \p{Greek} \pL \p{Lu}
  \P{L} [\w&&[^a]] [a-z--b] [a-c~~b-f] []a] [^\s\d] [а-я] \x61 \x{e9} \( \. \[ \\ \t`.split(/\s+/);
const ASSERTIONS = [...Array(10).fill(""), "\\b", "\\B"];

const { choice } = fc.letrec((tie) => ({
  group: fc
    .tuple(fc.constantFrom("(", "(?:", "(?i:", "(?-i:"), tie("choice"))
    .map(([opener, inside]) => `${opener}${inside})`),
  atom: fc.oneof(
    { maxDepth: 1 },
    fc.constantFrom(...WORDS, "a", "b", " ", "é", "😀"),
    { arbitrary: fc.constantFrom(...CLASSES), weight: 3 },
    tie("group"),
  ),
  term: fc
    .tuple(
      tie("atom"),
      fc.constantFrom("", "", "", "", "+", "*", "?", "+?", "{2}", "{1,2}", "{2,}"),
      fc.constantFrom(...ASSERTIONS),
    )
    .map((parts) => parts.join("")),
  sequence: fc.array(tie("term"), { minLength: 1, maxLength: 3 }).map((terms) => terms.join("")),
  choice: fc.array(tie("sequence"), { minLength: 1, maxLength: 2 }).map((all) => all.join("|")),
}));
const pattern = fc
  .tuple(fc.constantFrom("%", "%", "(?i)%", "^(%)", "(?P<name>%)$", "^(?:%)$", "\\b(%)"), choice)
  .map(([frame, inside]) => frame.replace("%", () => inside));

const texts = (await fc.sample(fc.array(line, { minLength: 25, maxLength: 25 }), { seed, numRuns: 10 })).map((all) =>
  all.join("\n"),
);
const FILES = {
  "plain.txt": `${texts[0]}\n`,
  "no end.txt": `${texts[1]}x`,
  "crlf.txt": `${texts[2]}\n`.replaceAll("\n", "\r\n"),
  "bom.txt": `\ufeff${texts[3]}\n`,
  "le.txt": Buffer.from(`\ufeff${texts[4]}\n`, "utf16le"),
  "be.txt": Buffer.from(`\ufeff${texts[5]}\n`, "utf16le").swap16(),
  ".hidden/-é [x]*.txt": `${texts[6]}\n`,
  "two\nlines.txt": `${texts[7]}\n`,
  "long.txt": `${"x ".repeat(250)}${texts[8].replaceAll("\n", " ")}\nfoo\n`,
  "binary.dat": `\0${texts[9]}\n`,
  "empty.txt": "",
  "out/ignored.txt": `${texts[0]}\n`,
  ".gitignore": "out/\n",
};

function ripgrep(box, flags) {
  const argv = ["rg", "-n", "--null", "--crlf", "--hidden", "-g", "!.git", ...flags, "."];
  const { stdout, exitCode } = Bun.spawnSync(argv, { cwd: box.ws, env: box.env });
  if (exitCode > 1) return undefined;
  return [...stdout.toString().matchAll(/\.\/([^\0]+)\0(\d+):[^\n]*\n/g)].map(([, path, at]) => `${path}:${at}`).sort();
}

async function compare(files, generated) {
  const searches = await generated;
  const { box, pages } = await openSearch(files);
  const differences = [];
  let withMatches = 0;
  for (const args of searches) {
    const expected = ripgrep(box, [
      ...(args.literal ? ["-F"] : []),
      ...(args.ignore_case ? ["-i"] : []),
      "-e",
      args.pattern,
    ]);
    if (!expected) continue;
    const replies = await pages(args);
    const found = replies.flatMap(placesIn).sort();
    const [missing, extra] = [
      expected.filter((one) => !found.includes(one)),
      found.filter((one) => !expected.includes(one)),
    ];
    const count = Number.parseInt(replies[0].field("matches"), 10);
    if (missing.length || extra.length || count !== expected.length)
      differences.push(
        `${JSON.stringify(args)} count ${count}, missing ${missing.slice(0, 3)}, extra ${extra.slice(0, 3)}`,
      );
    if (expected.length) withMatches++;
  }
  expect(differences).toEqual([]);
  expect(withMatches).toBeGreaterThan(searches.length / 3);
}

test("regular expressions find the lines that ripgrep finds", () =>
  compare(FILES, fc.sample(fc.record({ pattern }), { seed, numRuns })));

test("so do literals, in either case, also in files that are not UTF-8", () => {
  const text = fc
    .array(fc.constantFrom(...WORDS, ...OTHERS), { minLength: 1, maxLength: 2 })
    .map((all) => all.join(""));
  const search = fc.record({ pattern: text, literal: fc.constant(true), ignore_case: fc.boolean() });
  const broken = Buffer.concat([Buffer.from("caf\xe9 foo\n\xe2\x82bar\n\xf0", "latin1"), Buffer.from(`${texts[0]}\n`)]);
  // Some regular expressions take ripgrep minutes on such a line.
  const huge = `${"x ".repeat(600_000)}${texts[9].replaceAll("\n", " ")}\n`;
  return compare({ ...FILES, huge, "broken.txt": broken }, fc.sample(search, { seed, numRuns: numRuns >> 1 }));
});
