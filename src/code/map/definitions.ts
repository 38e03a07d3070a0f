// Parses a file with its grammar's queries, and turns their matches into definitions, nested and in order.
import type { Language, Node } from "web-tree-sitter";
import { resource } from "../../runtime/resources.ts";
import type { Grammar } from "../syntax/languages.ts";
import { parserFor, withTree } from "../syntax/parser.ts";
import { childWith, type FlatTree, flatten, MISSING, startsOf } from "./flat-tree.ts";
import { type QualifiedName, splitName } from "./names.ts";
import { type Capture, compileQuery, findMatches, type Query, type QueryMatch } from "./query.ts";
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
  tree: FlatTree;
  matches: QueryMatch[];
}

export type QueryKind = "definitions" | "calls";

/** Finding the node at a place takes longer the deeper the tree is. Long `else if` chains stay below this. */
const MAX_TREE_DEPTH = 5000;

const compiledQueries = resource(() => new Map<string, Query>());
const identifierTypes = resource(() => new Map<Grammar, Uint8Array>());

/** The calls share a query with the definitions, so that the tree is searched once. */
export async function queryFor(grammar: Grammar, queryKind: QueryKind): Promise<Query> {
  const language = (await parserFor(grammar)).language as Language;
  const key = `${grammar.id} ${queryKind}`;
  const query =
    compiledQueries.get().get(key) ??
    compileQuery(language, queryKind === "calls" ? grammar.definitions + grammar.calls : grammar.definitions);
  compiledQueries.get().set(key, query);
  return query;
}

/** The offsets at which the nodes that are names start, in order. */
export function identifierStarts({ grammar, root, tree }: ParsedFile): number[] {
  const wanted =
    identifierTypes.get().get(grammar) ??
    Uint8Array.from(root.tree.language.types, (type) => Number(grammar.identifiers.includes(type)));
  identifierTypes.get().set(grammar, wanted);
  return startsOf(tree, wanted);
}

/** Gives what `read` makes of the parsed file, or the reason why the file is skipped. */
export async function parse<T>(
  grammar: Grammar,
  text: string,
  queryKind: QueryKind,
  read: (parsed: ParsedFile) => T | SkipReason,
): Promise<T | SkipReason> {
  const [parser, query] = [await parserFor(grammar), await queryFor(grammar, queryKind)];
  // Many grammars take a NUL for the end of the file, even inside a string.
  const prepared = (grammar.prepare?.(text) ?? text).replaceAll("\0", " ");
  const result = withTree(parser, prepared, (root) => {
    const tree = flatten(root);
    if (tree.depth > MAX_TREE_DEPTH) return "deep";
    return read({ grammar, text, prepared, root, tree, matches: findMatches(query, tree, prepared) });
  });
  return result ?? "slow";
}

function captured(match: QueryMatch, name: string): Capture | undefined {
  return match.captures.findLast((capture) => capture.name === name);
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
  whole: Capture;
  name: Capture;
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

/** Where several patterns match one name, or one function, the first pattern wins. */
function gather({ matches, text, tree }: ParsedFile): { found: DefinitionMatch[]; annotated: AnnotatedText } {
  const byName = new Map<number, DefinitionMatch>();
  const wrappers = new Map<number, number>();
  const annotations: Annotation[] = [];
  for (const match of matches) {
    for (const whole of match.captures) {
      const { name: role, from, to } = whole;
      if (role === "comment" || role === "decorator") annotations.push({ from, to, isDecorator: role !== "comment" });
      else if (role === "wrapper") wrappers.set((captured(match, "wrapped") as Capture).from, from);
      else if (isKind(role)) {
        const name = captured(match, "name") as Capture;
        const rival = byName.get(name.from);
        const isMissing = (tree.flags[name.node] as number) & MISSING;
        if (isMissing || (rival && rival.match.patternIndex <= match.patternIndex)) continue;
        byName.set(name.from, { kind: role, whole, name, match, from, to });
      }
    }
  }
  const functions = new Set<number>();
  const found = [...byName.values()]
    .sort((a, b) => a.match.patternIndex - b.match.patternIndex)
    .filter(({ kind, whole }) => kind !== "function" || (!functions.has(whole.node) && functions.add(whole.node)));
  for (const candidate of found)
    while (wrappers.has(candidate.from)) candidate.from = wrappers.get(candidate.from) as number;
  found.sort((a, b) => a.from - b.from || b.to - a.to || a.name.from - b.name.from);
  return { found, annotated: annotate(text, annotations) };
}

/** Where the head of a definition ends, unless it is one without a body, such as a constant. */
function headEndOf({ kind, whole, match, to }: DefinitionMatch, tree: FlatTree, bodyField: number): number | undefined {
  const marked = captured(match, "head")?.to ?? captured(match, "body")?.from;
  if (marked !== undefined) return marked;
  const body = childWith(tree, whole.node, bodyField);
  return body === undefined ? (CALLABLE.includes(kind) ? to : undefined) : tree.from[body];
}

function signature(annotated: AnnotatedText, { name, to }: DefinitionMatch, from: number, headEnd?: number): string {
  if (headEnd === undefined) return bodilessSignatureOf(annotated, { from, to: trimmedEnd(annotated.text, to) }, name);
  return signatureOf(annotated, { from, to: headEnd });
}

export function locateDefinitions(parsed: ParsedFile, lines: SourceLines): LocatedDefinition[] | SkipReason {
  const { found, annotated } = gather(parsed);
  const textOf = ({ from, to }: SourceSpan): string => parsed.text.slice(from, to);
  const bodyField = parsed.root.tree.language.fieldIdForName("body") ?? -1;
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
      signature: signature(annotated, candidate, start, headEndOf(candidate, parsed.tree, bodyField)),
      top: lines.at(withAnnotations(annotated, from)),
      start: lines.at(start),
      end: lines.at(Math.max(start, trimmedEnd(annotated.text, candidate.to) - 1)),
      parent,
    };
    const nameSpan = { from: candidate.name.from, to: candidate.name.to };
    open.push(located.push({ definition, from: candidate.from, to: candidate.to, name: nameSpan }) - 1);
  }
  return located;
}
