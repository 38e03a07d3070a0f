import wasm from "tree-sitter-scala/tree-sitter-scala.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";

export const scala: Grammar = {
  id: "scala",
  name: "Scala",
  extensions: ["scala", "sc", "sbt"],
  wasm,
};
