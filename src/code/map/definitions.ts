// Turns a query's matches into a file's definitions, nested and in order.
import type { Node, QueryMatch } from "web-tree-sitter";
import { captured, type Parsed } from "./captures.ts";
import type { Lines } from "./lines.ts";
import { type QualifiedName, splitName } from "./names.ts";
import {
  type Aside,
  afterAsides,
  type Layout,
  layoutOf,
  type Span,
  signatureOf,
  summaryOf,
  trimmedEnd,
  withAsides,
  withKeywords,
} from "./signature.ts";
import type { Skip } from "./skips.ts";

const KINDS = [
  "module",
  "type",
  "extension",
  "function",
  "test",
  "declaration",
  "prototype",
  "macro",
  "variable",
  "field",
] as const;

export type Kind = (typeof KINDS)[number];

export interface Definition extends QualifiedName {
  kind: Kind;
  signature: string;
  /** The first line, counting doc comments and decorators. */
  top: number;
  start: number;
  end: number;
  /** The index of the definition that holds this one, or -1. */
  parent: number;
}

/** A definition with its place in the text. */
export interface Placed extends Span {
  definition: Definition;
  name: Span;
}

interface Found extends Span {
  kind: Kind;
  node: Node;
  name: Node;
  match: QueryMatch;
}

const MAX_NESTING = 100;
const isKind = (name: string): name is Kind => (KINDS as readonly string[]).includes(name);
const CALLABLE: Kind[] = ["function", "declaration", "prototype", "macro"];
/** Inside a function these are its own business. In C++, `Lock held(mutex);` reads as a prototype. */
const LOCAL: Kind[] = ["variable", "prototype"];

export const hasCode = ({ kind }: Definition): boolean => kind === "function" || kind === "test";

/** An `impl` block or a test only bears the name of what it is about. */
export const ownsName = ({ kind }: Definition): boolean => kind !== "extension" && kind !== "test";

export const spanOf = (node: Node): Span => ({ from: node.startIndex, to: node.endIndex });

/** Where several patterns match one name, or one function, the first pattern wins. */
function gather({ matches, text }: Parsed): { found: Found[]; layout: Layout } {
  const byName = new Map<number, Found>();
  const wrappers = new Map<number, number>();
  const asides: Aside[] = [];
  for (const match of matches) {
    for (const { name: role, node } of match.captures) {
      if (role === "comment" || role === "decorator") asides.push({ ...spanOf(node), isDecorator: role !== "comment" });
      else if (role === "wrapper") wrappers.set((captured(match, "wrapped") as Node).startIndex, node.startIndex);
      else if (isKind(role)) {
        const name = captured(match, "name") as Node;
        const rival = byName.get(name.startIndex);
        if (name.isMissing || (rival && rival.match.patternIndex <= match.patternIndex)) continue;
        byName.set(name.startIndex, { kind: role, node, name, match, ...spanOf(node) });
      }
    }
  }
  const functions = new Set<number>();
  const found = [...byName.values()]
    .sort((a, b) => a.match.patternIndex - b.match.patternIndex)
    .filter(({ kind, node }) => kind !== "function" || (!functions.has(node.id) && functions.add(node.id)));
  for (const entry of found) while (wrappers.has(entry.from)) entry.from = wrappers.get(entry.from) as number;
  found.sort((a, b) => a.from - b.from || b.to - a.to || a.name.startIndex - b.name.startIndex);
  return { found, layout: layoutOf(text, asides) };
}

function signature(layout: Layout, { kind, node, name, match, to }: Found, from: number): string {
  const body = captured(match, "body") ?? node.childForFieldName("body");
  const headEnd = captured(match, "head")?.endIndex ?? body?.startIndex ?? (CALLABLE.includes(kind) ? to : undefined);
  if (headEnd === undefined) return summaryOf(layout, { from, to: trimmedEnd(layout.text, to) }, spanOf(name));
  return signatureOf(layout, { from, to: headEnd });
}

export function placeDefinitions(parsed: Parsed, lines: Lines): Placed[] | Skip {
  const { found, layout } = gather(parsed);
  const textOf = (node: Node): string => parsed.text.slice(node.startIndex, node.endIndex);
  const placed: Placed[] = [];
  const open: number[] = [];
  for (const entry of found) {
    // Names that share one declaration, as in `int a, b;`, are siblings.
    const holds = (outer: Placed): boolean => outer.to >= entry.to && (outer.to > entry.to || outer.from < entry.from);
    while (open.length && !holds(placed[open.at(-1) as number] as Placed)) open.pop();
    if (open.length > MAX_NESTING) return "deep";
    const parent = open.at(-1) ?? -1;
    const outer = placed[parent]?.definition;
    const isLocal = outer && (hasCode(outer) || outer.kind === "variable");
    if (isLocal && LOCAL.includes(entry.kind)) continue;

    const { owners, name } = splitName(textOf(entry.name));
    const receiver = captured(entry.match, "owner");
    if (receiver) owners.push(splitName(textOf(receiver)).name);
    const from = withKeywords(layout, entry.from);
    const start = afterAsides(layout, from);
    const definition = {
      name,
      owners: outer && outer.kind !== "test" ? [...outer.owners, outer.name, ...owners] : owners,
      kind: entry.kind,
      signature: signature(layout, entry, start),
      top: lines.at(withAsides(layout, from)),
      start: lines.at(start),
      end: lines.at(Math.max(start, trimmedEnd(layout.text, entry.to) - 1)),
      parent,
    };
    open.push(placed.push({ definition, from: entry.from, to: entry.to, name: spanOf(entry.name) }) - 1);
  }
  return placed;
}
