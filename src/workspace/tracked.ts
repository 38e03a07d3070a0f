// Which paths git tracks. Ignore rules do not apply to those.
import { join } from "node:path";
import { resource } from "../runtime/resources.ts";
import { openGit } from "./git.ts";
import { stampOf, statsOf } from "./plain-file.ts";
import type { Repository } from "./repository.ts";

/** Whether git tracks the file at an absolute path, or any file in the folder at it. */
export type TrackedTest = (path: string) => boolean;

const MOST_REPOSITORIES = 64;
const LIST_LIMITS = { maxBytes: 256 * 2 ** 20, timeoutMs: 20_000 };

/** By repository. Git is asked again only when the index has changed. */
const lists = resource(() => new Map<string, { stamp: string; test: Promise<TrackedTest | undefined> }>());

/** Git sorts its list by bytes and ends each path with a zero, so the list is searched as it is, by halving. */
function hasPathStartingWith(list: Buffer, prefix: Buffer): boolean {
  for (let [low, high] = [0, list.length]; low < high; ) {
    const middle = (low + high) >>> 1;
    const start = middle ? list.lastIndexOf(0, middle - 1) + 1 : 0;
    const order = list.compare(prefix, 0, prefix.length, start, Math.min(list.length, start + prefix.length));
    if (order === 0) return true;
    if (order > 0) high = start;
    else low = list.indexOf(0, middle) + 1 || high;
  }
  return false;
}

async function readTracked(root: string): Promise<TrackedTest | undefined> {
  const output = await (await openGit(root))?.run(["ls-files", "-z"], LIST_LIMITS);
  if (!output?.ok) return undefined;
  const [list, start] = [Buffer.from(output.text), join(root, "/").length];
  return (path) => ["\0", "/"].some((end) => hasPathStartingWith(list, Buffer.from(path.slice(start) + end)));
}

const tracksNothing: TrackedTest = () => false;

/** Gives nothing if git cannot tell, and the same function for as long as the index is unchanged. */
export async function trackedTest({ root, gitDir }: Repository): Promise<TrackedTest | undefined> {
  const stamp = stampOf(statsOf(join(gitDir, "index")));
  if (!stamp) return tracksNothing;
  const known = lists.get();
  if (known.get(root)?.stamp !== stamp) {
    if (known.size >= MOST_REPOSITORIES) known.clear();
    known.set(root, { stamp, test: readTracked(root) });
  }
  return known.get(root)?.test;
}
