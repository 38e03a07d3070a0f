import wasm from "tree-sitter-go/tree-sitter-go.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";

export const go: Grammar = {
  id: "go",
  name: "Go",
  extensions: ["go"],
  wasm,
};
