// What git says about a work tree. Paths are relative to its root.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Git, type GitOutput, INERT_DIFF } from "./git.ts";
import type { Repository } from "./repository.ts";

export interface StatusEntry {
  /** The two columns of `git status --short`. */
  code: string;
  path: string;
  /** The earlier name of a renamed file. */
  from?: string;
}

export interface GitStatus {
  /** Absent when HEAD is detached. */
  branch?: string;
  /** Absent before the first commit. */
  commit?: string;
  upstream?: string;
  ahead: number;
  behind: number;
  changes: StatusEntry[];
}

export interface Commit {
  hash: string;
  subject: string;
  /** Empty for a bulk commit such as a reformatting, which does not show where people are working. */
  paths: string[];
}

const BULK_COMMIT_FILES = 20;

/** How many fields come before the path, by the kind of a porcelain v2 record. */
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, "2": 9, u: 10, "?": 1 };

/** Each operation's name, by the file that git keeps while it is under way. */
const OPERATIONS = {
  "rebase-merge": "rebase",
  "rebase-apply/applying": "am",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  BISECT_LOG: "bisect",
};

function parseStatus(text: string): GitStatus {
  const headers = new Map<string, string>();
  const changes: StatusEntry[] = [];
  const records = text.split("\0").slice(0, -1).values();
  for (const record of records) {
    const fields = record.split(" ");
    const [kind = "", second = ""] = fields;
    if (kind === "#") headers.set(second, fields.slice(2).join(" "));
    else {
      const path = fields.slice(FIELDS_BEFORE_PATH[kind]).join(" ");
      const code = kind === "?" ? "??" : second.replaceAll(".", " ");
      changes.push(kind === "2" ? { code, path, from: records.next().value } : { code, path });
    }
  }
  const [head, commit] = [headers.get("branch.head"), headers.get("branch.oid")];
  const [ahead = 0, behind = 0] = headers.get("branch.ab")?.match(/\d+/g)?.map(Number) ?? [];
  return {
    branch: head === "(detached)" ? undefined : head,
    commit: commit === "(initial)" ? undefined : commit,
    upstream: headers.get("branch.upstream"),
    ahead,
    behind,
    changes,
  };
}

export interface StatusOptions {
  /** The one folder of the work tree to look at. */
  within?: string;
  /** Names every untracked file, rather than only its folder. */
  everyFile?: boolean;
  timeoutMs?: number;
}

export async function gitStatus(git: Git, options: StatusOptions = {}): Promise<GitStatus | { failure: string }> {
  const { within = git.root, everyFile, timeoutMs } = options;
  const flags = ["--porcelain=v2", "-z", "--branch", "--ignore-submodules=dirty", everyFile ? "-uall" : "-unormal"];
  const output = await git.run(["status", ...flags, ...(within === git.root ? [] : ["--", within])], { timeoutMs });
  return output.ok ? parseStatus(output.text) : { failure: output.error };
}

/** The paths in which `commit` and HEAD differ. Nothing if the repository no longer has that commit. */
export async function committedSince(git: Git, commit: string, within: string): Promise<string[] | undefined> {
  const output = await git.run(["diff-tree", "-r", "-z", "--name-only", ...INERT_DIFF, commit, "HEAD", "--", within]);
  return output.ok ? output.text.split("\0").slice(0, -1) : undefined;
}

/** A merge or its like that has been started and not finished. */
export function unfinishedOperation({ gitDir }: Repository): string | undefined {
  return Object.entries(OPERATIONS).find(([marker]) => existsSync(join(gitDir, marker)))?.[1];
}

/** Newest first. */
export async function recentCommits(git: Git, count: number): Promise<Commit[]> {
  const flags = [`-${count}`, "-z", "--format=%x00%h %s", "--name-only", "--no-renames", ...INERT_DIFF];
  const { text } = await git.run(["log", ...flags], { maxBytes: 2 ** 18, timeoutMs: 1000 });
  const commits = `\0${text}`.split("\0\0").slice(1);
  return commits.map((commit) => {
    const [title = "", ...paths] = commit.replace("\0\n", "\0").split("\0").filter(Boolean);
    const space = title.indexOf(" ");
    return {
      hash: title.slice(0, space),
      subject: title.slice(space + 1),
      paths: paths.length > BULK_COMMIT_FILES ? [] : paths,
    };
  });
}

/** Staged and unstaged changes together. Before the first commit, what is staged. */
export async function gitDiff(git: Git, status: GitStatus, paths: string[], maxBytes: number): Promise<GitOutput> {
  if (!paths.length) return { ok: true, text: "", cut: false, error: "" };
  const flags = ["--no-color", "--src-prefix=a/", "--dst-prefix=b/", ...INERT_DIFF];
  return git.run(["diff", ...flags, status.commit ?? "--cached", "--", ...paths], { maxBytes, timeoutMs: 20_000 });
}
