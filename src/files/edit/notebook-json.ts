// Reads the edited text of a notebook back into cells, and changes only the JSON of the cells that changed.
import { randomBytes } from "node:crypto";
import { type Node as JsonNode, parseTree } from "jsonc-parser";
import { Refusal } from "../../runtime/refusal.ts";
import { brief, linesWithEnds } from "../../text/strings.ts";
import {
  type Notebook,
  type NotebookCell,
  OUTPUT_PREFIX,
  RESERVED_LINE,
  sourceOf,
  strictJson,
} from "../documents/notebook.ts";
import { chomp } from "../lines.ts";
import { applySplices, type Splice } from "../splice.ts";

interface ShownCell {
  type: string;
  /** The number in its marker, which a new cell need not have. */
  number?: number;
  source: string;
}

/** How the file lays out its JSON, so that new parts look like the rest. */
interface JsonLayout {
  indent: string;
  lineEnd: string;
  /** It writes characters outside ASCII as escapes. */
  isAscii: boolean;
}

const MARKER = /^# %%(?: \[(\w+)\])?(?: cell (\d+))?\s*$/;
const COMPARED_PAIRS = 250_000;
const CELL_TYPES = ["code", "markdown", "raw"];
export const MARKER_ADVICE = 'Start each cell with a line "# %% [code]" or "# %% [markdown]"';

export const EMPTY_NOTEBOOK = '{\n "cells": [],\n "metadata": {},\n "nbformat": 4,\n "nbformat_minor": 5\n}\n';

export const startsWithCell = (text: string): boolean => /^\s*# %%(?: |\r?$)/m.exec(text)?.index === 0;

/** Reads the edited text back into cells. `before` is the text that was edited. */
function cellsIn(text: string, before: string, notebook: Notebook): ShownCell[] {
  const outputs = new Set(before.split("\n").flatMap((line) => (line.startsWith(OUTPUT_PREFIX) ? line.trimEnd() : [])));
  const cells: (Omit<ShownCell, "source"> & { lines: string[] })[] = [];
  for (const line of chomp(text).split("\n")) {
    const isReserved = RESERVED_LINE.test(line);
    if (!isReserved || line.startsWith("\\")) {
      if (!cells.length && line.trim())
        throw new Refusal(`The notebook's text must start with a cell. ${MARKER_ADVICE}.`);
      cells.at(-1)?.lines.push(isReserved ? line.slice(1) : line);
    } else if (line.startsWith("# %%")) {
      const [marker, type = "code", number] = MARKER.exec(line) ?? [];
      if (!marker || !(CELL_TYPES.includes(type) || notebook.cells.some((cell) => cell.cell_type === type))) {
        throw new Refusal(
          `A line that starts with "# %%" is no cell's marker. ${MARKER_ADVICE}, or put \\ before the line.`,
        );
      }
      cells.push({ type, number: number ? Number(number) : undefined, lines: [] });
    } else if (!outputs.has(line.trimEnd())) {
      throw new Refusal(
        `Lines that start with ${brief(OUTPUT_PREFIX)} are outputs, which only running a cell changes. Edit the source.`,
      );
    }
  }
  return cells.map(({ lines, ...cell }) => ({ ...cell, source: lines.join("\n") }));
}

const withoutBlankEnd = (source: string): string => source.slice(0, source.search(/(?<!\n)\n*$/));

const wordsOf = (source: string): Set<string> => new Set(source.match(/[\p{L}\p{N}_]+/gu));

/** Pairs of a new and an old cell of one type that share at least half their words, the most alike first. */
function similarCells(cells: [number, ShownCell][], old: [number, NotebookCell][]): [number, number][] {
  if (cells.length * old.length > COMPARED_PAIRS) return [];
  const olds = old.map(([index, cell]) => ({ index, type: cell.cell_type, words: wordsOf(sourceOf(cell)) }));
  const pairs = cells.flatMap(([at, { type, source }]) => {
    const own = wordsOf(source);
    return olds.flatMap(({ index, words, type: oldType }) => {
      const share = oldType === type ? (2 * own.intersection(words).size) / (own.size + words.size) : 0;
      return share >= 0.5 ? { at, index, share } : [];
    });
  });
  return pairs.sort((a, b) => b.share - a.share).map(({ at, index }) => [at, index]);
}

/**
 * For each cell of the edited text, the index of the cell that it was. Unchanged source tells first. A changed cell is
 * known by the number in its marker, or by its words where a model has dropped, repeated or shifted the numbers.
 */
function originsOf(cells: ShownCell[], old: NotebookCell[]): (number | undefined)[] {
  const keyOf = (type: string, source: string): string => `${type}\n${withoutBlankEnd(source)}`;
  const oldKeys = old.map((cell) => keyOf(cell.cell_type, sourceOf(cell)));
  const byKey = Map.groupBy(old.keys(), (index) => oldKeys[index]);
  const free = new Set(old.keys());
  const origins: (number | undefined)[] = cells.map(() => undefined);
  function match(candidatesFor: (cell: ShownCell, key: string, numbered: number) => number[]): void {
    for (const [at, cell] of cells.entries()) {
      if (origins[at] !== undefined) continue;
      const found = candidatesFor(cell, keyOf(cell.type, cell.source), (cell.number ?? 0) - 1);
      origins[at] = found.find((index) => free.delete(index));
    }
  }
  match((_, key, numbered) => (oldKeys[numbered] === key ? [numbered] : []));
  match(({ source }, key) => (source.trim() ? (byKey.get(key) ?? []) : []));
  const hasShifted = cells.length !== old.length || origins.some((origin, at) => (origin ?? at) !== at);
  const isRenumbered = hasShifted && cells.every(({ number }, at) => number === at + 1);
  const byNumber = Map.groupBy(cells, ({ number }) => number);
  if (!isRenumbered) match(({ number }, _, numbered) => (byNumber.get(number)?.length === 1 ? [numbered] : []));
  const unmatched = [...cells.entries()].filter(([at]) => origins[at] === undefined);
  const unclaimed = [...old.entries()].filter(([index]) => free.has(index));
  for (const [at, index] of similarCells(unmatched, unclaimed)) {
    if (origins[at] === undefined && free.delete(index)) origins[at] = index;
  }
  match((_, __, numbered) => [numbered]);
  return origins;
}

function layoutOf(json: string): JsonLayout {
  const [, lineEnd = "", indent = ""] = /^\ufeff?\s*\{(\r?\n)([ \t]*)/.exec(json) ?? [];
  return { indent, lineEnd, isAscii: !/[^\0-\x7f\ufeff]/.test(json) && /(?<!\\)\\u(?!00[0-7])[\da-f]{4}/i.test(json) };
}

/** `value` as JSON for a place `depth` levels deep. */
function written(value: unknown, depth: number, { indent, lineEnd, isAscii }: JsonLayout): string {
  const text = JSON.stringify(value, null, indent).replaceAll("\n", lineEnd + indent.repeat(depth));
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return isAscii ? text.replace(/[^\0-\x7f]/g, escaped) : text;
}

/** A cell as nbformat writes it, with its keys in order. Only code has outputs, and only the others have attachments. */
function cellValue({ type, source }: ShownCell, old: object): object {
  const own =
    type === "code"
      ? { execution_count: null, outputs: [], attachments: undefined }
      : { execution_count: undefined, outputs: undefined };
  const cell = { metadata: {}, ...old, ...own, cell_type: type, source: linesWithEnds(source) };
  return Object.fromEntries(Object.entries(cell).sort(([a], [b]) => (a < b ? -1 : 1)));
}

const textAt = (json: string, { offset, length }: JsonNode): string => json.slice(offset, offset + length);

/** Of two members with one name, as after a careless merge, Jupyter reads the last. */
const memberOf = ({ children }: JsonNode, name: string): JsonNode | undefined =>
  children?.findLast((member) => member.children?.[0]?.value === name)?.children?.[1];

/** The cell's JSON with a new source and no outputs. Lines that stay keep their spelling. */
function withSource(json: string, node: JsonNode, cell: NotebookCell, source: string, layout: JsonLayout): string {
  const field = (name: string): JsonNode | undefined => memberOf(node, name);
  const stored = /\r\n/.test([cell.source].flat().join("")) ? source.replaceAll("\n", "\r\n") : source;
  const spellings = new Map(field("source")?.children?.map((line) => [line.value, textAt(json, line)]));
  const items = linesWithEnds(stored).map((line) => spellings.get(line) ?? written(line, 0, layout));
  const breakAt = (depth: number): string => layout.lineEnd + layout.indent.repeat(depth);
  const list = items.length ? `[${items.map((item) => breakAt(4) + item).join(",")}${breakAt(3)}]` : "[]";
  const values = {
    source: typeof cell.source === "string" ? written(stored, 0, layout) : list,
    outputs: "[]",
    execution_count: "null",
  };
  const splices = Object.entries(values).flatMap(([name, text]): Splice[] => {
    const value = field(name);
    return value ? [{ start: value.offset - node.offset, end: value.offset - node.offset + value.length, text }] : [];
  });
  return applySplices(
    textAt(json, node),
    splices.sort((a, b) => a.start - b.start),
  );
}

export interface NotebookChange {
  json: string;
  /** The cells, by their new numbers, that lost their outputs. */
  cleared: number[];
}

/** The notebook's JSON after its text has changed from `before` to `after`. */
export function changeNotebook(json: string, notebook: Notebook, before: string, after: string): NotebookChange {
  const cells = cellsIn(after, before, notebook);
  const origins = originsOf(cells, notebook.cells);
  const layout = layoutOf(json);
  const list = memberOf(parseTree(strictJson(json)) as JsonNode, "cells") as JsonNode;
  const nodes = list.children ?? [];
  const hasIds = notebook.nbformat > 4 || (notebook.nbformat_minor ?? 0) >= 5;
  const cleared: number[] = [];
  const texts = cells.map((cell, at) => {
    const [old, node] = [notebook.cells[origins[at] ?? -1], nodes[origins[at] ?? -1]];
    // Blank lines that were put before the next marker only set the cells apart.
    const was = old ? sourceOf(old) : "";
    const blankEnd = Math.min(...[was, cell.source].map((text) => text.length - withoutBlankEnd(text).length));
    const source = withoutBlankEnd(cell.source) + "\n".repeat(blankEnd);
    if (!old || !node)
      return written(cellValue({ ...cell, source }, hasIds ? { id: randomBytes(4).toString("hex") } : {}), 2, layout);
    const isSameType = old.cell_type === cell.type;
    if (isSameType && source === was) return textAt(json, node);
    if (old.outputs?.length) cleared.push(at + 1);
    const isPatchable = isSameType && old.source !== undefined && old.source !== null;
    return isPatchable
      ? withSource(json, node, old, source, layout)
      : written(cellValue({ ...cell, source }, old), 2, layout);
  });
  const [start, end] = [list.offset + 1, list.offset + list.length - 1];
  const endOf = (node: JsonNode): number => node.offset + node.length;
  const [first, last] = [nodes[0], nodes.at(-1)];
  const opening = first ? json.slice(start, first.offset) : layout.lineEnd + layout.indent.repeat(2);
  const closing = last ? json.slice(endOf(last), end) : layout.lineEnd + layout.indent;
  const separatorBefore = (at: number): string => {
    const [previous, node] = [nodes[at - 1], nodes[at]];
    return !at ? opening : previous && node ? json.slice(endOf(previous), node.offset) : `,${opening}`;
  };
  const inside = texts.map((text, at) => separatorBefore(at) + text).join("");
  return { json: json.slice(0, start) + (inside && inside + closing) + json.slice(end), cleared };
}
