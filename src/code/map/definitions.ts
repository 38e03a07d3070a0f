// Parses a file with its grammar's queries, and turns their matches into definitions, nested and in order.
import { type Node, type Parser, Query, type QueryMatch } from "web-tree-sitter";
import { resource } from "../../runtime/resources.ts";
import { type Grammar, MAX_PARSE_MS } from "../syntax/languages.ts";
import { parserFor, withTree } from "../syntax/parser.ts";
import { type QualifiedName, splitName } from "./names.ts";
import {
  type AnnotatedText,
  type Annotation,
  afterAnnotations,
  annotate,
  bodilessSignatureOf,
  type SourceSpan,
  signatureOf,
  trimmedEnd,
  withAnnotations,
  withKeywords,
} from "./signature.ts";
import type { SkipReason, SourceLines } from "./source.ts";

export interface ParsedFile {
  grammar: Grammar;
  text: string;
  /** What the parser saw: `text` after the grammar's `prepare`. */
  prepared: string;
  root: Node;
  matches: QueryMatch[];
}

export type QueryKind = "definitions" | "calls";

/** Queries take quadratic time on deep trees, and lose count at 65,536 levels. Long `else if` chains stay below this. */
const MAX_TREE_DEPTH = 5000;

const compiledQueries = resource(() => new Map<string, Query>());

/**
 * The runtime has one thread that compiles WASM, and the first real parse keeps it busy optimising the parser for about
 * 200 ms. A query that has never run would wait behind that for its own first compilation.
 */
function warmUp(parser: Parser, query: Query): void {
  withTree(parser, 'f(a, "b");\nx.y = g(1);\n'.repeat(3), (root) => {
    for (let round = 0; round < 30; round++) query.matches(root);
  });
}

/** Compiling costs about the same for few patterns or many, so the calls share a query with the definitions. */
export async function queryFor(grammar: Grammar, queryKind: QueryKind): Promise<Query> {
  const parser = await parserFor(grammar);
  const source = queryKind === "calls" ? grammar.definitions + grammar.calls : grammar.definitions;
  const key = `${grammar.id} ${queryKind}`;
  const queries = compiledQueries.get();
  const known = queries.get(key);
  if (known) return known;
  const query = new Query(parser.language as NonNullable<Parser["language"]>, source);
  if (!queries.size) warmUp(parser, query);
  queries.set(key, query);
  return query;
}

/** To stay fast, it visits only the nodes that have enough descendants to reach the limit. */
function isTooDeep(root: Node): boolean {
  const pending = [{ node: root, depth: 0 }];
  for (const { node, depth } of pending) {
    if (depth > MAX_TREE_DEPTH) return true;
    if (depth + node.descendantCount <= MAX_TREE_DEPTH) continue;
    for (const child of node.namedChildren) pending.push({ node: child, depth: depth + 1 });
  }
  return false;
}

/** Gives what `read` makes of the parsed file, or the reason why the file is skipped. */
export async function parse<T>(
  grammar: Grammar,
  text: string,
  queryKind: QueryKind,
  read: (parsed: ParsedFile) => T | SkipReason,
): Promise<T | SkipReason> {
  const [parser, query] = [await parserFor(grammar), await queryFor(grammar, queryKind)];
  const deadline = performance.now() + MAX_PARSE_MS;
  const late = (): boolean => performance.now() > deadline;
  // Many grammars take a NUL for the end of the file, even inside a string.
  const prepared = (grammar.prepare?.(text) ?? text).replaceAll("\0", " ");
  const result = withTree(parser, prepared, (root) => {
    if (isTooDeep(root)) return "deep";
    const matches = query.matches(root, { progressCallback: late });
    return late() ? "slow" : read({ grammar, text, prepared, root, matches });
  });
  return result ?? "slow";
}

function captured(match: QueryMatch, name: string): Node | undefined {
  return match.captures.findLast((capture) => capture.name === name)?.node;
}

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

export type DefinitionKind = (typeof KINDS)[number];

export interface Definition extends QualifiedName {
  kind: DefinitionKind;
  signature: string;
  /** The first line, counting doc comments and decorators. */
  top: number;
  start: number;
  end: number;
  /** The index of the definition that holds this one, or -1. */
  parent: number;
}

/** A definition with its place in the text. */
export interface LocatedDefinition extends SourceSpan {
  definition: Definition;
  name: SourceSpan;
}

interface DefinitionMatch extends SourceSpan {
  kind: DefinitionKind;
  node: Node;
  name: Node;
  match: QueryMatch;
}

const MAX_NESTING = 100;
const isKind = (name: string): name is DefinitionKind => (KINDS as readonly string[]).includes(name);
const CALLABLE: DefinitionKind[] = ["function", "declaration", "prototype", "macro"];
/** Kinds that are left out inside a function. In C++ the local variable `Lock held(mutex);` parses as a prototype. */
const LOCAL: DefinitionKind[] = ["variable", "prototype"];

export const isFunctionLike = ({ kind }: Definition): boolean => kind === "function" || kind === "test";

/** False for an `impl` block or a test, which is named after something that is defined elsewhere. */
export const ownsName = ({ kind }: Definition): boolean => kind !== "extension" && kind !== "test";

export const spanOf = (node: Node): SourceSpan => ({ from: node.startIndex, to: node.endIndex });

/** Where several patterns match one name, or one function, the first pattern wins. */
function gather({ matches, text }: ParsedFile): { found: DefinitionMatch[]; annotated: AnnotatedText } {
  const byName = new Map<number, DefinitionMatch>();
  const wrappers = new Map<number, number>();
  const annotations: Annotation[] = [];
  for (const match of matches) {
    for (const { name: role, node } of match.captures) {
      if (role === "comment" || role === "decorator")
        annotations.push({ ...spanOf(node), isDecorator: role !== "comment" });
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
  for (const candidate of found)
    while (wrappers.has(candidate.from)) candidate.from = wrappers.get(candidate.from) as number;
  found.sort((a, b) => a.from - b.from || b.to - a.to || a.name.startIndex - b.name.startIndex);
  return { found, annotated: annotate(text, annotations) };
}

function signature(annotated: AnnotatedText, { kind, node, name, match, to }: DefinitionMatch, from: number): string {
  const body = captured(match, "body") ?? node.childForFieldName("body");
  const headEnd = captured(match, "head")?.endIndex ?? body?.startIndex ?? (CALLABLE.includes(kind) ? to : undefined);
  if (headEnd === undefined)
    return bodilessSignatureOf(annotated, { from, to: trimmedEnd(annotated.text, to) }, spanOf(name));
  return signatureOf(annotated, { from, to: headEnd });
}

export function locateDefinitions(parsed: ParsedFile, lines: SourceLines): LocatedDefinition[] | SkipReason {
  const { found, annotated } = gather(parsed);
  const textOf = (node: Node): string => parsed.text.slice(node.startIndex, node.endIndex);
  const located: LocatedDefinition[] = [];
  const open: number[] = [];
  for (const candidate of found) {
    // Names that share one declaration, as in `int a, b;`, are siblings.
    const holds = (outer: LocatedDefinition): boolean =>
      outer.to >= candidate.to && (outer.to > candidate.to || outer.from < candidate.from);
    while (open.length && !holds(located[open.at(-1) as number] as LocatedDefinition)) open.pop();
    if (open.length > MAX_NESTING) return "deep";
    const parent = open.at(-1) ?? -1;
    const outer = located[parent]?.definition;
    const isLocal = outer && (isFunctionLike(outer) || outer.kind === "variable");
    if (isLocal && LOCAL.includes(candidate.kind)) continue;

    const { owners, name } = splitName(textOf(candidate.name));
    const receiver = captured(candidate.match, "owner");
    if (receiver) owners.push(splitName(textOf(receiver)).name);
    const from = withKeywords(annotated, candidate.from);
    const start = afterAnnotations(annotated, from);
    const definition = {
      name,
      owners: outer && outer.kind !== "test" ? [...outer.owners, outer.name, ...owners] : owners,
      kind: candidate.kind,
      signature: signature(annotated, candidate, start),
      top: lines.at(withAnnotations(annotated, from)),
      start: lines.at(start),
      end: lines.at(Math.max(start, trimmedEnd(annotated.text, candidate.to) - 1)),
      parent,
    };
    open.push(located.push({ definition, from: candidate.from, to: candidate.to, name: spanOf(candidate.name) }) - 1);
  }
  return located;
}
