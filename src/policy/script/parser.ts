// Parses a script, and the scripts embedded in it, within one deadline.
import type { Node, Parser } from "web-tree-sitter";
import { languageById, MAX_PARSE_MS } from "../../code/syntax/languages.ts";
import { parserFor, withTree } from "../../code/syntax/parser.ts";
import { extractHereDocuments, type HereDocument } from "./here-documents.ts";
import type { ParseContext } from "./parse-context.ts";
import { statement } from "./statements.ts";
import type { ScriptStep } from "./steps.ts";

const MAX_REPARSES = 32;

/** The line of the first error. */
function errorLine(root: Node, source: string): string {
  let node = root;
  for (let inner: Node | undefined = root; inner; inner = node.children.find((child) => child.hasError)) node = inner;
  return source.split("\n")[node.startPosition.row] || source;
}

const unparsed = (text: string, why: string): ScriptStep => ({ kind: "unparsed", text, why });

const withSemicolons = (source: string, positions: number[]): string =>
  [0, ...positions.toSorted((a, b) => a - b)]
    .map((position, index, all) => source.slice(position, all[index + 1]))
    .join(";");

/** Loads the grammar, and returns a function that parses a script with it. */
export async function loadScriptParser(): Promise<(script: string) => ScriptStep> {
  const parser = await parserFor(languageById("bash"));
  return (script) => parseScript(script, parser);
}

function parseScript(script: string, parser: Parser): ScriptStep {
  const deadline = performance.now() + MAX_PARSE_MS;

  /** Also returns the first of `documents` whose redirect the parser did not find: that one is no here-document. */
  function readText(source: string, documents: Map<string, HereDocument>, reparses = 0): [ScriptStep, HereDocument?] {
    const context: ParseContext = {
      source,
      parse,
      statement: (node) => statement(node, context),
      documents: new Map(documents),
      missedLineEnds: [],
    };
    const read = (root: Node): [ScriptStep, HereDocument?] =>
      root.hasError
        ? [unparsed(errorLine(root, source), "it does not parse as Bash")]
        : [statement(root, context), context.documents.values().next().value];
    const left = deadline - performance.now();
    const result = left > 0 && withTree(parser, source, read, left);
    if (!result) return [unparsed(source, "it takes too long to parse")];
    if (context.missedLineEnds.length === 0) return result;
    // The grammar sometimes runs a command on into the next line. Add a `;` at each such line end, and parse again.
    return reparses < MAX_REPARSES
      ? readText(withSemicolons(source, context.missedLineEnds), documents, reparses + 1)
      : [unparsed(source, "its lines run together")];
  }

  function parse(source: string, notOperators: string[] = []): ScriptStep {
    const { text, documents } = extractHereDocuments(source, notOperators);
    const [step, mistaken] = readText(text, documents);
    return mistaken ? parse(source, [...notOperators, mistaken.position]) : step;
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
