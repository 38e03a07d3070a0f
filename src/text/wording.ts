// Names, counts and lists as replies write them.
import { brief } from "./strings.ts";

/** Quotes a name as JSON if it could be misread as two names, as a count such as `+3`, or as two lines. */
export const quoteName = (name: string): string => (/^\+|[\s"\p{Cc}]/u.test(name) ? JSON.stringify(name) : name);

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Lists up to `most` items within `characters`, always at least one, and counts the rest. */
export function firstFew(items: string[], most: number, characters = Infinity): string {
  let length = 0;
  const shown = items.slice(0, most).filter((item, index) => {
    length += item.length + 2;
    return index === 0 || length <= characters;
  });
  return shown.join(", ") + (items.length > shown.length ? ` and ${items.length - shown.length} more` : "");
}

/** Escapes whatever could move the cursor or hide or reorder characters, for text that a person must approve. */
export function visible(text: string): string {
  const spelled = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return text.replace(/[^\P{Cc}\n\t]|[\p{Cf}\u2028\u2029]/gu, spelled);
}

/** The same, for text that must stay on its line. */
export const visibleLine = (text: string): string => visible(text).replace(/[\t\n]/g, " ");

export const mebibytes = (bytes: number): string => `${bytes / 2 ** 20} MiB`;

export const capitalized = (text: string): string => text.replace(/^./, (first) => first.toUpperCase());

/** Such as `2031-05-17 14:30:00`, in the local zone. The Swedish locale writes dates as ISO 8601 does. */
export const localTime = (time: number | string): string => new Date(time).toLocaleString("sv");

const HERE_DOCUMENT = /(?<!<)<<-?[ \t]*["'\\]?([A-Za-z_][\w.-]*)/;

/** A script on one line, in which each here-document's body is only counted. */
export function scriptOnOneLine(script: string, length: number): string {
  const [lines, parts] = [script.trim().split("\n"), [] as string[]];
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] as string;
    const delimiter = HERE_DOCUMENT.exec(line)?.[1];
    const found = delimiter ? lines.findIndex((other, index) => index > at && other.trim() === delimiter) : at;
    // The log cuts a long script, and its last here-document then has no end. In any other, that `<<` began none.
    const end = found >= 0 ? found : script.endsWith("…") ? lines.length : at;
    const body = end - at - 1;
    if (line.trim()) parts.push(body > 0 ? `${line} [${counted(body, "line")}${found < 0 ? " or more" : ""}]` : line);
    at = end;
  }
  return brief(parts.join(" ↵ "), length);
}
