import wasm from "tree-sitter-rust/tree-sitter-rust.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";
import calls from "./calls.scm" with { type: "text" };
import definitions from "./definitions.scm" with { type: "text" };

export const rust: Grammar = {
  id: "rust",
  name: "Rust",
  extensions: ["rs"],
  wasm,
  identifiers: ["identifier", "field_identifier", "type_identifier", "shorthand_field_identifier"],
  definitions,
  calls,
};
