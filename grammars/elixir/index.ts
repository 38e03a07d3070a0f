import wasm from "tree-sitter-elixir/tree-sitter-elixir.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";

export const elixir: Grammar = {
  id: "elixir",
  name: "Elixir",
  extensions: ["ex", "exs"],
  wasm,
};
