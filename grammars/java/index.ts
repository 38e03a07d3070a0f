import wasm from "tree-sitter-java/tree-sitter-java.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";
import calls from "./calls.scm" with { type: "text" };
import definitions from "./definitions.scm" with { type: "text" };

export const java: Grammar = {
  id: "java",
  name: "Java",
  extensions: ["java"],
  wasm,
  family: "jvm",
  identifiers: ["identifier", "type_identifier"],
  definitions,
  calls,
};
