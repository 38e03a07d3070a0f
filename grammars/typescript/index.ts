import wasm from "tree-sitter-typescript/tree-sitter-typescript.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";
import sharedCalls from "../javascript/calls.scm" with { type: "text" };
import { javascript } from "../javascript/index.ts";
import shared from "../javascript/shared.scm" with { type: "text" };
import calls from "./calls.scm" with { type: "text" };
import definitions from "./definitions.scm" with { type: "text" };

export const typescript: Grammar = {
  id: "typescript",
  name: "TypeScript",
  extensions: ["ts", "mts", "cts"],
  wasm,
  family: javascript.id,
  identifiers: [...javascript.identifiers, "type_identifier"],
  definitions: shared + definitions,
  calls: sharedCalls + calls,
};
