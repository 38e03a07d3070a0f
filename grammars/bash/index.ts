import wasm from "tree-sitter-bash/tree-sitter-bash.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";

export const bash: Grammar = {
  id: "bash",
  name: "Bash",
  extensions: ["sh", "bash"],
  wasm,
};
