// Finds the keys and list items of JSON, YAML and TOML, with their lines.
import { type Node as JsonNode, parseTree } from "jsonc-parser";
import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";
import { isMap, isNode, isScalar, isSeq, parseAllDocuments } from "yaml";
import { serveJobs } from "../../runtime/worker.ts";
import type { Section } from "./sections.ts";

/** Adds the section between two offsets of the text, and gives its index. */
type AddSection = (name: string, from: number, to: number, parent: number) => number;

function jsonKeys(text: string, add: AddSection): void {
  const visit = ({ type, children = [] }: JsonNode, parent: number): void => {
    for (const [index, child] of children.entries()) {
      const [key, value] = type === "object" ? (child.children ?? []) : [undefined, child];
      const own = add(String(key?.value ?? index), child.offset, child.offset + child.length, parent);
      if (value) visit(value, own);
    }
  };
  const root = parseTree(text, [], { allowTrailingComma: true });
  if (root) visit(root, -1);
}

function yamlKeys(text: string, add: AddSection): void {
  const visit = (node: unknown, parent: number): void => {
    const items = isMap(node) ? node.items : isSeq(node) ? node.items.map((value) => ({ key: undefined, value })) : [];
    for (const [index, { key, value }] of items.entries()) {
      const ranges = [key, value].flatMap((part) => (isNode(part) && part.range ? [part.range] : []));
      const [first, last] = [ranges[0], ranges.at(-1)];
      if (!first || !last || (key && !isScalar(key))) continue;
      visit(value, add(isScalar(key) ? (key.source ?? String(key.value)) : String(index), first[0], last[1], parent));
    }
  };
  // Looking for duplicate keys takes quadratic time.
  const documents = parseAllDocuments(text, { uniqueKeys: false, prettyErrors: false });
  for (const [index, { contents }] of documents.entries()) {
    if (!contents) continue;
    visit(contents, documents.length > 1 ? add(String(index), contents.range[0], contents.range[1], -1) : -1);
  }
}

function tomlKeys(text: string, add: AddSection): void {
  const visit = (node: AST.TOMLKeyValue | AST.TOMLTable, parent: number): void => {
    const isTable = node.type === "TOMLTable";
    const own = add((isTable ? node.resolvedKey : getStaticTOMLValue(node.key)).join("."), ...node.range, parent);
    const inside = isTable ? node.body : node.value.type === "TOMLInlineTable" ? node.value.body : [];
    for (const child of inside) visit(child, own);
  };
  try {
    for (const node of parseTOML(text, { tomlVersion: "1.1" }).body[0].body) visit(node, -1);
  } catch (error) {
    throw error instanceof ParseError ? new Error(`line ${error.lineNumber} is not valid TOML`) : error;
  }
}

const READERS = { json: jsonKeys, yaml: yamlKeys, toml: tomlKeys };
export type KeyFormat = keyof typeof READERS;

function keys({ format, text }: { format: KeyFormat; text: string }): Section[] {
  const lineAt = new Uint32Array(text.length + 1);
  for (let from = 0, line = 1; from <= text.length; line++) {
    const next = text.indexOf("\n", from) + 1 || text.length + 1;
    lineAt.fill(line, from, next);
    from = next;
  }
  const sections: Section[] = [];
  READERS[format](text, (name, from, to, parent) => {
    let last = Math.min(to, text.length) - 1;
    while (last > from && /\s/.test(text[last] as string)) last--;
    const [start = 1, end = start] = [lineAt[from], lineAt[Math.max(from, last)]];
    return sections.push({ name, start, end, parent }) - 1;
  });
  return sections;
}

const jobs = { keys };
export type KeyJobs = typeof jobs;
serveJobs(jobs);
