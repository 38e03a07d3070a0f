// Outlines Markdown by its headings, and JSON, YAML and TOML by their keys, and finds what `#name` means in them.
import { basename } from "node:path";
import { messageOf, Refusal } from "../../runtime/refusal.ts";
import { offload } from "../../runtime/worker.ts";
import { brief } from "../../text/strings.ts";
import { mebibytes } from "../../text/wording.ts";
import type { Definition } from "../map/definitions.ts";
import { syntaxOf } from "../syntax/detect.ts";
import type { KeyFormat, KeyJobs } from "./keys.worker.ts";
import { markdownHeadings } from "./markdown.ts";
import { findHeading, findKey, type Section, sectionsUnder, someNames, upperLevels } from "./sections.ts";

export type OutlineFormat = KeyFormat | "markdown";

const MAX_KEYED_CHARACTERS = 8 * 2 ** 20;
const DEADLINE_MS = 15_000;
/** An outline of keys goes as deep as this many rows allow. */
const KEY_ROWS = 120;
const KEY_FORMATS: Record<string, KeyFormat> = { json: "json", jsonc: "json", yaml: "yaml", toml: "toml" };

const inWorker = offload<KeyJobs>("code/outlines/keys.worker.ts");

export function outlineFormatOf(path: string): OutlineFormat | undefined {
  return /\.(md|mdx|mdc|markdown|[qr]md)$/i.test(path) ? "markdown" : KEY_FORMATS[syntaxOf(path, "") ?? ""];
}

async function sectionsOf(path: string, format: OutlineFormat, text: string): Promise<Section[]> {
  if (format === "markdown") {
    const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
    return sectionsUnder(markdownHeadings(lines), lines.length);
  }
  const noOutline = (why: string): Refusal =>
    new Refusal(`${basename(path)} cannot be outlined: ${why}. Read it by line range.`);
  if (text.length > MAX_KEYED_CHARACTERS) throw noOutline(`it is over ${mebibytes(MAX_KEYED_CHARACTERS)}`);
  return inWorker("keys", { format, text }, DEADLINE_MS).catch((error) => {
    throw noOutline(messageOf(error));
  });
}

/** The sections that `asked` names, in file order. It is refused if there is none. */
export async function findSection(
  path: string,
  format: OutlineFormat,
  text: string,
  asked: string,
  redact: (text: string) => string,
): Promise<Section[]> {
  const sections = await sectionsOf(path, format, text);
  const [find, noun] = format === "markdown" ? [findHeading, "heading"] : [findKey, "key"];
  const found = find(sections, asked);
  if (found.length) return found;
  throw new Refusal(`No such ${noun}. ${sections.length ? `It has ${someNames(sections, redact)}` : "It has none"}.`);
}

/** The chosen sections, without those whose parent is not chosen. */
function subset(sections: Section[], chosen: number[]): Section[] {
  const newIndex = new Map([[-1, -1]]);
  return chosen.flatMap((index) => {
    const section = sections[index] as Section;
    const parent = newIndex.get(section.parent);
    if (parent === undefined) return [];
    newIndex.set(index, newIndex.size - 1);
    return { ...section, parent };
  });
}

/** Leaves out a list's one-line items, and keys on the only line of the key around them. */
function mainKeys(all: Section[]): Section[] {
  const isWorthARow = (index: number): boolean => {
    const { name, start, end, parent } = all[index] as Section;
    return !(start === end && /^\d+$/.test(name)) && (parent < 0 || all[parent]?.start !== all[parent]?.end);
  };
  const keys = subset(all, [...all.keys()].filter(isWorthARow));
  return subset(keys, upperLevels(keys, KEY_ROWS));
}

/** The code map's rows for a file of one of these formats. Values are left out. */
export async function outlineSections(
  path: string,
  format: OutlineFormat,
  text: string,
  redact: (text: string) => string,
): Promise<Definition[]> {
  const all = await sectionsOf(path, format, text);
  return (format === "markdown" ? all : mainKeys(all)).map((section) => {
    const signature = brief(redact(section.name), 160);
    return { ...section, owners: [], kind: "field", signature, top: section.start };
  });
}
