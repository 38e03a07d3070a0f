import { expect, test } from "bun:test";
import { lines, pdf } from "../documents/samples.ts";
import { openSearch } from "./support.ts";

const rowsOf = ({ text }) => text.slice(0, text.indexOf("\nmatches = ")).split("\n");

const PAPER = pdf([
  lines(
    "Nothing here.",
    "Loops are traced. After two",
    "failures the loop is",
    "banned, and is never",
    "tried again. More.",
  ),
  lines("Figure", "banned", "hot", "cold", "warm.", "A banned loop is skipped.", "So it is fast."),
]);

test("a match in a PDF comes with its page and the rest of its sentence", async () => {
  const { search } = await openSearch({ "a.pdf": PAPER });
  expect(rowsOf(await search({ pattern: "banned", path: "a.pdf" }))).toEqual([
    "[page 1]",
    "a.pdf:5: After two failures the loop is banned, and is never tried again.",
    "[page 2]",
    "a.pdf:9: banned",
    "a.pdf:13: A banned loop is skipped.",
  ]);
});

test("with context, or with many matches, a PDF's rows are its lines", async () => {
  const long = pdf(Array.from({ length: 31 }, () => lines("So. It is", "banned", "now.")));
  const { search } = await openSearch({ "a.pdf": PAPER, "long.pdf": long });
  expect(rowsOf(await search({ pattern: "never", path: "a.pdf", context: 1 }))).toEqual([
    "[page 1]",
    "a.pdf-4- failures the loop is",
    "a.pdf:5: banned, and is never",
    "a.pdf-6- tried again. More.",
  ]);
  expect(rowsOf(await search({ pattern: "banned", path: "long.pdf" }))[1]).toBe("long.pdf:3: banned");
});

test("a secret beside a match in a PDF stays hidden", async () => {
  const secret = `ghp_${"Zx81Qm".repeat(6)}`;
  const { search } = await openSearch({ "a.pdf": pdf([lines("Log in with the", `key ${secret} today.`)]) });
  const [, row] = rowsOf(await search({ pattern: "Log in", path: "a.pdf" }));
  expect(row).toMatch(/^a\.pdf:2: Log in with the key \[REDACTED:[\w-]+\] today\.$/);
});
