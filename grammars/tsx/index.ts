import wasm from "tree-sitter-typescript/tree-sitter-tsx.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";
import jsxCalls from "../javascript/jsx-calls.scm" with { type: "text" };
import { typescript } from "../typescript/index.ts";

export const tsx: Grammar = {
  ...typescript,
  id: "tsx",
  name: "TSX",
  extensions: ["tsx"],
  wasm,
  // Here a line that opens with `<` is an element.
  prepare: undefined,
  calls: typescript.calls + jsxCalls,
};
