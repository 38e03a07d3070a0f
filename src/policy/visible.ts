/** `text` for a person who must judge it: what could move the cursor, or hide or reorder characters, is spelled out. */
export function visible(text: string): string {
  const spelled = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return text.replace(/[^\P{Cc}\n\t]|[\p{Cf}\u2028\u2029]/gu, spelled);
}
