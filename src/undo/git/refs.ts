// A repository's refs and their logs, whether they are loose files, lines of packed-refs or records of reftables.
import { type GitRefs, readReftables, writeReftable } from "./reftable.ts";
import { differing, type GitFile, type GitFiles, gitText, latin1Bytes, putBytes, readGitFile } from "./tree.ts";

type OwnFiles = ReadonlyMap<string, GitFile>;

export const TABLE_LIST = "reftable/tables.list";
/** FETCH_HEAD and MERGE_HEAD hold more than one id, and are files in every repository. */
const LOOSE_REF =
  /^(refs\/.+|(?!FETCH_HEAD|MERGE_HEAD)([A-Z_]+_)?HEAD|AUTO_MERGE|MERGE_AUTOSTASH|BISECT_EXPECTED_REV|NOTES_MERGE_(PARTIAL|REF))$/;
const PACKED_LINE = /^(?:([0-9a-f]{40,64}) (refs\/[^\n]+)|\^[0-9a-f]{40,64}|#[^\n]*|)$/;

/** Whether the file is part of how refs are stored, and so means nothing by itself. */
export const storesRefs = (name: string): boolean =>
  LOOSE_REF.test(name) || /^(packed-refs$|logs(\/|$)|reftable(\/|$))/.test(name);

function readLooseAndPacked(files: OwnFiles): GitRefs | undefined {
  const refs: GitRefs = { values: new Map(), logs: new Map(), peeled: new Map() };
  for (const line of gitText(files.get("packed-refs")).split("\n")) {
    const [whole, id, name] = PACKED_LINE.exec(line) ?? [];
    if (whole === undefined) return undefined;
    if (id && name) refs.values.set(name, id);
  }
  for (const [name, file] of files) {
    if (file.kind === "link" && LOOSE_REF.test(name)) refs.values.set(name, `ref: ${file.data.slice(1)}`);
    if (file.kind !== "file") continue;
    if (LOOSE_REF.test(name)) refs.values.set(name, gitText(file).replace(/(?<![ \r\n])[ \r\n]+$/, ""));
    else if (name.startsWith("logs/")) refs.logs.set(name.slice("logs/".length), gitText(file));
  }
  return refs;
}

/** Nothing if their storage is damaged. */
export function readRefs(files: OwnFiles, hashBytes: number): GitRefs | undefined {
  if (!files.has(TABLE_LIST)) return readLooseAndPacked(files);
  const names = gitText(files.get(TABLE_LIST)).split("\n").filter(Boolean);
  const tables = names.flatMap((name) => files.get(`reftable/${name}`) ?? []).map(readGitFile);
  try {
    return tables.length === names.length ? readReftables(tables, hashBytes) : undefined;
  } catch {
    return undefined;
  }
}

/** Takes the refs under `prefix` from `now` to `wanted`. Gives the names of those whose place is taken. */
export function writeRefs(files: GitFiles, prefix: string, now: GitRefs, wanted: GitRefs, hashBytes: number): string[] {
  const [names, logs] = [differing(now.values, wanted.values), differing(now.logs, wanted.logs)];
  if (!names.length && !logs.length) return [];
  const folders = new Set(
    wanted.values.keys().flatMap((name) => [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index))),
  );
  const clashes = (name: string): boolean =>
    folders.has(name) || name.matchAll(/\//g).some(({ index }) => wanted.values.has(name.slice(0, index)));
  const blocked = names.filter((name) => wanted.values.has(name) && clashes(name));
  if (blocked.length) return blocked;

  if (files.has(prefix + TABLE_LIST)) {
    const { name, bytes } = writeReftable(wanted, hashBytes);
    for (const old of gitText(files.get(prefix + TABLE_LIST)).split("\n")) files.delete(`${prefix}reftable/${old}`);
    putBytes(files, `${prefix}reftable/${name}`, bytes);
    putBytes(files, prefix + TABLE_LIST, latin1Bytes(`${name}\n`));
    return [];
  }

  const removed = new Set(names.filter((name) => !wanted.values.has(name)));
  const packed = gitText(files.get(`${prefix}packed-refs`));
  const left = packed.replace(/^[0-9a-f]+ ([^\n]+)\n(\^[0-9a-f]+\n)?/gm, (lines, name) =>
    removed.has(name) ? "" : lines,
  );
  if (left !== packed) putBytes(files, `${prefix}packed-refs`, latin1Bytes(left));
  for (const name of removed) if (files.get(prefix + name)?.kind !== "folder") files.delete(prefix + name);
  for (const name of logs) if (!wanted.logs.has(name)) files.delete(`${prefix}logs/${name}`);
  for (const name of logs) {
    const log = wanted.logs.get(name);
    if (log !== undefined) putBytes(files, `${prefix}logs/${name}`, latin1Bytes(log));
  }
  return names.filter(
    (name) => !removed.has(name) && !putBytes(files, prefix + name, latin1Bytes(`${wanted.values.get(name)}\n`)),
  );
}

export const STASH = "refs/stash";

/** The stashes, oldest first: each one's line of the log without its first id, by a name that no other has. */
export function stashesOf({ logs }: GitRefs): Map<string, string> {
  const [stashes, counts] = [new Map<string, string>(), new Map<string, number>()];
  for (const [, line = "", id = ""] of (logs.get(STASH) ?? "").matchAll(/^\w+ ((\w+) [^\n]*)/gm)) {
    const copies = counts.get(id) ?? 0;
    counts.set(id, copies + 1);
    const name = copies ? `${id}+${copies}` : id;
    // A reftable marks an empty log with an entry of zeros.
    if (/[^0]/.test(id)) stashes.set(name, line);
  }
  return stashes;
}

export const sameStashes = (a: GitRefs, b: GitRefs): boolean =>
  a.values.get(STASH) === b.values.get(STASH) && [...stashesOf(a).keys()].join() === [...stashesOf(b).keys()].join();

/**
 * Brings back the stashes that went between `before` and `after`, in their old places, and removes those that came
 * unless `keepAdded`. Later ones stay on top. False if that cannot be done without hiding one.
 */
export function revertStashes(before: GitRefs, after: GitRefs, refs: GitRefs, keepAdded: boolean): boolean {
  const set = (id: string | undefined, log: string | undefined): true => {
    setOrDelete(refs.values, STASH, id);
    setOrDelete(refs.logs, STASH, log);
    return true;
  };
  if (sameStashes(before, refs)) return true;
  if (sameStashes(after, refs) && !(keepAdded && stashesOf(after).size))
    return set(before.values.get(STASH), before.logs.get(STASH));
  const [was, left, now] = [stashesOf(before), stashesOf(after), stashesOf(refs)];
  const idOf = (line: string | undefined): string | undefined => line?.split(" ", 1)[0];
  // After `git reflog expire` the ref can name a stash that the list no longer shows.
  const hidden = refs.values.get(STASH);
  if (hidden && hidden !== idOf([...now.values()].at(-1)) && !was.has(hidden)) return false;
  const lines = [
    ...[...was].filter(([name]) => now.has(name) || !left.has(name)),
    ...[...now].filter(([name]) => !was.has(name) && (keepAdded || !left.has(name))),
  ].map(([, line]) => line);
  const log = lines.map((line, n) => `${idOf(lines[n - 1]) ?? idOf(line)?.replace(/./g, "0")} ${line}\n`).join("");
  return set(idOf(lines.at(-1)), log || undefined);
}

export function setOrDelete<Value>(map: Map<string, Value>, key: string, value: Value | undefined): void {
  if (value === undefined) map.delete(key);
  else map.set(key, value);
}
