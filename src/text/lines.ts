export function countNewlines(text: string): number {
  let count = 0;
  for (let index = text.indexOf("\n"); index >= 0; index = text.indexOf("\n", index + 1)) count++;
  return count;
}

/** A last line without a newline counts. */
export const countLines = (text: string): number => countNewlines(text) + (text && !text.endsWith("\n") ? 1 : 0);
