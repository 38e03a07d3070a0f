import wasm from "tree-sitter-ruby/tree-sitter-ruby.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";
import calls from "./calls.scm" with { type: "text" };
import definitions from "./definitions.scm" with { type: "text" };

export const ruby: Grammar = {
  id: "ruby",
  name: "Ruby",
  extensions: ["rb", "rake", "gemspec", "ru"],
  wasm,
  fileNames: ["Rakefile", "Gemfile"],
  interpreters: ["ruby"],
  identifiers: [
    "identifier",
    "constant",
    "setter",
    "simple_symbol",
    "instance_variable",
    "class_variable",
    "global_variable",
  ],
  definitions,
  calls,
};
