// Renames, and moves that need a server: what they change, what they list, and what they refuse.
import { expect, test } from "bun:test";
import { placesIn } from "../codemap/map.ts";
import { ok, refused } from "../support/checks.ts";
import { openProject, testFor, tsconfig, typeErrorsOf } from "./servers.ts";

const CART =
  "export class Cart {\n  get(id: number) { return id; }\n  put() {}\n}\nexport class Cache {\n  get() {}\n}\n";
const USE = 'import { Cart } from "./cart";\nnew Cart().get(1);\n';
const shop = (more = {}) => ({ "tsconfig.json": tsconfig(), "cart.ts": CART, "use.ts": USE, ...more });

for (const version of ["6", "7"]) {
  testFor(version)(`TypeScript ${version}: a rename reaches other projects, re-exports and shorthands`, async () => {
    const { box, chat } = await openProject(version, {
      "tsconfig.json": JSON.stringify({ files: [], references: [{ path: "lib" }, { path: "app" }] }),
      "lib/tsconfig.json": tsconfig({ composite: true }),
      "lib/sum.ts": "export function total() { return 1; }\n",
      "lib/index.ts": 'export { total } from "./sum";\n',
      "app/tsconfig.json": tsconfig({ composite: true }, { references: [{ path: "../lib" }] }),
      "app/a.ts": 'import { total } from "../lib/index";\nexport const all = { total, one: total() };\nall.total();\n',
      "app/b.ts": 'import { total as add } from "../lib/sum";\nadd();\n',
      "scripts/loose.ts":
        'import * as lib from "../lib/index";\nlib.total();\ndeclare const vague: any;\nvague.total();\n',
      "App.vue": "<script>\ntotal()\n</script>\n",
    });
    const callers = await chat.typed("callers", "sum.total");
    expect(placesIn(callers)).toEqual(expect.arrayContaining(["app/a.ts:2", "app/b.ts:2", "scripts/loose.ts:2"]));
    const reply = ok(await chat.rename("lib/sum.ts", "total", "count"));
    expect(box.get("lib/index.ts")).toBe('export { count } from "./sum";\n');
    expect(box.get("app/a.ts")).toBe(
      'import { count } from "../lib/index";\nexport const all = { total: count, one: count() };\nall.total();\n',
    );
    expect(box.get("app/b.ts")).toContain("{ count as add }");
    expect(box.get("scripts/loose.ts")).toMatch(/lib\.count\(\)[\s\S]*vague\.total/);
    expect(reply.field("unchecked")).toBe("app/a.ts:3 App.vue:2 scripts/loose.ts:4");
  });

  testFor(version)(`TypeScript ${version}: a move mends aliases, and a deletion's errors are reported`, async () => {
    const { box, chat } = await openProject(version, {
      "tsconfig.json": tsconfig({ paths: { "@/*": ["./src/*"] } }),
      "src/cart.ts": CART,
      "src/use.ts": USE.replace("./cart", "@/cart"),
    });
    const moved = ok(await chat.edit({ file_path: "src/cart.ts", to: "src/shop/cart.ts", update_imports: true }));
    expect(box.get("src/use.ts")).toContain('"@/shop/cart"');
    expect((await typeErrorsOf(chat, moved)).count).toBe(0);
    await chat.read("src/shop/cart.ts");
    const deleted = await typeErrorsOf(chat, await chat.edit({ file_path: "src/shop/cart.ts", mode: "delete" }));
    expect(deleted.text).toContain("src/use.ts:1: Cannot find module");
  });
}

testFor("ty")("a Python method is renamed with those that it overrides and that override it", async () => {
  const files = {
    "a.py": "class Base:\n    def run(self): pass\nclass Middle(Base): pass\nclass Other:\n    def run(self): pass\n",
    "b.py":
      "import a\nclass One(a.Middle):\n    def run(self): super().run()\nclass Two(a.Base):\n    def run(self): pass\nTwo().run()\ndef f(x): x.run()\n",
  };
  const { box, chat } = await openProject("ty", files);
  expect(ok(await chat.rename("b.py", "One.run", "go")).field("unchecked")).toBe("b.py:7");
  expect(box.get("a.py")).toBe(files["a.py"].replace("run", "go"));
  expect(box.get("b.py")).toBe(files["b.py"].replaceAll("run", "go").replace("x.go", "x.run"));
});

test("a name in a string that stands for the symbol is renamed or listed", async () => {
  const { box, chat } = await openProject(
    "7",
    shop({
      "t.ts":
        'import type { Cart } from "./cart";\nexport type G = Cart["get"];\ndeclare const vague: any;\nvague["get"]("get");\n',
    }),
  );
  expect(ok(await chat.rename("cart.ts", "Cart.get", "price")).field("unchecked")).toBe("t.ts:4");
  expect(box.get("t.ts")).toContain('Cart["price"]');
});

testFor("ty")("an attribute that only a constructor sets is found by its owner", async () => {
  const text = "class Cart:\n    def __init__(self):\n        self.total = 0\ntotal = Cart().total\n";
  const { box, chat } = await openProject("ty", { "a.py": text });
  ok(await chat.rename("a.py", "Cart.total", "due"));
  expect(box.get("a.py")).toBe(text.replaceAll(".total", ".due"));
});

test("a rename keeps encodings and secrets, and several go in one call", async () => {
  const secret = 'const password = "hunter2-Xk29vLq8", n = new Cart().get(2);\n';
  const latin = Buffer.from(`// café\n${USE}`, "latin1");
  const { box, chat } = await openProject(
    "7",
    shop({ "use.ts": `${USE}${secret}new Cart().put();\n`, "old.ts": latin }),
  );
  const entries = [
    { file_path: "cart.ts", symbol: "Cart.get", new_name: "größe" },
    { file_path: "use.ts:4", symbol: "put", new_name: "store" },
  ];
  refused(await chat.edit(...entries), /old\.ts.*encoding/);
  expect(box.get("cart.ts")).toBe(CART);
  entries[0].new_name = "price";
  const preview = ok(await chat.call("EditFiles", { files: entries, dry_run: true }));
  expect(preview.text).toMatch(/\+new Cart\(\)\.price\(1\)[\s\S]*would rename Cart\.get/);
  expect(preview.text).not.toContain("hunter2");
  ok(await chat.edit(...entries));
  expect(box.get("use.ts")).toBe(`${USE}${secret}new Cart().store();\n`.replaceAll(".get", ".price"));
  expect(box.get("old.ts", "latin1")).toBe(`// café\n${USE.replace(".get", ".price")}`);
});

test("a rename that cannot be right is refused, and changes nothing", async () => {
  const { box, chat } = await openProject("7", shop({ "map.ts": "new Map().has(1);\nexport {};\n" }));
  refused(await chat.rename("cart.ts", "get", "price"), /several symbols: cart\.ts:2,6/);
  refused(await chat.rename("cart.ts", "Cart.get", "put"), /Cart\.put exists already/);
  refused(await chat.rename("cart.ts", "Cart.get", "a b"), /is not a name/);
  refused(await chat.rename("cart.ts", "Nowhere.get", "price"), /defines Nowhere/);
  refused(await chat.rename("map.ts:1", "has", "holds"), /dependency/);
  refused(await chat.rename("use.ts:1", "get", "price"), /It is on line 2/);
  refused(await chat.edit({ file_path: "cart.ts", symbol: "Cart.get" }), /needs new_name/);
  const rename = { file_path: "cart.ts", symbol: "Cart.get", new_name: "price" };
  refused(await chat.edit(rename, { file_path: "map.ts", search: "absent", replace: "x" }), /1 of 2 entries/);
  await chat.initialize({
    type: "user_asked_mode_change",
    mode_name: "code_writer",
    code_writer_config: { allowed_globs: ["cart.ts"], allowed_commands: "all" },
  });
  refused(await chat.edit(rename), /use\.ts may not be changed/);
  expect([box.get("cart.ts"), box.get("use.ts")]).toEqual([CART, USE]);
});

test("only new errors are reported, in a project too large to check whole", async () => {
  const filler = Object.fromEntries(Array.from({ length: 70 }, (_, n) => [`f${n}.ts`, `export const v${n} = ${n};\n`]));
  const { chat } = await openProject("7", shop({ ...filler, "use.ts": `${USE}export const old: string = 1;\n` }));
  await chat.read("cart.ts");
  expect(ok(await chat.edit({ file_path: "cart.ts", search: "put()", replace: "set()" })).text).not.toMatch(
    /type errors/i,
  );
  await chat.typed("references", "Cart.get");
  const found = await typeErrorsOf(
    chat,
    await chat.edit({ file_path: "cart.ts", search: "id: number", replace: "id: string" }),
  );
  expect(found.count).toBe(1);
  expect(found.text).toContain("use.ts:2: ");
});

for (const server of ["pyright", "ty"])
  testFor(server)(`${server}: a rename is refused if one name would hide another`, async () => {
    const text =
      "LIMIT = 3\ndef cap(n): return min(n, LIMIT)\ndef pay(amount):\n    fee = 1\n    return amount + fee\ndef other(size): return size\n";
    const { box, chat } = await openProject(server, { "a.py": text });
    refused(await chat.rename("a.py", "LIMIT", "n"), /n means something else at a.py:2/);
    refused(await chat.rename("a.py", "cap", "min"), /min means something else at a.py:2/);
    refused(await chat.rename("a.py:3", "amount", "fee"), /fee means something else at a.py:4,5/);
    expect(box.get("a.py")).toBe(text);
    ok(await chat.rename("a.py:3", "amount", "size"));
    expect(box.get("a.py")).toBe(text.replaceAll("amount", "size"));
  });

test("TypeScript: a rename is refused for a variable that would hide it, but not for a key", async () => {
  const text =
    "export const rate = 2;\nexport const f = (tax: number) => tax * rate;\nexport const o = { share: rate };\nexport const g = ({ id }: { id: number }) => id;\n";
  const { box, chat } = await openProject("7", shop({ "a.ts": text }));
  refused(await chat.rename("a.ts", "rate", "tax"), /tax means something else at a.ts:2/);
  refused(await chat.rename("a.ts:4", "id", "key"), /a line that has only one/);
  ok(await chat.rename("a.ts", "rate", "share"));
  expect(box.get("a.ts")).toBe(text.replaceAll("rate", "share"));
});

test("a property that a constructor's parameter declares is renamed from its class", async () => {
  const { box, chat } = await openProject(
    "7",
    shop({
      "a.ts": "export class Bag { constructor(public size = 1) {} }\n",
      "b.ts": 'import { Bag } from "./a";\nnew Bag().size;\n',
    }),
  );
  ok(await chat.rename("a.ts", "Bag.size", "count"));
  expect(box.get("b.ts")).toContain("new Bag().count");
});

testFor("ty")("scripts, patched names and notebooks are changed or listed by a rename and a move", async () => {
  const { box, chat } = await openProject("ty", {
    "pkg/__init__.py": "",
    "pkg/core.py": "def helper(): pass\n",
    "a.py": "if True: from pkg.core import helper\nimport os; from pkg.core import \\\n    helper\n",
    "t.py": 'from unittest.mock import patch\npatch("pkg.core.helper")\n',
    "n.ipynb": JSON.stringify({ cells: [{ source: ["import pkg.core"] }] }),
    tool: "#!/usr/bin/env python3\nfrom pkg.core import helper\n",
  });
  const listed = (reply) => ok(reply).field("unchecked").split(" ").sort();
  expect(listed(await chat.rename("pkg/core.py", "helper", "aid"))).toEqual(["t.py:2", "tool:2"]);
  const moved = await chat.edit({ file_path: "pkg/core.py", to: "pkg/base.py", update_imports: true });
  expect(listed(moved)).toEqual(["n.ipynb:1", "t.py:2"]);
  expect(box.get("a.py")).toBe("if True: from pkg.base import aid\nimport os; from pkg.base import \\\n    aid\n");
  expect(box.get("tool")).toContain("from pkg.base import");
});

for (const [server, path, files] of [
  [
    "gopls",
    "a.go",
    {
      "go.mod": "module a\ngo 1.21\n",
      "a.go":
        "package a\nvar rate = 2\nfunc f(tax int) int { return tax * rate }\nfunc g(fee int) int { return fee }\n",
    },
  ],
  [
    "clangd",
    "a.c",
    { "a.c": "\nint rate = 2;\nint f(int tax) { return tax * rate; }\nint g(int fee) { return fee; }\n" },
  ],
  [
    "rust-analyzer",
    "src/lib.rs",
    {
      "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
      "src/lib.rs":
        "\nfn rate() -> i32 { 2 }\npub fn f(tax: fn() -> i32) -> i32 { tax() * rate() }\npub fn g(fee: i32) -> i32 { fee }\n",
    },
  ],
])
  testFor(server)(`${server}: a name is not renamed to a parameter that would hide it`, async () => {
    const { box, chat } = await openProject(server, files);
    refused(await chat.rename(path, "rate", "tax"), /means something else|shadowed/);
    ok(await chat.rename(path, "rate", "fee"));
    expect(box.get(path)).toBe(files[path].replaceAll("rate", "fee"));
  });

test("a reserved word is refused as a name, except for a property", async () => {
  const text = "export function total(rate: number) { return rate; }\nexport interface Order { id: number }\n";
  const { box, chat } = await openProject("7", shop({ "a.ts": text }));
  for (const [symbol, word] of [
    ["total", "delete"],
    ["rate", "class"],
    ["Order", "string"],
  ])
    refused(await chat.rename("a.ts", symbol, word), new RegExp(`does not allow ${word} as a name`));
  expect(box.get("a.ts")).toBe(text);
  ok(await chat.rename("cart.ts", "Cart.get", "delete"));
  expect(box.get("use.ts")).toContain("new Cart().delete(1)");
});

testFor("ty")("Python's keywords are refused even for a method", async () => {
  const { chat } = await openProject("ty", { "a.py": "class Cart:\n    def get(self): pass\n" });
  for (const word of ["pass", "None", "a$"])
    refused(await chat.rename("a.py", "Cart.get", word), /Python does not allow/);
  ok(await chat.rename("a.py", "Cart.get", "match"));
});

test("a rename lists where a type no longer fits another, and the uses in files that git ignores", async () => {
  const { box, chat } = await openProject(
    "7",
    shop({
      ".gitignore": "local\ndist\n",
      "pay.ts":
        'import { Cart } from "./cart";\ninterface Source { get(id: number): number }\n\nexport const source: Source = new Cart();\n',
      "local/try.js": 'import { Cart } from "../cart";\nexport const f = (c) => c.get(1);\n',
      "dist/use.js": USE,
      "tsconfig.json": tsconfig({}, { include: ["*.ts"] }),
    }),
  );
  const reply = ok(await chat.rename("cart.ts", "Cart.get", "price"));
  expect(reply.field("unchecked")).toBe("pay.ts:4 local/try.js:2");
  expect(reply.text).toContain("At pay.ts:4 a type must fit another");
  expect(box.get("use.ts")).toContain(".price(1)");
});

for (const version of ["6", "7"])
  testFor(version)(
    `TypeScript ${version}: a CommonJS export follows its function, and the program still runs`,
    async () => {
      const files = {
        "package.json": "{}",
        "a.js": "function total() {}\nfunction tax() {}\nmodule.exports = { total, tax: tax };\n",
        "b.js":
          'function sum() {}\nexports.sum = sum;\nmodule.exports.fee = function () {};\nexports.tax = require("./a").tax;\n',
        "c.js":
          'const { total, tax } = require("./a");\nconst a = require("./a");\ntotal(); a.total(); tax(); a.tax();\nmodule.exports = { total };\n',
        "main.js":
          'const { total: t } = require("./c");\nconst { sum, fee } = require("./b");\nt(); sum(); fee(); require("./b").sum(); require("./b").tax();\nconsole.log("ran");\n',
      };
      const { box, chat } = await openProject(version, files);
      for (const [path, name] of [
        ["a.js:1", "total"],
        ["a.js:2", "tax"],
        ["b.js:1", "sum"],
        ["b.js:3", "fee"],
      ])
        expect(ok(await chat.rename(path, name, `${name}2`)).field("unchecked")).toBeUndefined();
      expect(box.sh(`'${process.execPath}' main.js 2>&1`).trim()).toBe("ran");
      expect(box.get("a.js")).toContain("{ total2, tax2: tax2 }");
      expect(
        Object.keys(files)
          .map((path) => box.get(path))
          .join(""),
      ).not.toMatch(/\b(?:total|tax|sum|fee)\b/);
    },
  );

test("a rename in many files gives their folder, and its preview each place", async () => {
  const uses = Object.fromEntries(["a", "b", "c"].map((name) => [`src/${name}.ts`, USE]));
  const { chat } = await openProject("7", { "tsconfig.json": tsconfig(), "src/cart.ts": CART, ...uses });
  await chat.typed("references", "Cart.get");
  const files = [{ file_path: "src/cart.ts", symbol: "Cart.get", new_name: "price" }];
  expect(ok(await chat.call("EditFiles", { files, dry_run: true })).text).toMatch(/ in 4 files: .*src\/c\.ts:2/);
  const reply = ok(await chat.rename("src/cart.ts", "Cart.get", "price"));
  expect(reply.text).toContain("renamed Cart.get to price at 4 places in 4 files under src/\n");
});
