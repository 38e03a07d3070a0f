// One file's definitions, and those of them that a name stands for.
import { basename } from "node:path";
import { Refusal } from "../../runtime/refusal.ts";
import { UNDECODED } from "../../text/encoding.ts";
import { type Grammar, LANGUAGES, languageOf, languageOfScript, MAX_PARSE_BYTES } from "../syntax/languages.ts";
import { type Definition, ownsName } from "./definitions.ts";
import { isNamed, joinName, splitName } from "./names.ts";
import type { Outline } from "./parse.worker.ts";
import { inWorker } from "./parser-pool.ts";
import { ENCODING_ADVICE, isSkip, type SourceText, unparsable } from "./source.ts";

export const LANGUAGE_NAMES = LANGUAGES.map(({ name }) => name).join(", ");

export function grammarFor(path: string, text: string): Grammar {
  const grammar = languageOf(path) ?? languageOfScript(text);
  if (grammar) return grammar;
  throw new Refusal(
    `The language of ${basename(path)} is not supported. Use Search, or read it with ReadFiles by line range. ` +
      `Supported: ${LANGUAGE_NAMES}.`,
  );
}

export async function outlineOf(path: string, { text, lossy }: SourceText): Promise<Outline> {
  const language = grammarFor(path, text).id;
  const found =
    Buffer.byteLength(text) > MAX_PARSE_BYTES ? "large" : await inWorker("outline", { language, text, lossy });
  if (isSkip(found)) throw unparsable(basename(path), found);
  return found;
}

/**
 * The lines of the definitions that `symbol` names, in file order, with doc comments and decorators. None lies inside
 * another. `lossy` says that `text` was not decoded in the file's real encoding.
 */
export async function findSymbol(
  path: string,
  text: string,
  symbol: string,
  lossy: boolean = text.includes(UNDECODED),
): Promise<{ name: string; start: number; end: number }[]> {
  const { definitions } = await outlineOf(path, { text, lossy });
  const asked = splitName(symbol.trim());
  const isMeant = (definition: Definition): boolean => definition.name === symbol || isNamed(definition, asked);
  let named = definitions.filter(isMeant);
  if (!named.length && asked.name) {
    const hidden = await inWorker("recover", { language: grammarFor(path, text).id, text, lossy, name: asked.name });
    named = isSkip(hidden) ? [] : hidden.filter(isMeant);
  }
  const proper = named.filter(ownsName);
  const matches: { name: string; start: number; end: number }[] = [];
  for (const match of proper.length ? proper : named) {
    if (match.end > (matches.at(-1)?.end ?? 0))
      matches.push({ name: joinName(match), start: match.top, end: match.end });
  }
  if (matches.length) return matches;
  const near = nearest(asked.name, definitions);
  const hint = near.length ? ` Did you mean ${near.join(", ")}?` : "";
  const next = lossy ? `The file did not decode, which may hide it. ${ENCODING_ADVICE}` : "CodeMap outlines the file.";
  throw new Refusal(`No such definition.${hint} ${next}`);
}

const bigramsOf = (name: string): Set<string> =>
  new Set(Array.from(` ${name}`, (_, index) => ` ${name} `.slice(index, index + 2).toLowerCase()));

/** The names that share most of their letter pairs with `name`. */
function nearest(name: string, definitions: Definition[]): string[] {
  const wanted = bigramsOf(name);
  const scored = definitions.map((definition) => {
    const pairs = bigramsOf(definition.name);
    return { definition, score: (2 * pairs.intersection(wanted).size) / (pairs.size + wanted.size) };
  });
  const close = scored.filter(({ score }) => score >= 0.45).sort((a, b) => b.score - a.score);
  return [...new Set(close.map(({ definition }) => joinName(definition)))].slice(0, 3);
}
