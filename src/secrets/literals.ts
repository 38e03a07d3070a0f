// Reads the value that follows a secret's name: where it ends, and whether it is hidden.
import type { TextSpan } from "../text/strings.ts";
import { isExpression } from "./expressions.ts";
import { addLines, matchAt, type Secret } from "./leads.ts";
import type { Threshold } from "./names.ts";
import { isGenerated, isMixed, isProse, isSecretValue, namesSecret } from "./values.ts";

/** A secret's name, and what stands around it. */
export interface SettingName {
  name: string;
  threshold: Threshold;
  /** The line before the name. */
  prefix: string;
  /** What lies between the name and the value, such as `": ` or `=`. */
  separator: string;
  /** No programming language is written this way, so a value without quotes is never an expression. */
  neverCode?: boolean;
}

/** A value is judged by this much of its start, which keeps the time linear when it is then rejected. */
const JUDGED = 256;
/** The most that a quoted value of several lines may take. */
const LONGEST_BLOCK = 8192;

/** The kind of each line of a value that has several. */
export const SECRET_LINE = "secret-line";

export const kindOf = (name: string): string => (/pass|pw|psw/i.test(name) ? "password" : "secret");

/** What may precede a setting that has its line to itself: the marks of grep, `cat -n`, a diff, a list or a comment. */
const LINE_START =
  /^\ufeff?(?:[^\s:]+[:-]\d+[:-]|[\w./-]+:(?!\s)|\s*\d+[\s:|-]|[\w.-]+ +\| )?[\s+<>#;*|-]*(?:\/\/\s*)?(?:(?:export|declare -x|set|SET|ENV|ARG|readonly)\s+)?["':]?$/;

/** `NAME=value`, as in a .env file or a shell. */
const isShellVariable = ({ name, separator }: SettingName): boolean => separator === "=" && !/[a-z]/.test(name);

/** What people call a Kubernetes Secret, by what it holds. */
const OBJECT_NAME = /^(?:[a-z][a-z\d.]*-)+(?:tls|ssl|certs?|certificates?|ca|creds|config|env)$|^regcred$/;
/** Where nsswitch.conf says that accounts are looked up. */
const NAME_SERVICES =
  /^(?:(?:files|compat|systemd|sss|ldap|nis|nisplus|db|winbind|altfiles|cache|mymachines|\[\S+\])(?: +|$))+$/;

export function isSecret(value: string, setting: SettingName): boolean {
  const { name, threshold } = setting;
  if ((/secrets?$/i.test(name) && OBJECT_NAME.test(value)) || (name === "passwd" && NAME_SERVICES.test(value)))
    return false;
  // A passphrase is meant to be a sentence, so only one that speaks of passphrases is taken for a message.
  const isText = (): boolean =>
    isProse(value) && !(/phrase$|mnemonic$/i.test(name) && !/pass|phrase|mnemonic/i.test(value));
  if (!isShellVariable(setting)) return isSecretValue(value, threshold) && !namesSecret(value) && !isText();
  // A variable is hardly ever a label, a lexer's token or another setting's name.
  const isMessage = /^[A-Z][a-z]* [a-z]/.test(value) && isText();
  return !isMessage && isSecretValue(value, threshold === "mixed" && /(?:TOKEN|KEY)$/.test(name) ? "any" : threshold);
}

const OPENING_QUOTE = /(?:[bru@LN]|\$(?='))?("""|'''|\\?["']|`|&quot;)/y;
/** What follows a quote that closes a string instead of opening one, as in `"password=" + password + "&"`. */
const AFTER_STRING = /^\s*[+.,;)%]\s|^\.\.\w|^[+.,]\$?[\w.>-]+(?:[+.,[(]|\)+;?$)|^\s|^[,;)\]}]+$|^\)?\.\w+\(/;

/** The offset of the quote that closes a string, or of the end of the line or of `limit`, whichever comes first. */
function closingQuote(text: string, from: number, quote: string, limit: number, manyLines = false): number {
  const last = Math.min(text.length, limit);
  for (let at = from; at < last; at++) {
    const character = text[at];
    if (!manyLines && (character === "\n" || character === "\r")) return at;
    if (character === quote[0] && text.startsWith(quote, at)) {
      // YAML and SQL double a quote to escape it, and a shell writes `'\''`.
      const escaped = quote === "'" && /^(?:''|'\\''|'"'"')/.exec(text.slice(at, at + 5));
      if (!escaped) return at;
      at += escaped[0].length - 1;
    } else if (character === "\\" && text[at + 1] !== "\n" && text[at + 1] !== "\r") at++;
  }
  return last;
}

/** A string that goes on over several lines, as TOML and .env files allow. */
function addQuotedLines(
  text: string,
  start: number,
  quote: string,
  setting: SettingName,
  found: Secret[],
): number | undefined {
  const end = closingQuote(text, start, quote, start + LONGEST_BLOCK, true);
  if (!text.startsWith(quote, end) || !/^["']+,?[ \t\r]*(?:\n|$)/.test(text.slice(end, end + 9))) return undefined;
  const [first = ""] = text
    .slice(start, start + JUDGED)
    .slice(0, end - start)
    .trim()
    .split(/\r?\n/, 1);
  if (isSecret(first, setting)) addLines(text, { start, end, kind: SECRET_LINE }, found);
  return end;
}

function addQuoted(
  text: string,
  start: number,
  quote: string,
  setting: SettingName,
  found: Secret[],
): number | undefined {
  const end = closingQuote(text, start, quote, start + JUDGED);
  const closed = text.startsWith(quote, end);
  const value = text.slice(start, end);
  const inString = setting.prefix.split(quote).length % 2 === 0 && !setting.separator.includes(quote);
  if (inString && AFTER_STRING.test(value)) return undefined;
  if (
    !closed &&
    value.length < JUDGED &&
    !inString &&
    (quote.length === 3 || isShellVariable(setting) || LINE_START.test(setting.prefix))
  ) {
    const blockEnd = addQuotedLines(text, start, quote, setting, found);
    if (blockEnd) return blockEnd;
  }
  // A shell expands nothing between single quotes, so a `$` there is part of the value.
  const literal = quote === "'" && isShellVariable(setting) ? value.replace(/^\$(?=[a-z])/, "") : value;
  if (!isSecret(literal, setting) || (quote === "`" && isShellVariable(setting) && value.includes(" ")))
    return undefined;
  const whole = closed ? end : closingQuote(text, start, quote, text.length);
  found.push({ start, end: whole, kind: kindOf(setting.name) });
  return whole;
}

/** The lines below the one that ends at `from`, as far as they are indented by more than `indent`. */
export function indentedBlock(text: string, from: number, indent: number): TextSpan {
  const line = /(?:\r?\n[ \t]*(?=\r?\n)){0,3}\r?\n([+-]?[ \t]+)\S[^\r\n]*/y;
  let end = from;
  while ((matchAt(line, text, end)?.[1]?.length ?? 0) > indent) end = line.lastIndex;
  return { start: from, end };
}

/** The lines of a YAML block scalar, whose `|` or `>` ends at `from`. */
function addBlockScalar(text: string, from: number, setting: SettingName, found: Secret[]): number | undefined {
  const [, margin = "", first = ""] = /^\r?\n([+-]?[ \t]+)(.*)/.exec(text.slice(from, from + JUDGED)) ?? [];
  if (margin.length <= setting.prefix.length || !isSecret(first, setting)) return undefined;
  const block = indentedBlock(text, from, setting.prefix.length);
  for (const { index, 0: line, 1: value = "" } of text
    .slice(from, block.end)
    .matchAll(/\n[+-]?[ \t]+(\S(?:[^\r\n]*\S)?)/g)) {
    const end = from + index + line.length;
    found.push({ start: end - value.length, end, kind: SECRET_LINE });
  }
  return block.end;
}

/** A value on the line below its name, and the items of a list, in YAML or in brackets. */
const LINE_BELOW = /\r?\n[+-]?(?:[ \t]{1,80}(?:- )?|- )["']?([^\s"'(]{1,4096}?)["']?,?(?=\r?\n|$)/dy;
const LIST_ITEM = /[[,]\s{0,80}["']([^\s"']{1,4096})["']/dy;

/** What follows here is more often a mapping or code than a secret, so a plain word is not taken for one. */
function addItems(text: string, from: number, item: RegExp, setting: SettingName, found: Secret[]): number | undefined {
  const threshold = setting.threshold === "any" ? "mixed" : setting.threshold;
  let at = from;
  for (let match = matchAt(item, text, at); match; match = matchAt(item, text, at)) {
    const [start, end] = match.indices?.[1] ?? [0, 0];
    const value = text.slice(start, end).slice(0, JUDGED);
    if (/[:;]$|\w=[^=]/.test(value) || !isSecret(value, { ...setting, threshold })) break;
    found.push({ start, end, kind: kindOf(setting.name) });
    at += match[0].length;
  }
  return at > from ? at : undefined;
}

/** After `NAME=value`, these words start a command instead of continuing the value. */
const COMMAND =
  /^\s+(?:[-\\&|;<>$"'./~]|\S*[=/]|(?:psql|pg_\w+|mysql\w*|mongo\w*|redis-cli|npm|npx|pnpm|yarn|bun|node|deno|python\d?|uv|pytest|go|cargo|make|docker|bundle|rails|rake|ruby|php|java|mvn|gradle|dotnet|mix|sh|bash|sudo|env|exec|git|gh|curl|aws|terraform|restic|borg|sshpass|vault)(?:\s|$))|\s-{1,2}[a-z]/;

/** What ends a value that has no quotes, in each kind of text. */
const TERMINATORS = {
  query: String.raw`[\s"'<>]|&(?=[\w.[\]%;-]+=|\s|$)|[),](?!\w)`,
  connectionString: ";|</",
  braces: String.raw`(?<=[^}]\})(?!\})`,
  variableLine: String.raw`(?<![ \t])[ \t]+(?:#|\\?$)|\t`,
  settingLine: String.raw`[ \t](?:[#;]|//|\\?$|[ \t])|\t|,$(?<=^\d+,)`,
  word: String.raw`\s|</[a-zA-Z]+>|,(?=["']?[\w.-]+["']?[=:])|[,;](?=\s+\S)`,
  wordInBrackets: String.raw`\s|</|,(?=["']?[\w.-]+["']?[=:])|[,;)\]}]{1,4}(?![^\s"'])`,
  directive: String.raw`\s`,
  expansion: String.raw`\}`,
};

/** Tells a connection string from minified code, which also has `a=b;c=d`. */
const CONNECTION_KEY =
  /jdbc:|(?:\b|\\n|\dm)(?:server|host|hostname|port|user|user ?id|username|uid|database|dbname|data source|initial catalog|driver|dsn|provider|endpoint|account\w*)=/i;

function surroundingOf(rest: string, setting: SettingName): keyof typeof TERMINATORS {
  const { prefix, separator } = setting;
  const isVariable = isShellVariable(setting);
  if (prefix.endsWith("${") || separator.includes("${")) return "expansion";
  if (setting.neverCode && !separator.trim() && !prefix.endsWith("-")) return "directive";
  if (separator === "=" && (/[?&]$|&amp;$/.test(prefix) || (!isVariable && /^[^\s&]*&[\w.-]+=/.test(rest))))
    return "query";
  const amongPairs = /=[^;]*; ?$|:\/\/\S*;$/.test(prefix) && (!isVariable || !prefix.endsWith(" "));
  const beforePairs = !isVariable && /^[^;\s]*; ?[A-Za-z][A-Za-z ]*=/.test(rest);
  if (separator === "=" && (amongPairs || beforePairs) && CONNECTION_KEY.test(`${prefix};${rest}`))
    return rest.startsWith("{") ? "braces" : "connectionString";
  const [word = ""] = rest.split(/\s/, 1);
  const more = rest.slice(word.length);
  const commandFollows = separator === "=" && more && (COMMAND.test(more) || word.endsWith(";"));
  const pairFollows = /^[^\s,]*, +["']?[\w.-]+["']? ?[=:]/.test(rest);
  if (commandFollows || pairFollows || !LINE_START.test(prefix))
    return /[([{]/.test(prefix) ? "wordInBrackets" : "word";
  return isVariable ? "variableLine" : /[=:]/.test(separator) ? "settingLine" : "word";
}

const CONTINUATION = /(?:\r?\n[^\r\n]*\\(?=\r?\n)){0,100}\r?\n[^\r\n]+/y;

function addUnquoted(text: string, start: number, setting: SettingName, found: Secret[]): number | undefined {
  const { name, prefix, separator } = setting;
  const rest = /^[^\r\n]*/.exec(text.slice(start, start + JUDGED))?.[0] ?? "";
  if (/^<[\w -]+>(?!\w)/.test(rest) || (/\s$/.test(separator) && /^(?:#\s|--)/.test(rest))) return undefined;
  const surrounding = surroundingOf(rest, setting);
  // The setting may stand inside a string, which then ends the value too.
  const open = ['"', "'", "`"].filter((quote) => prefix.split(quote).length % 2 === 0 && !separator.includes(quote));
  const closing = open.length ? String.raw`|\\[nr]|\\?[${open.join("")}]` : "";
  const terminator = new RegExp(String.raw`$|\x1b|${TERMINATORS[surrounding]}${closing}`, "gm");
  let value = rest.slice(0, rest.search(terminator));
  // A generated value may be followed by other words, as in a log.
  const [word = ""] = value.split(" ", 1);
  if (word !== value && isGenerated(word) && isProse(value.slice(word.length))) value = word;
  // A password is typed with no echo, so what a program prints next lands on the line of its prompt.
  if (word !== value && /^Pass(?:word|phrase)$/.test(name) && separator === ": " && !isMixed(word)) return undefined;
  if (!isSecret(surrounding === "braces" ? value.slice(1, -1) : value, setting)) return undefined;
  const isHeader = /(?:-H|--header) ["']$/.test(prefix);
  // In a .env file, only what Python passes to a call is taken for code.
  const isPlainVariable =
    surrounding === "variableLine" &&
    !/^[\w.]+[([](?:["'].*|.*[.,=].*|)[)\]],?$|^[\w.]+[([].*[)\]],$|^[A-Za-z_.]+,$|^[([]$|^\(.*\)$/.test(rest);
  if (!setting.neverCode && !isHeader && !isPlainVariable && /Line$|^word/.test(surrounding)) {
    const above = (): string => text.slice(Math.max(0, start - 1500), start);
    if (isExpression({ name, prefix, separator, rest, above, leadsLine: LINE_START.test(prefix) })) return undefined;
  }
  const end = value.length < JUDGED ? start + value.length : (matchAt(terminator, text, start)?.index ?? text.length);
  // In a properties file, a backslash continues the value on the next line.
  const continued = surrounding.endsWith("Line") && text[end - 1] === "\\" && matchAt(CONTINUATION, text, end);
  if (!continued) found.push({ start, end, kind: kindOf(name) });
  else addLines(text, { start, end: end + continued[0].length, kind: SECRET_LINE }, found);
  return end + (continued ? continued[0].length : 0);
}

const BLOCK_SCALAR = /[|>][-+\d]{0,2}[ \t]{0,40}(?:#[^\r\n]{0,200})?(?=\r?\n)/y;
/** A formatter moves a long string to the line below its name. A string with a colon after it is a key instead. */
const WRAPPED_STRING = /\(?\r?\n[+-]?[ \t]{1,80}(?=(["'])(?!\1)(?![^"'\r\n]{0,200}["'] ?(?::|=>)))/y;
/** YAML lets an anchor or a tag come before a value. */
const YAML_PROPERTY = /(?:&[\w-]{1,60}|!!(?:str|binary)) +/y;

/** Adds the value at `at` to `found` if it is a secret, and gives its end. */
export function addValue(text: string, at: number, setting: SettingName, found: Secret[]): number | undefined {
  const isYaml = setting.separator.includes(":");
  const start = at + ((isYaml && matchAt(YAML_PROPERTY, text, at)?.[0].length) || 0);
  const wrapped = /[=:]/.test(setting.separator) && !isShellVariable(setting) && matchAt(WRAPPED_STRING, text, start);
  const opening = matchAt(OPENING_QUOTE, text, start + (wrapped ? wrapped[0].length : 0));
  if (opening) return addQuoted(text, opening.index + opening[0].length, opening[1] as string, setting, found);
  const block = isYaml && matchAt(BLOCK_SCALAR, text, start);
  if (block) return addBlockScalar(text, start + block[0].length, setting, found);
  if (text[start] === "\n" || text[start] === "\r")
    return isShellVariable(setting) || !LINE_START.test(setting.prefix)
      ? undefined
      : addItems(text, start, LINE_BELOW, setting, found);
  return (
    (text[start] === "[" && addItems(text, start, LIST_ITEM, setting, found)) ||
    addUnquoted(text, start, setting, found)
  );
}
