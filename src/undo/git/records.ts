// What a git folder holds beside the repository's state: reflogs, remote-tracking branches, and other programs' files,
// such as git-crypt's keys. Adding to these is no change. Deleting them is one, since they may be the only way back to
// a person's work.
import { configValues } from "./config.ts";
import { fetchedBetween, type GitPart, type GitParts, isSetting, MIRRORED, OF_OPERATION, refValue } from "./meaning.ts";
import { STASH, setOrDelete, storesRefs, writeRefs } from "./refs.ts";
import { type GitFiles, gitText, putFile, sameFile } from "./tree.ts";

/** What one part lost. This shape is stored as JSON. */
export interface LostRecords {
  prefix: string;
  files: string[];
  /** The refs whose logs lost entries. */
  logs: string[];
  /** The remote-tracking branches that were deleted. */
  mirrors?: string[];
}

/** Files that other rules restore, or that git makes anew, with the temporary files from which it makes them. */
export const HANDLED =
  /^(objects\/|(lfs|annex)\/objects\/|index$|sharedindex[._]|(shallow|info\/refs)(_\w{6})?$|packed-refs\.new$|gc\.|FETCH_HEAD$|worktrees(\/|$)|modules(\/|$))/;
/** Messages, caches and editors' swap files, which come and go in ordinary use. */
const SHORT_LIVED = /^([A-Z_]+$|\.|index\.|(rr-cache|lfs|annex|fsmonitor--daemon)\/)/;
/** A gc expires only the entries that are older than this. */
const GC_EXPIRY_SECONDS = 30 * 86_400;

const linesOf = (log = ""): string[] => log.match(/[^\n]+\n/g) ?? [];
/** Git may rewrite an entry's first id when the entry before it goes. */
const entryOf = (line: string): string => line.slice(line.indexOf(" "));

function linesMissing(log: string | undefined, from = ""): string[] {
  if (from.startsWith(log ?? "")) return [];
  const present = new Set(linesOf(from).map(entryOf));
  return linesOf(log).filter((line) => !present.has(entryOf(line)));
}

const isRecent = (line: string): boolean => Date.now() / 1000 - Number(/> (\d+) /.exec(line)?.[1]) < GC_EXPIRY_SECONDS;

/** Branches that were removed with their remote, or that a fetch pruned, do not count. `fetched` is what it wrote to FETCH_HEAD. */
function lostMirrors(before: GitPart, after: GitPart, fetched: string): string[] {
  const [was, now] = [before.refs(), after.refs()];
  const gone = was && now ? [...was.values.keys()].filter((name) => MIRRORED.test(name) && !now.values.has(name)) : [];
  if (!gone.length) return [];
  const remotesOf = ({ files }: GitPart): string[] =>
    [...configValues(gitText(files.get("config"))).keys()].flatMap(
      (name) => /^remote\.(.+)\.url$/s.exec(name)?.[1] ?? [],
    );
  const [had, has] = [remotesOf(before), remotesOf(after)];
  return gone.filter((name) => {
    const remote = had.find((one) => name.startsWith(`refs/remotes/${one}/`));
    if (!name.startsWith("refs/remotes/") || (remote && !has.includes(remote))) return false;
    return !fetched || fetched.includes(`branch '${name.slice(`refs/remotes/${remote}/`.length)}' of `);
  });
}

function lostIn(before: GitPart, after: GitPart, fetched: string): LostRecords {
  const isOthers = (name: string): boolean =>
    !storesRefs(name) && !isSetting(name) && ![HANDLED, SHORT_LIVED, OF_OPERATION].some((own) => own.test(name));
  const files = [...before.files]
    .filter(([name, { kind }]) => kind !== "folder" && !after.files.has(name) && isOthers(name))
    .map(([name]) => name);
  const logs = [...(before.refs()?.logs ?? [])]
    .filter(([name]) => name !== STASH && !MIRRORED.test(name))
    .filter(([name]) => refValue(after, name) && refValue(after, name) === refValue(before, name))
    .filter(([name, log]) => linesMissing(log, after.refs()?.logs.get(name)).some(isRecent))
    .map(([name]) => name);
  return { prefix: before.prefix, files, logs, mirrors: lostMirrors(before, after, fetched) };
}

export function lostRecords(before: GitParts, after: GitParts): LostRecords[] {
  return [...before]
    .flatMap(([prefix, part]) =>
      after.has(prefix) ? lostIn(part, after.get(prefix) as GitPart, fetchedBetween(before, after, prefix)) : [],
    )
    .filter(({ files, logs, mirrors }) => files.length || logs.length || mirrors?.length);
}

/** Adds to `files`, of which `now` is a part, what it still lacks of `lost`. Later files and entries stay. */
export function restoreRecords(files: GitFiles, old: GitFiles, before: GitPart, now: GitPart, lost: LostRecords): void {
  for (const path of lost.files.map((name) => lost.prefix + name)) {
    const file = old.get(path);
    if (file && !files.has(path)) putFile(files, path, file, old);
  }
  const refs = now.refs();
  if (!refs) return;
  const logs = new Map(refs.logs);
  for (const name of lost.logs.filter((ref) => refs.values.has(ref))) {
    const [was = "", log] = [before.refs()?.logs.get(name), logs.get(name)];
    if (linesMissing(was, log).length) logs.set(name, was + linesMissing(log, was).join(""));
  }
  const values = new Map(refs.values);
  for (const name of lost.mirrors?.filter((ref) => !values.has(ref)) ?? []) {
    setOrDelete(values, name, refValue(before, name));
    setOrDelete(logs, name, before.refs()?.logs.get(name));
  }
  writeRefs(files, lost.prefix, refs, { ...refs, values, logs }, now.hashBytes);
}

/**
 * Takes out of `files` the records that an undo brought back between `before` and `after`, unless they have changed
 * since.
 */
export function removeRecords(
  files: GitFiles,
  [before, after, now]: [GitPart, GitPart, GitPart],
  restored: LostRecords,
): void {
  for (const name of restored.files)
    if (sameFile(after.files.get(name), now.files.get(name))) files.delete(restored.prefix + name);
  const refs = now.refs();
  if (!refs) return;
  const [values, logs] = [new Map(refs.values), new Map(refs.logs)];
  for (const name of restored.logs.filter((ref) => logs.has(ref))) {
    const added = new Set(linesMissing(after.refs()?.logs.get(name), before.refs()?.logs.get(name)).map(entryOf));
    logs.set(
      name,
      linesOf(logs.get(name))
        .filter((line) => !added.has(entryOf(line)))
        .join(""),
    );
  }
  for (const name of restored.mirrors?.filter((ref) => values.get(ref) === refValue(after, ref)) ?? []) {
    values.delete(name);
    logs.delete(name);
  }
  writeRefs(files, restored.prefix, refs, { ...refs, values, logs }, now.hashBytes);
}
