// CodeMap's answer in words, one page at a time.
import type { Context } from "../../app/context.ts";
import type { TypedAnswer } from "../../app/types/answers.ts";
import { answerQuery, type CodeAnswer, countAsRead, type MapQuery } from "../../app/types/code-map.ts";
import type { ErrorList } from "../../app/types/diagnostics.ts";
import { shownPath } from "../../app/types/places.ts";
import { splitName } from "../../code/map/names.ts";
import { limitedTo } from "../../text/budget.ts";
import { brief } from "../../text/strings.ts";
import { counted, firstFew } from "../../text/wording.ts";
import { wordedFile, wordedFolder, wordedMentions } from "./from-map.ts";
import { matchedByType, uncheckedLines } from "./matches.ts";
import { continuationOf, type MapAnswer, mentionPager, pageOf, rowPager } from "./pages.ts";

export interface MapRequest extends MapQuery {
  maxTokens?: number;
  cursor?: string;
}

const FOLDER_TOKENS = 2000;
/** Room for one row and a cursor. */
const LEAST_TOKENS = 100;

function nothingFound({ question: { operation, name }, isFound, isWhole }: TypedAnswer): string {
  if (operation === "definition" && isFound) return `${brief(name)} is defined in a file that may not be read.`;
  const what = operation === "definition" ? operation : operation.slice(0, -1);
  return `No ${what} of ${brief(name)} was found${isWhole ? "" : " in that path"}.`;
}

function wordedTypes(context: Context, answer: TypedAnswer): MapAnswer {
  const { question, rows, hovers, unchecked, late, otherMembers, servers, versions } = answer;
  const bare = splitName(question.name).name;
  const advice = late
    ? "Time ran out before all of these were looked up. Call again to go on."
    : "These have the name too, but the server cannot tell what it means there.";
  const display = { showPath: (path: string) => shownPath(context, path), redact: context.redactor.redact };
  return {
    pager: mentionPager(rows, bare, display),
    notes: [
      ...(rows.length ? hovers : [nothingFound(answer)]),
      ...uncheckedLines(context, unchecked, advice),
      ...(otherMembers
        ? [`${otherMembers} more .${bare} are on other types or untyped values; name ${bare} alone lists all.`]
        : []),
      matchedByType(servers),
    ],
    ...versions,
  };
}

function wordedErrors(context: Context, errors: ErrorList): MapAnswer {
  const { rows, count, filesWithErrors, filesChecked, unchecked, servers, versions } = errors;
  const total = `${count} in ${count ? `${filesWithErrors} of ` : ""}${counted(filesChecked, "file")}`;
  const gaps = [...unchecked].map(([why, paths]) => {
    const shown = paths.map((path) => shownPath(context, path));
    return `unchecked = ${firstFew(shown, 3)} (${why})`;
  });
  return {
    pager: rowPager(rows, (row) => row),
    notes: [`type errors = ${total}`, ...gaps, matchedByType(servers)],
    ...versions,
  };
}

function worded(context: Context, found: CodeAnswer): MapAnswer {
  if (found.kind === "by type") return wordedTypes(context, found);
  if (found.kind === "errors") return wordedErrors(context, found);
  if (found.kind === "by name") return wordedMentions(found.list, found.why);
  return found.kind === "file" ? wordedFile(found) : wordedFolder(found);
}

/** `tokens` is the size of a page for a call that names none. */
async function newAnswer(context: Context, request: MapRequest): Promise<{ answer: MapAnswer; tokens?: number }> {
  const budget = limitedTo(context.budget, { tokens: Math.max(LEAST_TOKENS, request.maxTokens || Infinity) });
  const limited = { ...context, budget };
  const found = await answerQuery(limited, request);
  return { answer: worded(limited, found), tokens: found.kind === "folder" ? FOLDER_TOKENS : undefined };
}

export async function mapReply(context: Context, request: MapRequest): Promise<string> {
  const { thread } = context;
  const cursor = request.cursor?.trim();
  const rest = cursor ? await continuationOf(cursor, thread.id) : undefined;
  const { answer, tokens = Infinity } = rest ?? (await newAnswer(context, request));
  const budget = limitedTo(context.budget, { tokens: Math.max(LEAST_TOKENS, request.maxTokens || tokens) });
  const { text, shown } = await pageOf(answer, thread.id, budget, rest);
  await countAsRead(context, shown);
  return text;
}
