import wasm from "tree-sitter-c-sharp/tree-sitter-c_sharp.wasm" with { type: "file" };
import { blankSplitConditionals, onlyCode } from "../c/conditionals.ts";
import type { Grammar } from "../grammar.ts";
import calls from "./calls.scm" with { type: "text" };
import definitions from "./definitions.scm" with { type: "text" };

export const csharp: Grammar = {
  id: "csharp",
  name: "C#",
  extensions: ["cs", "csx"],
  wasm,
  identifiers: ["identifier"],
  prepare: blankSplitConditionals,
  onlyCode,
  definitions,
  calls,
};
