// A server quotes string literals in types and errors, away from the names that mark them as secrets, and also from
// files that the caller may not read. So each quoted text is judged where it stands in the source.
import { documentsHolding, type SourceTree } from "../../code/servers/sources.ts";
import { placeholder } from "../../secrets/redact.ts";
import type { Context } from "../context.ts";

const QUOTED = [/"((?:[^"\\\n]|\\.){4,})"/g, /Literal\[b?'((?:[^'\\\n]|\\.){4,})'/g, /(?<=pe )'"([^"\n]{4,})\.\.\.'/g];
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
  return safe;
}
