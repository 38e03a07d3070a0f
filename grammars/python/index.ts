import wasm from "tree-sitter-python/tree-sitter-python.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";
import calls from "./calls.scm" with { type: "text" };
import definitions from "./definitions.scm" with { type: "text" };

export const python: Grammar = {
  id: "python",
  name: "Python",
  extensions: ["py", "pyi", "pyw"],
  wasm,
  interpreters: ["python"],
  identifiers: ["identifier"],
  definitions,
  calls,
};
