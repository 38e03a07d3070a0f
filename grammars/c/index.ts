import wasm from "tree-sitter-c/tree-sitter-c.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";

export const c: Grammar = {
  id: "c",
  name: "C",
  extensions: ["c"],
  wasm,
};
