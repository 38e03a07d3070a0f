import wasm from "tree-sitter-java/tree-sitter-java.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";

export const java: Grammar = {
  id: "java",
  name: "Java",
  extensions: ["java"],
  wasm,
};
