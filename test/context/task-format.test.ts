import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { Refusal } from "../../src/runtime/refusal.ts";
import { formatTask, parseTask } from "../../src/tasks/format.ts";
import { fileNameFor } from "../../src/tasks/store.ts";
import { seeded } from "../support/checks.ts";

const text = fc.string({
  unit: fc.constantFrom("a", " ", "\n", '"', "é", "\u2028", "\n# Fingerprints\n", "# End of task", "root: "),
});
const header = fc.record({
  id: text,
  root: text.map((name) => `/${name}`),
  savedAt: fc.constant("2026-01-02T03:04:05.000Z"),
  mode: fc.record({ name: fc.constant("code_writer"), globs: fc.array(text) }),
  globs: fc.array(text),
});

test("whatever a task holds, it reads back the same", () => {
  const property = fc.property(header, text, fc.array(text), (header, body, paths) => {
    const fingerprints = new Map(paths.map((path) => [path, "0123abcd"]));
    const file = formatTask(header, body, fingerprints);
    const { bodyLine, ...task } = parseTask(file);
    expect(task).toEqual({ ...header, body, fingerprints });
    expect(
      file
        .split("\n")
        .slice(bodyLine - 1)
        .join("\n"),
    ).toStartWith(body);
  });
  fc.assert(property, seeded());
});

const FORMAT_1 = `Belay task, format 1
id: "cart"
root: "/shop"
savedAt: "2026-01-02T03:04:05.000Z"
mode: {"name":"architect"}
globs: ["*.py"]

finish the cart

# Fingerprints
0123456789abcdef "a.py"
# End of task
`;

test("format 1 opens", () => {
  expect(parseTask(FORMAT_1)).toMatchObject({
    id: "cart",
    root: "/shop",
    mode: { name: "architect" },
    body: "finish the cart",
  });
});

test("a file cut short anywhere is refused", () => {
  for (let length = 0; length < FORMAT_1.length - 1; length++)
    expect(() => parseTask(FORMAT_1.slice(0, length))).toThrow(Refusal);
});

test("different ids get different plain names", () => {
  const id = fc.string({
    unit: fc.constantFrom("a", "A", ".", "/", "-", " ", "\0", "語"),
    minLength: 1,
    maxLength: 200,
  });
  const property = fc.property(id, id, (one, other) => {
    expect(fileNameFor(one)).toMatch(/^[a-z0-9][a-z0-9_.-]{0,63}$/);
    expect(fileNameFor(one) === fileNameFor(other)).toBe(one === other);
  });
  fc.assert(property, seeded());
});
