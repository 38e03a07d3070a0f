import { serveJobs } from "../runtime/worker.ts";
import { languageById } from "../syntax/languages.ts";
import { parse } from "./captures.ts";
import { type Definition, placeDefinitions } from "./definitions.ts";
import { linesOf } from "./lines.ts";
import { isSkip, type Skip } from "./skips.ts";

const jobs = {
  definitions: ({ language, text }: { language: string; text: string }): Promise<Definition[] | Skip> =>
    parse(languageById(language), text, "definitions", (parsed) => {
      const placed = placeDefinitions(parsed, linesOf(text));
      return isSkip(placed) ? placed : placed.map(({ definition }) => definition);
    }),
};

export type ParseJobs = typeof jobs;

serveJobs(jobs);
