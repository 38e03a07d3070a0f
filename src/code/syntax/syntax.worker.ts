// Runs the parsers that are part of Belay, so that none of them can hold up the server.
import { serveJobs } from "../../runtime/worker.ts";
import { DATA_PARSERS } from "./data-faults.ts";
import type { Fault } from "./fault.ts";
import type { Format } from "./format.ts";
import { SCRIPT_PARSERS } from "./script-faults.ts";

let grammars: typeof import("./grammar-faults.ts") | undefined;

async function faults({ format, texts }: { format: Format; texts: string[] }): Promise<Fault[][]> {
  const exact = SCRIPT_PARSERS[format] ?? DATA_PARSERS[format];
  if (exact) return texts.map(exact);
  grammars ??= await import("./grammar-faults.ts");
  const { grammarFaults } = grammars;
  return Promise.all(texts.map((text) => grammarFaults(format, text)));
}

const jobs = { faults };
export type SyntaxJobs = typeof jobs;
serveJobs(jobs);
