import wasm from "tree-sitter-c-sharp/tree-sitter-c_sharp.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";

export const csharp: Grammar = {
  id: "csharp",
  name: "C#",
  extensions: ["cs", "csx"],
  wasm,
};
