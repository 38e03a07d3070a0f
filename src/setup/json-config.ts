// Edits JSON with comments. jsonc-parser's own `modify` is not used: it reformats the neighbouring lines, and its
// removal takes their comments along.
import { createScanner, getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { ConfigFault, type ConfigFormat, lineEndOf, lineNumberAt, nest } from "./config-format.ts";

const endOf = (node: Node): number => node.offset + node.length;
const splice = (text: string, from: number, to: number, insert = ""): string =>
  text.slice(0, from) + insert + text.slice(to);

/** Text pasted from a web page may hold curly quotes or no-break spaces, so a character outside ASCII gets its code. */
function described(text: string, offset: number): string {
  const code = text.codePointAt(offset);
  if (code === undefined) return "the end of the file";
  const place = `column ${offset - lineStart(text, offset) + 1}`;
  return code < 0x7f ? place : `${place} (U+${code.toString(16).toUpperCase().padStart(4, "0")})`;
}

function treeOf(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (first) {
    const words = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
    throw new ConfigFault(
      `${words.toLowerCase()} at ${described(text, first.offset)}`,
      lineNumberAt(text, first.offset),
    );
  }
  if (root && root.type !== "object") throw new ConfigFault("an object was expected", lineNumberAt(text, root.offset));
  return root;
}

/** Of two members with one name, JSON readers take the last. */
const memberOf = (object: Node | undefined, key: string | undefined): Node | undefined =>
  object?.type === "object" ? object.children?.findLast((member) => member.children?.[0]?.value === key) : undefined;

/** Where the comma after a member is, if it has one. */
function commaAfter(text: string, member: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(member));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

const lineStart = (text: string, offset: number): number =>
  Math.max(text.lastIndexOf("\n", offset - 1), text.lastIndexOf("\r", offset - 1)) + 1;
const indentAt = (text: string, offset: number): string =>
  text.slice(lineStart(text, offset), offset).match(/^[ \t]*/)?.[0] ?? "";
const indentUnit = (text: string): string => text.match(/^([ \t]+)"/m)?.[1] ?? "  ";

/** A value as it is written on a line that starts with `indent`, with each list on one line. */
function render(text: string, value: unknown, indent: string): string {
  return JSON.stringify(value, null, indentUnit(text))
    .replace(/\[\n[\s\S]*?\n\s*\]/g, (list) => list.replace(/,\n\s*/g, ", ").replace(/\n\s*/g, ""))
    .replaceAll("\n", lineEndOf(text) + indent);
}

function addMember(text: string, object: Node, key: string, value: unknown): string {
  const last = object.children?.at(-1);
  const close = endOf(object) - 1;
  const at = text.slice(0, close).trimEnd().length;
  const oneLine = !/[\r\n]/.test(text.slice(object.offset, close));
  const outer = indentAt(text, object.offset);
  const indent = last ? indentAt(text, last.offset) : outer + indentUnit(text);
  const name = `${JSON.stringify(key)}: `;
  const member =
    last && oneLine
      ? ` ${name}${JSON.stringify(value)}`
      : lineEndOf(text) + indent + name + render(text, value, indent);
  if (!last) return oneLine ? splice(text, at, close, member + lineEndOf(text) + outer) : splice(text, at, at, member);
  if (commaAfter(text, last) !== undefined) return splice(text, at, at, `${member},`);
  return splice(splice(text, at, at, member), endOf(last), endOf(last), ",");
}

function setValue(text: string, path: string[], value: unknown): string {
  let node = treeOf(text);
  if (!node) return setValue(`${text}${/[^\r\n]$/.test(text) ? lineEndOf(text) : ""}{}${lineEndOf(text)}`, path, value);
  let rest = path;
  for (const key of path) {
    if (node.type === "null") break;
    if (node.type !== "object") throw new ConfigFault("an object was expected", lineNumberAt(text, node.offset));
    rest = rest.slice(1);
    const inner: Node | undefined = memberOf(node, key)?.children?.[1];
    if (!inner) return addMember(text, node, key, nest(rest, value));
    node = inner;
  }
  return splice(text, node.offset, endOf(node), render(text, nest(rest, value), indentAt(text, node.offset)));
}

function removeMember(text: string, object: Node, member: Node): string {
  const members = object.children ?? [];
  const own = commaAfter(text, member);
  const previous = members[members.indexOf(member) - 1];
  let edited = own === undefined ? text : splice(text, own, own + 1);
  const before = edited.slice(0, member.offset);
  // The line break before the member may end a comment, so it goes only when another follows.
  const alone = /^[ \t]*[\r\n]/.test(edited.slice(endOf(member)));
  const gap = before.slice(before.trimEnd().length).match(alone ? /(\r\n?|\n)?[ \t]*$/ : /[ \t]*$/)?.[0] ?? "";
  edited = splice(edited, member.offset - gap.length, endOf(member));
  const comma = own === undefined && previous ? commaAfter(text, previous) : undefined;
  if (comma !== undefined) edited = splice(edited, comma, comma + 1);
  return edited.slice(0, object.offset) + edited.slice(object.offset).replace(/^\{\s*\}/, "{}");
}

function remove(text: string, path: string[]): string {
  const object = path.slice(0, -1).reduce((node, key) => memberOf(node, key)?.children?.[1], treeOf(text));
  if (object?.type !== "object") return text;
  const members = object.children?.filter((member) => member.children?.[0]?.value === path.at(-1)) ?? [];
  // From the last to the first, so that the offsets of those that are left still hold.
  return members.reduceRight((edited, member) => removeMember(edited, object, member), text);
}

export const jsonFormat: ConfigFormat = {
  parse(text) {
    try {
      const root = treeOf(text);
      return root ? getNodeValue(root) : {};
    } catch (error) {
      throw error instanceof RangeError ? new ConfigFault("it is nested too deeply", 1) : error;
    }
  },
  set: (text, path, fields) =>
    Object.entries(fields).reduce((edited, [key, value]) => setValue(edited, [...path, key], value), text),
  remove,
};
