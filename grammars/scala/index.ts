import wasm from "tree-sitter-scala/tree-sitter-scala.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";
import calls from "./calls.scm" with { type: "text" };
import definitions from "./definitions.scm" with { type: "text" };

export const scala: Grammar = {
  id: "scala",
  name: "Scala",
  extensions: ["scala", "sc", "sbt"],
  wasm,
  family: "jvm",
  identifiers: ["identifier", "type_identifier", "operator_identifier"],
  definitions,
  calls,
};
