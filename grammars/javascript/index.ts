import wasm from "tree-sitter-javascript/tree-sitter-javascript.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";
import calls from "./calls.scm" with { type: "text" };
import definitions from "./definitions.scm" with { type: "text" };
import jsxCalls from "./jsx-calls.scm" with { type: "text" };
import shared from "./shared.scm" with { type: "text" };

export const javascript: Grammar = {
  id: "javascript",
  name: "JavaScript",
  extensions: ["js", "mjs", "cjs", "jsx"],
  wasm,
  interpreters: ["node", "bun"],
  identifiers: [
    "identifier",
    "property_identifier",
    "private_property_identifier",
    "shorthand_property_identifier",
    "shorthand_property_identifier_pattern",
  ],
  definitions: shared + definitions,
  calls: calls + jsxCalls,
};
