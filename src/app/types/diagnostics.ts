// CodeMap's list of the type errors in a file, a folder or the workspace.
import { dirname } from "node:path";
import type { AnswerVersions, MapTarget } from "../../code/map/answers.ts";
import type { SourceDocument } from "../../code/servers/document.ts";
import { type CodeError, errorsIn } from "../../code/servers/errors.ts";
import { ServerFailure } from "../../code/servers/server.ts";
import type { SourceTree } from "../../code/servers/sources.ts";
import { extensionOf, languageFor, type ServerLanguage, serverConfig } from "../../code/servers/table.ts";
import { languageOf } from "../../code/syntax/languages.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { forEachYielding, type TimeLimit } from "../../runtime/yielding.ts";
import { brief } from "../../text/strings.ts";
import type { Context } from "../context.ts";
import { targetTest, treeVersions } from "./answers.ts";
import { chooseServer, type ServerChoice } from "./launch.ts";
import { withoutSecretLiterals } from "./literals.ts";
import { shownPath } from "./places.ts";
import { currentTree, withServer } from "./pool.ts";

export interface ErrorList {
  kind: "errors";
  rows: string[];
  count: number;
  filesWithErrors: number;
  filesChecked: number;
  /** The paths that no server checked, by the reason. */
  unchecked: Map<string, string[]>;
  servers: string[];
  versions: AnswerVersions;
}

const MESSAGE_LENGTH = 300;

/** Rows of `path:line: message`. */
export async function errorRows(context: Context, tree: SourceTree, errors: CodeError[]): Promise<string[]> {
  const [rows, kinds]: [string[], Map<string, string | undefined>] = [[], new Map()];
  for (const { path, line, message } of errors) {
    const safe = context.redactor.redact(await withoutSecretLiterals(context, tree, message, kinds));
    rows.push(`${shownPath(context, path)}:${line}: ${brief(safe.replaceAll(`${tree.root}/`, ""), MESSAGE_LENGTH)}`);
  }
  return [...new Set(rows)];
}

/** Groups the files by their server. `skip` gets those that have none. */
async function byServer(
  context: Context,
  paths: string[],
  languages: ServerLanguage[],
  skip: (error: unknown, paths: string[]) => void,
): Promise<{ choice: ServerChoice; paths: string[] }[]> {
  const groups = new Map<string, { choice: ServerChoice; paths: string[] }>();
  const neighbours = Map.groupBy(paths, (path) => `${dirname(path)}\0${extensionOf(path)}`).values();
  await forEachYielding(neighbours, async (group) => {
    const choice = await chooseServer(context, group[0] as string, languages).catch((error) => skip(error, group));
    if (!choice) return;
    if (!groups.has(choice.key)) groups.set(choice.key, { choice, paths: [] });
    groups.get(choice.key)?.paths.push(...group);
  });
  return [...groups.values()].sort((a, b) => b.paths.length - a.paths.length);
}

export async function listErrors(context: Context, target: MapTarget, limit: TimeLimit): Promise<ErrorList> {
  const config = serverConfig();
  const tree = await currentTree(context, config, limit);
  const isInTarget = targetTest(target);
  const embedded = config.languages.flatMap(({ embeddedIn = [] }) => embeddedIn);
  const isCode = (path: string): boolean =>
    Boolean(languageFor(path, config.languages) || languageOf(path)) || embedded.includes(extensionOf(path));
  const tracked = tree.files.entries().flatMap(([path, { ignored }]) => (!ignored && isCode(path) ? [path] : []));
  const paths =
    target.file === undefined
      ? [...tracked.filter((path) => isInTarget(path) && target.allows(path))].sort()
      : [target.root + target.file];

  const unchecked = new Map<string, string[]>();
  function skip(error: unknown, skipped: string[]): void {
    if (!(error instanceof ServerFailure)) throw error;
    if (skipped.length) unchecked.set(error.message, (unchecked.get(error.message) ?? []).concat(skipped));
  }
  const [errors, servers]: [CodeError[], string[]] = [[], []];
  let checked = 0;
  for (const { choice, paths: own } of await byServer(context, paths, config.languages, skip)) {
    const documents: SourceDocument[] = [];
    await forEachYielding(own, async (path) => documents.push(...[(await tree.read(path)) ?? []].flat()));
    const found = await withServer(context, { choice, tree, limit }, (server) =>
      errorsIn(server, documents, limit),
    ).catch((error) => skip(error, own));
    if (!found) continue;
    servers.push(choice.installed.name);
    checked += found.byPath.size;
    for (const path of own) errors.push(...(found.byPath.get(path) ?? []));
    const why = found.late ? "time ran out; call again to go on" : `${choice.installed.name} does not check them`;
    skip(
      new ServerFailure(why),
      own.filter((path) => !found.byPath.has(path)),
    );
  }
  if (!servers.length) {
    const why =
      [...unchecked].sort(([, a], [, b]) => b.length - a.length)[0]?.[0] ??
      "no source file of the workspace is in that path";
    throw new Refusal(`Nothing was checked: ${why}. The project's compiler can be run with BashCommand.`);
  }
  return {
    kind: "errors",
    rows: await errorRows(context, tree, errors),
    count: errors.length,
    filesWithErrors: new Set(errors.map(({ path }) => path)).size,
    filesChecked: checked,
    unchecked,
    servers,
    versions: treeVersions(tree),
  };
}
