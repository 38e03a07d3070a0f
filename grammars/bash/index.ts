import wasm from "tree-sitter-bash/tree-sitter-bash.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";
import calls from "./calls.scm" with { type: "text" };
import definitions from "./definitions.scm" with { type: "text" };

export const bash: Grammar = {
  id: "bash",
  name: "Bash",
  extensions: ["sh", "bash"],
  wasm,
  interpreters: ["sh", "bash", "dash"],
  identifiers: ["word", "variable_name"],
  definitions,
  calls,
};
