// Reads a repository's history as changes to text files.
import { isUtf8 } from "node:buffer";

function git(repository, args, input = "") {
  const options = { stdin: Buffer.from(input), maxBuffer: 1 << 30 };
  const { stdout, stderr, success } = Bun.spawnSync(["git", "-C", repository, ...args], options);
  if (!success) throw new Error(`git ${args[0]} in ${repository}: ${stderr}`);
  return stdout;
}

/** So that one sweeping commit does not outweigh many ordinary ones. */
const FILES_PER_COMMIT = 8;
const MAX_BYTES = 1 << 20;

/** `count` commits, evenly spaced over the whole history, without merges. */
export function sampleCommits(repository, count) {
  const all = git(repository, ["rev-list", "--no-merges", "--min-parents=1", "HEAD"]).toString().trim().split("\n");
  const taken = Math.min(count, all.length);
  return Array.from({ length: taken }, (_, index) => all[Math.floor((index * all.length) / taken)]);
}

/** Undefined for what is not UTF-8 text, is too large, or is absent from a partial clone. */
function textOf(repository, id) {
  const output = git(repository, ["cat-file", "--batch"], `${id}\n`);
  const start = output.indexOf("\n") + 1;
  const bytes = output.subarray(start, -1);
  const usable = output.toString("latin1", 0, start).includes(" blob ") && bytes.length <= MAX_BYTES;
  return usable && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}

export const linesOf = (text) =>
  text
    .replace(/^\ufeff/, "")
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);

/** Git's hunks, with its three lines of context. `line` and `newLine` are where each starts. */
function hunksOf(repository, ids, before, after) {
  const patch = git(repository, ["diff", "--no-ext-diff", "--no-color", "-U3", ...ids]).toString();
  const [oldLines, newLines] = [linesOf(before), linesOf(after)];
  return Array.from(patch.matchAll(/(?<=\n)@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g), (match) => {
    const [line, count, newLine, newCount] = match.slice(1).map((figure) => Number(figure ?? 1));
    const search = oldLines.slice(line - 1, line - 1 + count);
    return { line, newLine, search, replace: newLines.slice(newLine - 1, newLine - 1 + newCount) };
  });
}

/** The files that `commit` adds (with no `before`) or modifies. */
export function changesOf(repository, commit) {
  const raw = git(repository, ["diff-tree", "-r", "-z", "--no-renames", `${commit}^`, commit]).toString();
  const entries = [...raw.matchAll(/:\d+ 100\d+ (\w+) (\w+) ([AM])\0([^\0]+)\0/g)].slice(0, FILES_PER_COMMIT);
  return entries.flatMap(([, oldId, newId, status, path]) => {
    const after = oldId === newId ? undefined : textOf(repository, newId);
    if (!after) return [];
    if (status === "A") return [{ commit, path, after }];
    const before = textOf(repository, oldId);
    return before ? [{ commit, path, before, after, hunks: hunksOf(repository, [oldId, newId], before, after) }] : [];
  });
}

/** Blocks carry no line ends, so they cannot ask for other ones, nor for a BOM or a last newline to come or go. */
export function expressible({ before, after }) {
  const form = (text) => [
    text.startsWith("\ufeff"),
    text.endsWith("\n"),
    text.includes("\r"),
    /(^|[^\r])\n/.test(text),
  ];
  const [, , crlf, lf] = form(before);
  return Bun.deepEquals(form(before), form(after)) && !(crlf && lf);
}
