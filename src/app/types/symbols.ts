// Picks the places that a name, an owner or a line stands for. The map does this, so it works without a server.
import { extname } from "node:path";
import { ownsName } from "../../code/map/definitions.ts";
import { isNamed, joinName, type QualifiedName } from "../../code/map/names.ts";
import { lineOfRange, parseDocuments, type SourceDocument, type SourceRange } from "../../code/servers/document.ts";
import { ServerFailure } from "../../code/servers/server.ts";
import { documentsHolding, type SourceTree } from "../../code/servers/sources.ts";
import { occurrencesIn } from "../../code/servers/uses.ts";
import { Refusal } from "../../runtime/refusal.ts";
import type { TimeLimit } from "../../runtime/yielding.ts";
import { brief } from "../../text/strings.ts";
import { firstFew } from "../../text/wording.ts";
import type { Context } from "../context.ts";
import { shownPath } from "./places.ts";

export interface SymbolQuery {
  asked: QualifiedName;
  file?: string;
  line?: number;
  /** Places in these files are preferred. */
  prefers(path: string): boolean;
}

export interface PickedSymbol {
  places: SourceRange[];
  /** Else they are uses, which a server must lead to their definition. */
  areDefinitions: boolean;
}

/** A module or package is an owner too: `utils.parse` may be `parse` in utils.py, or in the folder utils. */
const moduleNames = ({ root }: SourceTree, path: string): string[] =>
  path.slice(root.lastIndexOf("/") + 1, path.length - extname(path).length).split("/");

function definitionsIn(document: SourceDocument, asked: QualifiedName, modules: string[] = []): SourceRange[] {
  return (document.sites?.definitions ?? [])
    .filter(({ definition }) => {
      // With a module alone, the name means what stands at its top.
      const around = definition.owners.length && modules.includes(asked.owners.at(-1) ?? "") ? [] : modules;
      return ownsName(definition) && isNamed({ ...definition, owners: [...around, ...definition.owners] }, asked);
    })
    .flatMap(({ name }) =>
      occurrencesIn(document, asked.name.replace(/^#/, ""))
        .filter(({ from }) => from >= name.from && from < name.to)
        .slice(-1),
    )
    .map((at) => (document.text[at.from - 1] === "#" ? { ...at, from: at.from - 1 } : at));
}

/** The places where the name is written with its owner, as in `JSON.parse`. */
function qualifiedUses(document: SourceDocument, { owners, name }: QualifiedName): SourceRange[] {
  const owner = owners.at(-1);
  const before = owner && new RegExp(`(?<![\\w$])${RegExp.escape(owner)}(?:\\(\\))?\\s*(?:\\??\\.|::|->)\\s*$`);
  return occurrencesIn(document, name).filter(
    ({ from }) => !before || before.test(document.text.slice(Math.max(0, from - owner.length - 40), from)),
  );
}

/** For members that the map has no definition of, such as `self.total = 0`, `constructor(private total)` or one that is inherited. */
function usesInsideOwner(document: SourceDocument, { owners, name }: QualifiedName): SourceRange[] {
  const types = document.sites?.definitions.filter(({ definition }) => definition.name === owners.at(-1)) ?? [];
  return occurrencesIn(document, name).filter(
    ({ from }) =>
      types.some((type) => type.from < from && from < type.to) &&
      /\b(?:(?:self|this|cls)(?:\.#?|->)|(?:public|protected|private|readonly) )$/.test(
        document.text.slice(Math.max(0, from - 12), from),
      ),
  );
}

async function pickOnLine(
  context: Context,
  tree: SourceTree,
  query: SymbolQuery,
  limit: TimeLimit,
): Promise<PickedSymbol> {
  const { asked, file = "", line } = query;
  const [document, shown] = [await tree.read(file), shownPath(context, file)];
  if (!document) throw new Refusal(`${shown} is not source text. Give another path.`);
  await parseDocuments([document], limit);
  const onLine = (places: SourceRange[]): SourceRange[] => places.filter((at) => lineOfRange(at) === line);
  const definitions = onLine(definitionsIn(document, asked));
  if (definitions.length) return { places: definitions.slice(0, 1), areDefinitions: true };
  const all = occurrencesIn(document, asked.name.replace(/^#/, ""));
  const places = [onLine(qualifiedUses(document, asked)), onLine(all)].find((found) => found.length);
  if (places) return { places, areDefinitions: false };
  const lines = [...new Set(all.map(lineOfRange))].sort(
    (a, b) => Math.abs(a - (line ?? 0)) - Math.abs(b - (line ?? 0)),
  );
  const next = lines.length ? `It is on line ${firstFew(lines.map(String), 5)}.` : "Check the name and the path.";
  throw new Refusal(`${shown}:${line} does not have ${brief(asked.name)} in its code. ${next}`);
}

async function refuseUnknownOwner(
  tree: SourceTree,
  { owners }: QualifiedName,
  accepts: (path: string) => boolean,
  limit: TimeLimit,
  name: string,
): Promise<void> {
  const owner = owners.at(-1);
  if (!owner || tree.files.keys().some((path) => moduleNames(tree, path).includes(owner) && accepts(path))) return;
  const holders = await documentsHolding(tree, [owner], accepts);
  await parseDocuments(holders, limit);
  const defines = ({ sites }: SourceDocument): boolean =>
    !sites ||
    sites.definitions.some(({ definition }) => definition.name === owner || definition.owners.includes(owner));
  if (holders.some(defines)) return;
  throw new Refusal(
    `Nothing in the workspace defines ${brief(owner)}. Check the owner, or give ${brief(name)} alone, or with path as file:line of a use.`,
  );
}

/** No places if the owner exists, but the map finds the name neither defined in it nor written after it. */
export async function pickSymbol(
  context: Context,
  tree: SourceTree,
  query: SymbolQuery,
  limit: TimeLimit,
): Promise<PickedSymbol> {
  const { asked, file, line, prefers } = query;
  if (line) return pickOnLine(context, tree, query, limit);
  const owner = asked.owners.at(-1);
  const named = await documentsHolding(tree, [asked.name.replace(/^#/, "")], () => true);
  const given = file && !named.some(({ path }) => path === file) ? await tree.read(file) : undefined;
  const hasOwner = ({ path, text }: SourceDocument): boolean =>
    !owner || text.includes(owner) || moduleNames(tree, path).includes(owner);
  const holders = [...(given ? [given] : []), ...named].filter(
    (document) => hasOwner(document) && context.files.mayRead(document.path),
  );
  const near = holders.filter(({ path }) => prefers(path));

  const inTypes = (document: SourceDocument) => definitionsIn(document, asked);
  const inModules = (document: SourceDocument) => definitionsIn(document, asked, moduleNames(tree, document.path));
  const uses = (document: SourceDocument) => qualifiedUses(document, asked);
  const attempts: [SourceDocument[], typeof uses][] = [
    [near, inTypes],
    [near, inModules],
    [file ? near : [], uses],
    [holders, inTypes],
    [holders, inModules],
    [holders, (document) => usesInsideOwner(document, asked)],
    [holders, uses],
  ];
  for (const [documents, find] of attempts) {
    await parseDocuments(documents, limit);
    if (documents.some(({ sites }) => sites === undefined))
      throw new ServerFailure("time ran out while files were being parsed; call again");
    const places = documents.flatMap(find);
    if (places.length) return { places, areDefinitions: find === inTypes || find === inModules };
  }
  await refuseUnknownOwner(tree, asked, context.files.mayRead, limit, asked.name);
  return { places: [], areDefinitions: false };
}

export const noSuchSymbol = (asked: QualifiedName): string =>
  asked.owners.length
    ? `${asked.owners.at(-1)} does not define ${asked.name} itself; give path as file:line of a use`
    : `no code has ${joinName(asked)}`;
