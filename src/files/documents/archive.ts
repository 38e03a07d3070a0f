// The zip archive that holds an Office, OpenDocument or EPUB file: its parts, their XML, and the links between them.
import { posix } from "node:path";
import { unzipSync, zipSync } from "fflate";
import { Refusal } from "../../runtime/refusal.ts";
import { mebibytes } from "../../text/wording.ts";
import { MAX_UNPACKED_BYTES } from "./limits.ts";

export interface XmlElement {
  name: string;
  attributes: Record<string, string>;
  children: (XmlElement | string)[];
}

export interface PartLink {
  id: string;
  /** The last word of the relationship's type, such as `chart`. */
  type: string;
  /** The name of the part that it leads to. */
  part: string;
}

export interface Archive {
  names: string[];
  /** Empty for a part that is missing. */
  text(name: string): string;
  /** Nothing for a part that is missing or is not well-formed. */
  xml(name: string): XmlElement | undefined;
  /** The links from a part to others, or with `""` those from the package. */
  links(name: string): PartLink[];
  rewrite(name: string, change: (text: string) => string): void;
  /** The archive as it is now, without its pictures. */
  pack(): Uint8Array;
}

const MEDIA =
  /\.(png|jpe?g|gif|bmp|tiff?|[ew]m[fz]|webp|wdp|svg|m[p4][34av]|mov|avi|wm[av]|wav|ogg|[ot]tf|odttf|woff2?|fntdata)$/i;

export const parseXml = (text: string): XmlElement => Bun.XML.parse(text, { compact: false }) as XmlElement;

/** Programs choose their own namespace prefixes, so names are compared without them. */
export const localName = (name: string): string => name.slice(name.indexOf(":") + 1);

const isElement = (child: XmlElement | string): child is XmlElement => typeof child !== "string" && "name" in child;

export const elementsIn = (parent: XmlElement | undefined): XmlElement[] => parent?.children.filter(isElement) ?? [];

export const childNamed = (parent: XmlElement | undefined, name: string): XmlElement | undefined =>
  parent?.children.find((child): child is XmlElement => isElement(child) && localName(child.name) === name);

/** The outermost elements of that name, at any depth. */
export const findAll = (parent: XmlElement | undefined, name: string): XmlElement[] =>
  elementsIn(parent).flatMap((child) => (localName(child.name) === name ? child : findAll(child, name)));

export const textIn = (element: XmlElement | undefined): string =>
  element?.children?.map((child) => (typeof child === "string" ? child : textIn(child))).join("") ?? "";

/** An element named `tab` also stands for a tab stop, among a paragraph's properties. */
function wordsIn(element: XmlElement): string {
  const name = localName(element.name);
  if (name === "t") return textIn(element);
  if (name === "pPr" || name === "Fallback") return "";
  const spelled = { tab: " ", ptab: " ", br: "\n", cr: "\n", noBreakHyphen: "-" }[name];
  return spelled ?? (name === "p" ? "\n" : "") + elementsIn(element).map(wordsIn).join("");
}

/** The text of Word's or DrawingML's paragraphs, a line for each. */
export const paragraphsIn = (element: XmlElement | undefined): string =>
  findAll(element, "p").map(wordsIn).join("").trim();

/** The value of an attribute that has a namespace prefix. */
export const prefixedAttribute = ({ attributes }: XmlElement, name: string): string | undefined =>
  Object.entries(attributes).find(([key]) => key.endsWith(`:${name}`))?.[1];

function unpack(bytes: Uint8Array): Record<string, Uint8Array> {
  let size = 0;
  try {
    // The first pass only adds up the sizes. An entry cannot unpack to more than the size that it declares.
    unzipSync(bytes, {
      filter({ name, originalSize }) {
        if (!MEDIA.test(name)) size += originalSize;
        return false;
      },
    });
    if (size <= MAX_UNPACKED_BYTES) return unzipSync(bytes, { filter: ({ name }) => !MEDIA.test(name) });
  } catch {
    throw new Refusal("it is damaged or cut short");
  }
  throw new Refusal(`it unpacks to over ${mebibytes(MAX_UNPACKED_BYTES)}`);
}

export function openArchive(bytes: Uint8Array): Archive {
  // Some programs write backslashes, and the names of an Office file's parts ignore case.
  const parts = new Map(Object.entries(unpack(bytes)).map(([name, data]) => [name.replaceAll("\\", "/"), data]));
  const spellings = new Map([...parts.keys()].map((name) => [name.toLowerCase(), name]));
  const spelled = (name: string): string => spellings.get(name.toLowerCase()) ?? name;
  const isWide = (data?: Uint8Array): boolean => data?.[0] === 0xff && data[1] === 0xfe;
  function text(name: string): string {
    const data = parts.get(spelled(name));
    return new TextDecoder(isWide(data) ? "utf-16" : "utf-8").decode(data);
  }
  function xml(name: string): XmlElement | undefined {
    try {
      return parseXml(text(name));
    } catch {
      return undefined;
    }
  }
  function links(name: string): PartLink[] {
    const folder = posix.dirname(name);
    const all = elementsIn(xml(posix.join(folder, "_rels", `${posix.basename(name)}.rels`)));
    return all
      .filter(({ attributes }) => attributes.TargetMode !== "External")
      .map(({ attributes: { Id = "", Type = "", Target = "" } }) => ({
        id: Id,
        type: posix.basename(Type),
        part: posix.resolve("/", folder, Target.replaceAll("\\", "/")).slice(1),
      }));
  }
  function rewrite(name: string, change: (text: string) => string): void {
    const before = text(name);
    const after = change(before);
    if (after === before) return;
    const wide = isWide(parts.get(spelled(name)));
    parts.set(spelled(name), wide ? Buffer.from(`\ufeff${after}`, "utf16le") : Buffer.from(after));
  }
  const pack = (): Uint8Array => zipSync(Object.fromEntries(parts), { level: 0 });
  return { names: [...parts.keys()], text, xml, links, rewrite, pack };
}
