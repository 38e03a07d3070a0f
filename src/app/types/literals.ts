// A server quotes string literals in types and errors, away from the names that mark them as secrets, and also from
// files that the caller may not read. So each quoted text is judged where it stands in the source.
import type { SourceDocument } from "../../code/servers/document.ts";
import { documentsHolding, type SourceTree } from "../../code/servers/sources.ts";
import { placeholder } from "../../secrets/redact.ts";
import type { Context } from "../context.ts";

const QUOTED = [/"((?:[^"\\\n]|\\.){4,})"/g, /Literal\[b?'((?:[^'\\\n]|\\.){4,})'/g, /(?<=pe )'"([^"\n]{4,})\.\.\.'/g];
const LINE = /(\S.+\S)/;
const WORD = /(\[REDACTED:[\w-]+\]|[\p{L}\p{N}_]{3,})/u;
const CONTEXT = 2000;
const MOST_PLACES = 20;

async function secretKindOf(
  { files, redactor }: Context,
  tree: SourceTree,
  literal: string,
): Promise<string | undefined> {
  const holders = await documentsHolding(tree, [literal], () => true, "text");
  const readable = holders.filter(({ path }) => files.mayRead(path));
  if (holders.length && !readable.length) return "hidden-file";
  for (const { text } of readable.slice(0, MOST_PLACES)) {
    const at = text.indexOf(literal);
    const from = Math.max(0, at - CONTEXT);
    const secrets = redactor.findSecrets(text.slice(from, at + literal.length + CONTEXT));
    const secret = secrets.find(({ start, end }) => start < at - from + literal.length && end > at - from);
    if (secret) return secret.kind;
  }
  return undefined;
}

/**
 * Hides each line and word that a closed file has and no readable one. Through a file that imports the closed one, a
 * server would show its doc comments, parameters and numbers.
 */
async function withoutHiddenWords(
  { files }: Context,
  tree: SourceTree,
  text: string,
  kinds: Map<string, string | undefined>,
): Promise<string> {
  const closed = await documentsHolding(tree, [""], (path) => !files.mayRead(path), "text");
  async function shown(part: string): Promise<string> {
    const [key, whole] = [`\0${part}`, new RegExp(`(?<!\\w)${RegExp.escape(part)}(?!\\w)`)];
    if (!kinds.has(key)) {
      const isIn = (documents: SourceDocument[]): boolean => documents.some((one) => whole.test(one.text));
      const isHidden = isIn(closed) && !isIn(await documentsHolding(tree, [part], files.mayRead, "text"));
      kinds.set(key, isHidden ? "hidden-file" : undefined);
    }
    return kinds.get(key) ? placeholder("hidden-file") : part;
  }
  let safe = text;
  for (const pattern of closed.length ? [LINE, WORD] : []) {
    const parts: string[] = [];
    for (const [index, part] of safe.split(pattern).entries()) parts.push(index % 2 ? await shown(part) : part);
    safe = parts.join("");
  }
  return safe;
}

/** `kinds` keeps what was found for each literal, for a caller with many texts. */
export async function withoutSecretLiterals(
  context: Context,
  tree: SourceTree,
  text: string,
  kinds = new Map<string, string | undefined>(),
): Promise<string> {
  let safe = text;
  for (const [, quoted = ""] of QUOTED.flatMap((pattern) => [...text.matchAll(pattern)])) {
    // A long literal is cut short with an ellipsis.
    const literal = quoted.replace(/(?:…|\.\.\.)$/, "").replace(/\\(["'\\])/g, "$1");
    if (!kinds.has(literal)) kinds.set(literal, await secretKindOf(context, tree, literal));
    const kind = kinds.get(literal);
    if (kind) safe = safe.replaceAll(quoted, placeholder(kind));
  }
  return withoutHiddenWords(context, tree, safe, kinds);
}
