// The imports that a move mends or lists with no language server.
import { expect, test } from "bun:test";
import { ok, refused } from "../support/checks.ts";
import { openProject } from "./servers.ts";

const MOVES = {
  "relative imports, in each spelling": [
    {
      "a/cart.ts": 'import "./style.css";\nimport { x } from "./x.js";\n',
      "a/x.ts": 'export * from "./cart";\nconst c = require("./cart.js"), d = import("./cartoon");\n',
      "main.ts": "import './a/cart.ts';\r\nimport './a/x';\r\n",
    },
    { "a/cart.ts": "b/c/index.ts", "a/x.ts": "b/y.ts" },
    {
      "b/c/index.ts": 'import "../../a/style.css";\nimport { x } from "../y.js";\n',
      "b/y.ts": 'export * from "./c/index";\nconst c = require("./c/index.js"), d = import("../a/cartoon");\n',
      "main.ts": "import './b/c/index.ts';\r\nimport './b/y';\r\n",
    },
  ],
  "Python's modules": [
    {
      "shop/__init__.py": "from .cart import Cart\nfrom . import cart\n",
      "shop/cart.py": "from .tax import rate\nimport os\n",
      "main.py": "from shop.cart import (A,\n  B)\nfrom shop import cart\nimport shop.cart as c\nimport cart\n",
    },
    { "shop/cart.py": "shop/core/basket.py" },
    {
      "shop/__init__.py": "from .core.basket import Cart\nfrom .core import basket as cart\n",
      "shop/core/basket.py": "from ..tax import rate\nimport os\n",
      "main.py":
        "from shop.core.basket import (A,\n  B)\nfrom shop.core import basket as cart\nfrom shop.core import basket as c\nimport cart\n",
    },
  ],
  "Python's full names, and statements that import several modules": [
    {
      "shop/__init__.py": "",
      "shop/cart.py": "",
      "a.py": 'import os, shop.cart\nshop.cart.total(shop.carts, my.shop.cart, f"{shop.cart.rate}")\n',
      "b.py": "def f():\r\n    from shop import cart, tax as t\r\nif f: import shop.cart as c, sys\r\n",
    },
    { "shop/cart.py": "shop/core/basket.py" },
    {
      "a.py":
        'import os\nimport shop.core.basket\nshop.core.basket.total(shop.carts, my.shop.cart, f"{shop.core.basket.rate}")\n',
      "b.py":
        "def f():\r\n    from shop import tax as t\r\n    from shop.core import basket as cart\r\nif f: import sys; from shop.core import basket as c\r\n",
    },
  ],
  "the imports of a whole Go package": [
    {
      "go.mod": "module x.io/shop\n",
      "cart/a.go": "package cart\nfunc Total() int { return rate }\n",
      "cart/b.go": "package cart\nvar rate = 1\n",
      "main.go": 'package main\nimport (\n\t"x.io/shop/cart"\n\t"x.io/shop/cart/sub"\n)\n',
      "more.go": 'package main\nimport c "x.io/shop/cart"\n',
    },
    { "cart/a.go": "internal/cart/a.go", "cart/b.go": "internal/cart/b.go" },
    {
      "main.go": 'package main\nimport (\n\t"x.io/shop/internal/cart"\n\t"x.io/shop/cart/sub"\n)\n',
      "more.go": 'package main\nimport c "x.io/shop/internal/cart"\n',
    },
  ],
  "C's includes": [
    { "include/lib/a.h": "", "include/lib/b.h": '#include "a.h"\n', "main.c": "#include <lib/a.h>\n" },
    { "include/lib/a.h": "include/core/a.h" },
    { "include/lib/b.h": '#include "../core/a.h"\n', "main.c": "#include <core/a.h>\n" },
  ],
};

for (const [name, [files, moves, expected]] of Object.entries(MOVES)) {
  test(`with no server, a move mends ${name}, and one undo takes it back`, async () => {
    const { box, chat } = await openProject(undefined, files);
    const reply = ok(
      await chat.edit(...Object.entries(moves).map(([file_path, to]) => ({ file_path, to, update_imports: true }))),
    );
    for (const [path, text] of Object.entries(expected)) expect(box.get(path)).toBe(text);
    ok(await chat.call("EditFiles", { undo_id: reply.field("undo_id") }));
    for (const [path, text] of Object.entries(files)) expect(box.get(path)).toBe(text);
  });
}

test("a plain move names the imports that it breaks, and an alias that cannot be mended is listed", async () => {
  const { chat } = await openProject(undefined, {
    "cart.ts": "",
    "use.ts": 'import "./cart";\n',
    "alias.ts": '\nimport "@/cart";\n',
    "other.ts": 'import "cart";\n',
  });
  const move = { file_path: "cart.ts", to: "shop/cart.ts" };
  const preview = ok(await chat.call("EditFiles", { files: [{ ...move, update_imports: true }], dry_run: true }));
  expect(preview.field("unchecked")).toBe("alias.ts:2");
  expect(
    ok(await chat.edit(move))
      .field("broken imports")
      .split(" ")
      .sort(),
  ).toEqual(["alias.ts:2", "use.ts:1"]);
});

test("a move mends a worker's URL and require.resolve, and says what to do with a folder", async () => {
  const text =
    'new URL("./lib/w.js", import.meta.url);\nrequire.resolve("./lib/w.js");\nnew URL("./lib/w.js", site);\n';
  const { box, chat } = await openProject(undefined, { "lib/w.js": "", "a.js": text });
  refused(await chat.edit({ file_path: "lib", to: "src", update_imports: true }), /is a folder/);
  ok(await chat.edit({ file_path: "lib/w.js", to: "src/w.js", update_imports: true }));
  expect(box.get("a.js")).toBe(text.replace("lib", "src").replace("lib", "src"));
});

const LISTED = {
  "an importer that git ignores": [
    { ".gitignore": "local\n", "cart.ts": "", "local/try.ts": '\nimport "../cart";\n' },
    ["cart.ts", "shop/cart.ts"],
    "local/try.ts:2",
  ],
  "a Python module that is reached through its package": [
    { "shop/__init__.py": "", "shop/cart.py": "", "a.py": "import shop\nshop.tax\nshop.cart.total()\n" },
    ["shop/cart.py", "shop/basket.py"],
    "a.py:3",
  ],
  "the uses on both sides when a Go file leaves its package": [
    {
      "go.mod": "module shop\n",
      "cart/a.go": "package cart\n// The rate.\nfunc Total() int { return rate }\n",
      "cart/b.go": "package cart\nconst (\n\trate = 1\n)\nfunc Due() int { return Total() }\n",
      "main.go": 'package main\nimport "shop/cart"\nvar a = cart.Due()\nvar b = cart.Total()\n',
    },
    ["cart/a.go", "sum/a.go"],
    "cart/b.go:5 main.go:4 sum/a.go:3",
  ],
  "what loads a file of another language": [
    { "lib/cart.rb": "", "a.rb": 'cart = 1\nrequire_relative "lib/cart"\n', "b.lua": 'require("cart")\n' },
    ["lib/cart.rb", "lib/basket.rb"],
    "a.rb:2",
  ],
};

for (const [name, [files, [file_path, to], expected]] of Object.entries(LISTED))
  test(`a move lists ${name}`, async () => {
    const { chat } = await openProject(undefined, files);
    const listed = (reply, field) => ok(reply).field(field)?.split(" ").sort().join(" ");
    const preview = await chat.call("EditFiles", { files: [{ file_path, to, update_imports: true }], dry_run: true });
    expect(listed(preview, "unchecked")).toBe(expected);
    expect(listed(await chat.edit({ file_path, to }), "broken imports")).toBe(expected);
  });

test("a Go file that joins another package takes its name, and a move within one breaks nothing", async () => {
  const files = {
    "go.mod": "module shop\n",
    "a/x.go": "package a\nvar X = Y\n",
    "a/y.go": "package a\nvar Y = 1\n",
    "b/z.go": "package b\n",
  };
  const { box, chat } = await openProject(undefined, files);
  expect(ok(await chat.edit({ file_path: "a/y.go", to: "a/w.go" })).field("broken imports")).toBeUndefined();
  ok(await chat.edit({ file_path: "a/x.go", to: "b/x.go", update_imports: true }));
  expect(box.get("b/x.go")).toStartWith("package b\n");
});
