import wasm from "tree-sitter-python/tree-sitter-python.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";

export const python: Grammar = {
  id: "python",
  name: "Python",
  extensions: ["py", "pyi", "pyw"],
  wasm,
};
