// Parses a script, and the scripts embedded in it, within one deadline.
import type { Node } from "web-tree-sitter";
import { languageById } from "../../code/syntax/languages.ts";
import { MAX_PARSE_MS } from "../../code/syntax/limits.ts";
import { parserFor, withTree } from "../../code/syntax/parser.ts";
import { type HereDocument, liftHereDocuments } from "./here-documents.ts";
import type { Reading } from "./reading.ts";
import { statement } from "./statements.ts";
import type { Step } from "./steps.ts";

const MOST_MENDS = 32;

/** The line of the first error. */
function errorLine(root: Node, source: string): string {
  let node = root;
  for (let inner: Node | undefined = root; inner; inner = node.children.find((child) => child.hasError)) node = inner;
  return source.split("\n")[node.startPosition.row] || source;
}

const unparsed = (text: string, why: string): Step => ({ kind: "unparsed", text, why });

const withSemicolons = (source: string, places: number[]): string =>
  [0, ...places.toSorted((a, b) => a - b)].map((place, index, all) => source.slice(place, all[index + 1])).join(";");

export async function parseScript(script: string): Promise<Step> {
  const parser = await parserFor(languageById("bash"));
  const deadline = performance.now() + MAX_PARSE_MS;

  /** Gives the first of `documents` that is not one, if the text parses. */
  function readText(source: string, documents: Map<string, HereDocument>, mends = 0): [Step, HereDocument?] {
    const reading: Reading = {
      source,
      parse,
      statement: (node) => statement(node, reading),
      documents: new Map(documents),
      missedEnds: [],
    };
    const read = (root: Node): [Step, HereDocument?] =>
      root.hasError
        ? [unparsed(errorLine(root, source), "it does not parse as Bash")]
        : [statement(root, reading), reading.documents.values().next().value];
    const left = deadline - performance.now();
    const result = left > 0 && withTree(parser, source, read, left);
    if (!result) return [unparsed(source, "it takes too long to parse")];
    if (reading.missedEnds.length === 0) return result;
    // The grammar sometimes runs a command on into the next line. A `;` says what the line end already did.
    return mends < MOST_MENDS
      ? readText(withSemicolons(source, reading.missedEnds), documents, mends + 1)
      : [unparsed(source, "its lines run together")];
  }

  function parse(source: string, passedOver: string[] = []): Step {
    const { text, documents } = liftHereDocuments(source, passedOver);
    const [step, mistaken] = readText(text, documents);
    return mistaken ? parse(source, [...passedOver, mistaken.place]) : step;
  }

  try {
    // The shell joins continued lines before it looks for `$(`, and the grammar does not.
    const split = /.*\$\\\n/.exec(script.includes("$\\\n") ? script.slice(script.indexOf("$\\\n")) : "");
    return split ? unparsed(split[0], "a line is continued after $") : parse(script);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return unparsed(script, "it is nested too deeply");
  }
}
