import wasm from "tree-sitter-php/tree-sitter-php.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";
import calls from "./calls.scm" with { type: "text" };
import definitions from "./definitions.scm" with { type: "text" };

export const php: Grammar = {
  id: "php",
  name: "PHP",
  extensions: ["php", "phtml"],
  wasm,
  interpreters: ["php"],
  identifiers: ["name", "variable_name"],
  definitions,
  calls,
};
