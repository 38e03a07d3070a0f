import wasm from "@tree-sitter-grammars/tree-sitter-zig/tree-sitter-zig.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";
import calls from "./calls.scm" with { type: "text" };
import definitions from "./definitions.scm" with { type: "text" };

export const zig: Grammar = {
  id: "zig",
  name: "Zig",
  extensions: ["zig"],
  wasm,
  identifiers: ["identifier"],
  definitions,
  calls,
};
