// The text around a definition: the comments and decorators above it, and its one-line signature.
import { countUpTo } from "../../runtime/collections.ts";

export interface SourceSpan {
  from: number;
  to: number;
}

export interface Annotation extends SourceSpan {
  isDecorator: boolean;
}

/** A file's text, and its comments and decorators in order, none inside another. */
export interface AnnotatedText {
  text: string;
  annotations: Annotation[];
  starts: number[];
}

const MAX_SIGNATURE = 240;
const MAX_VALUE = 100;
/** At most this many characters of source are read to make one signature. */
const MAX_SCANNED = 2000;

export function annotate(text: string, found: Annotation[]): AnnotatedText {
  const annotations: Annotation[] = [];
  for (const annotation of found.sort((a, b) => a.from - b.from || b.to - a.to)) {
    if (annotation.from >= (annotations.at(-1)?.to ?? 0))
      annotations.push({ ...annotation, to: trimmedEnd(text, annotation.to) });
  }
  return { text, annotations, starts: annotations.map(({ from }) => from) };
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
export function withKeywords({ text, annotations, starts }: AnnotatedText, from: number): number {
  const floor = Math.max(from - 60, annotations[countUpTo(starts, from - 1) - 1]?.to ?? 0);
  let start = from;
  while (start > floor && /[a-z_ ]/.test(text.charAt(start - 1))) start--;
  return /\w/.test(text.charAt(start - 1)) && start < from ? from : skipSpace(text, start);
}

/** Where a definition starts once the decorators at its front are passed. */
export function afterAnnotations({ text, annotations, starts }: AnnotatedText, from: number): number {
  let start = from;
  for (let index = countUpTo(starts, from - 1); annotations[index]?.from === start; index++) {
    start = skipSpace(text, (annotations[index] as Annotation).to);
  }
  return start;
}

/** Where a definition starts with its decorators and the comments that touch them. */
export function withAnnotations({ text, annotations, starts }: AnnotatedText, from: number): number {
  let start = from;
  for (let index = countUpTo(starts, from - 1) - 1; index >= 0; index--) {
    const annotation = annotations[index] as Annotation;
    if (annotation.to !== trimmedEnd(text, start)) break;
    if (!annotation.isDecorator) {
      const before = trimmedEnd(text, annotation.from);
      const trailsCode =
        before > 0 && !text.slice(before, annotation.from).includes("\n") && annotations[index - 1]?.to !== before;
      // Some styles leave a blank line under a doc comment. At the top of a file, such a comment describes the file.
      const allowsGap = start === from && before > 0 && text.startsWith("/**", annotation.from);
      const hasGap = /\n[^\n]*\n/.test(text.slice(annotation.to, start));
      if (trailsCode || (hasGap && !allowsGap) || text.startsWith("#!", annotation.from)) break;
    }
    start = annotation.from;
  }
  return start;
}

function codeIn({ text, annotations, starts }: AnnotatedText, { from, to }: SourceSpan): string {
  const end = Math.min(to, from + MAX_SCANNED);
  let [code, at] = ["", from];
  for (let index = countUpTo(starts, from - 1); (annotations[index]?.from ?? end) < end; index++) {
    code += text.slice(at, annotations[index]?.from);
    at = (annotations[index] as Annotation).to;
  }
  // Drop the word that the limit cut: if it is part of a secret, the redactor would not recognise it.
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
export const signatureOf = (annotated: AnnotatedText, span: SourceSpan): string =>
  oneLine(codeIn(annotated, span), MAX_SIGNATURE);

/** The signature of a definition without a body, such as a constant: all of it if it is short, else its first line. */
export function bodilessSignatureOf(annotated: AnnotatedText, span: SourceSpan, name: SourceSpan): string {
  const lineEnd = span.from + annotated.text.slice(span.from, span.to).indexOf("\n");
  if (lineEnd < span.from) return oneLine(codeIn(annotated, span), MAX_VALUE + name.to - span.from);
  const first = oneLine(codeIn(annotated, { from: span.from, to: lineEnd }), MAX_VALUE);
  // As in `typedef struct { … } name`.
  if (name.from > lineEnd) return `${first} … ${annotated.text.slice(name.from, name.to)}`;
  return /[([]$/.test(first) ? `${first}…` : first;
}
