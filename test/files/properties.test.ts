import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import iconv from "iconv-lite";
import { batchMatcher } from "../../src/files/edit/match/candidates.ts";
import { findMatches } from "../../src/files/edit/match/match.ts";
import { occurrences } from "../../src/files/edit/match/occurrences.ts";
import { searchTargetOf } from "../../src/files/edit/match/search-target.ts";
import { indexText } from "../../src/files/lines.ts";
import { mergeRanges, subtractRanges } from "../../src/files/ranges.ts";
import { seenAfterEdit } from "../../src/files/read-records.ts";
import { ok, seeded } from "../support/checks.ts";
import { block, edited, rewritten, rowsIn, withFiles } from "./support.ts";

const words = fc.string({ unit: fc.constantFrom("a", "b", " ", "\t", "é", "日", "😀", "“", "$&", "\\"), maxLength: 6 });
const FORMATS = [
  ["utf8", ""],
  ["utf8", "\ufeff"],
  ["utf16le", "\ufeff"],
  ["utf16be", "\ufeff"],
  ["utf32le", "\ufeff"],
];

/** A file whose lines each hold a mark of their own, and an edit of some of them. */
const scenario = fc
  .record({
    format: fc.constantFrom(...FORMATS),
    lines: fc.array(fc.tuple(words, words, fc.constantFrom("\n", "\r\n")), { minLength: 1, maxLength: 12 }),
    openEnd: fc.boolean(),
    at: fc.nat(),
    count: fc.integer({ min: 1, max: 3 }),
    added: fc.array(
      words.map((text) => `${text}+`),
      { maxLength: 3 },
    ),
    way: fc.constantFrom("block", "fields", "patch", "whole"),
  })
  .map(({ format: [encoding, mark], lines, openEnd, at, count, added, way }) => {
    const texts = lines.map(([lead, rest], index) => `${lead}<${index}>${rest}`);
    const raw = lines.map(([, , end], index) => texts[index] + (openEnd && index === lines.length - 1 ? "" : end));
    const [first, encode] = [at % lines.length, (text) => iconv.encode(text, encoding)];
    const old = texts.slice(first, first + count);
    const plain = (list) => list.map((text) => `${text}\n`).join("");
    const expected =
      texts.toSpliced(first, count, ...added).join("\n") +
      (openEnd || !(texts.length - old.length + added.length) ? "" : "\n");
    const entry = {
      block: { content: block(old.join("\n"), added.length ? added.join("\n") : undefined) },
      fields: { search: plain(old), replace: plain(added) },
      patch: { patches: [{ start_line: first + 1, delete_lines: old.length, replacement: added.join("\r\n") }] },
      whole: { mode: "replace", content: expected },
    }[way];
    const front = raw.slice(0, first).join("");
    const dropsEnd = openEnd && !added.length && first + count >= lines.length;
    return {
      bytes: encode(mark + raw.join("")),
      front: encode(mark + (dropsEnd ? front.replace(/\r?\n$/, "") : front)),
      back: encode(raw.slice(first + count).join("")),
      decode: (bytes) => iconv.decode(bytes, encoding),
      entry,
      expected,
    };
  });

function expectOnlyTheEdit(after, { bytes, front, back, decode, expected }) {
  expect(after.subarray(0, front.length)).toEqual(front);
  expect(after.subarray(after.length - back.length)).toEqual(back);
  expect(decode(after).replaceAll("\r\n", "\n")).toBe(expected);
  for (const kind of [/\r\n/, /(?<!\r)\n/]) {
    if (decode(bytes).includes("\n") && !kind.test(decode(bytes))) expect(decode(after)).not.toMatch(kind);
  }
}

test("bytes outside an edit never change", async () => {
  const holds = async (given) => expectOnlyTheEdit((await rewritten(given.bytes, given.entry)).bytes, given);
  await fc.assert(fc.asyncProperty(scenario, holds), seeded(1500));
});

test("through a server, an edit changes nothing else and its undo gives back the original", async () => {
  const { box, chat } = await withFiles({});
  const holds = async (given) => {
    const file_path = box.put("f.txt", given.bytes);
    const expected_revision = ok(await chat.read(file_path)).field("revision");
    const reply = ok(await chat.edit({ file_path, expected_revision, ...given.entry }));
    expectOnlyTheEdit(readFileSync(file_path), given);
    ok(await chat.call("EditFiles", { undo_id: reply.field("undo_id") }));
    expect(readFileSync(file_path)).toEqual(given.bytes);
  };
  await fc.assert(fc.asyncProperty(scenario, holds), seeded(150));
});

test("bytes that do not decode survive an edit beside them", async () => {
  const junk = fc.uint8Array({ min: 0x80, maxLength: 4 }).map((bytes) => Buffer.from(bytes).toString("latin1"));
  const holds = async (above, beside, below, left) => {
    const file = (word) =>
      Buffer.from(`${above}\r\n${left ? `${beside} ${word}` : `${word} ${beside}`}\n${below}`, "latin1");
    expect((await rewritten(file("old"), { search: "old", replace: "new text" })).bytes).toEqual(file("new text"));
  };
  await fc.assert(fc.asyncProperty(junk, junk, junk, fc.boolean(), holds), seeded(300));
});

const small = (maxLength) => fc.string({ unit: fc.constantFrom("a", "b", "\n"), maxLength });

test("replace_all is the language's own replaceAll", async () => {
  let ran = 0;
  const holds = async (body, search, replace) => {
    const text = `${body}\n`;
    fc.pre(search !== "" && text.includes(search));
    ran++;
    expect(await edited(text, { search, replace, replace_all: true })).toBe(text.replaceAll(search, replace));
  };
  await fc.assert(fc.asyncProperty(small(12), small(2), small(3), holds), seeded(1000));
  expect(ran).toBe(seeded(1000).numRuns);
});

test("patches do what splicing a list of lines does, and shown lines move with their text", async () => {
  let ran = 0;
  const patch = fc.tuple(fc.nat(2), fc.nat(2), fc.nat(2));
  const holds = async (total, steps, openEnd, seen) => {
    const lines = Array.from({ length: total }, (_, index) => `old ${index + 1}`);
    let next = 1;
    const patches = steps.flatMap(([gap, count, added], index) => {
      const start_line = next + gap;
      next = start_line + count;
      return next > total + 1 ? [] : [{ start_line, delete_lines: count, replacement: `new ${index}\n`.repeat(added) }];
    });
    fc.pre(patches.length > 0);
    ran++;
    const after = patches.reduceRight(
      (list, { start_line, delete_lines, replacement }) =>
        list.toSpliced(start_line - 1, delete_lines, ...replacement.split("\n").slice(0, -1)),
      lines,
    );
    const text = (list) => list.join("\n") + (openEnd || !list.length ? "" : "\n");
    const { bytes, hunks } = await rewritten(text(lines), { patches });
    expect(bytes.toString()).toBe(text(after));
    const known = seenAfterEdit({ revision: "", lines: mergeRanges(seen.map((line) => [line, line])) }, hunks).lines;
    for (const [index, line] of after.entries()) {
      const expected = line.startsWith("new") || seen.includes(Number(line.slice(4)));
      // Without a last line end, the line that gains or loses one is part of the edit.
      if (expected || !openEnd) expect(!subtractRanges([[index + 1, index + 1]], known).length).toBe(expected);
    }
  };
  const seen = fc.array(fc.integer({ min: 1, max: 8 }));
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 8 }), fc.array(patch, { maxLength: 4 }), fc.boolean(), seen, holds),
    seeded(1000),
  );
  expect(ran).toBe(seeded(1000).numRuns);
});

test("a range is read as those lines of the file, in any format", async () => {
  const { box, chat } = await withFiles({});
  const holds = async ({ bytes, decode }, from, count) => {
    const lines = decode(bytes)
      .replace(/\r?\n$/, "")
      .split(/\r?\n/);
    const first = from % lines.length;
    const reply = ok(await chat.read(`${box.put("f.txt", bytes)}:${first + 1}-${first + 1 + count}`));
    expect(rowsIn(reply)).toBe(`${lines.slice(first, first + 1 + count).join("\n")}\n`);
    expect(reply.text).toContain(` of ${lines.length}\n`);
  };
  await fc.assert(fc.asyncProperty(scenario, fc.nat(), fc.nat(5), holds), seeded(150));
});

test("every occurrence is found, in texts that repeat themselves", () => {
  const runs = fc.array(fc.constantFrom("a", "b", "ab", "a".repeat(13)), { maxLength: 30, size: "max" });
  const property = fc.property(runs, fc.nat(), fc.integer({ min: 1, max: 60 }), (parts, from, length) => {
    const text = parts.join("").repeat(3);
    const needle = text.substr(from % (text.length + 1), length) || "b";
    const expected = [...Array(text.length).keys()].filter((at) => text.startsWith(needle, at));
    expect([...occurrences(text, needle)]).toEqual(expected);
  });
  fc.assert(property, seeded(1000));
});

test("many blocks are matched as each would be alone", () => {
  const line = fc
    .tuple(fc.constantFrom("", "  ", "\t"), fc.constantFrom("", "a", "b", "ab", "a b", "'a'", "‘a’", "…"), fc.nat(9))
    .map(([indent, word, n]) => indent + word + (n > 5 ? "" : n) + (n === 1 ? " " : ""));
  const distortions = [String, (text) => text.trim(), (text) => `  ${text}`, (text) => text.replace(/[‘’]/g, "'")];
  const choice = fc.tuple(fc.nat(), fc.integer({ min: 1, max: 3 }), fc.constantFrom(...distortions), fc.boolean());
  const strategies = {};
  const plain = (matches) => matches.map((match) => ({ ...match, replacement: match.replacement() }));
  const holds = (lines, choices) => {
    const target = searchTargetOf(indexText(`${lines.join("\n")}\n`));
    const pairs = choices.map(([at, count, distort, isBlock]) => {
      const search = lines.slice(at % lines.length, (at % lines.length) + count).map(distort);
      const text = search.join("\n");
      return { search: isBlock ? `${text}\n` : text.slice(at % 2), replace: `${search[0]}\n\tnew\n`, block: isBlock };
    });
    const matcher = batchMatcher(target, pairs);
    for (const pair of pairs) {
      const alone = plain(findMatches(target, pair));
      let narrowed = false;
      const together = matcher(pair, (part) => {
        narrowed = part !== target;
        return findMatches(part, pair);
      });
      expect(plain(together)).toEqual(alone);
      if (narrowed) strategies[alone[0]?.strategy] = (strategies[alone[0]?.strategy] ?? 0) + 1;
    }
  };
  const lines = fc.array(line, { minLength: 60, maxLength: 80 });
  fc.assert(fc.property(lines, fc.array(choice, { minLength: 32, maxLength: 36 }), holds), seeded(200));
  for (const name of ["exact", "inside", "trailing", "indentation", "punctuation"]) {
    expect(strategies[name], name).toBeGreaterThan(20);
  }
});

test("entries that are planned as one edit give what they would give one by one", async () => {
  const word = fc.tuple(fc.constantFrom("", "", "  ", "x "), fc.nat(40), fc.constantFrom("", "", " ", ";"));
  const line = fc.oneof({ weight: 6, arbitrary: word.map(([a, n, b]) => `${a}<${n}>${b}`) }, fc.constant(""));
  const choice = fc.tuple(
    fc.nat(),
    fc.nat(1),
    fc.boolean(),
    fc.array(line, { maxLength: 2 }),
    fc.constantFrom("", "", "\n"),
  );
  const counts = { merged: 0, dependent: 0 };
  const holds = async (lines, choices, end) => {
    const text = lines.join("\n") + end;
    const pairs = choices.map(([at, more, trim, added, newline]) => {
      const search = lines.slice(at % lines.length, (at % lines.length) + 1 + more).join("\n");
      return { search: (trim ? search.trim() : search) + newline, replace: added.join("\n"), block: false };
    });
    const request = { mode: "search_replace", pairs, all: false, firstEntry: 1 };
    const merged = await edited(text, { request }).catch((error) => {
      if (/depend/.test(error.message)) counts.dependent++;
    });
    if (merged === undefined) return;
    counts.merged++;
    let expected = text;
    for (const { search, replace } of pairs) expected = await edited(expected, { search, replace });
    expect(merged).toBe(expected);
  };
  const [lines, choices] = [
    fc.array(line, { minLength: 12, maxLength: 20 }),
    fc.array(choice, { minLength: 2, maxLength: 3 }),
  ];
  await fc.assert(fc.asyncProperty(lines, choices, fc.constantFrom("", "\n"), holds), seeded(3000));
  expect(counts.merged).toBeGreaterThan(200);
  expect(counts.dependent).toBeGreaterThan(200);
});
