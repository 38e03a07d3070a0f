// Answers a question about the code, one page at a time, from the files that the thread may read.

import { closeSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { listMentions, type MapTarget, outlineFile, outlineFolder } from "../code/map/answers.ts";
import { splitName } from "../code/map/names.ts";
import { continuationOf, type MapAnswer, pageOf } from "../code/map/pages.ts";
import { activityUnder } from "../code/map/rank.ts";
import { touchedFiles } from "../files/read-records.ts";
import { Refusal } from "../runtime/refusal.ts";
import { limitedTo } from "../text/budget.ts";
import type { Thread } from "../threads/thread.ts";
import { splitGlob } from "../workspace/globs.ts";
import { unreachable } from "../workspace/open-file.ts";
import { displayPath, realPath } from "../workspace/paths.ts";
import type { Context } from "./context.ts";

export interface MapQuery {
  operation?: "outline" | "references" | "callers" | "callees";
  path?: string;
  name?: string;
  query?: string;
  maxTokens?: number;
  cursor?: string;
}

const FOLDER_TOKENS = 2000;
/** Room for one row and a cursor. */
const LEAST_TOKENS = 100;
const WAIT_SECONDS = 15;
const TOUCHED_FILES = 30;

function isFolder({ thread, files }: Context, path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch (error) {
    throw unreachable(error, path, thread.cwd, files.mayRead, thread.workspace);
  }
}

const onOneLine = (path: string): string => (/\p{Cc}/u.test(path) ? JSON.stringify(path) : path);

function targetOf(context: Context, input: string | undefined): MapTarget {
  const { thread, files, redactor } = context;
  const { cwd } = thread;
  const { base: path, pattern } = splitGlob(input || thread.workspace, cwd);
  files.checkRead(path);
  const isFile = !isFolder(context, path);
  if (isFile) closeSync(files.open(path).fd);
  const real = realPath(path);
  const root = join(isFile ? dirname(real) : real, "/");
  return {
    root,
    glob: pattern || undefined,
    file: isFile ? basename(real) : undefined,
    allows: files.mayRead,
    display: { path: (found) => onOneLine(displayPath(join(root, found), cwd)), redact: redactor.redact },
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

async function answerTo(context: Context, args: MapQuery): Promise<{ answer: MapAnswer; tokens?: number }> {
  const name = args.name?.trim();
  const operation = args.operation ?? (name ? "references" : "outline");
  const target = targetOf(context, args.path);
  const seconds = Math.min(WAIT_SECONDS, context.settings.maxWaitSeconds);
  const limit = { deadline: performance.now() + 1000 * seconds, signal: context.signal };
  if (operation !== "outline") {
    if (!name || !splitName(name).name)
      throw new Refusal(`${operation} needs name: the symbol to look for. Call again with it.`);
    return { answer: await listMentions(target, operation, name, limit) };
  }
  const [query, { root }] = [`${args.query ?? ""} ${name ?? ""}`.trim(), target];
  if (target.file !== undefined) return { answer: await outlineFile(target, target.file, query, limit) };
  const activity = query ? await activityUnder(root, () => context.files.git(root)) : new Map();
  const hints = { query, touched: touchedUnder(root, context.thread), activity };
  return { answer: await outlineFolder(target, hints, limit), tokens: FOLDER_TOKENS };
}

export async function mapCode(context: Context, args: MapQuery): Promise<string> {
  const { thread } = context;
  const cursor = args.cursor?.trim();
  const rest = cursor ? await continuationOf(cursor, thread.id) : undefined;
  const { answer, tokens = Infinity } = rest ?? (await answerTo(context, args));
  const asked = Math.max(LEAST_TOKENS, args.maxTokens || tokens);
  return pageOf(answer, thread.id, limitedTo(context.budget, { tokens: asked }), rest);
}
