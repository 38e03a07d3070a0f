// Shows files to a thread within a budget, and records what it was shown.

import { withBudget } from "../../app/calls.ts";
import type { Context } from "../../app/context.ts";
import { newInstructionsFor } from "../../app/folder-instructions.ts";
import { countAsRead, excerptOf } from "../../app/reads.ts";
import { type FileExcerpt, fitExcerpt, renderExcerpt } from "../../files/read/excerpt.ts";
import { parseSpec } from "../../files/read/path-spec.ts";
import { messageOf, Refusal } from "../../runtime/refusal.ts";
import { type Budget, fits, share, spend, surelyFits, take } from "../../text/budget.ts";
import { brief } from "../../text/strings.ts";
import { displayPath } from "../../workspace/paths.ts";
import type { Reply } from "../tool.ts";

/** An excerpt, or a message about a path that could not be read. */
type ReplyPart = FileExcerpt | string;

/**
 * Reading stops once the files hold this many budgets. It goes past one budget, since later small files may still fit.
 */
const LOOK_AHEAD = 8;
const NAMED_SPECS = 20;
/** The part of a reply that folders' instructions may take. */
const INSTRUCTIONS_SHARE = 0.3;

const textOf = (part: ReplyPart): string => (typeof part === "string" ? part : renderExcerpt(part));
const withoutRows = (part: ReplyPart): ReplyPart => (typeof part === "string" ? part : { ...part, rows: [] });

/** Parts within an even share are shown whole. The others take what is left, in order. */
async function fitParts(parts: ReplyPart[], texts: string[], budget: Budget): Promise<ReplyPart[]> {
  const even = share(budget, 1 / parts.length);
  const small = texts.map((text) => surelyFits(text, even));
  let left = spend(budget, parts.map((part, at) => (small[at] ? texts[at] : textOf(withoutRows(part)))).join("\n\n"));
  const result: ReplyPart[] = [];
  for (const [index, part] of parts.entries()) {
    const fit = small[index] || typeof part === "string" ? undefined : await fitExcerpt(part, left);
    result.push(fit?.excerpt ?? part);
    left = fit?.left ?? left;
  }
  return result;
}

/** Rows are redacted as they are read. Any other text may hold a secret, as a path can. */
function hasNoSecretOutsideRows(context: Context, parts: ReplyPart[]): boolean {
  const rest = parts.map((part) => (typeof part === "string" ? part : [part.name, ...part.notices].join("\n")));
  return !context.redactor.findSecrets(rest.join("\n\n")).length;
}

/** Fits the parts into the budget, and records the lines that are shown as read. */
export async function showParts(context: Context, all: ReplyPart[]): Promise<Reply> {
  const texts = all.map(textOf);
  const whole = texts.join("\n\n");
  const parts = surelyFits(whole, context.budget) ? all : await fitParts(all, texts, context.budget);
  const text = parts === all ? whole : parts.map(textOf).join("\n\n");
  // If even the headings do not fit, the dispatcher cuts the reply at an unknown point, so nothing counts as read.
  if (parts !== all && !(await fits(text, context.budget))) return { text };
  for (const part of parts) if (typeof part !== "string") countAsRead(context, part);
  return { text, vetted: hasNoSecretOutsideRows(context, parts) };
}

function noRoomNote(specs: string[]): string {
  const more = specs.length > NAMED_SPECS ? ` and the ${specs.length - NAMED_SPECS} after them` : "";
  return `[No room in this reply; read ${specs.slice(0, NAMED_SPECS).join(", ")}${more}]`;
}

/** The instructions that are due with these excerpts, cut to their share of the budget. */
async function instructionsText(context: Context, parts: ReplyPart[]): Promise<string> {
  const paths = parts.flatMap((part) => (typeof part === "string" ? [] : part.path));
  const { files, markShown } = await newInstructionsFor(context, paths);
  if (!files.length) return "";
  const { fitTexts } = await import("../../overview/file-texts.ts");
  const { thread, redactor, budget } = context;
  const texts = files.map(({ path, text, caveat }) => {
    const name = displayPath(path, thread.cwd);
    const heading = redactor.redact(`# Instructions from ${name}${caveat}`);
    return { heading, text: redactor.redact(text), firstLine: 1, readablePath: () => name };
  });
  const text = `${(await fitTexts(texts, share(budget, INSTRUCTIONS_SHARE))).join("\n\n")}\n\n`;
  // With a tiny budget even the headings do not fit, and the instructions wait for a later read.
  if (!(await fits(text, share(budget, 2 * INSTRUCTIONS_SHARE)))) return "";
  markShown();
  return text;
}

/** Replaces each glob by the files that it matches. One that matches nothing stays, and is reported as missing. */
async function withGlobsExpanded({ thread, files }: Context, specs: string[]): Promise<string[]> {
  const expanded: string[][] = [];
  for (const spec of specs) {
    const isGlob = spec.includes("*") && !spec.startsWith("!");
    const globs = isGlob ? await import("../../workspace/globs.ts") : undefined;
    const found = await globs?.expandGlobs([spec], thread.cwd, files.mayRead).catch(() => undefined);
    expanded.push(found?.paths.length ? found.paths.map((path) => displayPath(path, thread.cwd)) : [spec]);
  }
  return expanded.flat();
}

/** The reply of ReadFiles. It is an error only if no path could be read. */
export async function readPaths(context: Context, specs: string[], encoding?: string): Promise<Reply> {
  const distinct = [...new Set(await withGlobsExpanded(context, specs))];
  const parts: ReplyPart[] = [];
  let [held, notes] = [0, share(context.budget, 0.5)];
  for (const spec of distinct) {
    if (held > LOOK_AHEAD * context.budget.characters || !notes.tokens || !notes.characters) break;
    let part: ReplyPart;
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
  if (parts.length < distinct.length) parts.push(noRoomNote(distinct.slice(parts.length)));
  const instructions = await instructionsText(context, parts);
  const { left } = await take(instructions, context.budget);
  const reply = await showParts(withBudget(context, left), parts);
  return { text: instructions + reply.text, vetted: reply.vetted && !instructions, isError };
}
