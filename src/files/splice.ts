// Changes to a text, and the way between offsets before and after them.

export interface Span {
  start: number;
  end: number;
}

export interface Splice extends Span {
  text: string;
}

/** Splices are in order and do not overlap. */
export function spliced(source: string, splices: Splice[]): string {
  let [result, at] = ["", 0];
  for (const { start, end, text } of splices) {
    result += source.slice(at, start) + text;
    at = end;
  }
  return result + source.slice(at);
}

/** How many of the first `length` indices pass `test`, given that those that do come first. */
export function countWhile(length: number, test: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (test(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A text with some parts swapped for others. An offset inside such a part maps to the part's start. */
export interface View {
  text: string;
  source: string;
  toSource(offset: number): number;
  toView(offset: number): number;
}

function across(from: Span[], to: Span[], offset: number): number {
  const index = countWhile(from.length, (at) => (from[at] as Span).start < offset) - 1;
  const [here, there] = [from[index], to[index]];
  if (!here || !there) return offset;
  return offset < here.end ? there.start : there.end + offset - here.end;
}

/** Where each splice's text lies once all are made. */
export function landed(splices: Splice[]): Span[] {
  let shift = 0;
  return splices.map(({ start, end, text }) => {
    const span = { start: start + shift, end: start + shift + text.length };
    shift += text.length - (end - start);
    return span;
  });
}

export function viewOf(source: string, splices: Splice[]): View {
  const spans = landed(splices);
  return {
    text: spliced(source, splices),
    source,
    toSource: (offset) => across(spans, splices, offset),
    toView: (offset) => across(splices, spans, offset),
  };
}
