// Finds the object files of an earlier state that a repository would need back. Repacking moves objects to other
// files, so a file that is gone counts as lost only if it held an object that no present file holds.

import { basename } from "node:path";
import { nodeZlib } from "../../runtime/builtins.ts";
import { forEachYielding } from "../../runtime/yielding.ts";
import { statsOf } from "../../workspace/plain-file.ts";
import { isFileKey, isIntact, keptPath } from "../file-store.ts";
import { hashAlgorithm } from "./index-file.ts";
import { type GitFile, type GitFiles, isObjectFile, readGitFile } from "./tree.ts";

/** The sorted ids of a pack's objects. */
interface PackIndex {
  bytes: Buffer;
  /** Where the 256 counts start, of the ids whose first byte is at most each value. */
  counts: number;
  first: number;
  stride: number;
}

const LOOSE = /(?:^|\/)objects\/([0-9a-f]{2})\/([0-9a-f]{38,62})$/;
const INDEX_MAGIC = 0xff744f63;
/** Without its bitmap a pack is only slower, and git warns when two packs have one. */
const PACK_FILES = ["pack", "idx", "rev", "mtimes", "promisor", "keep"];

const looseId = (path: string): string | undefined => LOOSE.exec(path)?.slice(1).join("");

async function digestOf(key: string, algorithm: "sha1" | "sha256", length: number): Promise<string> {
  const hasher = new Bun.CryptoHasher(algorithm);
  for await (const chunk of Bun.file(keptPath(key)).slice(0, length).stream()) hasher.update(chunk);
  return hasher.digest("hex");
}

/** Checks an object file against the checksum in its name or at its end. */
async function isSound(path: string, file: GitFile, hashBytes: number): Promise<boolean> {
  if (!isFileKey(file.data) || !isIntact(file.data)) return false;
  const [id, kept] = [looseId(path), Bun.file(keptPath(file.data))];
  try {
    if (id)
      return (
        Bun.CryptoHasher.hash(hashAlgorithm(id.length / 2), nodeZlib().inflateSync(readGitFile(file)), "hex") === id
      );
    if (path.includes("lfs/objects/")) return (await digestOf(file.data, "sha256", kept.size)) === basename(path);
    if (path.includes("annex/objects/")) return true;
    const length = kept.size - hashBytes;
    return (await digestOf(file.data, hashAlgorithm(hashBytes), length)) === (await kept.slice(length).bytes()).toHex();
  } catch {
    return false;
  }
}

/** A hard link shows every write to the original. Git itself only renews the time, so then the content is checked. */
export async function isRestorable(path: string, file: GitFile): Promise<boolean> {
  if (!isFileKey(file.data)) return true;
  if (!isIntact(file.data)) return false;
  if (!isObjectFile(path) || Math.floor(statsOf(keptPath(file.data))?.mtimeMs ?? 0) === file.mtime) return true;
  return isSound(path, file, /[0-9a-f]{64}/.test(path) ? 32 : 20);
}

async function readPackIndex(file: GitFile | undefined, hashBytes: number): Promise<PackIndex | undefined> {
  if (!file || !isFileKey(file.data) || !isIntact(file.data)) return undefined;
  const bytes = Buffer.from(await Bun.file(keptPath(file.data)).arrayBuffer());
  if (bytes.length < 1032) return undefined;
  // The first version has no header, and an offset before each id.
  const layout =
    bytes.readUInt32BE(0) === INDEX_MAGIC
      ? { counts: 8, first: 1032, stride: hashBytes }
      : { counts: 0, first: 1028, stride: hashBytes + 4 };
  const index = { bytes, ...layout };
  return index.first + countUpTo(index, 255) * index.stride <= bytes.length ? index : undefined;
}

const countUpTo = ({ bytes, counts }: PackIndex, byte: number): number =>
  byte < 0 ? 0 : bytes.readUInt32BE(counts + 4 * byte);

function packHas(index: PackIndex, id: Buffer): boolean {
  const [byte, start] = [id.readUInt8(0), id.readUInt32BE(0)];
  for (
    let low = countUpTo(index, byte - 1), high = Math.min(countUpTo(index, byte), countUpTo(index, 255));
    low < high;
  ) {
    const middle = (low + high) >>> 1;
    const at = index.first + middle * index.stride;
    const order = start - index.bytes.readUInt32BE(at) || id.compare(index.bytes, at, at + id.length);
    if (!order) return true;
    if (order < 0) high = middle;
    else low = middle + 1;
  }
  return false;
}

interface LostObjects {
  /** Files of `before` to put back. */
  paths: string[];
  /** Some of them were overwritten with something that is not what their names promise. */
  corrupt: boolean;
}

/** For the repository at `prefix`. Both trees must have been read with their objects. */
export async function lostObjects(
  before: GitFiles,
  now: GitFiles,
  prefix: string,
  hashBytes: number,
): Promise<LostObjects> {
  const isOwn = (path: string): boolean =>
    path.startsWith(prefix) && /^(\w+\/)?objects\//.test(path.slice(prefix.length)) && isObjectFile(path);
  const [gone, corrupt] = [new Set<string>(), new Set<string>()];
  await forEachYielding(before, ([path, was]) => {
    const file = now.get(path);
    if (was.data === file?.data || was.kind !== "file" || !isOwn(path)) return;
    if (!file) return gone.add(path);
    return isSound(path, file, hashBytes).then((sound) => sound || corrupt.add(path));
  });
  if (!gone.size) return { paths: [...corrupt], corrupt: corrupt.size > 0 };

  const packs: PackIndex[] = [];
  for (const [path, file] of now) {
    const usable = path.endsWith(".idx") && isOwn(path) && now.has(path.replace(/idx$/, "pack"));
    const index = usable ? await readPackIndex(corrupt.has(path) ? before.get(path) : file, hashBytes) : undefined;
    if (index) packs.push(index);
  }
  const isPresent = (id: Buffer): boolean =>
    packs.some((index) => packHas(index, id)) ||
    now.has(`${prefix}objects/${id.toString("hex", 0, 1)}/${id.toString("hex", 1)}`);
  async function isRepacked(pack: string): Promise<boolean> {
    const index = await readPackIndex(before.get(`${pack}.idx`), hashBytes);
    let whole = Boolean(index);
    function* ids({ bytes, first, stride }: PackIndex, count: number): Generator<Buffer> {
      for (let n = 0; whole && n < count; n++) yield bytes.subarray(first + n * stride, first + n * stride + hashBytes);
    }
    if (index) await forEachYielding(ids(index, countUpTo(index, 255)), (id) => (whole = isPresent(id)));
    return whole;
  }

  const paths = new Set(corrupt);
  const gonePacks = new Set<string>();
  await forEachYielding(gone, (path) => {
    const id = looseId(path);
    if (!path.startsWith(`${prefix}objects/pack/`)) {
      if (!id || !isPresent(Buffer.from(id, "hex"))) paths.add(path);
    } else if (/\.(pack|idx)$/.test(path)) gonePacks.add(path.replace(/\.\w+$/, ""));
  });
  for (const pack of gonePacks) {
    if (await isRepacked(pack)) continue;
    for (const path of PACK_FILES.map((ending) => `${pack}.${ending}`))
      if (before.has(path) && !now.has(path)) paths.add(path);
  }
  return { paths: [...paths], corrupt: corrupt.size > 0 };
}

/**
 * Whether git finds everything that `revisions` lead to. This is the one question that git itself is asked, and only
 * after objects have gone. Where git cannot say, or not in a few seconds, nothing is taken to be missing.
 */
export async function isConnected(gitDir: string, workspace: string, revisions: string[]): Promise<boolean> {
  const { openGit } = await import("../../workspace/git.ts");
  const git = (await openGit(gitDir)) ?? (await openGit(workspace));
  const run = (...args: string[]) => git?.run([`--git-dir=${gitDir}`, ...args]);
  if (!(await run("rev-parse", "--git-dir"))?.ok) return true;
  const answer = await run("rev-list", "--quiet", "--missing=allow-promisor", ...revisions);
  return !answer || answer.ok || answer.error.startsWith("git took over");
}
