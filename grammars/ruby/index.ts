import wasm from "tree-sitter-ruby/tree-sitter-ruby.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";

export const ruby: Grammar = {
  id: "ruby",
  name: "Ruby",
  extensions: ["rb", "rake", "gemspec", "ru"],
  wasm,
};
