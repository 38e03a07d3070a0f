// JavaScript and TypeScript, by Bun's own parser.
import type { Fault } from "./fault.ts";

type Loader = "jsx" | "ts" | "tsx";

const transpilers: Partial<Record<Loader, Bun.Transpiler>> = {};

/** Only `scanImports` is safe: `scan` and `transform` run the file's macros. */
function parse(loader: Loader, text: string): Fault[] {
  transpilers[loader] ??= new Bun.Transpiler({ loader, macro: false as never });
  try {
    // The parser takes no shebang here, and would count two more characters as line ends.
    transpilers[loader].scanImports(text.replace(/^#!/, "//").replaceAll("\u2028", " ").replaceAll("\u2029", " "));
    return [];
  } catch (error) {
    const all: BuildMessage[] = error instanceof AggregateError ? error.errors : [error];
    return all.flatMap(({ level, message, position }) =>
      level === "error" && position && !message.includes("call stack") ? [{ line: position.line, message }] : [],
    );
  }
}

/** What follows a parser's first stumble is mostly its echo. A name declared twice does not make it stumble. */
function withoutEchoes(faults: Fault[]): Fault[] {
  const stumble = faults.findIndex(({ message }) => /^(Expected|Unexpected|Unterminated|Syntax)/.test(message));
  return stumble < 0 ? faults : faults.slice(0, stumble + 1);
}

function javascript(text: string): Fault[] {
  const faults = withoutEchoes(parse("jsx", text));
  // Bun knows decorators only in TypeScript.
  return /"@"|Unexpected @/.test(faults.at(-1)?.message ?? "") ? withoutEchoes(parse("tsx", text)) : faults;
}

export const SCRIPT_PARSERS: Record<string, (text: string) => Fault[]> = {
  javascript,
  typescript: (text) => withoutEchoes(parse("ts", text)),
  tsx: (text) => withoutEchoes(parse("tsx", text)),
  declarations: (text) =>
    withoutEchoes(parse("ts", text)).filter(
      ({ message }) => !/must be initialized|already been declared/.test(message),
    ),
};
