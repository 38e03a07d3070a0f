import wasm from "tree-sitter-php/tree-sitter-php.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";

export const php: Grammar = {
  id: "php",
  name: "PHP",
  extensions: ["php", "phtml"],
  wasm,
};
