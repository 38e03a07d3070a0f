// Reads the part of tree-sitter's query language that the grammars use, and matches it on a flat tree. The library's own
// engine analyses the whole parse table before its first match, which takes up to 300 ms for each grammar and worker.
import type { Language } from "web-tree-sitter";
import { childWith, ERROR_TYPE, type FlatTree, NAMED } from "./flat-tree.ts";
import type { SourceSpan } from "./signature.ts";

export interface Capture extends SourceSpan {
  name: string;
  node: number;
}

export interface QueryMatch {
  /** Counted from the top of the query. */
  patternIndex: number;
  captures: Capture[];
}

interface NodePattern {
  /** A node type, `ANY` or `ANY_NAMED`. */
  type: number;
  field: number;
  absentFields: number[];
  captures: string[];
  children: Step[];
}

/** One child in a pattern, or the pattern's root. */
interface Step {
  alternatives: NodePattern[];
  isOptional: boolean;
  /** No named node may lie between it and the step before, or its parent's start. */
  isAdjacent: boolean;
  /** No named sibling may follow it. */
  isLast: boolean;
}

interface Predicate {
  capture: string;
  accepts(text: string): boolean;
}

/** By the type of their root. */
export type Query = ({ patternIndex: number; root: NodePattern; predicates: Predicate[] }[] | undefined)[];

const [ANY, ANY_NAMED] = [-1, -2];
const TOKEN = /;.*|"(?:\\.|[^"\\])*"|#[\w-]+\?|[@!]?\w+:?|\S/g;

const unquote = (token: string): string => JSON.parse(token);

function predicateOf([operator, capture = "", ...quoted]: string[]): Predicate {
  const [, negated, kind] = /^#(not-)?(eq|any-of|match)\?$/.exec(operator ?? "") ?? [];
  if (!kind) throw new Error(`a query has the unknown predicate ${operator}`);
  const values = quoted.map(unquote);
  const pattern = kind === "match" ? new RegExp(values[0] as string) : undefined;
  return { capture: capture.slice(1), accepts: (text) => (pattern?.test(text) ?? values.includes(text)) === !negated };
}

export function compileQuery(language: Language, source: string): Query {
  const tokens = (source.match(TOKEN) ?? []).filter((token) => !token.startsWith(";")).reverse();
  const peek = (): string => tokens.at(-1) ?? "";
  const accept = (token: string): boolean => peek() === token && Boolean(tokens.pop());
  const fail = (what: string): never => {
    throw new Error(`a query has ${what} before: ${tokens.slice(-8).reverse().join(" ")}`);
  };
  const fieldOf = (name: string): number => language.fieldIdForName(name) ?? fail(`the unknown field ${name}`);
  const nodeOf = (type: number): NodePattern => ({ type, field: 0, absentFields: [], captures: [], children: [] });
  let predicates: Predicate[] = [];

  function typeOf(name: string, isNamed: boolean): number {
    const type = language.idForNodeType(name, isNamed);
    return type && language.nodeTypeIsVisible(type) ? type : fail(`the unknown or hidden node ${name}`);
  }

  /** Reads up to the closing parenthesis. */
  function readChildren(node: NodePattern): NodePattern {
    let isAdjacent = false;
    while (!accept(")")) {
      if (accept(".")) isAdjacent = true;
      else if (peek().startsWith("!")) node.absentFields.push(fieldOf((tokens.pop() as string).slice(1)));
      else if (tokens.at(-2)?.startsWith("#") && accept("("))
        predicates.push(predicateOf(tokens.splice(tokens.lastIndexOf(")")).slice(1).reverse()));
      else {
        node.children.push({ ...readStep(), isAdjacent });
        isAdjacent = false;
      }
    }
    if (isAdjacent) (node.children.at(-1) ?? fail("a lone anchor")).isLast = true;
    return node;
  }

  function readAlternatives(): NodePattern[] {
    if (accept("_")) return [nodeOf(ANY)];
    if (peek().startsWith('"')) return [nodeOf(typeOf(unquote(tokens.pop() as string), false))];
    if (accept("[")) {
      const alternatives: NodePattern[] = [];
      while (!accept("]")) alternatives.push(...readStep().alternatives);
      return alternatives;
    }
    if (!accept("(")) fail("unsupported syntax");
    if (accept("_")) return [readChildren(nodeOf(ANY_NAMED))];
    if (/^\w/.test(peek())) return [readChildren(nodeOf(typeOf(tokens.pop() as string, true)))];
    // Parentheses that only join a pattern to its predicates.
    const [only, second] = readChildren(nodeOf(ANY)).children;
    return only && !second ? only.alternatives : fail("a group of siblings");
  }

  function readStep(): Step {
    const field = peek().endsWith(":") ? fieldOf((tokens.pop() as string).slice(0, -1)) : 0;
    const [alternatives, isOptional] = [readAlternatives(), accept("?")];
    const captures: string[] = [];
    while (peek().startsWith("@")) captures.push((tokens.pop() as string).slice(1));
    for (const node of alternatives) {
      node.field ||= field;
      node.captures.push(...captures);
    }
    return { alternatives, isOptional, isAdjacent: false, isLast: false };
  }

  const query: Query = [];
  for (let patternIndex = 0; tokens.length; patternIndex++) {
    predicates = [];
    for (const root of readStep().alternatives) {
      if (root.type < 0) fail("a wildcard as a pattern's root");
      query[root.type] = [...(query[root.type] ?? []), { patternIndex, root, predicates }];
    }
  }
  return query;
}

/** Each way in which something matches, as its captures. */
type Ways = readonly Capture[][];

const NO_WAY: Ways = [];
const ONE_WAY: Ways = [[]];

function fits(tree: FlatTree, { type, field, absentFields }: NodePattern, node: number): boolean {
  if (field && tree.fields[node] !== field) return false;
  if (type >= 0 ? tree.types[node] !== type : tree.types[node] === ERROR_TYPE) return false;
  if (type === ANY_NAMED && !((tree.flags[node] as number) & NAMED)) return false;
  for (const absent of absentFields) if (childWith(tree, node, absent) !== undefined) return false;
  return true;
}

function hasNamed({ flags, after }: FlatTree, first: number, end: number): boolean {
  for (let node = first; node < end; node = after[node] as number) if ((flags[node] as number) & NAMED) return true;
  return false;
}

function matchNode(tree: FlatTree, pattern: NodePattern, node: number): Ways {
  if (!fits(tree, pattern, node)) return NO_WAY;
  const ways = matchSiblings(tree, pattern.children, 0, node + 1, tree.after[node] as number);
  if (!ways.length || !pattern.captures.length) return ways;
  const [from, to] = [tree.from[node] as number, tree.to[node] as number];
  const own = pattern.captures.map((name) => ({ name, node, from, to }));
  return ways.map((inner) => own.concat(inner));
}

/** Matches the steps from `index` on with the siblings from `first` up to `end`. */
function matchSiblings(tree: FlatTree, steps: Step[], index: number, first: number, end: number): Ways {
  if (index === steps.length) return ONE_WAY;
  const { alternatives, isOptional, isAdjacent, isLast } = steps[index] as Step;
  let found: Capture[][] | undefined;
  for (let node = first; node < end; node = tree.after[node] as number) {
    const next = tree.after[node] as number;
    for (const pattern of alternatives) {
      const ways = matchNode(tree, pattern, node);
      if (!ways.length || (isLast && hasNamed(tree, next, end))) continue;
      for (const rest of matchSiblings(tree, steps, index + 1, next, end)) {
        found ??= [];
        for (const way of ways) found.push(rest.length ? way.concat(rest) : way);
      }
    }
    if (isAdjacent && (tree.flags[node] as number) & NAMED) break;
  }
  return found ?? (isOptional ? matchSiblings(tree, steps, index + 1, first, end) : NO_WAY);
}

/** In the order of their roots. `text` is what was parsed. */
export function findMatches(query: Query, tree: FlatTree, text: string): QueryMatch[] {
  const holds = ({ capture, accepts }: Predicate, captures: Capture[]): boolean =>
    captures.every(({ name, from, to }) => name !== capture || accepts(text.slice(from, to)));
  const matches: QueryMatch[] = [];
  for (let node = 0; node < tree.types.length; node++) {
    const patterns = query[tree.types[node] as number];
    if (!patterns) continue;
    for (const { patternIndex, root, predicates } of patterns)
      for (const captures of matchNode(tree, root, node))
        if (predicates.every((predicate) => holds(predicate, captures))) matches.push({ patternIndex, captures });
  }
  return matches;
}
