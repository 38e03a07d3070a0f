// Works out the one change of indentation that turns a search into the file's lines, to apply it to the replacement.

/** Returns undefined if the line cannot be placed, as when the change would remove more indentation than it has. */
export type Reindent = (indent: string) => string | undefined;

/** Each line's indentation as it was sent, and as it is in the file. */
type IndentPairs = [sent: string, found: string][];

const TAB_WIDTHS = [4, 2, 8, 3];
const ONE_LEVEL = /^(?:\t| {2,4})$/;
/** Only the start of a longer line is looked at. */
const LONGEST_OPENER = 1000;
const COMMENT = /^(?:#|\/\/|\*(?: |$))/;
const TRAILING_COMMENT = / (?:#|\/\/) .*/;
/** A line that the next must be indented beyond. */
const OPENS_BLOCK =
  /[{([]$| do \|[^|]*\|$|; (?:do|then)$|^(?:(?:if|elif|for|while|with|def|class|except|async) .*|try|else|finally):$/;
/** A line that the next may be indented beyond: by its last sign, its first word, or as a tag or a list's item. */
const MAY_CONTINUE =
  /(?:[:=|&\\]| \+|[=-]>| do| then)$|^(?:if|els\w+|unless|for|while|until|when|case|def|class|module|function|return|begin)(?: .*[^;}]|)$|^<\w(?!.*<\/).*[^/]>$|^- /;
/** A line that may follow a block's opening at the same depth. */
const STAYS_LEVEL = /^(?:[)\]}]|(?:end|case|default)\b)/;

export const indentOf = (line: string): string => /^[ \t]*/.exec(line)?.[0] ?? "";
export const isBlank = (line: string): boolean => !line.trim();

const hasTab = (indent: string): boolean => indent.includes("\t");

function widthOf(indent: string, tab: number): number {
  let width = 0;
  for (const character of indent) width += character === "\t" ? tab - (width % tab) : 1;
  return width;
}

/** The smallest step between depths. One space is alignment, as in a block comment. */
function indentUnit(indents: string[]): number {
  const widths = [...new Set(indents.map((indent) => indent.length))].sort((a, b) => a - b);
  return Math.min(
    ...widths
      .slice(1)
      .map((width, index) => width - (widths[index] as number))
      .filter((step) => step > 1),
  );
}

function byPrefix(indents: IndentPairs): Reindent | undefined {
  const [sent, found] = indents[0] ?? ["", ""];
  const added = found.slice(0, Math.max(0, found.length - sent.length));
  const removed = sent.slice(0, Math.max(0, sent.length - found.length));
  const change: Reindent = (indent) => (indent.startsWith(removed) ? added + indent.slice(removed.length) : undefined);
  return indents.every(([from, to]) => change(from) === to) ? change : undefined;
}

/** For tabs sent as spaces, or spaces as tabs. `step` is one level on the side that has spaces. */
function byWidth(indents: IndentPairs, tabs: boolean, step: number): Reindent | undefined {
  const fitting = TAB_WIDTHS.flatMap((tab) => {
    const [shift = 0, another] = new Set(indents.map(([sent, found]) => widthOf(found, tab) - widthOf(sent, tab)));
    const likelihood = (tab === step ? 2 : 0) + (shift ? 0 : tabs && tab === 4 ? 3 : 1);
    return another === undefined ? [{ tab, shift, likelihood }] : [];
  });
  const [best] = fitting.sort((a, b) => b.likelihood - a.likelihood);
  if (!best) return undefined;
  const known = new Map(indents);
  return (indent) => {
    const width = widthOf(indent, best.tab) + best.shift;
    if (known.has(indent) || width < 0) return known.get(indent);
    return tabs ? "\t".repeat(Math.floor(width / best.tab)) + " ".repeat(width % best.tab) : " ".repeat(width);
  };
}

/** Whether `next` belongs one level deeper than `line`. Neither has its indentation. */
function nestingOf(line: string, next: string): "deeper" | "level" | "unclear" {
  const start = line.slice(0, LONGEST_OPENER).replace(TRAILING_COMMENT, "").trimEnd();
  if (COMMENT.test(start) || (start.startsWith("- ") && next.startsWith("- ") && !start.endsWith(":"))) return "level";
  const unclosed = start.split(/[([]/).length - start.split(/[)\]]/).length;
  if (OPENS_BLOCK.test(start)) return unclosed < 0 || STAYS_LEVEL.test(next) ? "unclear" : "deeper";
  const isContinued = /^(?:[.?:+|]|&&)/.test(next) && next[0] !== start[0];
  return unclosed > 0 || isContinued || MAY_CONTINUE.test(start) ? "unclear" : "level";
}

/**
 * A search for one line may start after its indentation. The replacement's later lines then often have that already,
 * and must not get it twice. But in `if a:\n    b()`, the same four spaces are the body's own. Where the text does not
 * show which is meant, the later lines cannot be placed, and the edit is refused.
 */
function byFirstLine(indents: IndentPairs, [first = "", ...rest]: string[]): Reindent | undefined {
  const [[sent, found] = [], another] = indents;
  const later = rest.filter((line) => !isBlank(line));
  const [second] = later;
  if (another || sent || !found || !second || isBlank(first) || indentOf(first)) return undefined;
  if (!later.every((line) => line.startsWith(found))) return undefined;
  const nesting = indentOf(second) === found && ONE_LEVEL.test(found) ? nestingOf(first, second.trim()) : "level";
  if (nesting === "deeper") return undefined;
  return (indent) => (!indent ? found : nesting === "level" ? indent : undefined);
}

export function sameIndentation(search: string[], found: string[]): boolean {
  return search.every((line, index) => isBlank(line) || indentOf(line) === indentOf(found[index] as string));
}

/** The change that turns the indentation of `search` into that of `found`, if one change does. */
export function indentationChange(
  search: string[],
  found: string[],
  replace: string[],
  fileIndentWidth: () => number,
): Reindent | undefined {
  if (sameIndentation(search, found)) return (indent) => indent;
  const indents: IndentPairs = search.flatMap((line, index) =>
    isBlank(line) ? [] : [[indentOf(line), indentOf(found[index] as string)]],
  );
  const sent = [...search, ...replace].filter((line) => !isBlank(line)).map(indentOf);
  const tabs = indents.some(([, indent]) => hasTab(indent));
  // An unindented search does not show whether the model writes tabs or spaces, but its replacement may.
  const otherKind = indents.every(([indent]) => !indent) && sent.some(hasTab) !== tabs;
  const prefixed = byFirstLine(indents, replace) ?? (otherKind ? undefined : byPrefix(indents));
  return prefixed ?? byWidth(indents, tabs, tabs ? indentUnit(sent) : fileIndentWidth());
}

/**
 * If the replacement already has the file's indentation and the search does not, reindenting it may or may not be
 * meant.
 */
export function isIndentationUnclear(
  search: string[],
  found: string[],
  replace: string[],
  reindent: Reindent,
): boolean {
  const [sent = "", own = "", next] = [search, found, replace].map((lines) => lines.find((line) => !isBlank(line)));
  if (next === undefined || indentOf(next) !== indentOf(own) || indentOf(next) === indentOf(sent)) return false;
  const searched = new Set(search);
  return reindent(indentOf(next)) !== indentOf(next) && replace.every((line) => isBlank(line) || !searched.has(line));
}
