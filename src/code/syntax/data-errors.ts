// JSON, JSONC, YAML and TOML.
import { printParseErrorCode, visit } from "jsonc-parser";
import { messageOf } from "../../runtime/refusal.ts";
import type { ParseError } from "./parse-error.ts";

type Parse = (text: string) => unknown;

/** A start of the text that ends inside a value does not parse, so it is extended by up to this many lines. */
const LONGEST_VALUE = 60;
const SEARCH_MS = 700;

function complaint(parse: Parse, text: string): string | undefined {
  try {
    parse(text);
    return undefined;
  } catch (error) {
    // Anything else, such as a full stack, is the parser's own limit.
    return error instanceof SyntaxError ? messageOf(error).replace(/^\w+ Parse error: /, "") : undefined;
  }
}

/** Bun's parsers give no position, so the error is placed after the longest start of the text that they accept. */
function located(parse: Parse, text: string): ParseError[] {
  const message = complaint(parse, text);
  if (!message) return [];
  const lines = text.split("\n");
  const deadline = performance.now() + SEARCH_MS;
  let [good, bad] = [0, lines.length];
  while (bad - good > 1) {
    const middle = (good + bad) >> 1;
    let count = middle;
    const end = Math.min(bad, middle + LONGEST_VALUE);
    while (count < end && complaint(parse, `${lines.slice(0, count).join("\n")}\n`)) {
      if (performance.now() > deadline) return [{ line: good + 1, lastLine: bad, message }];
      count++;
    }
    if (count < end) good = count;
    else bad = middle;
  }
  return [{ line: bad, message }];
}

function json(text: string, lenient: boolean): ParseError[] {
  if (!complaint(JSON.parse, text)) return [];
  const errors: ParseError[] = [];
  const onError = (code: number, offset: number, _length: number, row: number): void => {
    if (errors.length) return;
    const name = printParseErrorCode(code);
    const before = text.slice(0, offset).trimEnd();
    if (before.endsWith(",") && /[\]}]/.test(text.charAt(offset))) {
      errors.push({ line: before.split("\n").length, message: "JSON allows no comma after the last item" });
    } else {
      const words = name.replace(/\B[A-Z]/g, " $&").toLowerCase();
      errors.push({ line: row + 1, message: name === "InvalidCommentToken" ? "JSON allows no comments" : words });
    }
  };
  visit(text, { onError }, { disallowComments: !lenient, allowTrailingComma: lenient, allowEmptyContent: true });
  return errors;
}

/** Helm, Jinja and ERB. `${{ }}` is a plain string. */
const TEMPLATE_LINE = /^[ \t]*(\{\{|\{%|<%)/m;
const TEMPLATE_VALUE = /(^|[^$])\{\{|\{%|<%/;

function yaml(text: string): ParseError[] {
  if (TEMPLATE_LINE.test(text)) return [];
  return located(Bun.YAML.parse, text).filter(
    ({ line, message }) => message !== "Excessive aliasing" && !TEMPLATE_VALUE.test(text.split("\n")[line - 1] ?? ""),
  );
}

/** Bun refuses the 64-bit integers that TOML allows and a JavaScript number cannot hold. */
function toml(text: string): ParseError[] {
  const large = complaint(Bun.TOML.parse, text)?.includes("losslessly");
  if (large === undefined) return [];
  return located(Bun.TOML.parse, large ? text.replace(/\b(0x[\da-f_]{13,}|(0[ob])?\d[\d_]{15,})\b/gi, "1") : text);
}

export const DATA_PARSERS: Record<string, (text: string) => ParseError[]> = {
  json: (text) => json(text, false),
  jsonc: (text) => json(text, true),
  yaml,
  toml,
};
