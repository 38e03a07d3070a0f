// Which parser checks each syntax.
import { offload } from "../../runtime/worker.ts";
import type { Syntax } from "./detect.ts";
import { interpreterFor } from "./interpreters.ts";
import { MAX_PARSE_MS } from "./languages.ts";
import type { SyntaxChecker } from "./parse-error.ts";
import type { SyntaxJobs } from "./syntax.worker.ts";

/** The time allowed for the worker to start and load a grammar. */
const START_MS = 3000;

/** The built-in parser that also accepts dialects: JSON with comments, typed JavaScript, Python 2, a newer bash. */
const LENIENT: Record<Syntax, Syntax> = { json: "jsonc", javascript: "tsx", python: "python", bash: "bash" };

const worker = offload<SyntaxJobs>("code/syntax/syntax.worker.ts");

const builtIn =
  (syntax: Syntax): SyntaxChecker =>
  (texts) =>
    worker("errors", { syntax, texts }, START_MS + MAX_PARSE_MS * texts.length);

export function checkerFor(syntax: Syntax): SyntaxChecker {
  return interpreterFor(syntax, builtIn(syntax)) ?? builtIn(syntax);
}

export function lenientCheckerFor(syntax: Syntax): SyntaxChecker | undefined {
  const lenient = LENIENT[syntax];
  return lenient ? builtIn(lenient) : undefined;
}
