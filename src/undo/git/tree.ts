// The files of a git folder at one moment. Each folder's listing is kept in the file store and names its files and
// folders by their keys, so one short string, the root, stands for the whole, and states share what is unchanged.
// Git's names are bytes, so every name, path and content in this folder's modules is a Latin-1 string.
import { forEachYielding } from "../../runtime/yielding.ts";
import { isFileKey, isIntact, keepBytes, readKept } from "../file-store.ts";
import { nameOf, onDisk } from "../names.ts";

export interface GitFile {
  /** Of a lock file only the name is known. It is never restored. */
  kind: "file" | "link" | "folder" | "lock";
  /** A key of the file store, or "=" and the content itself: a short file, or a link's target. */
  data: string;
  mode: number;
  owner: string;
  /** In milliseconds, for a file. */
  mtime?: number;
}

/** By path inside the git folder, which is itself "". Empty where there is no such folder. */
export type GitFiles = Map<string, GitFile>;
type GitListing = [name: string, file: GitFile][];

const INLINE_BYTES = 200;
const REPOSITORY = "^(?:(?:worktrees/[^/]+/)?modules/(?!.*/refs/).+/)?";
const OBJECT_FILE = new RegExp(
  `${REPOSITORY}(?:objects/(?:[0-9a-f]{2}/[0-9a-f]{38,62}|pack/[^/]+\\.(?:pack|idx|rev|bitmap|mtimes))` +
    "|lfs/objects/../../[0-9a-f]{64}|annex/objects/[^/]+/[^/]+/[^/]+/[^/]+)$",
);
const OBJECT_FOLDER = new RegExp(`${REPOSITORY}(?:lfs/)?objects/[0-9a-f]{2}$`);

/** Such a file is named after its content and never rewritten, though git may renew its time. */
export const isObjectFile = (path: string): boolean => OBJECT_FILE.test(path);
/** One of the 256 folders over which loose objects are spread. */
export const isObjectFolder = (path: string): boolean => OBJECT_FOLDER.test(path);

const isAscii = (text: string): boolean => !/[^\0-\x7f]/.test(text);
export const latin1Bytes = (text: string): Buffer => Buffer.from(text, "latin1");
export const toGitName = (name: string): string =>
  isAscii(name) ? name : Buffer.from(onDisk(name)).toString("latin1");
export const fromGitName = (path: string): string =>
  isAscii(path) ? path : path.replace(/[^/]+/g, (name) => nameOf(latin1Bytes(name)));
export const parentOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf("/"), 0));

export const dataOf = (bytes: Buffer): string =>
  bytes.length > INLINE_BYTES ? keepBytes(bytes) : `=${bytes.toString("latin1")}`;
export const readGitFile = ({ data }: GitFile): Buffer =>
  isFileKey(data) ? readKept(data) : latin1Bytes(data.slice(1));
export const gitText = (file: GitFile | undefined): string =>
  file?.kind === "file" ? readGitFile(file).toString("latin1") : "";

/** A folder's content does not count here, since its files are compared one by one. */
export function sameFile(a: GitFile | undefined, b: GitFile | undefined): boolean {
  if (!a || !b) return a === b;
  return a.kind === b.kind && a.mode === b.mode && (a.kind === "folder" || a.data === b.data);
}

/** The keys whose values differ between two maps. */
export function differing<Value>(
  a: ReadonlyMap<string, Value>,
  b: ReadonlyMap<string, Value>,
  same: (a: Value | undefined, b: Value | undefined) => boolean = Object.is,
): string[] {
  const names: string[] = [];
  for (const [name, value] of a) if (!same(value, b.get(name))) names.push(name);
  for (const [name, value] of b) if (!a.has(name) && !same(undefined, value)) names.push(name);
  return names.sort();
}

type ListingRow = [string, GitFile["kind"], string, number, string, number?];

export function keepListing(listing: GitListing): string {
  const rows = listing.map(([name, { kind, data, mode, owner, mtime }]) => [name, kind, data, mode, owner, mtime]);
  return keepBytes(Buffer.from(JSON.stringify(rows.sort(([a = ""], [b = ""]) => (a < b ? -1 : 1)))));
}

function readListing(key: string): GitListing {
  const rows: ListingRow[] = JSON.parse(readKept(key).toString());
  return rows.map(([name, kind, data, mode, owner, mtime]) => [name, { kind, data, mode, owner, mtime: mtime ?? 0 }]);
}

export const rootOf = ({ data, mode, owner }: GitFile): string => `${data} ${mode} ${owner}`;

function topOf(root: string): GitFile {
  const [data = "", mode, owner = ""] = root.split(" ");
  return { kind: "folder", data, mode: Number(mode), owner };
}

/** Loose objects are most of the files, and are left out unless `withObjects`. */
export async function readTree(root: string | undefined, withObjects: boolean): Promise<GitFiles> {
  const files: GitFiles = new Map(root ? [["", topOf(root)]] : []);
  // A map's iterator also visits what is added on the way.
  await forEachYielding(files, ([path, { kind, data }]) => {
    if (kind !== "folder" || (!withObjects && isObjectFolder(path))) return;
    for (const [name, file] of readListing(data)) files.set(path ? `${path}/${name}` : name, file);
  });
  return files;
}

/** Keeps a whole tree, loose objects included, and gives its root. */
export async function writeTree(files: GitFiles): Promise<string | undefined> {
  const listings = new Map<string, GitListing>();
  let root: string | undefined;
  await forEachYielding([...files.keys()].sort().reverse(), (path) => {
    let file = files.get(path) as GitFile;
    if (file.kind === "folder") file = { ...file, data: keepListing(listings.get(path) ?? []), mtime: undefined };
    if (path) listings.getOrInsert(parentOf(path), []).push([path.slice(path.lastIndexOf("/") + 1), file]);
    else root = rootOf(file);
  });
  return root;
}

/** Whether a file of the first state's object folders is gone from the second, or was replaced. */
export function lostObjectFile(before: GitFiles, after: GitFiles): boolean {
  const lost = (was: GitFile, now: GitFile | undefined): boolean => {
    if (was.data === now?.data) return false;
    if (was.kind !== "folder") return true;
    const listing = new Map(now?.kind === "folder" ? readListing(now.data) : []);
    return readListing(was.data).some(([name, file]) => lost(file, listing.get(name)));
  };
  return before
    .entries()
    .some(([path, was]) => (isObjectFolder(path) || isObjectFile(path)) && lost(was, after.get(path)));
}

/** The keys of the file store that these states keep alive. */
export async function gitKeys(roots: Iterable<string | undefined>): Promise<Set<string>> {
  const keys = new Set<string>();
  const listings = new Set([...roots].flatMap((root) => (root ? topOf(root).data : [])));
  await forEachYielding(listings, (key) => {
    for (const [, { kind, data }] of isIntact(key) ? readListing(key) : []) {
      if (kind === "folder") listings.add(data);
      else if (isFileKey(data)) keys.add(data);
    }
  });
  return keys.union(listings);
}

/** Adds a file and the folders above it. False, with nothing added, if another file has the place of one of them. */
export function putFile(files: GitFiles, path: string, file: GitFile, models?: GitFiles): boolean {
  // A ref's name comes from a file's content, and must not lead out of the folder.
  if (path && /(^|\/)\.{0,2}(\/|$)|\0/.test(path)) return false;
  const missing: string[] = [];
  let above = parentOf(path);
  for (; above && !files.has(above); above = parentOf(above)) missing.push(above);
  const holder = files.get(above);
  if (path && holder?.kind !== "folder") return false;
  if (files.get(path)?.kind === "folder" && file.kind !== "folder") {
    const inside = [...files].filter(([other]) => other.startsWith(`${path}/`));
    if (inside.some(([, { kind }]) => kind !== "folder")) return false;
    for (const [other] of inside) files.delete(other);
  }
  for (const folder of missing) {
    const model = models?.get(folder);
    files.set(folder, model?.kind === "folder" ? model : (holder as GitFile));
  }
  files.set(path, file);
  return true;
}

/** Like `putFile`, for new content. As in git, a new file takes its permissions from the repository's. */
export function putBytes(files: GitFiles, path: string, bytes: Buffer): boolean {
  const [old, top] = [files.get(path), files.get("") as GitFile];
  const { mode, owner } = old?.kind === "file" ? old : { mode: top.mode & 0o666, owner: top.owner };
  return putFile(files, path, { kind: "file", data: dataOf(bytes), mode, owner, mtime: Date.now() });
}
