import wasm from "tree-sitter-javascript/tree-sitter-javascript.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";

export const javascript: Grammar = {
  id: "javascript",
  name: "JavaScript",
  extensions: ["js", "mjs", "cjs", "jsx"],
  wasm,
};
