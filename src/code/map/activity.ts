// Where the work has been lately. A task most often lands in a file that the last commits changed too.
import { join } from "node:path";
import type { Git } from "../../workspace/git.ts";
import { type Commit, recentCommits } from "../../workspace/git-state.ts";
import { statsOf } from "../../workspace/plain-file.ts";
import { findRepository } from "../../workspace/repository.ts";

const COMMITS = 100;

let last: { stamp: string; commits: Commit[] } | undefined;

/** By path relative to `root`, which ends in "/". A newer commit and a smaller one count for more. */
export async function activityUnder(root: string, open: () => Promise<Git | undefined>): Promise<Map<string, number>> {
  const activity = new Map<string, number>();
  const repository = findRepository(root);
  if (!repository) return activity;
  // Git adds to this log whenever HEAD moves.
  const stamp = `${repository.root} ${statsOf(join(repository.gitDir, "logs/HEAD"))?.ctimeMs ?? Date.now()}`;
  if (last?.stamp !== stamp) {
    const git = await open();
    last = { stamp, commits: git ? await recentCommits(git, COMMITS) : [] };
  }
  for (const [age, { paths }] of last.commits.entries()) {
    for (const path of paths.map((path) => join(repository.root, path)).filter((path) => path.startsWith(root))) {
      const name = path.slice(root.length);
      activity.set(name, (activity.get(name) ?? 0) + 1 / (age + 1) / Math.sqrt(paths.length));
    }
  }
  return activity;
}
