import { expect, test } from "bun:test";
import { applyPatch, structuredPatch } from "diff";
import * as fc from "fast-check";
import { hunksBetween } from "../../src/app/review/hunks.ts";
import { notingScreen } from "../../src/shell/client/notes.ts";
import { scriptOnOneLine } from "../../src/text/wording.ts";
import { unifiedDiff } from "../../src/views/review.ts";
import { numbered, seeded } from "../support/checks.ts";

const changed = (hunks) => hunks.flatMap(({ lines }) => lines).filter((line) => /^[+-]/.test(line)).length;

test("hunks turn one text into the other, with as few lines as the library's own diff", () => {
  const text = fc
    .array(fc.constantFrom(..."aaaaaaaabbcdefg", ""), { maxLength: 40, size: "max" })
    .map((lines) => lines.join("\n"));
  const property = fc.property(text, text, text, (shared, first, second) => {
    const [old, now] = [first + shared + second, second.slice(0, 9) + shared + second.slice(4)];
    const hunks = hunksBetween(old, now);
    const patch = unifiedDiff({ path: "/a", sections: [{ verb: "modified", hunks }] }, "/").join("\n");
    expect(applyPatch(old, `${patch}\n`)).toBe(now);
    expect(changed(hunks)).toBe(changed(structuredPatch("", "", old, now).hunks));
    for (const { newStart, newLines, lines } of hunks) {
      const own = lines.filter((line) => /^[+ ]/.test(line)).map((line) => line.slice(1));
      expect(now.split("\n").slice(newStart - 1, newStart - 1 + newLines)).toEqual(own);
    }
  });
  fc.assert(property, seeded(1000));
});

test("a large file that was reformatted still has a diff", () => {
  const indented = (indent) => numbered(50_000, (row) => (row % 5 ? `${indent}call(${row});` : "}"));
  expect(changed(hunksBetween(indented("  "), indented("\t")))).toBe(80_000);
});

test("a script on one line loses only its here-documents", () => {
  expect(scriptOnOneLine("cat <<-'E' >a\n\tx\n\tE\nrm b", 99)).toBe("cat <<-'E' >a [1 line] ↵ rm b");
  expect(scriptOnOneLine("echo $((1<<x))\nrm b", 99)).toBe("echo $((1<<x)) ↵ rm b");
  expect(scriptOnOneLine("cat <<<word\nrm b\nword", 99)).toBe("cat <<<word ↵ rm b ↵ word");
  expect(scriptOnOneLine("cat <<E\n1\n2…", 99)).toBe("cat <<E [2 lines or more]");
});

test("a note waits for a full-screen program, also one whose switch came in two parts", () => {
  let written = "";
  const screen = notingScreen((bytes) => {
    written += bytes;
  });
  for (const part of ["\x1b[?10", "49hfull\n"]) screen.show(part);
  screen.note("the note");
  expect(written).not.toContain("the note");
  screen.show("\x1b[?1049l\n");
  expect(written).toContain("the note");
});
