// Breaks a line that a commit adds, as a careless edit would. The places come from the tokens of the valid file, so that
// no break falls inside a comment or a string.
import { languageById } from "../../src/code/syntax/languages.ts";
import { parserFor, withTree } from "../../src/code/syntax/parser.ts";
import { linesOf } from "./history.ts";

const NEEDS_SEMICOLONS = new Set(["c", "cpp", "java", "csharp", "php", "rust"]);
const CLOSERS = new Set(["}", "end", "fi", "done", "esac"]);

/** The breaks that one token allows, as pairs of a kind and the lines that take the place of its line. */
function* breaksAt(format, node, line) {
  const [{ column: from }, { column: to }] = [node.startPosition, node.endPosition];
  const without = [line.slice(0, from) + line.slice(to)];
  const ends = to === line.trimEnd().length;
  // To the shell, the `]` of a test is an argument like any other.
  if (node.type === ")" || (node.type === "]" && format !== "bash")) yield ["bracket dropped", without];
  if (CLOSERS.has(node.type) && line.trim() === node.type) {
    yield ["block not closed", []];
    yield ["block closed twice", [line, line]];
  }
  if (/string/.test(node.type) && /^(["'])[^"'\\#]+\1$/.test(node.text)) {
    yield ["quote dropped", [line.slice(0, to - 1) + line.slice(to)]];
  }
  // In Rust a block's last expression needs none.
  const needed = format === "rust" ? /^\s*(let|use) /.test(line) : NEEDS_SEMICOLONS.has(format);
  if (node.type === ";" && ends && needed && line.trim() !== ";") yield ["separator dropped", without];
  if (format === "python" && node.type === ":" && ends) yield ["separator dropped", without];
  if (format === "python" && node.type === "expression_statement" && node.previousNamedSibling?.type === node.type) {
    yield ["indentation off", [` ${line}`]];
  }
}

async function codeBreaks(format, lines, added) {
  const parser = await parserFor(languageById(format === "declarations" ? "typescript" : format));
  return withTree(parser, `${lines.join("\n")}\n`, (root) => {
    const found = [];
    const rows = [...added];
    const [first, last] = [Math.min(...rows), Math.max(...rows)];
    for (const pending = [root]; pending.length; ) {
      const node = pending.pop();
      const [row, endRow] = [node.startPosition.row, node.endPosition.row];
      if (row > last || endRow < first || node.isError || node.isMissing || /comment|heredoc/.test(node.type)) continue;
      if (row === endRow && added.has(row)) {
        for (const [kind, text] of breaksAt(format, node, lines[row])) found.push({ kind, row, text });
      }
      if (!/string/.test(node.type)) for (const child of node.children) pending.push(child);
    }
    return found;
  });
}

/** Belay embeds no grammar for the data formats, so these go by the look of a line and the one above it. */
function dataBreaks(format, lines, added) {
  const pair = /^(\s*)"?[\w.-]+"?(?:: | = )\S/;
  return [...added].flatMap((row) => {
    const [line, above = ""] = [lines[row], lines[row - 1]];
    if (!pair.test(line)) return [];
    const sibling = pair.exec(above)?.[1] === pair.exec(line)[1] && !/[|>]-?$/.test(above);
    return [
      /(: | = )"[^"]*",?$/.test(line) && ["quote dropped", line.replace(/"(,?)$/, "$1")],
      /(: | = )\[.*\],?$/.test(line) && ["bracket dropped", line.replace(/\](,?)$/, "$1")],
      format.startsWith("json") &&
        /",$/.test(line) &&
        lines[row + 1].includes('"') && ["separator dropped", line.slice(0, -1)],
      format === "yaml" && sibling && ["indentation off", ` ${line}`],
    ].flatMap((found) => (found ? [{ kind: found[0], row, text: [found[1]] }] : []));
  });
}

/** A recipe's line gets spaces for its tab. One that continues the line above may start with either. */
function makeBreaks(_, lines, added) {
  return [...added]
    .filter((row) => /^\t[^#\s]/.test(lines[row]) && !lines[row - 1]?.endsWith("\\"))
    .map((row) => ({ kind: "indentation off", row, text: [lines[row].replace("\t", "    ")] }));
}

/** One broken variant of `change`, picked by its hash, with the kind of break. Undefined if no added line allows one. */
export async function broken(change, format) {
  const lines = linesOf(change.after);
  const hunkOf = (row) =>
    change.hunks.find(({ newLine, replace }) => row >= newLine - 1 && row < newLine - 1 + replace.length);
  const added = new Set(
    change.hunks.flatMap(({ newLine, search, replace }) => {
      const last = replace.findLastIndex((line, at) => line !== search.at(at - replace.length));
      const first = replace.findIndex((line, at) => line !== search[at]);
      return replace.flatMap((_, at) => (first >= 0 && at >= first && at <= last ? [newLine - 1 + at] : []));
    }),
  );
  const breaksOf = format === "make" ? makeBreaks : /^(jsonc?|yaml|toml)$/.test(format) ? dataBreaks : codeBreaks;
  const all = await breaksOf(format, lines, added);
  if (!all?.length) return undefined;
  const pick = (list, salt) => list[Bun.hash.crc32(salt + change.commit + change.path) % list.length];
  const { kind, row, text } = pick(pick(Object.values(Object.groupBy(all, ({ kind }) => kind)), "kind"), "place");
  const hunks = change.hunks.map((hunk) =>
    hunk === hunkOf(row) ? { ...hunk, replace: hunk.replace.toSpliced(row - hunk.newLine + 1, 1, ...text) } : hunk,
  );
  return { ...change, kind, line: row + 1, hunks, after: `${lines.toSpliced(row, 1, ...text).join("\n")}\n` };
}
