// Edits TOML a statement at a time. Bun's parser says what each statement means; this only finds where they end.
import { isRecord } from "../runtime/collections.ts";
import { messageOf } from "../runtime/refusal.ts";
import { type ConfigData, ConfigFault, type ConfigFormat, dataAt, lineEndOf, lineNumberAt } from "./config-format.ts";

/** Strings of the four kinds, comments, and the characters that decide where a statement ends. */
const TOKEN = /"""(?:\\[\s\S]|[^\\])*?"{3,5}|'''[\s\S]*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#.*|[[\]{}\n]/g;

/** A header, a key with its value, or a line with neither. Each keeps its comment and its line end. */
function statementsOf(text: string): string[] {
  const statements: string[] = [];
  let [start, depth] = [0, 0];
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === "[" || token === "{") depth++;
    if (token === "]" || token === "}") depth--;
    if (token !== "\n" || depth > 0) continue;
    statements.push(text.slice(start, index + 1));
    start = index + 1;
  }
  return start < text.length ? [...statements, text.slice(start)] : statements;
}

const isHeader = (statement: string): boolean => /^\s*\[/.test(statement);
const isRemark = (statement: string): boolean => /^\s*(#|$)/.test(statement);

/** Bun's errors have no position, so the fault is the first statement with which the text stops parsing. */
function parse(text: string): ConfigData {
  try {
    return Bun.TOML.parse(text) as ConfigData;
  } catch (error) {
    const statements = statementsOf(text);
    const upTo = (count: number): string => statements.slice(0, count).join("");
    let [good, bad] = [0, statements.length];
    while (bad - good > 1) {
      const middle = (good + bad) >> 1;
      try {
        Bun.TOML.parse(upTo(middle));
        good = middle;
      } catch {
        bad = middle;
      }
    }
    throw new ConfigFault(messageOf(error).replace("TOML Parse error: ", ""), lineNumberAt(text, upTo(good).length));
  }
}

/** Each statement, with the part of the entry at `path` that it defines. */
function partsOf(text: string, path: string[]): { text: string; defines?: ConfigData }[] {
  let header = "";
  return statementsOf(text).map((statement) => {
    if (isRemark(statement)) return { text: statement };
    const alone = isHeader(statement) ? statement : header + statement;
    if (isHeader(statement)) header = statement;
    return { text: statement, defines: dataAt(parse(alone), path) };
  });
}

const keyText = (key: string): string => (/^[\w-]+$/.test(key) ? key : valueText(key));

function valueText(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(valueText).join(", ")}]`;
  if (isRecord(value)) return `{ ${Object.entries(value).map(pairText).join(", ")} }`;
  return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
}

const pairText = ([key, value]: [string, unknown]): string => `${keyText(key)} = ${valueText(value)}`;

function remove(text: string, path: string[]): string {
  const parts = partsOf(text, path);
  const opens = (index: number): boolean => Boolean(parts[index]?.defines) && isHeader(parts[index]?.text ?? "");
  const kept = parts.filter((part, index) => !part.defines && !(part.text.trim() === "" && opens(index + 1)));
  return kept.map((part) => part.text).join("");
}

function set(text: string, path: string[], fields: ConfigData): string {
  const lineEnd = lineEndOf(text);
  const ended = (piece: string): string => (/[^\n]$/.test(piece) ? piece + lineEnd : piece);
  const lines = (data: ConfigData): string =>
    Object.entries(data).reduce((all, pair) => all + pairText(pair) + lineEnd, "");
  const parts = partsOf(text, path);
  const header = parts.find((part) => part.defines && Object.keys(part.defines).length === 0 && isHeader(part.text));
  if (!header) {
    const rest = ended(remove(text, path));
    const table = `[${path.map(keyText).join(".")}]${lineEnd}${lines({ ...dataAt(parse(text), path), ...fields })}`;
    return rest + (rest && lineEnd) + table;
  }
  return parts
    .filter((part) => !Object.keys(part.defines ?? {}).some((key) => key in fields))
    .map((part) => (part === header ? ended(part.text) + lines(fields) : part.text))
    .join("");
}

export const tomlFormat: ConfigFormat = { parse, set, remove };
