// Where git's HEAD points. It is asked before every command, so it is kept until one of the files behind it changes.
import { join } from "node:path";
import { readPlainFile, statsOf } from "../workspace/plain-file.ts";
import { repositoryAt } from "../workspace/repository.ts";

export interface Head {
  /** Absent when HEAD is detached. */
  branch?: string;
  /** Absent before the first commit. */
  commit?: string;
}

const REF_BYTES = 4096;
const REMEMBERED = 1024;
/** What HEAD's file names when the references are in a reftable. */
const REFTABLE = "refs/heads/.invalid";

const textOf = (path: string): string | undefined => readPlainFile(path, REF_BYTES)?.bytes.toString().trim();
const headOn = (ref: string, commit?: string): Head => ({ branch: ref.match(/^refs\/heads\/(.+)/)?.[1], commit });

function stampOf(path: string): string {
  const stats = statsOf(path);
  return stats ? `${stats.ino}:${stats.ctimeMs}` : "";
}

/** Files, each with its stamp from before it was read. */
type Sources = [path: string, stamp: string][];

async function readHead(root: string, sources: Sources): Promise<Head | undefined> {
  const source = (...parts: string[]): string => {
    const path = join(...parts);
    sources.push([path, stampOf(path)]);
    return path;
  };
  const { gitDir, commonDir } = repositoryAt(root) ?? {};
  const text = gitDir && textOf(source(gitDir, "HEAD"));
  if (!gitDir || !commonDir || !text) return undefined;
  if (!text.startsWith("ref: ")) return { commit: text };
  const ref = text.slice("ref: ".length);
  const loose = textOf(source(commonDir, ref));
  if (loose) return headOn(ref, loose);
  const tables = [commonDir, gitDir].map((folder) => source(folder, "reftable/tables.list"));
  if (![source(commonDir, "packed-refs"), ...tables].some(statsOf)) return headOn(ref);
  const { openGit } = await import("../workspace/git.ts");
  const answer = await (await openGit(root))?.run(["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"]);
  const [commit, name] = answer?.ok ? answer.text.split("\n") : [];
  return headOn(ref === REFTABLE ? (name ?? "") : ref, commit);
}

const known = new Map<string, { sources: Sources; head: Promise<Head | undefined> }>();

/** `root` is the top of a repository. Never rejects. */
export function headOf(root: string): Promise<Head | undefined> {
  const last = known.get(root);
  if (last?.sources.length && last.sources.every(([path, stamp]) => stampOf(path) === stamp)) return last.head;
  if (known.size >= REMEMBERED) known.clear();
  const sources: Sources = [];
  const head = readHead(root, sources).catch(() => undefined);
  known.set(root, { sources, head });
  return head;
}

export function describeHead({ branch, commit }: Head): string {
  return [branch, commit?.slice(0, 10)].filter(Boolean).join(" at ");
}
