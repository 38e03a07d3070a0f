import wasm from "@tree-sitter-grammars/tree-sitter-lua/tree-sitter-lua.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";
import calls from "./calls.scm" with { type: "text" };
import definitions from "./definitions.scm" with { type: "text" };

export const lua: Grammar = {
  id: "lua",
  name: "Lua",
  extensions: ["lua"],
  wasm,
  interpreters: ["lua", "luajit"],
  identifiers: ["identifier"],
  hidden: /^local /,
  definitions,
  calls,
};
