// Picks the values that are to be hidden wherever they appear: from variables, .env files and hidden files.
import { SHORTEST_KNOWN } from "./known-values.ts";
import { isSecret, kindOf } from "./literals.ts";
import { thresholdOf } from "./names.ts";
import { findSecrets } from "./redact.ts";
import { isUnpronounceable } from "./values.ts";

/** A value, and the kind in its placeholder. */
export type KnownSecret = [value: string, kind: string];

/** Without a dictionary, a word is a few letters that can be pronounced. */
function isOrdinaryWord(value: string): boolean {
  return /^(?:\p{Lu}?\p{Ll}+|\p{Lu}+)$/u.test(value) && value.length <= 14 && !isUnpronounceable(value);
}

/** Whether a value says enough to be taken for the secret wherever it stands. Short numbers are also sizes and times. */
const isDistinctive = (value: string): boolean =>
  value.length >= SHORTEST_KNOWN &&
  /[\p{L}\d]/u.test(value) &&
  !isOrdinaryWord(value) &&
  !/^\d{1,7}$|^-----/.test(value);

function decoded(value: string): string {
  try {
    return decodeURIComponent(value);
  } catch {
    return value;
  }
}

const unescaped = (value: string): string => value.replace(/\\(.)/g, (_, next) => (next === "n" ? "\n" : next));

/** The value as programs may read it from a file, and as they may print it in JSON or in a URL. */
function spellingsOf([value, kind]: KnownSecret): KnownSecret[] {
  const read = [value, unescaped(value), decoded(value), value.split("#", 1)[0] as string];
  const lines = read
    .flatMap((one) => one.split(/\r?\n/))
    .map((line) => line.trim())
    .filter(isDistinctive);
  const printed = lines.flatMap((line) => [
    line,
    JSON.stringify(line).slice(1, -1),
    encodeURIComponent(line.toWellFormed()),
  ]);
  return [...new Set(printed)].map((spelling) => [spelling, kind]);
}

const secretsIn = (text: string): KnownSecret[] =>
  findSecrets(text).map(({ start, end, kind }) => [text.slice(start, end), kind]);

/** In development, a password is often the same as the name of the user, the database or the project. */
const PUBLIC_NAME = /(?:^|_)(?:USER|USERNAME|NAME|DB|DATABASE|HOST|HOSTNAME)$/;

function withoutPublic(secrets: KnownSecret[], variables: [string, string][]): KnownSecret[] {
  const names = new Set(variables.filter(([name]) => PUBLIC_NAME.test(name)).map(([, value]) => value));
  return secrets.filter(([value]) => !names.has(value)).flatMap(spellingsOf);
}

export function secretsOfVariables(variables: [name: string, value: string][]): KnownSecret[] {
  const secrets = variables.flatMap(([name, value]): KnownSecret[] => {
    const threshold = name === "PWD" ? undefined : thresholdOf(name);
    const inner = secretsIn(value);
    // A value that is a provider's token has a better kind than its name gives.
    if (!threshold || inner[0]?.[0] === value) return inner;
    const isWhole = isSecret(value.slice(0, 256).split("\n", 1)[0] as string, {
      name,
      threshold,
      prefix: "",
      separator: "=",
    });
    return isWhole && !value.startsWith("-----") ? [[value, kindOf(name)], ...inner] : inner;
  });
  return withoutPublic(secrets, variables);
}

/** What is hidden when the file is read is hidden everywhere. */
export function secretsOfEnvFile(text: string): KnownSecret[] {
  const variables = Array.from(
    text.matchAll(/^(?:export )?(\w+) ?= ?["']?([^\s"']+)/gm),
    ([, name = "", value = ""]): [string, string] => [name, value],
  );
  return withoutPublic(secretsIn(text), variables);
}

const EXPORT = /^(?:declare -[\w-]+|export) (\w+)=(?:"((?:[^"\\]|\\[\s\S])*)"|\$'((?:[^'\\]|\\[\s\S])*)')$/gm;

/** `text` is what `export -p` prints. */
export function variablesOfExports(text: string): [name: string, value: string][] {
  return Array.from(text.matchAll(EXPORT), ([, name = "", plain, escaped = ""]) => [
    name,
    plain === undefined ? unescaped(escaped) : plain.replace(/\\(["\\$`])/g, "$1"),
  ]);
}

/** `text` is what a shell saves: its exports, then a NUL and the other variables that may have a secret's name. */
export function secretsOfExports(text: string): KnownSecret[] {
  const [exported = "", others = ""] = text.split("\0", 2);
  return secretsOfVariables([
    ...variablesOfExports(exported),
    ...variablesOfExports(others).filter(([name]) => thresholdOf(name)),
  ]);
}

/** Lines that much code has. They give nothing away, and masking them would spoil every other file. */
const BOILERPLATE =
  /^(?:#!|(?:import|from \S+ import|package|use|using|require|#include)\b[^\d]*$|[^\p{L}\d]*(?:else|try|finally|default|return|break|continue|pass|end)(?: (?:None|null|nil|true|false|True|False|self|err|result|0|1))?[^\p{L}\d]*$|if err != nil \{$|if __name__ ==)/u;

/** The lines of a file that the model may not see, and the secrets in them. */
export function secretsOfHiddenFile(text: string): KnownSecret[] {
  const lines = text.split(/[\r\n]+/).map((line) => line.trim());
  const telling = lines.filter(
    (line) =>
      line.length >= SHORTEST_KNOWN && /[\p{L}\d]/u.test(line) && !isOrdinaryWord(line) && !BOILERPLATE.test(line),
  );
  return [...telling.map((line): KnownSecret => [line, "hidden-file"]), ...secretsIn(text).flatMap(spellingsOf)];
}
