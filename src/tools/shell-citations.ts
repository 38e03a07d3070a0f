// When a failed command points at a few lines of the workspace, those come with the reply, so the fix is the next call.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Thread } from "../thread/thread.ts";
import { isInside } from "../workspace/paths.ts";
import { showPlaces } from "./reading.ts";
import type { Call } from "./tool.ts";

const SHOWN_PLACES = 3;
/** More than this is a listing, in which no place stands out. */
const MOST_PLACES = 12;
const MOST_CANDIDATES = 200;

/** `a.c:3`, `file:///a.js:3`, `a.ts(3,5)`, `A.java:[3,5]`, `a.sh: line 3` and Python's `File "a.py", line 3`. */
const PLACE =
  /File "([^"\n]{1,400})", line (\d+)|(?<![^\s("'`[<])(?:file:\/\/)?([^\s:()"'`[\]<>]{1,400})(?::\[?|\(|: line )(\d{1,7})\b/g;
const NOT_THE_PROJECT = /\/(node_modules|site-packages|vendor|\.git)\//;

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function citedPlaces(output: string, cwd: string, workspace: string): { path: string; line: number }[] {
  const candidates = new Map<string, { path: string; line: number }>();
  for (const match of output.matchAll(PLACE)) {
    const [name = "", line] = match[1] ? [match[1], Number(match[2])] : [match[3], Number(match[4])];
    const path = /[./]/.test(name) ? resolve(cwd, name) : "";
    if (line && isInside(path, workspace) && !NOT_THE_PROJECT.test(path.slice(workspace.length))) {
      candidates.set(`${path}:${line}`, { path, line });
    }
    if (candidates.size > MOST_CANDIDATES) return [];
  }
  const places = [...candidates.values()].filter(({ path }) => isFile(path));
  if (places.length > MOST_PLACES) return [];
  // Python lists the innermost frame last; all others put what matters first.
  return output.includes("Traceback (most recent call last)")
    ? places.slice(-SHOWN_PLACES)
    : places.slice(0, SHOWN_PLACES);
}

export async function citedRows(call: Call, thread: Thread, output: string): Promise<string> {
  if (call.principal.tools?.includes("ReadFiles") === false) return "";
  const places = citedPlaces(output, thread.cwd, thread.workspace);
  return places.length ? showPlaces(call, thread, places) : "";
}
