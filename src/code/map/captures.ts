// Parses a text and runs its grammar's queries, within the time that one file may take.
import { type Node, Query, type QueryMatch } from "web-tree-sitter";
import type { Grammar } from "../syntax/languages.ts";
import { MAX_PARSE_MS } from "../syntax/limits.ts";
import { parserFor, withTree } from "../syntax/parser.ts";
import type { Skip } from "./skips.ts";

export interface Parsed {
  grammar: Grammar;
  text: string;
  /** What the parser saw: `text` after the grammar's `prepare`. */
  prepared: string;
  root: Node;
  matches: QueryMatch[];
}

export type Wanted = "definitions" | "calls";

/** Queries take quadratic time on deep trees, and lose count at 65,536 levels. Long `else if` chains stay below this. */
const MAX_TREE_DEPTH = 5000;

const queries = new Map<string, Query>();

/** Compiling costs about the same for few patterns or many, so the calls share a query with the definitions. */
export async function queryFor(grammar: Grammar, wanted: Wanted): Promise<Query> {
  const { language } = await parserFor(grammar);
  const source = wanted === "calls" ? grammar.definitions + grammar.calls : grammar.definitions;
  const key = `${grammar.id} ${wanted}`;
  const query = queries.get(key) ?? new Query(language as NonNullable<typeof language>, source);
  queries.set(key, query);
  return query;
}

/** Enters only the nodes with enough descendants to reach the limit. */
function isTooDeep(root: Node): boolean {
  const pending = [{ node: root, depth: 0 }];
  for (const { node, depth } of pending) {
    if (depth > MAX_TREE_DEPTH) return true;
    if (depth + node.descendantCount <= MAX_TREE_DEPTH) continue;
    for (const child of node.namedChildren) pending.push({ node: child, depth: depth + 1 });
  }
  return false;
}

export async function parse<T>(
  grammar: Grammar,
  text: string,
  wanted: Wanted,
  read: (parsed: Parsed) => T | Skip,
): Promise<T | Skip> {
  const [parser, query] = [await parserFor(grammar), await queryFor(grammar, wanted)];
  const deadline = performance.now() + MAX_PARSE_MS;
  const late = (): boolean => performance.now() > deadline;
  const prepared = grammar.prepare?.(text) ?? text;
  const result = withTree(parser, prepared, (root) => {
    if (isTooDeep(root)) return "deep";
    const matches = query.matches(root, { progressCallback: late });
    return late() ? "slow" : read({ grammar, text, prepared, root, matches });
  });
  return result ?? "slow";
}

export function captured(match: QueryMatch, name: string): Node | undefined {
  return match.captures.findLast((capture) => capture.name === name)?.node;
}
