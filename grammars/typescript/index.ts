import wasm from "tree-sitter-typescript/tree-sitter-typescript.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";

export const typescript: Grammar = {
  id: "typescript",
  name: "TypeScript",
  extensions: ["ts", "mts", "cts"],
  wasm,
};
