import wasm from "tree-sitter-rust/tree-sitter-rust.wasm" with { type: "file" };
import type { Grammar } from "../grammar.ts";
import calls from "./calls.scm" with { type: "text" };
import definitions from "./definitions.scm" with { type: "text" };

/** Macros that only wrap ordinary items, which the parser would leave as bare tokens. */
const WRAPPER = /^( *)(?:cfg_(?!if)\w+|pin_project|thread_local)! ?\{\r?$/;
/** A macro body that starts with a label is not a list of items. */
const LABEL = /^ *\w+: /;

function unwrapItems(text: string): string {
  const closers: string[] = [];
  const lines = text.split("\n").map((line, index, all) => {
    const indent = LABEL.test(all[index + 1] ?? "") ? undefined : WRAPPER.exec(line)?.[1];
    if (indent !== undefined) closers.push(`${indent}}`);
    else if (closers.length && line.trimEnd() === closers.at(-1)) closers.pop();
    else return line;
    return " ".repeat(line.length);
  });
  return closers.length ? text : lines.join("\n");
}

export const rust: Grammar = {
  id: "rust",
  name: "Rust",
  extensions: ["rs"],
  wasm,
  identifiers: ["identifier", "field_identifier", "type_identifier", "shorthand_field_identifier"],
  hidden: /^(struct|enum|type|trait|const|static) /,
  prepare: unwrapItems,
  definitions,
  calls,
};
