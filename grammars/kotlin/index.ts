import wasm from "@tree-sitter-grammars/tree-sitter-kotlin/tree-sitter-kotlin.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";

export const kotlin: Grammar = {
  id: "kotlin",
  name: "Kotlin",
  extensions: ["kt", "kts"],
  wasm,
};
