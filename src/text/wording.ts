// Names, counts and lists as replies write them.

/** A name that could be mistaken for two, for a count or for a line of its own goes in JSON's quotes. */
export const quoteName = (name: string): string => (/^\+|[\s"\p{Cc}]/u.test(name) ? JSON.stringify(name) : name);

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** At most `most` items, and beyond the first no more than fit in `characters`. */
export function firstFew(items: string[], most: number, characters = Infinity): string {
  let length = 0;
  const shown = items.slice(0, most).filter((item, index) => {
    length += item.length + 2;
    return index === 0 || length <= characters;
  });
  return shown.join(", ") + (items.length > shown.length ? ` and ${items.length - shown.length} more` : "");
}

/** `text` for a person who must judge it: what could move the cursor, or hide or reorder characters, is spelled out. */
export function visible(text: string): string {
  const spelled = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return text.replace(/[^\P{Cc}\n\t]|[\p{Cf}\u2028\u2029]/gu, spelled);
}
