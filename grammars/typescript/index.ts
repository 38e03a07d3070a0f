import wasm from "tree-sitter-typescript/tree-sitter-typescript.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";
import sharedCalls from "../javascript/calls.scm" with { type: "text" };
import { javascript } from "../javascript/index.ts";
import shared from "../javascript/shared.scm" with { type: "text" };
import calls from "./calls.scm" with { type: "text" };
import definitions from "./definitions.scm" with { type: "text" };

/** Without a semicolon, the grammar takes the `<T>` that opens a call signature for more of the type above it. */
function separateCallSignatures(text: string): string {
  return text.replace(/((?<!=)>\r?\n(?:[ \t]*(?:\/\/.*|\/?\*.*)?\r?\n){0,50}[ \t]*)[ \t](?=<)/g, "$1;");
}

export const typescript: Grammar = {
  id: "typescript",
  name: "TypeScript",
  extensions: ["ts", "mts", "cts"],
  wasm,
  family: javascript.id,
  identifiers: [...javascript.identifiers, "type_identifier"],
  prepare: separateCallSignatures,
  definitions: shared + definitions,
  calls: sharedCalls + calls,
};
