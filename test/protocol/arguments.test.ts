import { expect, test } from "bun:test";
import * as fc from "fast-check";
import * as z from "zod";
import { coerce } from "../../src/tools/arguments.ts";
import { seeded } from "../support/checks.ts";

const schema = z.object({
  text: z.string(),
  count: z.number(),
  flag: z.boolean(),
  choice: z.enum(["line_patch", "move"]),
  names: z.array(z.string()),
  entries: z.array(z.object({ file_path: z.string().optional(), line: z.int() })),
});

const text = fc.oneof(fc.string(), fc.json());
const meant = fc.record({
  text,
  count: fc.integer(),
  flag: fc.boolean(),
  choice: fc.constantFrom("line_patch", "move"),
  names: fc.array(text),
  entries: fc.array(fc.record({ line: fc.integer() })),
});

test("right arguments stay as they are, and a string is never parsed", () => {
  fc.assert(
    fc.property(meant, (args) => void expect(coerce(schema, args)).toEqual(args)),
    seeded(),
  );
});

test("arguments mean the same however a model spells them", () => {
  const property = fc.property(meant, (args) => {
    const entries = args.entries.map(({ line }, index) => ({ line: `${line}`, file_path: index % 2 ? "" : null }));
    const sent = {
      text: args.text,
      count: `${args.count}`,
      flag: `${args.flag}`.toUpperCase(),
      choice: args.choice.toUpperCase().replace("_", "-"),
      names: JSON.stringify(args.names),
      entries: JSON.stringify(entries),
      unknown: 1,
    };
    expect(coerce(schema, sent)).toEqual(args);
  });
  fc.assert(property, seeded());
});

test("a lone value stands for a list of one", () => {
  expect(coerce(schema, { names: "[id].ts", entries: { line: 2 } })).toEqual({
    names: ["[id].ts"],
    entries: [{ line: 2 }],
  });
});
