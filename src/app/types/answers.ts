// CodeMap's answers that follow types: references, callers, definitions and implementations.
import type { Hover } from "vscode-languageserver-protocol";
import type { AnswerVersions, MapTarget } from "../../code/map/answers.ts";
import { enclosing, type Mention } from "../../code/map/mentions.ts";
import { splitName } from "../../code/map/names.ts";
import { keyOfRange, lineOfRange, parseDocuments, type SourceRange, textAt } from "../../code/servers/document.ts";
import { overridesOf } from "../../code/servers/python-classes.ts";
import { ask, askLocations, type LanguageServer, placeParams, ServerFailure } from "../../code/servers/server.ts";
import { isAmong } from "../../code/servers/sites.ts";
import { type SourceTree, WorkspaceTooLarge } from "../../code/servers/sources.ts";
import { serverConfig } from "../../code/servers/table.ts";
import { meaningsOf, openFiles, placesNamed, type SymbolUses, usesOf } from "../../code/servers/uses.ts";
import type { TimeLimit } from "../../runtime/yielding.ts";
import { boundary } from "../../text/strings.ts";
import { counted } from "../../text/wording.ts";
import { isInside } from "../../workspace/paths.ts";
import type { Context } from "../context.ts";
import { chooseServer, type ServerChoice } from "./launch.ts";
import { withoutSecretLiterals } from "./literals.ts";
import { currentTree, withServer } from "./pool.ts";
import { noSuchSymbol, type PickedSymbol, pickSymbol } from "./symbols.ts";

export interface SymbolQuestion {
  operation: "references" | "callers" | "callees" | "definition" | "implementations";
  name: string;
  /** What `path` names. */
  target: MapTarget;
  line?: number;
  /** Uses outside this are left out. */
  rowsIn: MapTarget;
}

export interface TypedAnswer {
  kind: "by type";
  question: SymbolQuestion;
  rows: (Mention & { path: string })[];
  /** The type and doc comment of each definition. */
  hovers: string[];
  /** Places that have the name, but whose meaning is not known. */
  unchecked: SourceRange[];
  /** Time ran out before all of those were looked up. */
  late: boolean;
  /** How many uses of the bare name belong to other types. */
  otherMembers: number;
  /** No path limits the rows. */
  isWhole: boolean;
  /** The server found something, though perhaps only in files that may not be read. */
  isFound: boolean;
  servers: string[];
  versions: AnswerVersions;
}

interface ServerAnswer extends SymbolUses {
  /** The type and doc comment of each definition. */
  hovers?: string[];
}

const REDACTION_CONTEXT = 300;
const MOST_HOVERS = 3;
const HOVER_LENGTH = 1500;
/** More definitions than this are a list, and no longer a choice of symbol. */
const MOST_ANCHORS = 20;
const RECHECK_MS = 30_000;

export function targetTest({ root, file, glob }: MapTarget): (path: string) => boolean {
  const pattern = glob === undefined ? undefined : new Bun.Glob(glob);
  if (file !== undefined) return (path) => path === root + file;
  return (path) => path.startsWith(root) && (pattern?.match(path.slice(root.length)) ?? true);
}

/** A cursor into an answer lasts until a file of the tree changes. */
export function treeVersions(tree: SourceTree): AnswerVersions {
  const { version } = tree;
  return {
    versionThen: async () => version,
    versionNow: () =>
      tree.refresh({ deadline: performance.now() + RECHECK_MS }).then(
        () => tree.version,
        () => Number.NaN,
      ),
  };
}

const definitionAt = ({ document, from }: SourceRange) =>
  document.sites?.definitions.find(({ name }) => name.from <= from && from < name.to)?.definition;

/** In these languages a name after a dot is defined only by an assignment, so most rows need no parse. */
const mayDefine = ({ document: { path, text }, from, to }: SourceRange): boolean =>
  text[from - 1] !== "." ||
  /^\s*[=:]/.test(text.slice(to, to + 20)) ||
  !/\.(?:[cm]?[jt]sx?|pyi?|go|rs|[ch](?:pp)?|cc)$/.test(path);

/** The parser does not see the calls inside a macro. */
function isCall(at: SourceRange): boolean {
  const { document, from, to } = at;
  const { sites, text } = document;
  return !sites || isAmong(sites.calls, text, from) || (text[to] === "(" && !definitionAt(at));
}

function rowsOf(places: SourceRange[], namesCaller: boolean): (Mention & { path: string })[] {
  const rows = [...Map.groupBy(places, ({ document }) => document)].flatMap(([document, group]) => {
    const [{ path }, lines] = [document, document.lines()];
    const around = namesCaller ? enclosing(document.sites?.definitions ?? []) : undefined;
    return [...Map.groupBy(group, lineOfRange)].map(([line, onLine]) => {
      const [source, outer] = [lines.text(line), around?.((onLine[0] as SourceRange).from)?.definition];
      const kind = onLine.map(definitionAt).find((found) => found && found.kind !== "extension")?.kind;
      const mark: Mention["mark"] =
        kind && (kind === "declaration" || kind === "prototype" ? "declaration" : "definition");
      const within = outer && [...outer.owners.slice(-1), outer.name].join(".");
      return {
        path,
        line,
        source,
        before: /["'`]/.test(source) ? lines.before(line, REDACTION_CONTEXT) : undefined,
        mark: namesCaller ? undefined : mark,
        within,
      };
    });
  });
  const rank = ({ mark }: Mention): number => (mark === "definition" ? 0 : mark ? 1 : 2);
  return rows.sort((a, b) => rank(a) - rank(b) || (a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1));
}

async function hoverAt(server: LanguageServer, at: SourceRange, limit: TimeLimit): Promise<string> {
  const hover = await ask<Hover>(server, "textDocument/hover", placeParams(server, at), limit);
  const parts = [hover?.contents ?? []].flat().map((part) => (typeof part === "string" ? part : part.value));
  const lines = parts
    .join("\n")
    .split(/\r?\n/)
    .filter((line) => line.trim() && !/^(?:```|---+$)/.test(line));
  return lines
    .join("\n")
    .replaceAll("&nbsp;", " ")
    .replace(/\\(?=[_*`[\]<>()#.-])/g, "");
}

/** One place for each symbol that these uses mean. */
export async function distinctUses(
  server: LanguageServer,
  uses: SourceRange[],
  limit: TimeLimit,
): Promise<SourceRange[]> {
  const byMeaning = new Map<string, SourceRange>();
  for (const at of uses.slice(0, MOST_ANCHORS)) {
    const [meaning] = await meaningsOf(server, at, limit);
    if (meaning && !byMeaning.has(meaning)) byMeaning.set(meaning, at);
  }
  if (!byMeaning.size)
    throw new ServerFailure(`${server.name} cannot tell what ${textAt(uses[0] as SourceRange)} means there`);
  return [...byMeaning.values()];
}

async function definitionsOf(
  context: Context,
  server: LanguageServer,
  picked: PickedSymbol,
  limit: TimeLimit,
): Promise<ServerAnswer> {
  const [found, hovers]: [SourceRange[], string[]] = [[], []];
  for (const at of picked.places) {
    const places = picked.areDefinitions ? [at] : await askLocations(server, "definition", at, limit);
    found.push(...places);
    const isReadable = places.every(({ document }) => context.files.mayRead(document.path));
    if (isReadable && picked.places.length <= MOST_HOVERS) hovers.push(await hoverAt(server, at, limit));
  }
  return { found, hovers, unchecked: [], late: false };
}

/** clangd names an override by its declaration in the class, to which it also leads from the body. */
async function bodiesOf(
  server: LanguageServer,
  declarations: SourceRange[],
  candidates: SourceRange[],
  limit: TimeLimit,
): Promise<SourceRange[]> {
  const [keys, bodies] = [new Set(declarations.map(keyOfRange)), [] as SourceRange[]];
  for (const at of candidates.filter(
    (place) => definitionAt(place)?.kind === "function" && !keys.has(keyOfRange(place)),
  ))
    if ((await meaningsOf(server, at, limit)).some((key) => keys.has(key))) bodies.push(at);
  return bodies;
}

async function implementationsOf(
  server: LanguageServer,
  picked: PickedSymbol,
  name: string,
  limit: TimeLimit,
): Promise<ServerAnswer> {
  const { places, foreign } = await placesNamed(server, name, limit);
  if (!server.language.ids.py)
    openFiles(
      server,
      places.map(({ document }) => document),
    );
  const [found, own]: [SourceRange[], SourceRange[]] = [[], []];
  // Looking a place up waits until the server has read its file.
  const firstInFile = [...Map.groupBy(places, ({ document }) => document).values()].map((group) => group.slice(0, 5));
  for (const group of server.language.ids.py ? [] : firstInFile) {
    let isKnown = false;
    for (const at of group) isKnown ||= (await meaningsOf(server, at, limit)).length > 0;
    if (!isKnown) foreign.push(...group.filter(definitionAt));
  }
  for (const at of picked.places) {
    const definitions = picked.areDefinitions ? [at] : await askLocations(server, "definition", at, limit);
    own.push(...definitions);
    if (!server.language.ids.py) found.push(...(await askLocations(server, "implementation", at, limit)));
    else for (const definition of definitions) found.push(...(await overridesOf(server, definition, "below", limit)));
  }
  const ownKeys = new Set(own.map(keyOfRange));
  const others = found.filter((at) => !ownKeys.has(keyOfRange(at)));
  const bodies = server.language.ids.cpp ? await bodiesOf(server, others, places, limit) : [];
  return { found: [...others, ...bodies], unchecked: foreign, late: false };
}

async function askServer(
  context: Context,
  server: LanguageServer,
  question: SymbolQuestion,
  given: PickedSymbol,
  limit: TimeLimit,
): Promise<ServerAnswer> {
  const name = splitName(question.name).name.replace(/^#/, "");
  const picked = given.areDefinitions ? given : { ...given, places: await distinctUses(server, given.places, limit) };
  if (question.operation === "definition") return definitionsOf(context, server, picked, limit);
  if (question.operation === "implementations") return implementationsOf(server, picked, name, limit);
  return usesOf(server, picked.places, name, question.operation === "callers" ? "callers" : "references", limit);
}

async function answerFrom(
  context: Context,
  tree: SourceTree,
  question: SymbolQuestion,
  answers: Map<string, ServerAnswer>,
  limit: TimeLimit,
): Promise<TypedAnswer> {
  const { operation, rowsIn } = question;
  const all = [...answers.values()];
  const isWhole =
    operation === "definition" ||
    operation === "implementations" ||
    (rowsIn.root === `${tree.root}/` && !rowsIn.glob && rowsIn.file === undefined);
  const isInTarget = targetTest(rowsIn);
  const readable = (places: SourceRange[]): SourceRange[] =>
    places.filter(({ document: { path } }) => (isWhole || isInTarget(path)) && context.files.mayRead(path));
  const [found, unchecked] = [readable(all.flatMap((one) => one.found)), readable(all.flatMap((one) => one.unchecked))];
  const toParse = operation === "callers" ? found : found.filter(mayDefine);
  const documents = new Set(toParse.map(({ document }) => document).filter(({ path }) => tree.files.has(path)));
  await parseDocuments([...documents], { ...limit, deadline: limit.deadline + 2000 });
  const wanted = (places: SourceRange[]): SourceRange[] => (operation === "callers" ? places.filter(isCall) : places);
  const rows = rowsOf(wanted(found), operation === "callers");
  const hovers: string[] = [];
  for (const hover of new Set(all.flatMap((one) => one.hovers ?? []))) {
    const safe = context.redactor.redact(await withoutSecretLiterals(context, tree, hover));
    hovers.push(safe.length > HOVER_LENGTH ? `${safe.slice(0, boundary(safe, HOVER_LENGTH))}…` : safe);
  }
  return {
    kind: "by type",
    question,
    rows,
    hovers,
    unchecked: wanted(unchecked),
    late: all.some(({ late }) => late),
    otherMembers: isWhole ? all.reduce((sum, one) => sum + (one.otherMembers ?? 0), 0) : 0,
    isWhole,
    isFound: all.some((one) => one.found.length),
    servers: [...answers.keys()],
    versions: treeVersions(tree),
  };
}

/** Gives the reason instead, if the answer must be by name. */
export async function typedAnswer(
  context: Context,
  question: SymbolQuestion,
  limit: TimeLimit,
): Promise<TypedAnswer | string> {
  const { name, target, line } = question;
  const { workspace } = context.thread;
  if (!isInside(target.root.slice(0, -1), workspace)) return "language servers run only for the workspace";
  try {
    const [config, asked] = [serverConfig(), splitName(name)];
    const tree = await currentTree(context, config, limit);
    const file = target.file === undefined ? undefined : target.root + target.file;
    const picked = await pickSymbol(context, tree, { asked, file, line, prefers: targetTest(target) }, limit);
    if (!picked.places.length) return noSuchSymbol(asked);
    if (picked.areDefinitions && picked.places.length > MOST_ANCHORS)
      return `it has ${counted(picked.places.length, "definition")}; give path as file:line to pick one`;

    const groups = new Map<string, { choice: ServerChoice; places: SourceRange[] }>();
    const unserved: { error: unknown; places: SourceRange[] }[] = [];
    for (const [path, places] of Map.groupBy(picked.places.slice(0, MOST_ANCHORS), ({ document }) => document.path)) {
      await chooseServer(context, path, config.languages).then(
        (choice) => groups.set(choice.key, { choice, places: [...(groups.get(choice.key)?.places ?? []), ...places] }),
        (error) => unserved.push({ error, places }),
      );
    }
    if (!groups.size) throw unserved[0]?.error;
    const answers = new Map<string, ServerAnswer>();
    for (const { choice, places } of groups.values()) {
      const answer = await withServer(context, { choice, tree, limit }, (server) =>
        askServer(context, server, question, { ...picked, places }, limit),
      );
      const earlier = answers.get(choice.installed.name);
      answer.found.push(...(earlier?.found ?? []));
      answer.unchecked.push(...(earlier?.unchecked ?? []), ...unserved.splice(0).flatMap((group) => group.places));
      answers.set(choice.installed.name, { ...answer, late: answer.late || Boolean(earlier?.late) });
    }
    return await answerFrom(context, tree, question, answers, limit);
  } catch (error) {
    if (error instanceof ServerFailure || error instanceof WorkspaceTooLarge) return error.message;
    throw error;
  }
}
