import wasm from "tree-sitter-cpp/tree-sitter-cpp.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";

export const cpp: Grammar = {
  id: "cpp",
  name: "C++",
  extensions: ["cpp", "cc", "cxx", "c++", "h", "hpp", "hh", "hxx", "h++", "ipp", "inl", "tpp", "cppm"],
  wasm,
};
