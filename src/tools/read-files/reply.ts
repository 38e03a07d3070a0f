// Shows files to a thread within a budget, and records what it was shown.

import type { Context } from "../../app/context.ts";
import { countAsRead, excerptOf } from "../../app/reads.ts";
import type { Range } from "../../files/ranges.ts";
import { type Excerpt, fitted, render } from "../../files/read/excerpt.ts";
import { parseSpec } from "../../files/read/path-spec.ts";
import { messageOf, Refusal } from "../../runtime/refusal.ts";
import { type Budget, fits, share, spend, surelyFits } from "../../text/budget.ts";
import { brief } from "../../text/strings.ts";
import type { Reply } from "../tool.ts";

/** An excerpt, or what is said in its place. */
type Part = Excerpt | string;

/** Files are opened until they hold this many times what a reply can, since the small ones among them may fit. */
const LOOK_AHEAD = 8;
const NAMED_SPECS = 20;
const ROWS_AROUND = 4;
const PLACE_WIDTH = 300;

const textOf = (part: Part): string => (typeof part === "string" ? part : render(part));
const withoutRows = (part: Part): Part => (typeof part === "string" ? part : { ...part, rows: [] });

/** Parts within an even share are shown whole. The others take what is left, in order. */
async function shared(parts: Part[], texts: string[], budget: Budget): Promise<Part[]> {
  const even = share(budget, 1 / parts.length);
  const small = texts.map((text) => surelyFits(text, even));
  let left = spend(budget, parts.map((part, at) => (small[at] ? texts[at] : textOf(withoutRows(part)))).join("\n\n"));
  const result: Part[] = [];
  for (const [index, part] of parts.entries()) {
    const fit = small[index] || typeof part === "string" ? undefined : await fitted(part, left);
    result.push(fit?.excerpt ?? part);
    left = fit?.left ?? left;
  }
  return result;
}

/** Rows are redacted as they are read. Any other text may hold a secret, as a path can. */
function hidesAll(context: Context, parts: Part[]): boolean {
  const rest = parts.map((part) => (typeof part === "string" ? part : [part.name, ...part.notices].join("\n")));
  return !context.redactor.findSecrets(rest.join("\n\n")).length;
}

async function show(context: Context, all: Part[]): Promise<Reply> {
  const texts = all.map(textOf);
  const whole = texts.join("\n\n");
  const parts = surelyFits(whole, context.budget) ? all : await shared(all, texts, context.budget);
  const text = parts === all ? whole : parts.map(textOf).join("\n\n");
  // Where even the notes overflow, the reply is cut blindly, and nothing can be taken as seen.
  if (parts !== all && !(await fits(text, context.budget))) return { text };
  for (const part of parts) if (typeof part !== "string") countAsRead(context, part);
  return { text, vetted: hidesAll(context, parts) };
}

function unread(specs: string[]): string {
  const more = specs.length > NAMED_SPECS ? ` and the ${specs.length - NAMED_SPECS} after them` : "";
  return `[No room in this reply; read ${specs.slice(0, NAMED_SPECS).join(", ")}${more}]`;
}

/** The reply of ReadFiles. It is an error only if no path could be read. */
export async function readPaths(context: Context, specs: string[], encoding?: string): Promise<Reply> {
  const distinct = [...new Set(specs)];
  const parts: Part[] = [];
  let [held, notes] = [0, share(context.budget, 0.5)];
  for (const spec of distinct) {
    if (held > LOOK_AHEAD * context.budget.characters || !notes.tokens || !notes.characters) break;
    let part: Part;
    try {
      part = await excerptOf(context, { ...parseSpec(spec, context.thread.cwd), encoding });
    } catch (error) {
      context.signal.throwIfAborted();
      part = error instanceof Refusal ? error.message : `${brief(spec)} cannot be read: ${messageOf(error)}.`;
    }
    if (parts.push(part) === distinct.length) break;
    if (typeof part !== "string") held += part.rows.reduce((sum, row) => sum + row.text.length + 3, 0);
    notes = spend(notes, textOf(withoutRows(part)));
  }
  const isError = parts.every((part) => typeof part === "string");
  if (parts.length < distinct.length) parts.push(unread(distinct.slice(parts.length)));
  return { ...(await show(context, parts)), isError };
}

/** The rows around each place, by file. A file that cannot be read is passed over. */
export async function showPlaces(context: Context, places: { path: string; line: number }[]): Promise<string> {
  const parts: Excerpt[] = [];
  for (const [path, group] of Map.groupBy(places, (place) => place.path)) {
    if (!context.files.mayRead(path)) continue;
    const ranges = group.map(({ line }): Range => [line - ROWS_AROUND, line + ROWS_AROUND]);
    const excerpt = await excerptOf(context, { path, ranges, width: PLACE_WIDTH }).catch(() => undefined);
    if (excerpt?.rows.length) parts.push(excerpt);
  }
  return (await show(context, parts)).text;
}
