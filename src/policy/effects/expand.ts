// Expands a word as the shell would: braces, `~`, variables, a few substitutions, and globs.
// What cannot be known before the script runs is replaced by one of the markers below, which no real path contains.
import { basename, dirname } from "node:path";

/** Stands for text that is not known. */
export const UNKNOWN = "\0";
/** Stands for unknown text outside quotes, which the shell may split into several arguments. */
export const UNKNOWN_WORDS = "\0\0";
/** `folder/ANYTHING` stands for any number of paths at any depth in that folder. */
export const ANYTHING = "\x01";
/** Stands for the path that `mktemp` prints. */
export const TEMP_FILE = "\x02";

export interface ExpansionScope {
  variable(name: string): string | undefined;
  /** The names in a folder, which may be relative. `ANYTHING` among them means that the list is incomplete. */
  list(folder: string): string[] | undefined;
  exists(path: string): boolean;
  /** Gives the word's meaning if things go wrong: what is unknown is empty, values are split, and `*` matches hidden names. */
  assumeAccident?: boolean;
}

const MAX_BRACE_WORDS = 256;
const MAX_GLOB_MATCHES = 1000;
const MAX_GLOB_FOLDERS = 200;
const MAX_VALUE_LENGTH = 8192;
/** Longer patterns are not matched, since a regular expression with many `.*` can take very long. */
const MAX_STARS = 4;
const PLAIN_WORD = /^[\w./:,@%+-][\w./:,@%+=-]*$/;

/** The index just after the quoted text, substitution or single character that starts at `from`. */
function endOfPart(text: string, from: number): number {
  const closers: string[] = [];
  let at = from;
  do {
    const [character = "", closer] = [text[at], closers.at(-1)];
    const opening = character === "$" ? text.slice(at, at + 2) : character;
    const inner = opening === '"' ? '"' : opening === "(" || opening === "$(" ? ")" : opening === "${" ? "}" : "";
    if (character === closer) {
      closers.pop();
      at++;
    } else if (closer === '"' && "'(".includes(character)) at++;
    else if (character === "\\") at += 2;
    else if (character === "'" || character === "`") at = text.indexOf(character, at + 1) + 1 || text.length;
    else if (inner) {
      closers.push(inner);
      at += opening.length;
    } else at++;
  } while (closers.length && at < text.length);
  return at + closers.length;
}

function braceRange(inside: string): string[] | undefined {
  const [, from = "", to = ""] = /^(\d+)\.\.(\d+)$/.exec(inside) ?? [];
  const count = Math.abs(Number(to) - Number(from)) + 1;
  if (!from || count > MAX_BRACE_WORDS) return inside.includes("..") ? ["$(unknown)"] : undefined;
  const width = /^0\d/.test(from) || /^0\d/.test(to) ? Math.max(from.length, to.length) : 0;
  const direction = Number(to) < Number(from) ? -1 : 1;
  return Array.from({ length: count }, (_, index) => String(Number(from) + index * direction).padStart(width, "0"));
}

/** The words that the first brace list in `word` gives, if it has one. */
function expandFirstBraces(word: string): string[] | undefined {
  const open: number[][] = [];
  let first: { start: number; end: number; items: string[] } | undefined;
  for (let at = 0; at < word.length; at = endOfPart(word, at)) {
    if (word[at] === "{") open.push([at]);
    if (word[at] === ",") open.at(-1)?.push(at);
    const marks = word[at] === "}" ? open.pop() : undefined;
    if (!marks) continue;
    const parts = marks.map((mark, index) => word.slice(mark + 1, marks[index + 1] ?? at));
    const items = parts.length > 1 ? parts : braceRange(parts[0] as string);
    if (items && (!first || (marks[0] as number) < first.start)) first = { start: marks[0] as number, end: at, items };
  }
  return first?.items.map((item) => word.slice(0, first.start) + item + word.slice(first.end + 1));
}

function expandBraces(word: string): string[] | undefined {
  const [done, pending] = [[] as string[], [word]];
  while (pending.length && done.length + pending.length <= MAX_BRACE_WORDS) {
    const next = pending.pop() as string;
    const words = next.includes("{") ? expandFirstBraces(next) : undefined;
    if (words) pending.push(...words.reverse());
    else done.push(next);
  }
  return pending.length ? undefined : done;
}

const escapeGlob = (text: string): string => text.replace(/[\\*?[\]]/g, "\\$&");
const unescapeGlob = (pattern: string): string => pattern.replace(/\\(.)/gs, "$1");
const isGlob = (pattern: string): boolean => /[*?]|\[.+\]/s.test(pattern.replace(/\\./gs, "_"));

/** The regular expression for a glob pattern. Undefined for one that is not supported, such as `[[:alpha:]]`. */
export function globToRegExp(pattern: string): RegExp | undefined {
  if (pattern.includes("[:") || pattern.split(/\*+/).length > MAX_STARS + 1) return undefined;
  const source = pattern.replace(/\\(.)|\*+|\[([!^]?)([^\]\\[]+)\]|./gsu, (part, escaped, negated, set) => {
    if (set) return `[${negated ? "^" : ""}${set}]`;
    if (part.startsWith("*")) return ".*";
    return part === "?" ? "." : (escaped ?? part).replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  });
  try {
    return new RegExp(`^${source}$`, "su");
  } catch {
    return undefined;
  }
}

/** `${name%pattern}` and its like. */
function trim(value: string, operator: string, pattern: string): string | undefined {
  const matcher = globToRegExp(pattern);
  if (!matcher) return undefined;
  const lengths = Array.from({ length: value.length + 1 }, (_, length) => length);
  const fromEnd = operator.startsWith("%");
  const cut = (operator.length === 2 ? lengths.reverse() : lengths).find((length) =>
    matcher.test(fromEnd ? value.slice(value.length - length) : value.slice(0, length)),
  );
  return fromEnd ? value.slice(0, value.length - (cut ?? 0)) : value.slice(cut ?? 0);
}

const isKnown = (text: string | undefined): text is string => text !== undefined && !/[\0-\x02]/.test(text);

function parameterValue(inside: string, scope: ExpansionScope): string | undefined {
  const [, name = "", operator, operand = ""] = /^(\w+)(?:(:?[-?=]|%%?|##?|\/\/?)(.*))?$/s.exec(inside) ?? [];
  const value = scope.variable(name);
  if (!operator || (value && /[-?=]/.test(operator))) return value;
  // The XDG variables are of use only when exported, so one that is absent is not set.
  const usesDefault = scope.assumeAccident || (name.startsWith("XDG_") && value === undefined);
  // The length also bounds how deeply defaults can be nested.
  if (/[-=]/.test(operator))
    return usesDefault && operand.length <= MAX_VALUE_LENGTH ? expandValue(operand, scope) : undefined;
  // `${name:?}` stops the script rather than expand to nothing.
  if (operator.includes("?")) return UNKNOWN;
  if (!isKnown(value) || value.length > 255 || /['"$`\\~(]/.test(operand)) return undefined;
  if (!operator.startsWith("/")) return trim(value, operator, operand);
  const [, from, to = ""] = /^([^/*?[#%]+)(?:\/([^&]*))?$/.exec(operand) ?? [];
  return from && (operator === "/" ? value.replace(from, to) : value.replaceAll(from, to));
}

/** What `date +FORMAT` prints now, for the numeric formats with which backups are named. */
function formatDate(format: string): string | undefined {
  const now = new Date();
  const [Y, m, d, H, M, S] = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().split(/\D/);
  const fields: Record<string, unknown> = {
    Y,
    m,
    d,
    H,
    M,
    S,
    F: `${Y}-${m}-${d}`,
    T: `${H}:${M}:${S}`,
    s: Math.floor(now.getTime() / 1000),
  };
  const text = format.replace(/%(.?)/g, (_, letter) => String(fields[letter] ?? UNKNOWN));
  return isKnown(text) ? text : undefined;
}

/** The output of the few commands that are commonly used to build a path. */
function substitutionValue(command: string, scope: ExpansionScope): string | undefined {
  if (command === "pwd") return scope.variable("PWD");
  const format = /^date (['"]?)\+(['"]?)([\w%.:-]+)\2\1$/.exec(command)?.[3];
  if (format) return formatDate(format);
  const searched = /^find ([\w$~./{}-]+|"[^"`(]*")( -[^|;&`$]*)?$/.exec(command);
  const root = searched && scope.assumeAccident && expandValue(searched[1] as string, scope);
  // The shell splits these paths at blanks, so they are never plainly named. The folder is still worth saving.
  if (root && root !== scope.variable("HOME") && root !== "/") return `${root}/${ANYTHING}`;
  if (/^mktemp( -[dq]+)*$/.test(command)) return TEMP_FILE;
  const [, program, word = "", suffix] =
    /^(basename|dirname) (?:-- )?("[^"`(]*"|[\w$~./{}-]+)(?: ([\w.]+))?$/.exec(command) ?? [];
  const [path, extra] = program ? expandWord(word, scope) : [];
  if (!isKnown(path) || !path || extra !== undefined) return undefined;
  return program === "dirname" ? dirname(path) : basename(path, suffix);
}

/** The expansion that starts with the `$` or backtick at `from`, and where it ends. */
function expansionAt(text: string, from: number, scope: ExpansionScope): [string | undefined, number] {
  const bare = /^\$([A-Za-z_]\w*|[\d@*#?$!-])/.exec(text.slice(from, from + 256));
  if (bare) {
    const end = from + bare[0].length;
    // zsh reads `$name:h` as a modifier and `$name[1]` as a subscript.
    return [/^(:[a-zA-Z]|\[)/.test(text.slice(end, end + 2)) ? UNKNOWN : scope.variable(bare[1] as string), end];
  }
  const end = endOfPart(text, from);
  if (text[from] === "`") return [substitutionValue(text.slice(from + 1, end - 1).trim(), scope), end];
  const inside = text.slice(from + 2, end - 1);
  if (text[from + 1] === "{") return [parameterValue(inside, scope), end];
  return [text[from + 1] === "(" ? substitutionValue(inside.trim(), scope) : UNKNOWN, end];
}

/** Expands everything but braces and globs. In the result, quoted glob characters are escaped. */
function toPattern(word: string, scope: ExpansionScope, splits: boolean): string {
  let [pattern, at, quoted] = ["", 0, false];
  if (/^~(\/|$)/.test(word)) [pattern, at] = [escapeGlob(scope.variable("HOME") || UNKNOWN), 1];
  else if (/^[~=]./.test(word)) pattern = UNKNOWN;
  while (at < word.length) {
    const char = word[at] as string;
    let end = at + 1;
    if (char === '"') quoted = !quoted;
    else if (char === "\\") {
      const next = word[end++] ?? "";
      pattern += next === "\n" ? "" : escapeGlob(quoted && !'$`"\\'.includes(next) ? char + next : next);
    } else if (char === "`" || (char === "$" && !(quoted ? /^[\s"/)|\\']?$/ : /^\/?$/).test(word[end] ?? ""))) {
      const [value, after] = expansionAt(word, at, scope);
      const whole = quoted || !splits;
      end = after;
      if (scope.assumeAccident) pattern += whole ? escapeGlob(value ?? "") : (value ?? "").replace(/\s+/g, "\x03");
      // An empty value is nearly always a mistake. Bash splits an unquoted value and expands its globs, and zsh does not.
      else if (!value || (!whole && /[\s*?[\0]/.test(value)))
        pattern += whole && word[at + 1] !== "@" ? UNKNOWN : UNKNOWN_WORDS;
      else pattern += escapeGlob(value);
    } else if (quoted) pattern += escapeGlob(char);
    else if (char === "'" || char === "(") {
      end = endOfPart(word, at);
      pattern += char === "'" ? escapeGlob(word.slice(at + 1, end - 1)) : UNKNOWN_WORDS;
    } else pattern += char;
    at = end;
  }
  return pattern;
}

/** The paths that match. Where there are too many, or they are not known yet, the result is `folder/ANYTHING`. */
function expandGlob(pattern: string, scope: ExpansionScope): string[] {
  const parts = pattern.split("/");
  const first = parts.findIndex(isGlob);
  const base = parts
    .slice(0, first)
    .map((part) => `${unescapeGlob(part)}/`)
    .join("");
  const anything = [[base + ANYTHING, ...parts.slice(first).filter((part) => part === "..")].join("/")];
  let paths = [base];
  for (const [index, part] of parts.entries().drop(first)) {
    const slash = index < parts.length - 1 ? "/" : "";
    if (!isGlob(part)) {
      paths = paths.map((path) => path + unescapeGlob(part) + slash).filter(scope.exists);
      continue;
    }
    const matcher = globToRegExp(part);
    // `**` goes down any number of folders in zsh, and in bash with globstar.
    if (!matcher || part === "**" || paths.length > MAX_GLOB_FOLDERS) return anything;
    const matches: string[] = [];
    for (const path of paths) {
      const names = scope.list(path || ".");
      if (!names) return [UNKNOWN_WORDS];
      if (names.includes(ANYTHING)) return anything;
      const shown = names.filter(
        (name) => matcher.test(name) && (part.startsWith(".") || scope.assumeAccident || !name.startsWith(".")),
      );
      if (matches.length + shown.length > MAX_GLOB_MATCHES) return anything;
      matches.push(...shown.sort().map((name) => path + name + slash));
    }
    paths = matches;
  }
  return paths.length ? paths : [unescapeGlob(pattern)];
}

/** The arguments that a word becomes. */
export function expandWord(word: string, scope: ExpansionScope): string[] {
  if (PLAIN_WORD.test(word)) return [word];
  if (/^[<>]\(.*\)$/s.test(word)) return ["/dev/fd/63"];
  return (expandBraces(word) ?? ["$(unknown)"]).flatMap((item) => {
    // Bash also expands `~` in an argument that looks like an assignment, such as dd's `of=~/file`.
    const [, name = "", rest = item] = /^([A-Za-z_]\w*=)(~.*)$/s.exec(item) ?? [];
    const patterns = (name + toPattern(rest, scope, true)).split("\x03");
    return patterns.flatMap((pattern) => {
      if (!pattern) return /['"]/.test(item) ? [""] : [];
      if (!isGlob(pattern)) return [unescapeGlob(pattern)];
      return isKnown(pattern) ? expandGlob(pattern, scope) : [unescapeGlob(pattern) + UNKNOWN_WORDS];
    });
  });
}

/** The value that `name=word` assigns. */
export function expandValue(word: string, scope: ExpansionScope): string {
  const value = unescapeGlob(toPattern(word, scope, false));
  return value.length > MAX_VALUE_LENGTH ? UNKNOWN : value;
}
