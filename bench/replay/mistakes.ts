// The ways in which models miscopy text. Each mistake gives the change as a model would send it, or nothing where the mistake
// cannot happen in that change or would destroy what the tool needs to get the commit back.
import { linesOf } from "./history.ts";

const indentOf = (line) => /^[ \t]*/.exec(line)[0];
const filled = (lines) => lines.filter((line) => line.trim());

/** `rewrite` gives the fields of a hunk that differ. */
function eachHunk(change, rewrite) {
  const hunks = change.hunks.map((hunk) => ({ ...hunk, ...rewrite(hunk) }));
  return Bun.deepEquals(hunks, change.hunks) ? undefined : { ...change, hunks };
}

function bothSides({ search, replace }, rewrite) {
  const side = (lines) => lines.map((line) => (line.trim() ? rewrite(line) : line));
  return { search: side(search), replace: side(replace) };
}

function dedented(hunk) {
  const indents = filled([...hunk.search, ...hunk.replace]).map(indentOf);
  let common = filled(hunk.search).length ? indents[0] : "";
  while (!indents.every((indent) => indent.startsWith(common))) common = common.slice(0, -1);
  return bothSides(hunk, (line) => line.slice(common.length));
}

function spaced(hunk) {
  const reversible = filled([...hunk.search, ...hunk.replace]).every((line) => /^\t* {0,3}$/.test(indentOf(line)));
  if (!reversible || !filled(hunk.search).some((line) => line.startsWith("\t"))) return {};
  return bothSides(hunk, (line) => line.replace(/^\t+/, (tabs) => "    ".repeat(tabs.length)));
}

/** Strips the trailing space that a search has, and adds some to every other line that has none. */
function trailing({ search, replace }) {
  // Where the commit itself changes just that, the mistake would turn it into a request for no change.
  const respaced = (line) => replace.some((other) => other !== line && other.trimEnd() === line.trimEnd());
  if (search.some(respaced)) return {};
  return {
    search: search.map((line, row) => (line === line.trimEnd() && row % 2 === 0 ? `${line} ` : line.trimEnd())),
  };
}

function numbered({ line, search, replace }) {
  const number = (lines) => lines.map((text, row) => `${line + row} ${text}`);
  return { search: number(search), replace: number(replace) };
}

function flattened({ search, replace }) {
  // With both first lines bare, it could be a faithful request for a change that starts inside a line.
  if (indentOf(search[0]) && !indentOf(replace[0] ?? "")) return {};
  return { search: search.map((line) => (line.trim() ? line.trimStart() : line)) };
}

const crlf = (text) => text.replace(/\r?\n/g, "\r\n");
const trimmed = (line) => line.trim();

/** `key` is what remains of a line after the mistake, by which a search is judged unique. */
export const MISTAKES = {
  none: { apply: (change) => change },
  "indentation lost": { apply: (change) => eachHunk(change, dedented), key: trimmed },
  "tabs as spaces": { apply: (change) => eachHunk(change, spaced), key: trimmed },
  "trailing space": { apply: (change) => eachHunk(change, trailing), key: (line) => line.trimEnd() },
  "copied line numbers": { apply: (change) => eachHunk(change, numbered) },
  "LF for CRLF": { apply: (change) => ({ ...change, before: crlf(change.before), after: crlf(change.after) }) },
  // No matching strategy allows for this one. It is here to show that a near miss is refused, not guessed at.
  "search flattened": { apply: (change) => eachHunk(change, flattened), key: trimmed, refusable: true },
};

/** Whether each hunk's old lines occur once in the file. */
export function isUnique({ before, hunks }, key = String) {
  const framed = (lines) => `\n${lines.map((line) => key(line)).join("\n")}\n`;
  const text = framed(linesOf(before));
  return hunks.every(({ search }) => text.indexOf(framed(search)) === text.lastIndexOf(framed(search)));
}

export function blocksOf(hunks) {
  return hunks
    .flatMap(({ search, replace }) => ["<<<<<<< SEARCH", ...search, "=======", ...replace, ">>>>>>> REPLACE"])
    .join("\n");
}
