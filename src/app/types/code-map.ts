// Answers a question about the code from the files that the thread may read.
import { closeSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import {
  type FileOutline,
  type FolderOutline,
  listDefinitions,
  listMentions,
  type MapTarget,
  type MentionList,
  outlineFile,
  outlineFolder,
} from "../../code/map/answers.ts";
import { splitName } from "../../code/map/names.ts";
import { activityUnder } from "../../code/map/ranking/rank.ts";
import type { MentionResults } from "../../code/map/search.ts";
import { decodeSource, isSkip, linesOf, readSource } from "../../code/map/source.ts";
import type { LineRange } from "../../files/ranges.ts";
import { revisionOf } from "../../files/read/text-file.ts";
import { recordShown, touchedFiles } from "../../files/read-records.ts";
import { Refusal } from "../../runtime/refusal.ts";
import type { TimeLimit } from "../../runtime/yielding.ts";
import type { Thread } from "../../threads/thread.ts";
import { splitGlob } from "../../workspace/globs.ts";
import { realPath } from "../../workspace/paths.ts";
import { namesFolder } from "../access.ts";
import type { Context } from "../context.ts";
import type { SymbolQuestion, TypedAnswer } from "./answers.ts";
import type { ErrorList } from "./diagnostics.ts";
import { shownPath, splitLine } from "./places.ts";

export interface MapQuery {
  operation?: "outline" | "references" | "callers" | "callees" | "definition" | "implementations" | "diagnostics";
  path?: string;
  name?: string;
  query?: string;
}

export type CodeAnswer =
  | FileOutline
  | FolderOutline
  /** `why` types were not followed, where they could have been. */
  | { kind: "by name"; list: MentionList; why?: string }
  | TypedAnswer
  | ErrorList;

const WAIT_SECONDS = 15;
const TOUCHED_FILES = 30;

function targetOf(context: Context, input: string | undefined): MapTarget {
  const { thread, files, redactor } = context;
  const { cwd } = thread;
  const { base: path, pattern } = splitGlob(input || thread.workspace, cwd);
  files.checkRead(path);
  const isFile = !namesFolder(context, path);
  if (isFile) closeSync(files.open(path).fd);
  const real = realPath(path);
  const root = join(isFile ? dirname(real) : real, "/");
  return {
    root,
    glob: pattern || undefined,
    file: isFile ? basename(real) : undefined,
    allows: files.mayRead,
    showPath: (found) => shownPath(context, join(root, found)),
    redact: redactor.redact,
  };
}

/** An edit counts for more than a read, and a recent one for more than an old one. */
function touchedUnder(root: string, thread: Thread): Map<string, number> {
  const inside = touchedFiles(thread.id).filter(({ path }) => path.startsWith(root));
  const weigh = (edited: boolean, age: number): number => (edited ? 1 : 0.5) / Math.sqrt(1 + age);
  return new Map(
    inside.slice(0, TOUCHED_FILES).map(({ path, edited }, age) => [path.slice(root.length), weigh(edited, age)]),
  );
}

function timeLimit({ settings, signal }: Context): TimeLimit {
  return { deadline: performance.now() + 1000 * Math.min(WAIT_SECONDS, settings.maxWaitSeconds), signal };
}

/** Follows types where the question picks one symbol and a server is at hand. Otherwise it says why it does not. */
async function symbolAnswer(context: Context, question: SymbolQuestion): Promise<CodeAnswer> {
  const { operation, name, rowsIn, line } = question;
  if (operation === "callees")
    return { kind: "by name", list: await listMentions(question.target, operation, name, timeLimit(context)) };
  const listsUses = operation === "references" || operation === "callers";
  const typed =
    listsUses && !line && !splitName(name).owners.length
      ? "no owner or file:line"
      : await (await import("./answers.ts")).typedAnswer(context, question, timeLimit(context));
  if (typeof typed !== "string") return typed;
  const list = listsUses
    ? await listMentions(rowsIn, operation, name, timeLimit(context))
    : await listDefinitions(targetOf(context, undefined), name, operation === "definition", timeLimit(context));
  return { kind: "by name", list, why: typed };
}

export async function answerQuery(context: Context, args: MapQuery): Promise<CodeAnswer> {
  const name = args.name?.trim();
  const operation = args.operation ?? (name ? "references" : "outline");
  const { path, line } = splitLine(args.path, context.thread.cwd);
  const [target, limit] = [targetOf(context, path), timeLimit(context)];
  if (line && target.file === undefined) throw new Refusal(`${path} is not a file, so it has no line ${line}.`);
  if (operation === "diagnostics") return (await import("./diagnostics.ts")).listErrors(context, target, limit);
  if (operation !== "outline") {
    if (!name || !splitName(name).name)
      throw new Refusal(`${operation} needs name: the symbol to look for. Call again with it.`);
    const rowsIn = line ? targetOf(context, undefined) : target;
    return symbolAnswer(context, { operation, name, target, line, rowsIn });
  }
  const [query, { root }] = [`${args.query ?? ""} ${name ?? ""}`.trim(), target];
  if (target.file !== undefined) return outlineFile(target, target.file, query, limit);
  const activity = query ? await activityUnder(root, () => context.files.git(root)) : new Map();
  const hints = { query, touched: touchedUnder(root, context.thread), activity };
  return outlineFolder(target, hints, limit);
}

/** A row counts only if the file still has that text on that line. */
export async function countAsRead({ thread, signal }: Context, rows: MentionResults["rows"]): Promise<void> {
  for (const [path, own] of Map.groupBy(rows, (row) => row.path)) {
    const bytes = readSource(path);
    if (isSkip(bytes) || signal.aborted) continue;
    const [revision, source] = [revisionOf(bytes), await decodeSource(bytes)];
    if (isSkip(source) || source.lossy) continue;
    const lines = linesOf(source.text);
    const seen = own.flatMap(({ line, source: text }): LineRange[] =>
      lines.text(line) === text ? [[line, line]] : [],
    );
    if (seen.length) recordShown(thread.id, path, { revision, lines: seen, bySearch: true });
  }
}
