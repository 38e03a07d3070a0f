import wasm from "tree-sitter-go/tree-sitter-go.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";
import calls from "./calls.scm" with { type: "text" };
import definitions from "./definitions.scm" with { type: "text" };

export const go: Grammar = {
  id: "go",
  name: "Go",
  extensions: ["go"],
  wasm,
  identifiers: ["identifier", "field_identifier", "type_identifier", "package_identifier"],
  definitions,
  calls,
};
