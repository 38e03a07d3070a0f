// Copies a syntax tree out of the parser's memory into arrays. Tree-sitter's cursor takes several times as long for each
// walk, and its binding makes an object of every node that it returns.
//
// The offsets here are those of `TSLanguage` in tree-sitter's parser.h and of `Subtree` in its subtree.h, for 32-bit WASM.
// The second is private to the pinned version, so test/codemap/queries.test.ts holds the copy against the library's view.
import type { Language, Node } from "web-tree-sitter";
import { resource } from "../../runtime/resources.ts";
import { parserMemory } from "../syntax/parser.ts";

/** A node is an index into these arrays. The root is 0, and each node is directly followed by its descendants. */
export interface FlatTree {
  /** As `Language.idForNodeType` gives them. */
  types: Uint16Array;
  /** As `Language.fieldIdForName` gives them, or 0. */
  fields: Uint16Array;
  /** `NAMED` and `MISSING`. */
  flags: Uint8Array;
  /** Offsets in the text. */
  from: Int32Array;
  to: Int32Array;
  /** The first node after its descendants, which is its next sibling if it has one. */
  after: Int32Array;
  depth: number;
}

export const [NAMED, MISSING] = [1, 2];
export const ERROR_TYPE = 0xffff;

/** What a grammar says of its symbols, and of each child of each production, at `production * longest + child`. */
interface GrammarTables {
  longest: number;
  aliases: Uint16Array;
  fields: Uint16Array;
  publicTypes: Uint16Array;
  /** Three bytes for each symbol, of which the second says that it is named. */
  metadata: Uint8Array;
}

/** In words of 4 bytes. */
const LANGUAGE = {
  symbolCount: 1,
  aliasCount: 2,
  productionCount: 7,
  fieldCount: 8,
  longest: 9,
  fieldSlices: 16,
  fieldEntries: 17,
  metadata: 18,
  publicTypes: 19,
  aliases: 21,
};
/** In words of 4 bytes. The children lie just before their parent, in slots of two words. */
const [PADDING, SIZE, CHILD_COUNT, SYMBOL, BITS, PRODUCTION] = [1, 4, 9, 10, 11, 16];
/** A small leaf is held in its slot, with the same bits one place higher but for the last. */
const [VISIBLE_BIT, NAMED_BIT, EXTRA_BIT, MISSING_BIT, SMALL_MISSING_BIT] = [1, 2, 4, 512, 32];

const knownTables = resource(() => new Map<Language, GrammarTables>());

function readTables(language: Language): GrammarTables {
  const { buffer } = parserMemory();
  const header = new Uint32Array(buffer, (language as unknown as number[])[0], LANGUAGE.aliases + 1);
  const read = (name: keyof typeof LANGUAGE): number => header[LANGUAGE[name]] as number;
  const symbols = read("symbolCount") + read("aliasCount");
  const [productions, longest] = [read("productionCount"), read("longest") & 0xffff];
  const fields = new Uint16Array(productions * longest);
  const slices = new Uint16Array(buffer, read("fieldSlices"), read("fieldCount") && 2 * productions);
  // An entry is a field, and then a byte each for its child and for whether it comes from inside that child.
  const entries = new Uint16Array(buffer, read("fieldEntries"));
  for (let production = 0; 2 * production < slices.length; production++) {
    const first = slices[2 * production] as number;
    for (let entry = first; entry < first + (slices[2 * production + 1] as number); entry++) {
      const child = entries[2 * entry + 1] as number;
      if (child < 256) fields[production * longest + child] ||= entries[2 * entry] as number;
    }
  }
  return {
    longest,
    fields,
    aliases: new Uint16Array(buffer, read("aliases"), productions * longest).slice(),
    publicTypes: new Uint16Array(buffer, read("publicTypes"), symbols).slice(),
    metadata: new Uint8Array(buffer, read("metadata"), 3 * symbols).slice(),
  };
}

function tablesOf(language: Language): GrammarTables {
  const tables = knownTables.get().get(language) ?? readTables(language);
  knownTables.get().set(language, tables);
  return tables;
}

/** Most trees fit into this. Fresh memory for each would cost more than filling it. */
const sharedBuffer = resource(() => new ArrayBuffer(2 ** 20));
const BYTES_PER_NODE = 17;

function emptyTree(count: number): FlatTree {
  const size = count * BYTES_PER_NODE;
  const buffer = size <= sharedBuffer.get().byteLength ? sharedBuffer.get() : new ArrayBuffer(size);
  return {
    from: new Int32Array(buffer, 0, count),
    to: new Int32Array(buffer, 4 * count, count),
    after: new Int32Array(buffer, 8 * count, count),
    types: new Uint16Array(buffer, 12 * count, count),
    fields: new Uint16Array(buffer, 14 * count, count),
    flags: new Uint8Array(buffer, 16 * count, count),
    depth: 0,
  };
}

/**
 * The copy is valid only until the next call. Like the library, it leaves out the nodes of hidden rules, whose children
 * take their place and their field.
 */
export function flatten(root: Node): FlatTree {
  const { longest, aliases, fields: childFields, publicTypes, metadata } = tablesOf(root.tree.language);
  const tree = emptyTree(root.descendantCount);
  const { types, fields, flags, from, to, after } = tree;
  const words = new Int32Array(parserMemory().buffer);
  // The state of the loop over one node's children. `rule` is the next child's place in the tables, or -1.
  let [slot, end, rule, outerField, parent] = [root.id >>> 2, (root.id >>> 2) + 2, -1, 0, -1];
  const stack: number[] = [];
  let [top, count, depth, bytes] = [0, 0, 0, 0];
  for (;;) {
    if (slot === end) {
      if (parent >= 0) {
        after[parent] = count;
        depth--;
      }
      if (!top) return tree;
      parent = stack[--top] as number;
      outerField = stack[--top] as number;
      rule = stack[--top] as number;
      end = stack[--top] as number;
      slot = stack[--top] as number;
      continue;
    }
    const head = words[slot] as number;
    const tail = words[slot + 1] as number;
    slot += 2;
    const isSmall = head & 1;
    const at = head >>> 2;
    const bits = isSmall
      ? ((head >>> 1) & 7) | (head & SMALL_MISSING_BIT && MISSING_BIT)
      : (words[at + BITS] as number);
    const start = bytes + (isSmall ? (tail >>> 16) & 0xff : (words[at + PADDING] as number));
    const size = isSmall ? tail >>> 24 : (words[at + SIZE] as number);
    const children = isSmall ? 0 : (words[at + CHILD_COUNT] as number);
    // Comments and the like are no part of a production.
    const place = rule < 0 || bits & EXTRA_BIT ? -1 : rule++;
    const alias = place < 0 ? 0 : (aliases[place] as number);
    const field = (place < 0 ? 0 : (childFields[place] as number)) || outerField;
    const isVisible = alias > 0 || (bits & VISIBLE_BIT) > 0 || count === 0;
    if (isVisible) {
      const symbol = alias || (isSmall ? (head >>> 8) & 0xff : (words[at + SYMBOL] as number) & 0xffff);
      const isNamed = alias ? metadata[3 * alias + 1] : bits & NAMED_BIT;
      types[count] = symbol === ERROR_TYPE ? symbol : (publicTypes[symbol] as number);
      fields[count] = field;
      flags[count] = (isNamed ? NAMED : 0) | (bits & MISSING_BIT ? MISSING : 0);
      // The text is parsed as UTF-16.
      from[count] = start >>> 1;
      to[count] = (start + size) >>> 1;
      after[count] = ++count;
      if (depth > tree.depth) tree.depth = depth;
    }
    if (!children) {
      bytes = start + size;
      continue;
    }
    // After the last child of a hidden node there is nothing to come back for.
    if (slot < end || parent >= 0) {
      stack[top++] = slot;
      stack[top++] = end;
      stack[top++] = rule;
      stack[top++] = outerField;
      stack[top++] = parent;
    }
    const production = (words[at + PRODUCTION] as number) >>> 16;
    slot = at - 2 * children;
    end = at;
    rule = production ? production * longest : -1;
    outerField = isVisible ? 0 : field;
    parent = isVisible ? count - 1 : -1;
    if (isVisible) depth++;
  }
}

/** The first child that has the field. */
export function childWith({ fields, after }: FlatTree, node: number, field: number): number | undefined {
  for (let child = node + 1; child < (after[node] as number); child = after[child] as number)
    if (fields[child] === field) return child;
  return undefined;
}

/** Where the nodes of some types start, in order. `wanted` has a 1 at each of those types. */
export function startsOf({ types, from }: FlatTree, wanted: Uint8Array): number[] {
  const starts: number[] = [];
  for (let node = 0; node < types.length; node++) if (wanted[types[node] as number]) starts.push(from[node] as number);
  return starts;
}
