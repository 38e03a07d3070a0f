import wasm from "tree-sitter-c/tree-sitter-c.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";
import { blankAnnotations } from "./annotations.ts";
import calls from "./calls.scm" with { type: "text" };
import { blankSplitConditionals, onlyCode } from "./conditionals.ts";
import definitions from "./definitions.scm" with { type: "text" };

export const c: Grammar = {
  id: "c",
  name: "C",
  extensions: ["c"],
  wasm,
  family: "c",
  identifiers: ["identifier", "field_identifier", "type_identifier", "primitive_type"],
  unparsed: ["preproc_arg"],
  prepare: (text) => blankSplitConditionals(blankAnnotations(text)),
  onlyCode,
  hidden: /^static (?!inline)/,
  definitions,
  calls,
};
