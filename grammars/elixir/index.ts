import wasm from "tree-sitter-elixir/tree-sitter-elixir.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";
import calls from "./calls.scm" with { type: "text" };
import definitions from "./definitions.scm" with { type: "text" };

export const elixir: Grammar = {
  id: "elixir",
  name: "Elixir",
  extensions: ["ex", "exs"],
  wasm,
  interpreters: ["elixir"],
  identifiers: ["identifier", "alias", "keyword"],
  hidden: /^def\w*p /,
  definitions,
  calls,
};
