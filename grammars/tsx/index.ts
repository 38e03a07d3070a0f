import wasm from "tree-sitter-typescript/tree-sitter-tsx.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";

export const tsx: Grammar = {
  id: "tsx",
  name: "TSX",
  extensions: ["tsx"],
  wasm,
};
