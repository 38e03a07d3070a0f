// Joins a CodeMap call to the thread, the guards and the map.
import { closeSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { activityUnder } from "../code/map/activity.ts";
import { mentions, outlineFile, outlineFolder, type Target } from "../code/map/answers.ts";
import { type Answer, pageOf, restAt } from "../code/map/cursors.ts";
import { splitName } from "../code/map/names.ts";
import { touchedFiles } from "../files/read-records.ts";
import { Refusal } from "../runtime/refusal.ts";
import { type Budget, budgetOf } from "../text/budget.ts";
import type { Thread } from "../threads/thread.ts";
import { splitGlob } from "../workspace/globs.ts";
import { openFile, unreachable } from "../workspace/open-file.ts";
import { displayPath, realPath } from "../workspace/paths.ts";
import type { CodeMapArguments } from "./code-map.ts";
import { gitFor } from "./context-git.ts";
import { guardRead, mayRead } from "./guard.ts";
import { redactorFor } from "./guard-secrets.ts";
import { threadFor } from "./threads.ts";
import type { Call, Reply } from "./tool.ts";

const FOLDER_TOKENS = 2000;
/** Room for one row and a cursor. */
const LEAST_TOKENS = 100;
const WAIT_SECONDS = 15;
const TOUCHED_FILES = 30;

function isFolder(path: string, cwd: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch (error) {
    throw unreachable(error, path, cwd);
  }
}

const onOneLine = (path: string): string => (/\p{Cc}/u.test(path) ? JSON.stringify(path) : path);

function targetOf(call: Call, thread: Thread, input: string | undefined): Target {
  const { cwd } = thread;
  const { base: path, pattern } = splitGlob(input || thread.workspace, cwd);
  guardRead(call, thread, path);
  const isFile = !isFolder(path, cwd);
  if (isFile) closeSync(openFile(path, cwd).fd);
  const real = realPath(path);
  const root = join(isFile ? dirname(real) : real, "/");
  return {
    root,
    glob: pattern || undefined,
    file: isFile ? basename(real) : undefined,
    allows: (found) => mayRead(call, thread, found),
    display: { path: (found) => onOneLine(displayPath(join(root, found), cwd)), redact: redactorFor(call).redact },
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

async function answerTo(
  args: CodeMapArguments,
  call: Call,
  thread: Thread,
): Promise<{ answer: Answer; tokens?: number }> {
  const name = args.name?.trim();
  const operation = args.operation ?? (name ? "references" : "outline");
  const target = targetOf(call, thread, args.path);
  const seconds = Math.min(WAIT_SECONDS, call.settings.maxWaitSeconds);
  const pace = { deadline: performance.now() + 1000 * seconds, signal: call.signal };
  if (operation !== "outline") {
    if (!name || !splitName(name).name)
      throw new Refusal(`${operation} needs name: the symbol to look for. Call again with it.`);
    return { answer: await mentions(target, operation, name, pace) };
  }
  if (target.file !== undefined) return { answer: await outlineFile(target, target.file, pace) };
  const [query, { root }] = [`${args.query ?? ""} ${name ?? ""}`.trim(), target];
  const activity = query ? await activityUnder(root, () => gitFor(call, thread, root)) : new Map();
  const interest = { query, touched: touchedUnder(root, thread), activity };
  return { answer: await outlineFolder(target, interest, pace), tokens: FOLDER_TOKENS };
}

export async function runCodeMap(args: CodeMapArguments, call: Call): Promise<Reply> {
  const thread = await threadFor(call, args.thread_id);
  const cursor = args.cursor?.trim();
  const rest = cursor ? await restAt(cursor, thread.id) : undefined;
  const { answer, tokens = Infinity } = rest ?? (await answerTo(args, call, thread));
  const asked = Math.max(LEAST_TOKENS, args.max_tokens || tokens);
  const budget: Budget = budgetOf(Math.min(asked, call.budget.tokens), call.budget.characters);
  return { text: await pageOf(answer, thread.id, budget, rest) };
}
