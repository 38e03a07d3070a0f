// Parses a script, and the scripts embedded in it, within one deadline.
import type { Node } from "web-tree-sitter";
import { languageById } from "../syntax/languages.ts";
import { MAX_PARSE_MS, parserFor, withTree } from "../syntax/parser.ts";
import { statement } from "./script-statements.ts";
import type { Reading } from "./script-words.ts";
import type { Step } from "./steps.ts";

const MOST_MENDS = 32;

/** The line of the first error. */
function errorLine(root: Node, source: string): string {
  let node = root;
  for (let inner: Node | undefined = root; inner; inner = node.children.find((child) => child.hasError)) node = inner;
  return source.split("\n")[node.startPosition.row] || source;
}

const withSemicolons = (source: string, places: number[]): string =>
  [0, ...places.toSorted((a, b) => a - b)].map((place, index, all) => source.slice(place, all[index + 1])).join(";");

export async function parseScript(script: string): Promise<Step> {
  const parser = await parserFor(languageById("bash"));
  const deadline = performance.now() + MAX_PARSE_MS;

  function parse(source: string, mends = 0): Step {
    const unparsed = (why: string, text = source): Step => ({ kind: "unparsed", text, why });
    const reading: Reading = { source, parse, missedEnds: [] };
    const read = (root: Node): Step =>
      root.hasError ? unparsed("it does not parse as Bash", errorLine(root, source)) : statement(root, reading);
    const left = deadline - performance.now();
    const step = (left > 0 && withTree(parser, source, read, left)) || unparsed("it takes too long to parse");
    if (reading.missedEnds.length === 0) return step;
    // The grammar sometimes runs a command on into the next line. A `;` says what the line end already did.
    return mends < MOST_MENDS
      ? parse(withSemicolons(source, reading.missedEnds), mends + 1)
      : unparsed("its lines run together");
  }

  try {
    // The shell joins continued lines before it looks for `$(`, and the grammar does not.
    const split = /.*\$\\\n/.exec(script.includes("$\\\n") ? script.slice(script.indexOf("$\\\n")) : "");
    return split ? { kind: "unparsed", text: split[0], why: "a line is continued after $" } : parse(script);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return { kind: "unparsed", text: script, why: "it is nested too deeply" };
  }
}
