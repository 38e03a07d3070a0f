// An entry of a batch with its paths resolved, which is what the guards and the locks need before planning.
import { basename, dirname, join } from "node:path";
import { Refusal } from "../../runtime/refusal.ts";
import { brief } from "../../text/strings.ts";
import { displayPath, realPath, resolvePath } from "../../workspace/paths.ts";
import type { Failure } from "./failure.ts";
import { type Entry, type Request, requestOf } from "./request.ts";

export interface Step {
  /** Its place in the call, from 0. */
  index: number;
  request: Request;
  encoding?: string;
  /** The path as it is shown. */
  name: string;
  /** The folder entry that the path names, and what a write there reaches. They differ for a symlink. */
  entry: string;
  target: string;
  /** Where a move goes, as a folder entry. */
  to?: string;
}

const LONGEST_NAME = 255;

function entryAt(input: string, cwd: string): { path: string; entry: string } {
  const path = resolvePath(input, cwd);
  if (/(^|\/)\.{0,2}$/.test(input))
    throw new Refusal(`${input} names a folder. Give the path of a file, its name included.`);
  // Linux counts bytes, and macOS characters.
  const lengthOf = (name: string): number => (process.platform === "linux" ? Buffer.byteLength(name) : name.length);
  const long = path.split("/").find((name) => lengthOf(name) > LONGEST_NAME);
  if (long) throw new Refusal(`${brief(long, 40)} is too long for a name. Shorten it.`);
  return { path, entry: join(realPath(dirname(path)), basename(path)) };
}

export function stepOf(given: Entry, index: number, cwd: string): Step | Failure {
  try {
    if (!given.file_path) throw new Refusal("file_path is missing.");
    const request = requestOf(given);
    const { path, entry } = entryAt(given.file_path, cwd);
    const target = request.mode === "delete" || request.mode === "move" ? entry : realPath(entry);
    const to = request.mode === "move" ? entryAt(request.to, cwd).entry : undefined;
    return { index, request, encoding: given.encoding, name: displayPath(path, cwd), entry, target, to };
  } catch (error) {
    if (error instanceof Refusal) return { index, name: given.file_path || `files[${index}]`, message: error.message };
    throw error;
  }
}
