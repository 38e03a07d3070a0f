// A splice replaces a span of a text. This module applies splices, and maps offsets between the old text and the new.
import { countWhile } from "../runtime/collections.ts";
import type { TextSpan } from "../text/strings.ts";

export interface Splice extends TextSpan {
  text: string;
}

/** Splices are in order and do not overlap. */
export function applySplices(source: string, splices: Splice[]): string {
  let [result, at] = ["", 0];
  for (const { start, end, text } of splices) {
    result += source.slice(at, start) + text;
    at = end;
  }
  return result + source.slice(at);
}

/** `text` is `source` with some spans replaced. An offset inside a replaced span maps to that span's start. */
export interface MappedText {
  text: string;
  source: string;
  toSource(offset: number): number;
  toView(offset: number): number;
}

function mapOffset(from: TextSpan[], to: TextSpan[], offset: number): number {
  const index = countWhile(from.length, (at) => (from[at] as TextSpan).start < offset) - 1;
  const [here, there] = [from[index], to[index]];
  if (!here || !there) return offset;
  return offset < here.end ? there.start : there.end + offset - here.end;
}

/** The span that each splice's text occupies after all of them are applied. */
export function splicedSpans(splices: Splice[]): TextSpan[] {
  let shift = 0;
  return splices.map(({ start, end, text }) => {
    const span = { start: start + shift, end: start + shift + text.length };
    shift += text.length - (end - start);
    return span;
  });
}

export function mapText(source: string, splices: Splice[]): MappedText {
  const spans = splicedSpans(splices);
  return {
    text: applySplices(source, splices),
    source,
    toSource: (offset) => mapOffset(spans, splices, offset),
    toView: (offset) => mapOffset(splices, spans, offset),
  };
}
