// Syntax feedback: the errors that an edit introduced. Nothing from the file or its workspace is ever run.
import { boundary, brief } from "../../text/strings.ts";
import { syntaxOf } from "./detect.ts";
import { MAX_PARSE_BYTES } from "./languages.ts";
import { newErrors } from "./new-errors.ts";
import type { ParseError } from "./parse-error.ts";

interface SyntaxProblem {
  line: number;
  message: string;
  /** Numbered rows around `line`. */
  snippet: string;
}

type Redact = (text: string) => string;

const MOST_PROBLEMS = 3;
const SNIPPET_WIDTH = 200;

function problemsOf(errors: ParseError[], text: string, redact: Redact): SyntaxProblem[] {
  const [raw, lines] = [text.split("\n"), redact(text).trimEnd().split("\n")];
  const row = (line: number): string[] => {
    const source = lines[line - 1];
    if (source === undefined) return [];
    return [
      `${line} ${source.length > SNIPPET_WIDTH ? `${source.slice(0, boundary(source, SNIPPET_WIDTH))}…` : source}`,
    ];
  };
  const problems: SyntaxProblem[] = [];
  for (const error of errors) {
    const line = Math.max(1, Math.min(error.line, lines.length));
    if (problems.length === MOST_PROBLEMS || problems.some((problem) => Math.abs(problem.line - line) < 3)) continue;
    const snippet = [line - 1, line, line + 1].flatMap(row).join("\n");
    // A message may quote a part of a secret, which the redactor would not recognise.
    const secret = raw[line - 1]?.trimEnd() !== lines[line - 1]?.trimEnd();
    problems.push({
      line,
      message: brief(secret ? error.message.replace(/[\w+/-]{14,}/g, "…") : error.message, 160),
      snippet,
    });
  }
  return problems;
}

const normalize = (text: string): string => (text.startsWith("\ufeff") ? text.slice(1) : text).replaceAll("\r\n", "\n");

/** Empty for a file of no known syntax, and undefined for one that is too large or too slow to parse. Never rejects. */
export async function newSyntaxErrors(
  path: string,
  before: string | undefined,
  after: string,
  redact: Redact = (text) => text,
): Promise<SyntaxProblem[] | undefined> {
  const [old, text] = [normalize(before ?? ""), normalize(after)];
  const syntax = syntaxOf(path, text);
  if (!syntax || old === text) return [];
  if (Buffer.byteLength(text) > MAX_PARSE_BYTES) return undefined;
  const errors = await newErrors(syntax, old, text).catch(() => undefined);
  return errors && (errors.length ? problemsOf(errors, text, redact) : []);
}

export function describeProblem(path: string, { line, message, snippet }: SyntaxProblem): string {
  return `syntax error at ${path}:${line}: ${message}\n${snippet}`;
}
