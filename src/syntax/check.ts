// Syntax feedback: the errors that an edit introduced. Nothing from the file or its workspace is ever run.
import { offload } from "../runtime/worker.ts";
import { boundary, brief } from "../text/boundary.ts";
import { type Excerpt, excerptOf } from "./excerpt.ts";
import type { Checker, Fault } from "./fault.ts";
import { type Format, formatOf } from "./format.ts";
import { interpreterFor } from "./interpreters.ts";
import type { SyntaxJobs } from "./syntax.worker.ts";

export interface SyntaxProblem {
  line: number;
  message: string;
  /** Numbered rows around `line`. */
  snippet: string;
}

type Redact = (text: string) => string;

const MAX_BYTES = 2 << 20;
const DEADLINE_MS = 2000;
/** For a worker to start and load a grammar. */
const START_MS = 3000;

const MOST_PROBLEMS = 3;
const SNIPPET_WIDTH = 200;

/** Bun parses all of such a file in the time that it takes to cut an excerpt. */
const QUICK = new Set(["javascript", "typescript", "tsx", "declarations", "json", "jsonc", "yaml", "toml"]);

const worker = offload<SyntaxJobs>("syntax/syntax.worker.ts");

const builtIn =
  (format: Format): Checker =>
  (texts) =>
    worker("faults", { format, texts }, START_MS + DEADLINE_MS * texts.length);

async function faultsOf(check: Checker, text: string): Promise<Fault[]> {
  return (await check([text]))[0] ?? [];
}

/** The faults in the new excerpt, by their lines in the file. Undefined if the old one had some too. */
async function excerptFaults(check: Checker, excerpt: Excerpt): Promise<Fault[] | undefined> {
  const [old, now] = await check([excerpt.before, excerpt.after]);
  const lineOf = (line: number): number => excerpt.lines[Math.min(line, excerpt.lines.length) - 1] ?? 1;
  if (old?.length) return undefined;
  return now?.map(({ line, lastLine, message }) => ({
    line: lineOf(line),
    lastLine: lastLine && lineOf(lastLine),
    message: message.replace(/(?<=\bline )\d+/g, (figure) => String(lineOf(Number(figure)))),
  }));
}

async function newFaults(format: Format, check: Checker, before: string, after: string): Promise<Fault[]> {
  // Between PHP's tags is text, which a cut could take for code, and the reverse.
  const whole = QUICK.has(format) || (format === "php" && (after.includes("?>") || !after.startsWith("<?")));
  const excerpt = whole ? undefined : excerptOf(before.split("\n"), after.split("\n"));
  const nearby = excerpt && (await excerptFaults(check, excerpt));
  if (nearby?.length === 0) return [];

  // An excerpt can clear an edit, but only the whole text can convict it.
  const now = await faultsOf(check, after);
  if (!now.length || !before.trim()) return now;
  const old = await faultsOf(check, before);
  const { hunksOf, introduced, placed } = await import("./introduced.ts");
  const [oldLines, newLines] = [before.split("\n"), after.split("\n")];
  const hunks = hunksOf(oldLines, newLines);
  if (!old.length) return placed(now, nearby, hunks);

  // What one parser rejects and a more lenient one accepts is a dialect: JSON with comments, or Python 2.
  const lenient = format === "json" ? "jsonc" : format;
  const second =
    format === "json" || interpreterFor(format, builtIn(format), DEADLINE_MS) ? builtIn(lenient) : undefined;
  const [oldLenient, nowLenient = []] = second ? await second([before, after]) : [];
  const faults = oldLenient?.length === 0 ? nowLenient : (nearby ?? introduced(old, now, oldLines, newLines, hunks));
  return placed(faults, undefined, hunks);
}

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

/** None for a file of no known syntax, or one that is too large or too slow to parse. Never rejects. */
export async function newSyntaxErrors(
  path: string,
  before: string | undefined,
  after: string,
  redact: Redact = (text) => text,
): Promise<SyntaxProblem[]> {
  if (before === after || Buffer.byteLength(after) > MAX_BYTES || (before?.length ?? 0) > 2 * MAX_BYTES) return [];
  const [old, text] = [plain(before ?? ""), plain(after)];
  const format = formatOf(path, text);
  if (!format) return [];
  const check = interpreterFor(format, builtIn(format), DEADLINE_MS) ?? builtIn(format);
  const faults = await newFaults(format, check, old, text).catch(() => []);
  return faults.length ? problemsOf(faults, text, redact) : [];
}

export function describeProblem(path: string, { line, message, snippet }: SyntaxProblem): string {
  return `syntax error at ${path}:${line}: ${message}\n${snippet}`;
}
