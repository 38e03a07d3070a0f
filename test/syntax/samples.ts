// A source file of any length in each syntax. Its nth part holds `(n, 1)`; `wrong` is a broken form of `(100, 1)`.
import { numbered } from "../support/checks.ts";

const code = (part, head = "", tail = "") => ({ part, head, tail, wrong: "(100, 1))" });
const data = (part, head, tail) => ({ ...code(part, head, tail), wrong: '(100, 1)" "x' });

const script = code((n) => `function f${n}(a) {\n  return g(${n}, 1);\n}\n`);
const c = code((n) => `int f${n}(int a) {\n  return g(${n}, 1);\n}\n`);

export const SAMPLES = {
  "a.js": script,
  "a.ts": script,
  "a.tsx": script,
  "a.py": code((n) => `    def f${n}(self):\n        a = g(${n}, 1)\n        return a\n`, "class A:\n"),
  "a.go": code((n) => `func f${n}(a int) int {\n\treturn g(${n}, 1)\n}\n`, "package a\n\n"),
  "a.rs": code((n) => `fn f${n}(a: u8) -> u8 {\n    g(${n}, 1)\n}\n`),
  "a.c": c,
  "a.cpp": c,
  "a.java": code((n) => `  int f${n}(int a) {\n    return g(${n}, 1);\n  }\n`, "class A {\n", "}\n"),
  "a.cs": code(
    (n) => `    int F${n}(int a)\n    {\n      return G(${n}, 1);\n    }`,
    "namespace N\n{\n  class A\n  {\n",
    "  }\n}\n",
  ),
  "a.rb": code((n) => `  def f${n}(a)\n    g(${n}, 1)\n  end\n`, "class A\n", "end\n"),
  "a.php": code((n) => `function f${n}($a) {\n    return g(${n}, 1);\n}\n`, "<?php\n\n"),
  "a.lua": code((n) => `function f${n}(a)\n  return g(${n}, 1)\nend\n`),
  "a.ex": code((n) => `  def f${n}(a) do\n    g(${n}, 1)\n  end\n`, "defmodule A do\n", "end\n"),
  "a.sh": code((n) => `f${n}() {\n  a=(${n}, 1)\n}\n`),
  "a.json": data((n) => `  "k${n}": [\n    "(${n}, 1)",\n    0\n  ],`, "{\n", '  "z": 0\n}\n'),
  "a.jsonc": data((n) => `  // c\n  "k${n}": [\n    "(${n}, 1)",\n  ],`, "{\n", "}\n"),
  "a.yaml": data((n) => `k${n}:\n  a: "(${n}, 1)"\n  b: 0\n`),
  "a.toml": data((n) => `[k${n}]\na = "(${n}, 1)"\nb = 0\n`),
};

/** Four lines to a part. */
export function sampleFile(name, parts) {
  const { head, part, tail } = SAMPLES[name];
  return head + numbered(parts, part) + tail;
}
