// The text around a definition: the comments and decorators above it, and its one-line signature.
import { countUpTo } from "./lines.ts";

export interface Span {
  from: number;
  to: number;
}

export interface Aside extends Span {
  isDecorator: boolean;
}

/** A file's text, and its comments and decorators in order, none inside another. */
export interface Layout {
  text: string;
  asides: Aside[];
  starts: number[];
}

const MAX_SIGNATURE = 240;
const MAX_VALUE = 100;
/** How far a signature is looked for, and how far back on its line. */
const REACH = 2000;

export function layoutOf(text: string, found: Aside[]): Layout {
  const asides: Aside[] = [];
  for (const aside of found.sort((a, b) => a.from - b.from || b.to - a.to)) {
    if (aside.from >= (asides.at(-1)?.to ?? 0)) asides.push({ ...aside, to: trimmedEnd(text, aside.to) });
  }
  return { text, asides, starts: asides.map(({ from }) => from) };
}

export function trimmedEnd(text: string, to: number): number {
  let end = to;
  while (end > 0 && text.charCodeAt(end - 1) <= 32) end--;
  return end;
}

function skipSpace(text: string, from: number): number {
  let start = from;
  while (text.charCodeAt(start) <= 32) start++;
  return start;
}

/** Steps back over keywords that grammars keep outside a definition's node, such as `export const`. */
export function withKeywords({ text, asides, starts }: Layout, from: number): number {
  const floor = Math.max(from - 60, asides[countUpTo(starts, from - 1) - 1]?.to ?? 0);
  let start = from;
  while (start > floor && /[a-z_ ]/.test(text.charAt(start - 1))) start--;
  return /\w/.test(text.charAt(start - 1)) && start < from ? from : skipSpace(text, start);
}

/** Where a definition starts once the decorators at its front are passed. */
export function afterAsides({ text, asides, starts }: Layout, from: number): number {
  let start = from;
  for (let index = countUpTo(starts, from - 1); asides[index]?.from === start; index++) {
    start = skipSpace(text, (asides[index] as Aside).to);
  }
  return start;
}

/** Where a definition starts with its decorators and the comments that touch them. */
export function withAsides({ text, asides, starts }: Layout, from: number): number {
  let start = from;
  for (let index = countUpTo(starts, from - 1) - 1; index >= 0; index--) {
    const aside = asides[index] as Aside;
    if (aside.to !== trimmedEnd(text, start)) break;
    if (!aside.isDecorator) {
      const before = trimmedEnd(text, aside.from);
      const trailsCode =
        before > 0 && !text.slice(before, aside.from).includes("\n") && asides[index - 1]?.to !== before;
      // Some styles leave a blank line under `/** … */`. One that opens the file is about the file.
      const mayStandOff = start === from && before > 0 && text.startsWith("/**", aside.from);
      const standsOff = /\n[^\n]*\n/.test(text.slice(aside.to, start));
      if (trailsCode || (standsOff && !mayStandOff) || text.startsWith("#!", aside.from)) break;
    }
    start = aside.from;
  }
  return start;
}

function codeIn({ text, asides, starts }: Layout, { from, to }: Span): string {
  const end = Math.min(to, from + REACH);
  let [code, at] = ["", from];
  for (let index = countUpTo(starts, from - 1); (asides[index]?.from ?? end) < end; index++) {
    code += text.slice(at, asides[index]?.from);
    at = (asides[index] as Aside).to;
  }
  // Half a word could be half a secret, which the redactor would no longer know.
  return end < to ? `${(code + text.slice(at, end)).replace(/(?<!\S)\S*$/, "")}…` : code + text.slice(at, end);
}

function oneLine(code: string, length: number): string {
  const line = code
    .replace(/\s+/g, " ")
    .replace(/([([]|\w<) (?=\S)|,? ([)\]])|, (>)/g, "$1$2$3")
    .replace(/(?:(?: =)? ?(?:::|[{:;,\\])| =)? ?$/, "");
  return line.length > length ? `${line.slice(0, Math.max(0, line.lastIndexOf(" ", length)))} …` : line;
}

/** All of `span`, which ends where a body starts. */
export const signatureOf = (layout: Layout, span: Span): string => oneLine(codeIn(layout, span), MAX_SIGNATURE);

/** For what has no body to stop at: all of it if that is short, else its first line. */
export function summaryOf(layout: Layout, span: Span, name: Span): string {
  const lineEnd = span.from + layout.text.slice(span.from, span.to).indexOf("\n");
  if (lineEnd < span.from) return oneLine(codeIn(layout, span), MAX_VALUE + name.to - span.from);
  const first = oneLine(codeIn(layout, { from: span.from, to: lineEnd }), MAX_VALUE);
  // As in `typedef struct { … } name`.
  if (name.from > lineEnd) return `${first} … ${layout.text.slice(name.from, name.to)}`;
  return /[([]$/.test(first) ? `${first}…` : first;
}
