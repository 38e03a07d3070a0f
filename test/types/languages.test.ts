// The same questions and edits for each real server.
import { describe, expect } from "bun:test";
import { placesIn } from "../codemap/map.ts";
import { ok } from "../support/checks.ts";
import { openProject, testFor, tsconfig, typeErrorsOf } from "./servers.ts";

const typescript = {
  files: {
    "tsconfig.json": tsconfig(),
    "cart.ts":
      "export interface Priced {\n  cost(): number;\n}\nexport class Cart implements Priced {\n  /** The price in cents. */\n" +
      "  get(id: number): number { return id; }\n  cost() { return 1; }\n}\nexport class Cache {\n  get(key: string) { return key; }\n}\n",
    "use.ts":
      '\ufeffimport { Cache, Cart } from "./cart";\r\nexport function main() {\r\n  const mark = "😀é", total = new Cart().get(1);\r\n' +
      '  new Cache().get("a"); // Cart.get\r\n  return new Map().get(mark + total);\r\n}\r\n',
  },
  home: "cart.ts",
  symbol: "Cart.get",
  references: ["cart.ts:6", "use.ts:3"],
  use: "use.ts:3",
  library: { name: "get", path: "use.ts:5", defined: /lib\.es2015\.collection\.d\.ts:\d+/ },
  implementations: ["Priced.cost", ["cart.ts:7"]],
  breaking: { search: "(id: number)", replace: "(id: number, tax: number)" },
  added: ["more.ts", 'import { Cart } from "./cart";\nnew Cart().get(2);\n', "more.ts:2"],
};

const python = {
  files: {
    "cart.py":
      'class Priced:\n    def cost(self) -> int:\n        return 0\nclass Cart(Priced):\n    def get(self, id: int) -> int:\n        """The price in cents."""\n' +
      "        return id\n    def cost(self) -> int:\n        return 1\nclass Cache:\n    def get(self, key: str) -> str:\n        return key\n",
    "use.py":
      '\ufefffrom cart import Cache, Cart\r\ndef main():\r\n    mark = "😀é"; total = Cart().get(1)\r\n    Cache().get("a")  # Cart.get\r\n' +
      "    return {mark: total}.get(mark)\r\n",
  },
  home: "cart.py",
  symbol: "Cart.get",
  references: ["cart.py:5", "use.py:3"],
  use: "use.py:3",
  library: { name: "get", path: "use.py:5", defined: /builtins\.pyi:\d+/ },
  implementations: ["Priced.cost", ["cart.py:8"]],
  breaking: { search: "id: int)", replace: "id: int, tax: int)" },
  added: ["more.py", "from cart import Cart\nCart().get(2)\n", "more.py:2"],
};

const go = {
  files: {
    "go.mod": "module shop\n\ngo 1.19\n",
    "cart.go":
      "package shop\n\ntype Priced interface{ cost() int }\ntype Cart struct{}\ntype Cache struct{}\n\n// The price in cents.\n" +
      "func (Cart) get(id int) int { return id }\nfunc (Cart) cost() int { return 1 }\nfunc (Cache) get(key string) string { return key }\n",
    "use.go":
      'package shop\r\n\r\nimport "errors"\r\n\r\nfunc main() (int, error) {\r\n\tmark, total := "😀é", Cart{}.get(1)\r\n' +
      "\treturn total, errors.New(Cache{}.get(mark)) // Cart.get\r\n}\r\n",
  },
  home: "cart.go",
  symbol: "Cart.get",
  references: ["cart.go:8", "use.go:6"],
  use: "use.go:6",
  library: { name: "New", path: "use.go:7", defined: /errors\.go:\d+/ },
  implementations: ["Priced.cost", ["cart.go:9"]],
  breaking: { search: "(id int)", replace: "(id int, tax int)" },
  added: ["more.go", "package shop\n\nvar More = Cart{}.get(2)\n", "more.go:3"],
};

const rust = {
  files: {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub mod cart;\npub mod uses;\n",
    "src/cart.rs":
      "pub trait Priced { fn cost(&self) -> u32; }\npub struct Cart;\npub struct Cache;\nimpl Cart {\n    /// The price in cents.\n" +
      "    pub fn get(&self, id: u32) -> u32 { id }\n}\nimpl Priced for Cart {\n    fn cost(&self) -> u32 { 1 }\n}\nimpl Cache {\n    pub fn get(&self) {}\n}\n",
    "src/uses.rs":
      'use crate::cart::{Cache, Cart};\r\npub fn main() -> u32 {\r\n    let (mark, total) = ("😀é", Cart.get(1));\r\n    Cache.get(); // Cart.get\r\n' +
      "    mark.to_string().capacity() as u32 + total\r\n}\r\n",
  },
  home: "src/cart.rs",
  symbol: "Cart::get",
  references: ["src/cart.rs:6", "src/uses.rs:3"],
  use: "src/uses.rs:3",
  library: { name: "capacity", path: "src/uses.rs:5", defined: /alloc\/src\/string\.rs:\d+/ },
  implementations: ["Priced::cost", ["src/cart.rs:9"]],
  breaking: { search: "id: u32)", replace: "id: u32, _tax: u32)" },
  added: ["src/lib.rs", "pub mod cart;\npub mod uses;\npub fn more() { cart::Cart.get(2); }\n", "src/lib.rs:3"],
};

const cpp = {
  files: {
    "compile_flags.txt": "-xc++\n",
    "cart.h":
      "struct Priced { virtual int cost() = 0; };\nstruct Cart : Priced {\n  /// The price in cents.\n  int get(int id) { return id; }\n" +
      "  int cost() override { return 1; }\n};\nstruct Cache { void get(const char *) {} };\n",
    "use.cpp":
      '#include <stdlib.h>\r\n#include "cart.h"\r\nint main() {\r\n  const char *mark = "😀é"; int total = Cart().get(1);\r\n' +
      "  Cache().get(mark); // Cart.get\r\n  return total + rand();\r\n}\r\n",
  },
  home: "cart.h",
  symbol: "Cart::get",
  references: ["cart.h:4", "use.cpp:4"],
  use: "use.cpp:4",
  library: { name: "rand", path: "use.cpp:6", defined: /stdlib\.h:\d+/ },
  implementations: ["Priced::cost", ["cart.h:5"]],
  breaking: { search: "(int id)", replace: "(int id, int tax)" },
  added: ["more.cpp", '#include "cart.h"\nint more() { return Cart().get(2); }\n', "more.cpp:2"],
};

const PROJECTS = [
  ...["5.0", "5", "6", "7"].map((version) => [version, typescript, `typescript ${version}.`]),
  ...["ty", "pyright", "basedpyright"].map((server) => [server, python, server]),
  ["gopls", go, "gopls"],
  ["rust-analyzer", rust, "rust-analyzer"],
  ["clangd", cpp, "clangd"],
];

for (const [server, project, named] of PROJECTS) {
  const { files, home, symbol, references, use, library, implementations, breaking, added } = project;
  const useFile = use.split(":")[0];

  describe(named, () => {
    testFor(server)("answers by type from a cold start, and follows the disk", async () => {
      const { box, chat } = await openProject(server, files);
      const first = await chat.typed("references", symbol);
      expect(first.field("matched"), first.text).toStartWith(`by type (${named}`);
      expect(placesIn(first)).toEqual(references);
      expect(first.field("unchecked")).toBeUndefined();
      expect((await chat.typed("callers", symbol)).text).toMatch(
        new RegExp(`^${use}: .*\\[in main\\]\\n(?:2 more \\.get .*\\n)?matched`),
      );

      const definition = await chat.typed("definition", "get", { path: use });
      expect(placesIn(definition)).toEqual([references[0]]);
      expect(definition.text).toContain("price in cents");
      expect((await chat.typed("definition", library.name, { path: library.path })).text).toMatch(library.defined);
      expect(placesIn(await chat.typed("implementations", implementations[0]))).toEqual(implementations[1]);
      expect((await chat.typed("diagnostics")).field("type errors")).toStartWith("0 in");

      box.put(added[0], added[1]);
      box.put(useFile, files[useFile].replace("\r\n", "\r\n\r\n"));
      const moved = use.replace(/\d+$/, (line) => Number(line) + 1);
      expect(placesIn(await chat.typed("callers", symbol))).toEqual([added[2], moved]);
    });

    testFor(server)("renames, undoes, and reports the errors that an edit causes", async () => {
      const { box, chat } = await openProject(server, files);
      const renamed = ok(await chat.rename(home, symbol, "price"));
      expect(box.get(useFile)).toBe(files[useFile].replace(".get(1)", ".price(1)"));
      expect(box.get(home)).toBe(files[home].replace("get(", "price("));
      ok(await chat.call("EditFiles", { undo_id: renamed.field("undo_id") }));
      expect(box.get(useFile)).toBe(files[useFile]);
      expect((await chat.typed("diagnostics")).field("type errors")).toStartWith("0 in");

      await chat.read(home);
      const broke = await typeErrorsOf(chat, await chat.edit({ file_path: home, ...breaking }));
      expect(broke.count, broke.text).toBe(1);
      expect(broke.text).toContain(`${use}: `);
      expect(placesIn(await chat.typed("diagnostics"))).toEqual([use]);
      const harmless = await chat.edit({ file_path: home, search: "in cents", replace: "in pence" });
      expect((await typeErrorsOf(chat, harmless)).count).toBe(0);
    });
  });
}

testFor("clangd")("an override comes with its body from another file", async () => {
  const { chat } = await openProject("clangd", {
    "compile_flags.txt": "-xc++\n",
    "a.h":
      "struct Priced { virtual int cost() = 0; };\nstruct Cart : Priced { int cost() override; };\nstruct Tax { int cost(); };\n",
    "a.cpp": '#include "a.h"\nint Cart::cost() { return 1; }\nint Tax::cost() { return 2; }\n',
  });
  expect(placesIn(await chat.typed("implementations", "Priced::cost"))).toEqual(["a.cpp:2", "a.h:2"]);
});

testFor("clangd")("a use that conditional compilation hides is listed", async () => {
  const { chat } = await openProject("clangd", {
    "a.c":
      "int rate(void) { return 1; }\nint tax(void) { return rate(); }\n#ifdef NEVER\nint fee(void) { return tax(); }\n#endif\n",
  });
  expect((await chat.typed("references", "rate", { path: "a.c:1" })).field("unchecked")).toBeUndefined();
  expect((await chat.typed("references", "tax", { path: "a.c:2" })).text).toContain("a.c:4");
});

testFor("7")("files that the server cannot read are unchecked, and no other use goes unmentioned", async () => {
  const { chat } = await openProject("7", {
    ...typescript.files,
    "loose.ts": 'import { Cart } from "./cart";\ndeclare const vague: any;\nnew Cart().cost();\nvague.cost();\n',
    "App.vue": "<script>\ncart.cost()\n</script>\n",
  });
  const reply = await chat.typed("references", "Cart.cost");
  expect(placesIn(reply)).toContain("loose.ts:3");
  expect(reply.field("unchecked")).toContain("App.vue:2");
  // A server that is slow to load has the file's places looked up one by one.
  expect(reply.text).toMatch(/^1 more \.cost |loose\.ts:4/m);
});
