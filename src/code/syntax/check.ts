// Syntax feedback: the errors that an edit introduced. Nothing from the file or its workspace is ever run.
import { boundary, brief } from "../../text/strings.ts";
import type { Fault } from "./fault.ts";
import { formatOf } from "./format.ts";
import { newFaults } from "./judge.ts";
import { MAX_PARSE_BYTES } from "./limits.ts";

interface SyntaxProblem {
  line: number;
  message: string;
  /** Numbered rows around `line`. */
  snippet: string;
}

type Redact = (text: string) => string;

const MOST_PROBLEMS = 3;
const SNIPPET_WIDTH = 200;

function problemsOf(faults: Fault[], text: string, redact: Redact): SyntaxProblem[] {
  const [raw, lines] = [text.split("\n"), redact(text).trimEnd().split("\n")];
  const row = (line: number): string[] => {
    const source = lines[line - 1];
    if (source === undefined) return [];
    return [
      `${line} ${source.length > SNIPPET_WIDTH ? `${source.slice(0, boundary(source, SNIPPET_WIDTH))}…` : source}`,
    ];
  };
  const problems: SyntaxProblem[] = [];
  for (const fault of faults) {
    const line = Math.max(1, Math.min(fault.line, lines.length));
    if (problems.length === MOST_PROBLEMS || problems.some((problem) => Math.abs(problem.line - line) < 3)) continue;
    const snippet = [line - 1, line, line + 1].flatMap(row).join("\n");
    // A message may quote a part of a secret, which the redactor would no longer know.
    const secret = raw[line - 1]?.trimEnd() !== lines[line - 1]?.trimEnd();
    problems.push({
      line,
      message: brief(secret ? fault.message.replace(/[\w+/-]{14,}/g, "…") : fault.message, 160),
      snippet,
    });
  }
  return problems;
}

const plain = (text: string): string => (text.startsWith("\ufeff") ? text.slice(1) : text).replaceAll("\r\n", "\n");

/** None for a file of no known syntax. Undefined for one that is too large or too slow to parse. Never rejects. */
export async function newSyntaxErrors(
  path: string,
  before: string | undefined,
  after: string,
  redact: Redact = (text) => text,
): Promise<SyntaxProblem[] | undefined> {
  const [old, text] = [plain(before ?? ""), plain(after)];
  const format = formatOf(path, text);
  if (!format || old === text) return [];
  if (Buffer.byteLength(text) > MAX_PARSE_BYTES) return undefined;
  const faults = await newFaults(format, old, text).catch(() => undefined);
  return faults && (faults.length ? problemsOf(faults, text, redact) : []);
}

export function describeProblem(path: string, { line, message, snippet }: SyntaxProblem): string {
  return `syntax error at ${path}:${line}: ${message}\n${snippet}`;
}
