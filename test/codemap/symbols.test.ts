import { expect, test } from "bun:test";
import { numbered, ok, refused } from "../support/checks.ts";
import { openMap } from "./map.ts";

const rowsIn = (reply) => (ok(reply).text.match(/^\d+(?= |$)/gm) ?? []).map(Number);

const twoOwners = (body) => ["Cart", "Order"].map((owner) => `class ${owner}:\n    def total(self):\n${body}`).join("");

test("several matches are listed, and shown too if they are short", async () => {
  const long = numbered(150, (n) => `        step${n}()`);
  const { chat } = await openMap({ "short.py": twoOwners("        pass\n"), "long.py": twoOwners(long) });
  const short = await chat.read("short.py#total");
  expect(short.text).toContain("2 matches: Cart.total 2-3, Order.total 5-6");
  expect(rowsIn(short)).toEqual([2, 3, 5, 6]);
  const listed = await chat.read("long.py#total");
  expect(listed.text).toContain("Cart.total 2-152, Order.total 154-304");
  expect(rowsIn(listed)).toEqual([]);
});

test("an owner may be written as any language does, and outer ones may be left out", async () => {
  const source = "module Shop\n  class Cart\n    def total; end\n  end\n  def total; end\nend\n";
  const { chat } = await openMap({ "a.rb": source });
  for (const symbol of ["Cart.total", "Cart#total", "Shop::Cart#total", "Shop.Cart.total()"]) {
    expect(rowsIn(await chat.read(`a.rb#${symbol}`)), symbol).toEqual([3]);
  }
});

test("a comment belongs to a definition only if it touches it and trails no code", async () => {
  const source =
    "// Licence.\n\nfunction first() {}\nlet a; // About a.\nfunction second() {}\n// One.\n// Two.\nexport function third() {}\n";
  const { chat } = await openMap({ "a.js": source });
  expect(rowsIn(await chat.read("a.js#first"))).toEqual([3]);
  expect(rowsIn(await chat.read("a.js#second"))).toEqual([5]);
  expect(rowsIn(await chat.read("a.js#third"))).toEqual([6, 7, 8]);
});

test("a type is preferred to the impl blocks and tests that bear its name, and a test is read by its title", async () => {
  const { chat } = await openMap({
    "a.rs": "struct Cart;\nimpl Cart {}\nimpl Order {}\n",
    "a.js": 'describe("Cart", () => {\n  it("sums up.", () => {});\n});\nclass Cart {}\n',
  });
  expect(rowsIn(await chat.read("a.rs#Cart"))).toEqual([1]);
  expect(rowsIn(await chat.read("a.rs#Order"))).toEqual([3]);
  expect(rowsIn(await chat.read("a.js#Cart"))).toEqual([4]);
  expect(rowsIn(await chat.read("a.js#sums up."))).toEqual([2]);
});

test.each([
  ["a.py", "def broken(a:\n    x = = 1\n\n", "# Doc.\ndef wanted():\n    return 1\n", ""],
  ["a.go", "package a\nfunc broken() {\n\tx := 1\n\n", "// Doc.\nfunc wanted() int {\n\treturn 1\n}\n", ""],
  ["a.js", "<<<<<<< HEAD\n=======\n>>>>>>> main\n\n", "/** Doc. */\nfunction wanted() {\n  return 1;\n}\n", ""],
  ["a.php", '<?php\nfunction broken() {\n  $x = "abc;\n}\n\n', "// Doc.\nfunction wanted()\n{\n  return 1;\n}\n", ""],
  ["a.zig", "fn broken(a: u8 {\n    x = 1\n}\n\n", "/// Doc.\nfn wanted() u8 {\n    return 1;\n}\n", ""],
  ["a.rb", 'class Cart\n  def broken\n    x = "abc\n  end\n\n', "  # Doc.\n  def wanted\n    1\n  end\n", "end\n"],
])("%s: a syntax error above the symbol is no obstacle", async (name, above, wanted, below) => {
  const { chat } = await openMap({ [name]: above + wanted + below });
  const first = above.split("\n").length;
  const expected = wanted.trimEnd().split("\n");
  expect(rowsIn(await chat.read(`${name}#wanted`))).toEqual(expected.map((_, at) => first + at));
});

test("what only a string or a comment defines is not found, and near names are offered", async () => {
  const { chat } = await openMap({
    "a.py": 'def settle_invoice():\n    """\ndef ghost():\n    pass\n"""\n',
    "broken.c": "int f( {\n/*\nint ghost(void) { return 1; }\n*/\n",
    "a.swift": "func ghost() {}\n",
  });
  refused(await chat.read("a.py#ghost"), /No such definition\. CodeMap/);
  refused(await chat.read("broken.c#ghost"), /No such definition/);
  refused(await chat.read("a.py#settleInvoice"), /Did you mean settle_invoice\?/);
  refused(await chat.read("a.swift#ghost"), /not supported.*line range/);
});
