import wasm from "@tree-sitter-grammars/tree-sitter-kotlin/tree-sitter-kotlin.wasm" with { type: "file" };
import { onlyCode } from "../c/conditionals.ts";
import type { Grammar } from "../grammar.ts";
import calls from "./calls.scm" with { type: "text" };
import definitions from "./definitions.scm" with { type: "text" };

const LATE_CONSTRUCTOR =
  /(\bclass \w+(?:<.{1,200}>)?)((?:\s+(?:@\w+(?:\(.*\))?|\/\/.*(?=\r?\n)|[a-z]+)){0,8}?\s+)(?=constructor\b)/g;

/** The grammar ends a class at its line's end even if the primary constructor comes next, and then loses the body. */
const joinConstructors = (text: string): string =>
  text.replace(LATE_CONSTRUCTOR, (_, head: string, gap: string) => head + " ".repeat(gap.length));

export const kotlin: Grammar = {
  id: "kotlin",
  name: "Kotlin",
  extensions: ["kt", "kts"],
  wasm,
  family: "jvm",
  identifiers: ["identifier"],
  prepare: joinConstructors,
  onlyCode,
  definitions,
  calls,
};
