// JavaScript and TypeScript, by Bun's own parser.
import { lazy } from "../../runtime/resources.ts";
import type { ParseError } from "./parse-error.ts";

type Loader = "jsx" | "ts" | "tsx";

const transpilerFor = (loader: Loader) => lazy(() => new Bun.Transpiler({ loader, macro: false as never }));
const TRANSPILERS = { jsx: transpilerFor("jsx"), ts: transpilerFor("ts"), tsx: transpilerFor("tsx") };

/** Only `scanImports` is safe: `scan` and `transform` run the file's macros. */
function parse(loader: Loader, text: string): ParseError[] {
  try {
    // The parser takes no shebang here, and would count U+2028 and U+2029 as line ends.
    TRANSPILERS[loader]().scanImports(text.replace(/^#!/, "//").replaceAll("\u2028", " ").replaceAll("\u2029", " "));
    return [];
  } catch (error) {
    const all: BuildMessage[] = error instanceof AggregateError ? error.errors : [error];
    return all.flatMap(({ level, message, position }) =>
      level === "error" && position && !message.includes("call stack") ? [{ line: position.line, message }] : [],
    );
  }
}

/** Errors after the first unexpected token are mostly caused by it. Others, such as a duplicate name, cause none. */
function withoutFollowOns(errors: ParseError[]): ParseError[] {
  const first = errors.findIndex(({ message }) => /^(Expected|Unexpected|Unterminated|Syntax)/.test(message));
  return first < 0 ? errors : errors.slice(0, first + 1);
}

function javascript(text: string): ParseError[] {
  const errors = withoutFollowOns(parse("jsx", text));
  // Bun knows decorators only in TypeScript.
  return /"@"|Unexpected @/.test(errors.at(-1)?.message ?? "") ? withoutFollowOns(parse("tsx", text)) : errors;
}

export const SCRIPT_PARSERS: Record<string, (text: string) => ParseError[]> = {
  javascript,
  typescript: (text) => withoutFollowOns(parse("ts", text)),
  tsx: (text) => withoutFollowOns(parse("tsx", text)),
  declarations: (text) =>
    withoutFollowOns(parse("ts", text)).filter(
      ({ message }) => !/must be initialized|already been declared/.test(message),
    ),
};
