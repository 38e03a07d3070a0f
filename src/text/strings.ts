export interface TextSpan {
  start: number;
  end: number;
}

/** The nearest place at or before `index` where `text` can be cut without splitting a character. */
export function boundary(text: string, index: number): number {
  if (index >= text.length) return text.length;
  return index > 0 && (text.charCodeAt(index) & 0xfc00) === 0xdc00 ? index - 1 : Math.max(0, index);
}

/** The first `length` characters, and an ellipsis if there are more. */
export const clipped = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, boundary(text, length))}…` : text;

/** `text` on one line and at most `length` long, for quoting in a message. */
export function brief(text: string, length = 100): string {
  const line = text
    .slice(0, 4 * length)
    .trim()
    .replace(/\s+/g, " ");
  return line.length > length || text.length > 4 * length ? `${line.slice(0, boundary(line, length - 1))}…` : line;
}

export function countNewlines(text: string): number {
  let count = 0;
  for (let index = text.indexOf("\n"); index >= 0; index = text.indexOf("\n", index + 1)) count++;
  return count;
}

/** A last line without a newline counts. */
export const countLines = (text: string): number => countNewlines(text) + (text && !text.endsWith("\n") ? 1 : 0);

/** Each line keeps its line feed, so together they are the text again. */
export const linesWithEnds = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
