// Which parser judges each format.
import { offload } from "../../runtime/worker.ts";
import type { Checker } from "./fault.ts";
import type { Format } from "./format.ts";
import { interpreterFor } from "./interpreters.ts";
import { MAX_PARSE_MS } from "./limits.ts";
import type { SyntaxJobs } from "./syntax.worker.ts";

/** For a worker to start and load a grammar. */
const START_MS = 3000;

/** What accepts a format's dialects: JSON with comments, JavaScript with types, Python 2, a newer bash. */
const LENIENT: Record<Format, Format> = { json: "jsonc", javascript: "tsx", python: "python", bash: "bash" };

const worker = offload<SyntaxJobs>("code/syntax/syntax.worker.ts");

const builtIn =
  (format: Format): Checker =>
  (texts) =>
    worker("faults", { format, texts }, START_MS + MAX_PARSE_MS * texts.length);

export function checkerFor(format: Format): Checker {
  return interpreterFor(format, builtIn(format), MAX_PARSE_MS) ?? builtIn(format);
}

export function lenientCheckerFor(format: Format): Checker | undefined {
  const lenient = LENIENT[format];
  return lenient ? builtIn(lenient) : undefined;
}
