import wasm from "@tree-sitter-grammars/tree-sitter-kotlin/tree-sitter-kotlin.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";
import calls from "./calls.scm" with { type: "text" };
import definitions from "./definitions.scm" with { type: "text" };

export const kotlin: Grammar = {
  id: "kotlin",
  name: "Kotlin",
  extensions: ["kt", "kts"],
  wasm,
  family: "jvm",
  identifiers: ["identifier"],
  definitions,
  calls,
};
