// Runs the parsers that are part of Belay, so that none of them can hold up the server.
import { lazy } from "../../runtime/resources.ts";
import { serveJobs } from "../../runtime/worker.ts";
import { DATA_PARSERS } from "./data-errors.ts";
import type { Syntax } from "./detect.ts";
import { makefileErrors } from "./makefile-errors.ts";
import type { ParseError } from "./parse-error.ts";
import { SCRIPT_PARSERS } from "./script-errors.ts";

const PARSERS: typeof DATA_PARSERS = { ...SCRIPT_PARSERS, ...DATA_PARSERS, make: makefileErrors };
const loadGrammars = lazy(() => import("./grammar-errors.ts"));

async function errors({ syntax, texts }: { syntax: Syntax; texts: string[] }): Promise<ParseError[][]> {
  const exact = PARSERS[syntax];
  if (exact) return texts.map(exact);
  const { grammarErrors } = await loadGrammars();
  return Promise.all(texts.map((text) => grammarErrors(syntax, text)));
}

const jobs = { errors };
export type SyntaxJobs = typeof jobs;
serveJobs(jobs);
