// References, callers and callees across files. Only the files whose bytes hold the name are parsed.

import { forEachConcurrently, forEachYielding, type TimeLimit } from "../../runtime/yielding.ts";
import type { Mention, Question } from "./mentions.ts";
import type { QualifiedName } from "./names.ts";
import type { Scope, SourceFile } from "./scope.ts";
import { isSkip, type Skipped } from "./skips.ts";
import { decode, encodingOf, flawOf, readSource } from "./source.ts";
import { inWorker, inWorkerBy, JOBS_AT_ONCE } from "./workers.ts";

export interface Findings {
  /** Definitions first, then by path and line. */
  rows: (Mention & { path: string })[];
  /** How many files hold the name as text. */
  candidates: number;
  isDefined: boolean;
  skipped: Skipped[];
  /** How many files there was no time for. */
  pending: number;
}

/** More than anyone pages through. It bounds the memory that a name such as `i` takes. */
const MAX_ROWS = 200_000;

const isWordByte = (byte = 0): boolean =>
  byte === 95 || (byte >= 48 && byte <= 57) || ((byte | 32) >= 97 && (byte | 32) <= 122);

function holdsWord(bytes: Buffer, word: Buffer): boolean {
  if (encodingOf(bytes) !== "utf-8") return decode(bytes).includes(word.toString());
  const [opens, closes] = [isWordByte(word[0]), isWordByte(word.at(-1))];
  for (let at = bytes.indexOf(word); at >= 0; at = bytes.indexOf(word, at + 1)) {
    if (!(opens && isWordByte(bytes[at - 1])) && !(closes && isWordByte(bytes[at + word.length]))) return true;
  }
  return false;
}

/** The language of most files, judged by a sample. */
function mainLanguage(files: SourceFile[]): string | undefined {
  const step = Math.ceil(files.length / 100);
  const sample = files.filter((_, index) => index % step === 0);
  const groups = [...Map.groupBy(sample, ({ grammar }) => grammar.id)];
  return groups.find(([, group]) => group.length > sample.length / 2)?.[0];
}

const rank = ({ mark }: Mention): number => (mark === "definition" ? 0 : mark ? 1 : 2);

export async function search(
  scope: Scope,
  question: Question,
  asked: QualifiedName,
  limit: TimeLimit,
): Promise<Findings> {
  const { root, files } = scope;
  const findings: Findings = { rows: [], candidates: 0, isDefined: false, skipped: [...scope.skipped], pending: 0 };
  const word = Buffer.from(asked.name);
  inWorker("warm", { language: mainLanguage(files), question });

  async function examine({ path, grammar }: SourceFile, text: string): Promise<void> {
    const flaw = files.length > 1 ? flawOf(text) : undefined;
    const found = flaw ?? (await inWorkerBy(limit, "mentions", { language: grammar.id, text, question, asked }));
    if (found === "late") findings.pending++;
    else if (isSkip(found)) findings.skipped.push({ why: found, path });
    else {
      findings.candidates++;
      findings.isDefined ||= found.defines;
      for (const row of found.rows) findings.rows.push({ ...row, path });
    }
  }

  function visit(file: SourceFile): Promise<void> | undefined {
    const bytes = readSource(root + file.path);
    if (isSkip(bytes)) findings.skipped.push({ why: bytes, path: file.path });
    else if (!holdsWord(bytes, word)) return;
    else if (findings.rows.length > MAX_ROWS) findings.pending++;
    else return examine(file, decode(bytes));
  }

  function visitUnsupported(path: string): void {
    const bytes = readSource(root + path);
    if (isSkip(bytes) || holdsWord(bytes, word)) findings.skipped.push({ why: "unsupported", path });
  }

  await forEachYielding(scope.unsupported, visitUnsupported, limit);
  const visited = await forEachConcurrently(files, JOBS_AT_ONCE, visit, limit);
  findings.pending += files.length - visited;
  findings.rows.sort((a, b) => rank(a) - rank(b) || (a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1));
  return findings;
}
