import { serveJobs } from "../../runtime/worker.ts";
import { languageById } from "../syntax/languages.ts";
import { type Parsed, parse, queryFor, type Wanted } from "./captures.ts";
import { type Definition, type Placed, placeDefinitions } from "./definitions.ts";
import { digest } from "./digest.ts";
import { type Lines, linesOf } from "./lines.ts";
import { findMentions, type Mentions, type Question } from "./mentions.ts";
import type { QualifiedName } from "./names.ts";
import { lostLines, suspectBlocks } from "./recovery.ts";
import { isSkip, type Skip } from "./skips.ts";

export interface Outline {
  definitions: Definition[];
  /** Lines that the parser could not follow. */
  lost?: [number, number];
}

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
const wantedFor = (question: Question = "references"): Wanted => (question === "references" ? "definitions" : "calls");

const jobs = {
  /** Loads what a job will need. Without a language it only starts the worker. */
  async warm({ language, question }: { language?: string; question?: Question }): Promise<void> {
    if (language) await queryFor(languageById(language), wantedFor(question));
  },

  outline: (source: Source): Promise<Outline | Skip> =>
    examine(source, "definitions", ({ root }, placed) => ({ definitions: plain(placed), lost: lostLines(root) })),

  /** The definitions around `name` that a syntax error hides. */
  async recover({ name, ...source }: Source & { name: string }): Promise<Definition[]> {
    const blocks = await examine(source, "definitions", (parsed, _, lines) => suspectBlocks(parsed, lines, name));
    const definitions: Definition[] = [];
    for (const text of isSkip(blocks) ? [] : blocks) {
      const found = await examine({ ...source, text }, "definitions", (_, placed) => plain(placed));
      if (!isSkip(found)) definitions.push(...found);
    }
    return definitions.sort((a, b) => a.start - b.start);
  },

  facts: (source: Source): Promise<Uint8Array | Skip> =>
    examine(source, "definitions", (parsed, placed) => digest(parsed, plain(placed))),

  mentions: (input: Source & { question: Question; asked: QualifiedName }): Promise<Mentions | Skip> =>
    examine(input, wantedFor(input.question), (parsed, placed, lines) =>
      findMentions(parsed, placed, lines, input.question, input.asked),
    ),
};

export type ParseJobs = typeof jobs;

serveJobs(jobs);
