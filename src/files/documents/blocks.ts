// Writes anydoc's model of a document as plain Markdown. The library's own Markdown escapes `_` and marks bold runs,
// after which a search would miss words and a secret would no longer be recognised.
import type { Block, Document, Inline, List, Table } from "@firecrawl/anydoc-wasm";
import { MERGED_LEFT, MERGED_UP, onOneLine, type TextWriter, tableRow } from "./text.ts";

/** What the library would drop is put into the file as a paragraph of this character and a number, and replaced here. */
export const INSERT_MARK = "\u{f8f0}";
const INSERT = new RegExp(`${INSERT_MARK}(\\d+);`, "g");

export interface Insert {
  lines: string[];
  /** The first line is the marker of a slide. */
  startsPart?: boolean;
}

export interface BlockOptions {
  inserts: Insert[];
  /** In a presentation, the library gives speaker notes as quotes. */
  hasSpeakerNotes: boolean;
  /** In a workbook, it gives sheets' names as headings. */
  hasSheets: boolean;
}

const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

function roman(number: number): string {
  const [letters, value] = ROMAN.find(([, worth]) => worth <= number) ?? [];
  return value && number < 4000 ? letters + roman(number - value) : number ? String(number) : "";
}

function listMarker({ marker, start }: List, index: number): string {
  if (marker === "bullet") return "-";
  const number = start + index;
  const letter = number >= 1 && number <= 26 ? String.fromCharCode(96 + number) : String(number);
  const label = marker === "decimal" ? String(number) : marker.endsWith("Roman") ? roman(number) : letter;
  return `${marker.startsWith("upper") ? label.toUpperCase() : label}.`;
}

const hanging = (first: string, lines: string[]): string[] =>
  lines.map((line, index) => (index ? " ".repeat(first.length) : first) + line);

export function writeBlocks(out: TextWriter, { blocks, notes }: Document, options: BlockOptions): void {
  const noteNumbers = new Map(notes.map(({ id }, index) => [id, index + 1]));

  /** The library repeats a frame that also holds a picture of itself, so each insert is written only once. */
  const unwritten = new Set(options.inserts.keys());
  const insertText = (index: number): string =>
    (unwritten.delete(index) && options.inserts[index]?.lines.join("\n")) || "";

  function inlineText(inline: Inline): string {
    switch (inline.kind) {
      case "link": {
        const [label, target] = [textOf(inline.content), inline.target];
        const isWorthShowing = target?.kind === "external" && !target.value.includes(label.trim());
        return isWorthShowing ? `[${label}](${target.value})` : label;
      }
      case "image":
        return inline.alt?.trim() ? `[image: ${onOneLine(inline.alt)}]` : "[image]";
      case "noteRef":
        return `[^${noteNumbers.get(inline.noteId ?? "") ?? "?"}]`;
      case "lineBreak":
        return "\n";
      case "math":
        return `$${inline.text}$`;
      case "checkbox":
        return inline.checked ? "[x]" : "[ ]";
      default:
        return inline.text ?? "";
    }
  }

  /** Struck text is marked, since it reads as its opposite. A word in several runs stays whole. */
  function textOf(inlines: Inline[] = []): string {
    const isStruck = (at: number): boolean => Boolean(inlines[at]?.style?.strike);
    const edge = (at: number, beside: number): string => (isStruck(at) && !isStruck(beside) ? "~~" : "");
    return inlines.map((inline, at) => edge(at, at - 1) + inlineText(inline) + edge(at, at + 1)).join("");
  }

  function tableLines({ grid, kind }: Table): string[] {
    const rows = grid.map((row) => row.map(({ cell }) => linesOfAll(cell?.blocks)));
    if (kind === "layout") return rows.flat(2);
    return rows.flatMap((row, at) => {
      const shown = (lines: string[], column: number): string => {
        const { originRow = at, originCol = column } = grid[at]?.[column] ?? {};
        if (lines.length || !rows[originRow]?.[originCol]?.length) return lines.join("\n");
        return originRow < at ? MERGED_UP : MERGED_LEFT;
      };
      return row.some((cell) => cell.length) ? tableRow(row.map(shown)) : [];
    });
  }

  function linesOf(block: Block): string[] {
    const { kind, list, table, text = "" } = block;
    if (list) {
      return list.items.flatMap((item, at) =>
        hanging(`${item.markerLabel ?? listMarker(list, at)} `, linesOfAll(item.blocks)),
      );
    }
    if (table) return tableLines(table);
    if (kind === "codeBlock") return [`\`\`\`${block.lang ?? ""}`, ...text.trimEnd().split(/\r?\n/), "```"];
    if (kind === "math") return [`$$${text}$$`];
    if (kind === "blockQuote") {
      const quoted = linesOfAll(block.blocks);
      return options.hasSpeakerNotes ? ["[speaker notes]", ...quoted] : quoted.map((line) => `> ${line}`);
    }
    const filled = textOf(block.content).replace(INSERT, (_, index) => insertText(Number(index)));
    return filled.split(/[\r\n]/).flatMap((line) => line.trimEnd() || []);
  }

  function linesOfAll(inner: Block[] = []): string[] {
    return inner.flatMap(linesOf);
  }

  let [previous, sheets]: [Block | undefined, number] = [undefined, 0];
  for (const block of blocks) {
    const lines = linesOf(block);
    if (!lines.length) continue;
    const [mark] = textOf(block.content).matchAll(INSERT);
    const insert = mark && options.inserts[Number(mark[1])];
    const title = lines.join(" ").trim();
    if (insert?.startsPart) out.part(lines.join("\n"));
    else if (block.kind === "heading" && options.hasSheets) out.part(`[sheet ${++sheets}: ${title}]`, { name: title });
    else if (block.kind === "heading" && !(insert && insert.lines.length > 1)) {
      out.heading(title, block.level ?? 1);
      out.write(`${"#".repeat(block.level ?? 1)} ${title}`);
    } else out.write((block.table && previous?.table ? "\n" : "") + lines.join("\n"));
    previous = block;
  }
  for (const [index, note] of notes.entries()) out.write(`[^${index + 1}]: ${linesOfAll(note.blocks).join("\n")}`);
}
