// Where git's HEAD points. It is asked before every command, so it is read from the files, without starting git.
import { statSync } from "node:fs";
import { join } from "node:path";
import { readPlainFile } from "../workspace/plain-file.ts";
import { findRepository, type Repository } from "../workspace/repository.ts";

export interface Head {
  /** Absent when HEAD is detached. */
  branch?: string;
  /** Absent before the first commit. */
  commit?: string;
}

const REF_BYTES = 4096;
/** What HEAD's file names when the references are in a reftable. */
const REFTABLE = "refs/heads/.invalid";

const textOf = (path: string): string | undefined => readPlainFile(path, REF_BYTES)?.bytes.toString().trim();
const headOn = (ref: string, commit?: string): Head => ({ branch: ref.match(/^refs\/heads\/(.+)/)?.[1], commit });

/** By git folder. */
const asked = new Map<string, { stamp: string; head: Head }>();

/** Packed references and reftables are left to git, which is asked again only when their files change. */
async function askGit({ root, gitDir, commonDir }: Repository, ref: string): Promise<Head> {
  const tables = [
    join(commonDir, "packed-refs"),
    ...[commonDir, gitDir].map((dir) => join(dir, "reftable/tables.list")),
  ];
  const times = tables.map((table) => statSync(table, { throwIfNoEntry: false })?.ctimeMs);
  if (!times.some(Boolean)) return headOn(ref);
  const stamp = `${ref} ${times}`;
  const known = asked.get(gitDir);
  if (known?.stamp === stamp) return known.head;
  const { openGit } = await import("../workspace/git.ts");
  const answer = await (await openGit(root))?.run(["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"]);
  const [commit, name] = answer?.ok ? answer.text.split("\n") : [];
  const head = headOn(ref === REFTABLE ? (name ?? "") : ref, commit);
  asked.set(gitDir, { stamp, head });
  return head;
}

export async function headOf(folder: string): Promise<Head | undefined> {
  const repository = findRepository(folder);
  const text = repository && textOf(join(repository.gitDir, "HEAD"));
  if (!repository || !text) return undefined;
  if (!text.startsWith("ref: ")) return { commit: text };
  const ref = text.slice("ref: ".length);
  const commit = textOf(join(repository.commonDir, ref));
  return commit ? headOn(ref, commit) : askGit(repository, ref);
}

export function describeHead({ branch, commit }: Head): string {
  return [branch, commit?.slice(0, 10)].filter(Boolean).join(" at ");
}
