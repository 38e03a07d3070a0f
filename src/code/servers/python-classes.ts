// Subclasses and overriding methods in Python, which not all of its servers list or rename. The map says where each
// class names its bases, and the server says which class each such name means.
import type { TimeLimit } from "../../runtime/yielding.ts";
import type { LocatedDefinition } from "../map/definitions.ts";
import {
  definitionIndexAt,
  keyOfRange,
  parseDocuments,
  type SourceDocument,
  type SourceRange,
  textAt,
} from "./document.ts";
import { askLocations, type LanguageServer, serves } from "./server.ts";
import { documentsHolding } from "./sources.ts";
import { meaningsOf } from "./uses.ts";

const nameRange = (document: SourceDocument, { name }: LocatedDefinition): SourceRange => ({ document, ...name });

const isClass = (at: SourceRange): boolean =>
  at.document.sites?.definitions[definitionIndexAt(at)]?.definition.kind === "type";

/** The last name of each base, as in `class A(b.B[T], C)`. */
function baseNames({ document, to }: SourceRange): SourceRange[] {
  const header = /^\s*(?:\[[^\]]*\])?\s*\([^)]*/.exec(document.text.slice(to, to + 2000))?.[0] ?? "";
  const blanked = header.replace(/\[[^\]]*\]|#.*|\w+\s*=[^,]*/g, (found) => " ".repeat(found.length));
  const names = blanked.matchAll(/[\p{L}\p{N}_]+(?![\p{L}\p{N}_.])/gu);
  return Array.from(names, ({ index, 0: name }) => ({ document, from: to + index, to: to + index + name.length }));
}

async function basesOf(server: LanguageServer, type: SourceRange, limit: TimeLimit): Promise<SourceRange[]> {
  const bases: SourceRange[] = [];
  for (const name of baseNames(type)) bases.push(...(await askLocations(server, "definition", name, limit)));
  const own = bases.filter(({ document }) => server.tree.files.has(document.path));
  await parseDocuments(
    own.map(({ document }) => document),
    limit,
  );
  return own.filter(isClass);
}

async function subclassesOf(server: LanguageServer, type: SourceRange, limit: TimeLimit): Promise<SourceRange[]> {
  const name = textAt(type);
  const documents = await documentsHolding(server.tree, [name], (path) => serves(server, path));
  await parseDocuments(documents, limit);
  const subclasses: SourceRange[] = [];
  for (const document of documents) {
    const aliases = Array.from(
      document.text.matchAll(new RegExp(`${RegExp.escape(name)} as (\\w+)`, "g")),
      ([, alias]) => alias,
    );
    for (const located of document.sites?.definitions.filter(({ definition }) => definition.kind === "type") ?? []) {
      const candidate = nameRange(document, located);
      for (const base of baseNames(candidate).filter((at) => [name, ...aliases].includes(textAt(at))))
        if ((await meaningsOf(server, base, limit)).includes(keyOfRange(type))) subclasses.push(candidate);
    }
  }
  return subclasses;
}

/** The classes that `step` leads to from these, at any distance, and these themselves. */
async function reachable(
  starts: SourceRange[],
  step: (type: SourceRange) => Promise<SourceRange[]>,
): Promise<SourceRange[]> {
  const found = new Map(starts.map((type) => [keyOfRange(type), type]));
  for (const type of found.values()) for (const next of await step(type)) found.set(keyOfRange(next), next);
  return [...found.values()];
}

/**
 * For a member, those of its name in subclasses; with `both`, also in the bases that have one, and in their subclasses.
 * For a class, its subclasses, but nothing with `both`. Nothing for another language.
 */
export async function overridesOf(
  server: LanguageServer,
  at: SourceRange,
  direction: "below" | "both",
  limit: TimeLimit,
): Promise<SourceRange[]> {
  if (!server.language.ids.py) return [];
  await parseDocuments([at.document], limit);
  const below = (types: SourceRange[]) => reachable(types, (type) => subclassesOf(server, type, limit));
  if (isClass(at)) return direction === "below" ? (await below([at])).slice(1) : [];
  const definitions = at.document.sites?.definitions ?? [];
  const owner = definitions[definitions[definitionIndexAt(at)]?.definition.parent ?? -1];
  if (owner?.definition.kind !== "type") return [];

  function membersIn(type: SourceRange): SourceRange[] {
    const parent = definitionIndexAt(type);
    const all = type.document.sites?.definitions ?? [];
    const named = all.filter(({ definition }) => definition.parent === parent && definition.name === textAt(at));
    return named.map((member) => nameRange(type.document, member));
  }
  const start = [nameRange(at.document, owner)];
  const above = direction === "both" ? await reachable(start, (type) => basesOf(server, type, limit)) : start;
  const family = await below(above.filter((type) => membersIn(type).length));
  return family.flatMap(membersIn).filter((member) => keyOfRange(member) !== keyOfRange(at));
}

/** Whether this is `super().name` inside one of the methods, all of which are called `name`. ty cannot follow that. */
export function isSuperCallIn(methods: SourceRange[], { document, from }: SourceRange): boolean {
  if (!document.path.endsWith(".py") || !document.text.endsWith("super().", from)) return false;
  return methods.some((method) => {
    const span = method.document === document ? document.sites?.definitions[definitionIndexAt(method)] : undefined;
    return span !== undefined && span.from < from && from < span.to;
  });
}
