import wasm from "@tree-sitter-grammars/tree-sitter-zig/tree-sitter-zig.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";

export const zig: Grammar = {
  id: "zig",
  name: "Zig",
  extensions: ["zig"],
  wasm,
};
