// How a path and a line are written, in a call and in its answer or refusal.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { SourceRange } from "../../code/servers/document.ts";
import { counted, quoteName } from "../../text/wording.ts";
import { displayPath } from "../../workspace/paths.ts";
import type { Context } from "../context.ts";

export function shownPath({ thread }: Context, path: string): string {
  const shown = displayPath(path, thread.cwd);
  return /\p{Cc}/u.test(shown) ? JSON.stringify(shown) : shown;
}

/** Takes `:12`, or a compiler's `:12:5`, off a path, unless a file has that name. */
export function splitLine(input: string | undefined, cwd: string): { path?: string; line?: number } {
  const [, path, line] = /^(.+?):([1-9]\d*)(?::\d+)?$/s.exec(input ?? "") ?? [];
  return input && path && !existsSync(resolve(cwd, input)) ? { path, line: Number(line) } : { path: input };
}

export interface ListDetail {
  linesPerFile: number;
  characters: number;
}

const BRIEF: ListDetail = { linesPerFile: 6, characters: 1200 };

/** Such as `a.py:3,7 b.py:1`, within about a quarter of the reply. Files that may not be read are left out. */
export function placeList(context: Context, places: SourceRange[], detail: ListDetail = BRIEF): string {
  const byPath = [...Map.groupBy(places, ({ document }) => document.path)].filter(([path]) =>
    context.files.mayRead(path),
  );
  const entries = byPath.map(([path, group]) => {
    const lines = [...new Set(group.map(({ document, from }) => document.lines().at(from)))].sort((a, b) => a - b);
    const more = lines.length > detail.linesPerFile ? `,+${lines.length - detail.linesPerFile}` : "";
    return `${quoteName(displayPath(path, context.thread.cwd))}:${lines.slice(0, detail.linesPerFile).join(",")}${more}`;
  });
  let room = Math.min(context.budget.tokens / 2, (context.budget.bytes ?? Infinity) / 4, detail.characters);
  const shown = entries.filter((entry, index) => {
    room -= entry.length;
    return !index || room > 0;
  });
  const rest = entries.length - shown.length;
  return shown.join(" ") + (rest ? ` and ${counted(rest, "more file")}` : "");
}
