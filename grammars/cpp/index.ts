import wasm from "tree-sitter-cpp/tree-sitter-cpp.wasm" with { type: "file" };
import { c } from "../c/index.ts";
import type { Grammar } from "../grammar.ts";
import calls from "./calls.scm" with { type: "text" };
import definitions from "./definitions.scm" with { type: "text" };

export const cpp: Grammar = {
  ...c,
  id: "cpp",
  name: "C++",
  extensions: ["cpp", "cc", "cxx", "c++", "h", "hpp", "hh", "hxx", "h++", "ipp", "inl", "tpp", "cppm"],
  wasm,
  identifiers: [...c.identifiers, "namespace_identifier", "operator_name", "destructor_name"],
  definitions: definitions + c.definitions,
  calls: c.calls + calls,
};
