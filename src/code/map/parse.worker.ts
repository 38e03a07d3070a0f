// The jobs that the map's parser workers run. Each parses files and returns plain data.
import { serveJobs } from "../../runtime/worker.ts";
import { UNDECODED } from "../../text/encoding.ts";
import { type FileSites, sitesOf } from "../servers/sites.ts";
import { languageById } from "../syntax/languages.ts";
import { startRuntime } from "../syntax/parser.ts";
import {
  type Definition,
  type LocatedDefinition,
  locateDefinitions,
  type ParsedFile,
  parse,
  type QueryKind,
  queryFor,
} from "./definitions.ts";
import { findMentions, type MentionKind, type Mentions } from "./mentions.ts";
import type { QualifiedName } from "./names.ts";
import { candidateBlocks, unparsedLines } from "./recovery.ts";
import { isSkip, linesOf, type SkipReason, type SourceLines, type SourceText } from "./source.ts";
import { summarizeFile } from "./summary.ts";

export interface Outline {
  definitions: Definition[];
  /** The first and last line of a stretch that the parser could not follow. */
  unparsed?: [number, number];
}

interface ParseInput extends SourceText {
  language: string;
}

/**
 * Bytes that read as ASCII punctuation but may be part of a character: a second byte in Shift-JIS, GBK or Big5, or
 * anything after ISO-2022's switch to two-byte characters.
 */
const MAYBE_NOT_ASCII = /(?<=\P{ASCII})[@[\\\]^`{|}~]|(?<=\p{Cc}\$)(?<!\s\$)\P{Cc}+/gu;

/**
 * Parses the file and gives what `read` makes of it. If the file's encoding is unknown and some bytes could be either
 * syntax or parts of characters, it is parsed both ways, and skipped unless the definitions and `rowsOf` agree.
 */
async function analyze<T>(
  { language, text, lossy }: ParseInput,
  queryKind: QueryKind,
  read: (parsed: ParsedFile, located: LocatedDefinition[], lines: SourceLines) => T,
  rowsOf?: (result: T) => unknown,
): Promise<T | SkipReason> {
  const parseAs = (source: string) =>
    parse(languageById(language), source, queryKind, (parsed) => {
      const lines = linesOf(source);
      const located = locateDefinitions(parsed, lines);
      return isSkip(located) ? located : { located, result: read(parsed, located, lines) };
    });
  const first = await parseAs(text);
  if (isSkip(first)) return first;
  const masked = lossy ? text.replace(MAYBE_NOT_ASCII, (found) => UNDECODED.repeat(found.length)) : text;
  if (masked === text) return first.result;
  const second = await parseAs(masked);
  if (isSkip(second)) return second;
  const shapeOf = ({ located, result }: typeof first): unknown => [
    located.map(({ name, definition }) => [name, definition.start, definition.end]),
    rowsOf?.(result),
  ];
  return Bun.deepEquals(shapeOf(first), shapeOf(second)) ? first.result : "encoding";
}

const definitionsOf = (located: LocatedDefinition[]): Definition[] => located.map(({ definition }) => definition);
const queryKindFor = (question: MentionKind = "references"): QueryKind =>
  question === "references" ? "definitions" : "calls";

const jobs = {
  /** Loads what a job will need. Without a language it loads only what all share. */
  async warm({ language, question }: { language?: string; question?: MentionKind }): Promise<void> {
    if (language) await queryFor(languageById(language), queryKindFor(question));
    else await startRuntime();
  },

  outline: (input: ParseInput): Promise<Outline | SkipReason> =>
    analyze(input, "definitions", ({ root }, located) => ({
      definitions: definitionsOf(located),
      unparsed: unparsedLines(root),
    })),

  /** The definitions around `name` that a syntax error hides. */
  async recover({ name, ...input }: ParseInput & { name: string }): Promise<Definition[]> {
    const blocks = await analyze(input, "definitions", (parsed, _, lines) => candidateBlocks(parsed, lines, name));
    const definitions: Definition[] = [];
    for (const text of isSkip(blocks) ? [] : blocks) {
      const found = await analyze({ ...input, text }, "definitions", (_, located) => definitionsOf(located));
      if (!isSkip(found)) definitions.push(...found);
    }
    return definitions.sort((a, b) => a.start - b.start);
  },

  async summaries({
    language,
    sources,
  }: {
    language: string;
    sources: SourceText[];
  }): Promise<(Uint8Array | SkipReason)[]> {
    const summaries: (Uint8Array | SkipReason)[] = [];
    for (const source of sources)
      summaries.push(
        await analyze({ ...source, language }, "definitions", (parsed, located) =>
          summarizeFile(parsed, definitionsOf(located)),
        ),
      );
    return summaries;
  },

  sites: (input: ParseInput & { question: "callers" }): Promise<FileSites | SkipReason> =>
    analyze(input, "calls", sitesOf),

  mentions: (input: ParseInput & { question: MentionKind; asked: QualifiedName }): Promise<Mentions | SkipReason> =>
    analyze(
      input,
      queryKindFor(input.question),
      (parsed, located, lines) => findMentions(parsed, located, lines, input.question, input.asked),
      ({ rows }) => rows.map(({ line }) => line),
    ),
};

export type ParseJobs = typeof jobs;

serveJobs(jobs);
