// Finds the secrets that a command gives to its programs alone. The main shell saves its variables only when a command
// ends, so it never tells of those in a subshell, a script or a background shell, or tells too late.
import { dirname } from "node:path";
import { literal } from "../policy/script/literal.ts";
import { filesMeant, placeOf, type ScriptPlace, WORD } from "../policy/script/mentions.ts";
import { lazy } from "../runtime/resources.ts";
import { type KnownSecret, secretsOfEnvFile, secretsOfVariables } from "../secrets/environment.ts";
import { thresholdOf } from "../secrets/names.ts";
import { readPlainText } from "../workspace/plain-file.ts";

/** A script without any of these sets no variable that could be found here. */
export const MAY_SET_VARIABLES =
  /[A-Z\d]=|\b(?:source|env|export|eval|(?:ba|z|da)?sh)\b|(?:^|[;&|({"']|then|do|else) *\. /m;

const MOST_FILES = 16;
const MOST_MATCHES = 200;
const MAX_SCRIPT_BYTES = 256 << 10;
const MAX_VALUE_BYTES = 8192;

const patterns = lazy(() => {
  const pattern = (source: string): RegExp => new RegExp(source, "gm");
  const commandStart = String.raw`(?:^|[;&|({"']|\b(?:then|do|else)\s)[ \t]{0,40}`;
  return {
    /** Names in small letters are left out, since code in a here-document has many. */
    assignment: pattern(String.raw`(?<![^\s;&|(])(["']?)([A-Z][A-Z\d_]{1,80})=(?!["']\s)`),
    value: new RegExp(String.raw`^"?\$\((?:cat +|< *)(${WORD})|^${WORD}`),
    loaded: pattern(String.raw`(?:${commandStart}(?:source|\.)[ \t]+|--env-file[= ])(${WORD})`),
    /** As in `env $(grep -v '^#' prod.conf | xargs)`. */
    substituted: pattern(String.raw`\b(?:env|export|eval) +"?\$\(([^)\n]{1,500})`),
    run: pattern(
      String.raw`(?:\b(?:ba|z|da)?sh +(?:-\w+ +){0,3}|(?<![^\s;&|(])(?=\.{1,2}/[\w./~$-]{1,300}\.sh\b)|${commandStart}(?=[\w./~$-]{1,300}\.sh\b))(${WORD})`,
    ),
    word: pattern(`(${WORD})`),
  };
});

const captured = (text: string, pattern: RegExp): string[] =>
  Array.from(text.matchAll(pattern).take(MOST_MATCHES), ([, group = ""]) => group);

/** The variables that a script sets to a literal, or to a file's text. */
function assignmentsIn(script: string, place: ScriptPlace, read: (path: string) => string): [string, string][] {
  const { assignment, value } = patterns();
  return [...script.matchAll(assignment).take(MOST_MATCHES)].flatMap(({ 0: start, 1: quote, 2: name = "", index }) => {
    const rest = script.slice(index + start.length, index + start.length + MAX_VALUE_BYTES);
    const [word = "", file] = value.exec(quote ? (rest.split(quote, 1)[0] as string) : rest) ?? [];
    const files = file && thresholdOf(name) ? filesMeant([file], place) : [];
    const values = file ? files.map((path) => read(path).slice(0, MAX_VALUE_BYTES).trim()) : (literal(word) ?? []);
    return [values].flat().map((one): [string, string] => [name, one]);
  });
}

/** The secrets in the command's own assignments, in the files that it loads variables from, and in its shell scripts. */
export function secretsOfCommand(
  command: string,
  start: ScriptPlace,
  mayRead: (path: string) => boolean,
): KnownSecret[] {
  const { loaded, substituted, run, word } = patterns();
  const read = (path: string): string => (mayRead(path) && readPlainText(path, MAX_SCRIPT_BYTES)) || "";
  const seen = new Set<string>();

  function secretsOfScript(script: string, outer: ScriptPlace): KnownSecret[] {
    const place = placeOf(script, outer);
    const follow = (words: string[], isLoaded: boolean): KnownSecret[] =>
      filesMeant(words, place).flatMap((path) => {
        if (seen.has(path) || seen.size >= MOST_FILES) return [];
        seen.add(path);
        const text = read(path);
        const inner = secretsOfScript(text, { ...place, folders: [...place.folders.slice(-4), dirname(path)] });
        return isLoaded ? [...secretsOfEnvFile(text), ...inner] : inner;
      });
    const inSubstitutions = captured(script, substituted).flatMap((inner) => captured(inner, word));
    return [
      ...secretsOfVariables(assignmentsIn(script, place, read)),
      ...follow([...captured(script, loaded), ...inSubstitutions], true),
      ...follow(captured(script, run), false),
    ];
  }
  return secretsOfScript(command, start);
}
