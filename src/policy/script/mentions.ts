// Guesses from a script's text which files it reads, without parsing it. A wrong guess must cost no more than a look.
import { resolve } from "node:path";
import { statsOf } from "../../workspace/plain-file.ts";
import { literal } from "./literal.ts";

export interface ScriptPlace {
  /** The folders that a relative path may be meant from. */
  folders: string[];
  variables: Record<string, string>;
}

/** The source of a pattern for one word of a script, with its quotes. */
export const WORD = String.raw`(?:"[^"\n]{0,500}"|'[^'\n]{0,500}'|\\.|[^\s"'\\;&|<>()\`]){1,500}`;

const CHANGE_OF_FOLDER = new RegExp(String.raw`\b(?:cd|pushd) +(${WORD})`, "g");
const MOST_FOLDERS = 4;

/** A computed folder, as in `$ROOT/a.sh` or `$(dirname "$0")/a.sh`, is taken for each of the known ones. */
export function pathsMeant(word: string, { folders, variables }: ScriptPlace): string[] {
  const path = literal(word, variables) ?? word.replace(/["']/g, "").replace(/^.*[$)}]\w*\//, "");
  return [...new Set(folders.map((folder) => resolve(folder, path)))];
}

/** The existing files that these words may mean. */
export const filesMeant = (words: string[], place: ScriptPlace): string[] =>
  [...new Set(words.flatMap((word) => pathsMeant(word, place)))].filter((path) => statsOf(path)?.isFile());

/** `start`, with the folders that the script enters. */
export function placeOf(script: string, start: ScriptPlace): ScriptPlace {
  let { folders } = start;
  for (const [, word = ""] of script.matchAll(CHANGE_OF_FOLDER).take(MOST_FOLDERS)) {
    folders = [...new Set([...folders, ...pathsMeant(word, { ...start, folders })])];
  }
  return { ...start, folders };
}
