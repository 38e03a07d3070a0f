// Real commits as questions: the subject is the query, the parent is the repository, and the changed files are the answer.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { indexFolder } from "../../src/code/map/folder-index.ts";
import { activityUnder } from "../../src/code/map/ranking/rank.ts";
import { scopeOf } from "../../src/code/map/scope.ts";
import { LANGUAGES, languageOf } from "../../src/code/syntax/languages.ts";
import { openGit } from "../../src/workspace/git.ts";

/** A sweeping change is hit by any map. */
const MOST_FILES = 10;

function git(folder, ...args) {
  const { stdout, stderr, success } = Bun.spawnSync(["git", "-C", folder, "-c", "core.quotePath=false", ...args]);
  if (!success) throw new Error(stderr.toString());
  return stdout.toString();
}

/** The newest commits, merges aside, that change or delete from one to ten source files. */
function chooseCommits(repository, count) {
  const log = git(
    repository,
    "log",
    `-${20 * count}`,
    "--no-merges",
    "--no-renames",
    "--name-status",
    "--format=%x00%P %s",
  );
  const commits = log.split("\0").map((entry) => {
    const [title, ...lines] = entry.split("\n");
    const changed = lines.filter((line) => /^[MD]\t/.test(line)).map((line) => line.slice(2));
    return { parent: title.split(" ")[0], subject: title.replace(/^\S* /, ""), changed: changed.filter(languageOf) };
  });
  return commits.filter(({ changed }) => changed.length && changed.length <= MOST_FILES).slice(0, count);
}

/** Checks each parent out in a scratch clone, and gives its commit with what a server would know there. */
export async function* questions(repository, count) {
  const clone = realpathSync(mkdtempSync(join(tmpdir(), "belay-commits-")));
  try {
    git(repository, "clone", "--quiet", "--shared", "--no-checkout", ".", clone);
    const sources = LANGUAGES.flatMap(({ extensions, fileNames = [] }) => [
      ...extensions.map((end) => `*.${end}`),
      ...fileNames,
    ]);
    git(clone, "sparse-checkout", "set", "--no-cone", ".gitignore", ...sources);
    for (const commit of chooseCommits(repository, count)) {
      git(clone, "checkout", "--quiet", "--force", commit.parent);
      const limit = { deadline: performance.now() + 3_600_000 };
      const scope = await scopeOf({ root: `${clone}/`, allows: () => true }, limit);
      const activity = await activityUnder(scope.root, () => openGit(clone));
      yield {
        ...commit,
        activity,
        files: (await indexFolder(scope, async (files) => files.map(() => 0), limit)).files,
      };
    }
  } finally {
    rmSync(clone, { recursive: true, force: true });
  }
}
