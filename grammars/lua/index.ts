import wasm from "@tree-sitter-grammars/tree-sitter-lua/tree-sitter-lua.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";

export const lua: Grammar = {
  id: "lua",
  name: "Lua",
  extensions: ["lua"],
  wasm,
};
