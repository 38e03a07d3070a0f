import { serveJobs } from "../runtime/worker.ts";
import { languageById } from "../syntax/languages.ts";
import { type Parsed, parse, queryFor, type Wanted } from "./captures.ts";
import { type Definition, type Placed, placeDefinitions } from "./definitions.ts";
import { digest } from "./digest.ts";
import { type Lines, linesOf } from "./lines.ts";
import { findMentions, type Mentions, type Question } from "./mentions.ts";
import type { QualifiedName } from "./names.ts";
import { isSkip, type Skip } from "./skips.ts";

interface Source {
  language: string;
  text: string;
}

function examine<T>(
  { language, text }: Source,
  wanted: Wanted,
  read: (parsed: Parsed, placed: Placed[], lines: Lines) => T,
): Promise<T | Skip> {
  return parse(languageById(language), text, wanted, (parsed) => {
    const lines = linesOf(text);
    const placed = placeDefinitions(parsed, lines);
    return isSkip(placed) ? placed : read(parsed, placed, lines);
  });
}

const plain = (placed: Placed[]): Definition[] => placed.map(({ definition }) => definition);
const wantedFor = (question: Question): Wanted => (question === "references" ? "definitions" : "calls");

const jobs = {
  /** Gets ready while the caller is still looking for files. */
  async warm({ language, question }: { language?: string; question: Question }): Promise<void> {
    if (language) await queryFor(languageById(language), wantedFor(question));
  },

  definitions: (source: Source): Promise<Definition[] | Skip> =>
    examine(source, "definitions", (_, placed) => plain(placed)),

  facts: (source: Source): Promise<Uint8Array | Skip> =>
    examine(source, "definitions", (parsed, placed) => digest(parsed, plain(placed))),

  mentions: (input: Source & { question: Question; asked: QualifiedName }): Promise<Mentions | Skip> =>
    examine(input, wantedFor(input.question), (parsed, placed, lines) =>
      findMentions(parsed, placed, lines, input.question, input.asked),
    ),
};

export type ParseJobs = typeof jobs;

serveJobs(jobs);
