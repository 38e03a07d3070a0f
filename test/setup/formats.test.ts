import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { jsonFormat } from "../../src/setup/json-config.ts";
import { tomlFormat } from "../../src/setup/toml-config.ts";
import { seeded } from "../support/checks.ts";

const words = fc.oneof(fc.string({ unit: "grapheme" }), fc.string(), fc.constantFrom('"""', "[\n]", "$&", "\x7f", "#"));
const entries = fc.record({ command: words, args: fc.array(words) }, { noNullPrototype: true });
const gaps = fc.array(fc.constantFrom("", " ", "\n", "\r\n\t", " // c, }\n", "/* c */"), { minLength: 14 });
const names = fc.shuffledSubarray(["a", "belay", "ü", "b c"]);

test("JSON edits change one entry and keep every comment outside it, in any layout", () => {
  const property = fc.property(names, gaps, fc.boolean(), entries, (servers, fillers, trailing, entry) => {
    let used = 0;
    const gap = () => fillers[used++];
    const members = servers.map((name) => `${gap()}"${name}":{"command":"x"}${gap()}`).join(",");
    const text = `${gap()}{${gap()}"s":${gap()}{${members}${trailing && members ? "," : ""}${gap()}}${gap()}}${gap()}`;
    const { belay: _, ...others } = jsonFormat.parse(text).s;
    const added = jsonFormat.set(text, ["s", "belay"], entry);
    expect(jsonFormat.parse(added)).toEqual({ s: { ...others, belay: entry } });
    for (const removed of [added, text].map((source) => jsonFormat.remove(source, ["s", "belay"]))) {
      expect(jsonFormat.parse(removed)).toEqual({ s: others });
      expect(removed.match(/\/\/ c, }|\/\* c \*\//g)).toEqual(text.match(/\/\/ c, }|\/\* c \*\//g));
    }
  });
  fc.assert(property, seeded(500));
});

const TABLES = [
  '[s.a] # [s.belay]\ncommand = "x" # "\n',
  "[t]\nnote = '''\n[s.belay]\ncommand = 1\n''''\nlist = [\n[1], # ]\n]\n",
  '[[u]]\nq = "\\"["\n\n',
  '[s.belay]\nargs = [\n"old",\n]\ncommand = "old"\n',
];

test("TOML edits change one table, whatever strings and lists stand around it", () => {
  const property = fc.property(fc.shuffledSubarray(TABLES), fc.boolean(), entries, (tables, ended, entry) => {
    const text = ended ? tables.join("") : tables.join("").trimEnd();
    const before = tomlFormat.parse(text);
    const added = tomlFormat.set(text, ["s", "belay"], entry);
    expect(tomlFormat.parse(added)).toEqual({ ...before, s: { ...before.s, belay: entry } });
    const removed = tomlFormat.remove(added, ["s", "belay"]);
    const others = tables.filter((table) => !table.startsWith("[s.belay]"));
    expect(tomlFormat.parse(removed)).toEqual(tomlFormat.parse(others.join("")));
    for (const table of others) expect(removed).toContain(table.trimEnd());
  });
  fc.assert(property, seeded());
});

test.each(['[s]\nbelay = { command = "x", n = 1 }\n', 's.belay.command = "x"\ns.belay.n = 1\n'])(
  "a TOML entry written as %j becomes a table",
  (text) => {
    const edited = tomlFormat.set(text, ["s", "belay"], { command: "y" });
    expect(tomlFormat.parse(edited)).toEqual({ s: { belay: { command: "y", n: 1 } } });
  },
);
