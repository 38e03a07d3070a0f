// Where a parsed file has names, definitions and calls. It does not depend on the name that is sought, so one parse
// serves every question about that version of the file.
import { countUpTo } from "../../runtime/collections.ts";
import { identifierStarts, type LocatedDefinition, type ParsedFile } from "../map/definitions.ts";
import { calls } from "../map/mentions.ts";
import { wholeWords } from "../map/names.ts";

export interface FileSites {
  definitions: LocatedDefinition[];
  /** The offsets at which a name starts, outside strings and comments, in ascending order. */
  names: Uint32Array;
  /** The offsets of the names that are called, in ascending order. */
  calls: Uint32Array;
}

export function sitesOf(parsed: ParsedFile, definitions: LocatedDefinition[]): FileSites {
  const { grammar, text } = parsed;
  const called = calls(parsed, definitions).map(({ at }) => at);
  // Macros hide names from the parser.
  const names = grammar.onlyCode
    ? Array.from(grammar.onlyCode(text).matchAll(/[\p{L}_$][\p{L}\p{N}_$]*/gu), ({ index }) => index)
    : identifierStarts(parsed);
  return { definitions, names: Uint32Array.from(names).sort(), calls: Uint32Array.from(called).sort() };
}

/** Whether the name at `at` is among the ascending `offsets`, with or without the `#` that makes it private. */
export function isAmong(offsets: Uint32Array, text: string, at: number): boolean {
  const nearest = offsets[countUpTo(offsets, at) - 1];
  return nearest === at || (nearest === at - 1 && text[nearest] === "#");
}

/** Where `name` stands as code. In a file that was not parsed, that is wherever it stands as a word. */
export function offsetsOfName(text: string, sites: FileSites | null | undefined, name: string): number[] {
  const words = wholeWords(text, name).filter((at) => text[at + name.length] !== "$");
  return [...(sites ? words.filter((at) => isAmong(sites.names, text, at)) : words)];
}
