// Prepares a user's SVG for drawing.
import { xmlText } from "./draw.ts";
import { MAX_IMAGE_BYTES } from "./limits.ts";

const NAMED_ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
const PROLOG_PART = /\s*(?:<\?[\s\S]*?\?>|<!--[\s\S]*?-->|<!DOCTYPE[^[>]*(?:\[[\s\S]*?\]\s*)?>)/iy;
const ROOT = /\s*<(?:[\w-]+:)?svg(?=[\s>/]|$)/y;

/** Where the root element's name ends, if that element is `svg`. */
function rootEnd(text: string): number | undefined {
  let at = 0;
  for (PROLOG_PART.lastIndex = 0; PROLOG_PART.test(text); ) at = PROLOG_PART.lastIndex;
  ROOT.lastIndex = at;
  return ROOT.test(text) ? ROOT.lastIndex : undefined;
}

/** The text of an SVG, decoded as XML specifies: by its BOM, else its declaration. Undefined for any other file. */
export function svgSource(bytes: Buffer): string | undefined {
  const head = bytes.toString("latin1", 0, 200);
  const bom = { "\xff\xfe": "utf-16le", "\xfe\xff": "utf-16be" }[head.slice(0, 2)];
  const declared = /^<\?xml[^>]*encoding=["'](?!utf)([\w-]+)/i.exec(head)?.[1];
  const text = new TextDecoder((bom ?? declared) as Bun.Encoding).decode(bytes).trimStart();
  return rootEnd(text) === undefined ? undefined : text;
}

/** The characters that a stretch of markup shows. */
function shownText(markup: string, entities: Map<string, string>): string {
  const expand = (whole: string, name: string): string => {
    const code = name.startsWith("#") ? Number(`0${name.slice(1)}`) : Number.NaN;
    return code <= 0x10ffff ? String.fromCodePoint(code) : (entities.get(name) ?? whole);
  };
  return markup
    .replace(/<!\[CDATA\[|\]\]>|<[^<>]*>/g, "")
    .replace(/&(#?[\w.-]+);/g, expand)
    .replace(/\s/g, " ");
}

/**
 * Redacts the text that the SVG displays, not its markup, since tags may split a secret. All `text` elements are
 * redacted together as the lines of one document, since a private key spans several.
 */
function redactTexts(svg: string, redact: (text: string) => string): string {
  const declared = [...svg.slice(0, rootEnd(svg)).matchAll(/<!ENTITY\s+([\w.-]+)\s+(["'])([^<]*?)\2/g)];
  const entities = new Map(Object.entries(NAMED_ENTITIES));
  // However often they are used, entities cannot make the text longer than the largest image.
  const longest = (3 * MAX_IMAGE_BYTES) / svg.length;
  for (const [, name = "", , value = ""] of declared) entities.set(name, value.slice(0, longest));
  const parts = svg.split(/(<\/?(?:[\w-]+:)?text(?:\s[^<>]*)?>)/);
  const inside = [...parts.keys()].filter((at) => at % 2 === 0 && /^<[^/].*[^/]>$/s.test(parts[at - 1] ?? ""));
  // A `tspan` with its own vertical position starts a new line.
  const lines = inside.map((at) => (parts[at] ?? "").split(/(?=<tspan\s(?:[^<>]*\s)?d?y=)/));
  const shown = lines.map((own) => own.map((line) => shownText(line, entities)));
  const redacted = redact(shown.flat().join("\n")).split("\n").values();
  for (const [index, at] of inside.entries()) {
    const rewritten = lines[index]?.map((line, row) => {
      const safe = redacted.next().value ?? "";
      if (safe === shown[index]?.[row]) return line;
      const tags = line.match(/<\/?[a-z][^<>]*>/gi) ?? [];
      const lead = line.startsWith("<tspan") ? tags.shift() : "";
      return lead + xmlText(safe) + tags.join("");
    });
    parts[at] = rewritten?.join("") ?? "";
  }
  return parts.join("");
}

export function prepareSvg(source: string, redact: (text: string) => string): { svg: string; notes: string[] } {
  const notes: string[] = [];
  // resvg's WASM build takes every generic family for the default one.
  let svg = redactTexts(source, redact).replace(
    /\b(font(?:-family)?\s*[:=][^;{}<>=]{0,300}?)(?<![\w-])monospace\b/g,
    "$1DejaVu Sans Mono",
  );
  if (!svg.includes("http://www.w3.org/2000/svg")) {
    const at = rootEnd(svg);
    svg = `${svg.slice(0, at)} xmlns="http://www.w3.org/2000/svg"${svg.slice(at)}`;
    notes.push("It has no xmlns attribute, so a browser would not show it as a file.");
  }
  if (/<(?:image|use|feImage)\s[^<>]*href=["'](?!#|data:)/.test(svg)) {
    notes.push("What it links to outside itself is not loaded.");
  }
  if (svg.includes("<foreignObject")) notes.push("The HTML in its foreignObject elements is not drawn.");
  return { svg, notes };
}

/** The pictures that an SVG carries in itself. */
export function embeddedImages(svg: string): Buffer[] {
  const found = svg.matchAll(/data:[\w/+.-]*;base64,([^"')<>]*)/g);
  return Array.from(found, ([, data = ""]) => Buffer.from(data.replace(/&#\w+;/g, ""), "base64"));
}
