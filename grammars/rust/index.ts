import wasm from "tree-sitter-rust/tree-sitter-rust.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";

export const rust: Grammar = {
  id: "rust",
  name: "Rust",
  extensions: ["rs"],
  wasm,
};
