// The pure parts: positions, and which errors count as new.
import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { documentWith, positionIn, rangeIn } from "../../src/code/servers/document.ts";
import { addedErrors } from "../../src/code/servers/errors.ts";
import { seeded } from "../support/checks.ts";

test("a position counts UTF-16 units in lines that end at LF, CRLF or CR, and leads back to its offset", () => {
  const pieces = fc.array(fc.constantFrom("a", "é", "😀", "\n", "\r\n", "\r ", "\u2028", "\f"));
  const property = fc.property(pieces, pieces, (head, tail) => {
    const [before, document] = [head.join(""), documentWith("/a.ts", [...head, ...tail].join(""))];
    const lines = before.split(/\r\n|\r|\n/);
    const position = positionIn(document, before.length);
    expect(position).toEqual({ line: lines.length - 1, character: lines.at(-1).length });
    expect(rangeIn(document, { start: position, end: position }).from).toBe(before.length);
  });
  fc.assert(property, seeded());
});

test("errors that only moved are not new, and each added one is", () => {
  const errors = fc.array(fc.record({ line: fc.integer({ min: 1, max: 9 }), message: fc.constantFrom("a", "b", "c") }));
  const property = fc.property(errors, errors, fc.nat(5), (old, added, shift) => {
    const moved = old.map((error) => ({ ...error, line: error.line + shift }));
    const messages = (list) => list.map(({ message }) => message).sort();
    expect(messages(addedErrors(old, [...added, ...moved]))).toEqual(messages(added));
  });
  fc.assert(property, seeded());
});
