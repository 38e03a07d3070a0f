// Keeps whole files in the state folder, each under a key, and gives them back. It holds what is too large for the
// undo database, and git's folders. A file is cloned where the file system can, and otherwise hard-linked or copied.
// A hard link costs no space and outlives deletion and replacement, but a write in place goes through to it.
import * as fs from "node:fs";
import { randomId } from "../runtime/ids.ts";
import { codeOf } from "../runtime/refusal.ts";
import { resource } from "../runtime/resources.ts";
import { forEachYielding } from "../runtime/yielding.ts";
import { privateDir, stateDir } from "../store/folders.ts";
import { CLOCK_TICK_MS } from "../workspace/plain-file.ts";
import { onDisk } from "./names.ts";

interface KeepOptions {
  /** A hard link will do where the file cannot be cloned. It changes the file's ctime and its count of links. */
  link: boolean;
  /** If false, a file that can be neither cloned nor linked fails with ENEEDSCOPY. */
  copy?: boolean;
  /** For a file that is named after its content, such as a git object. Its time may then change freely. */
  name?: string;
}

/** A sweep spares files that were kept this recently, so that their keeper has time to record the keys. */
const GRACE_MS = 600_000;
const RENEW_AFTER_MS = 60_000;
const CHUNK_BYTES = 2 ** 20;
const RESERVE_BYTES = 2 ** 30;

const store = resource(() => ({ folder: stateDir("undo-files"), devicesWithoutClones: new Set<number>() }));

export const keptPath = (key: string): string => `${store.get().folder}/${key}`;
const temporaryPath = (): string => `${privateDir(store.get().folder)}/${randomId(12)}.tmp`;
const lstat = (path: string): fs.Stats | undefined => fs.lstatSync(onDisk(path), { throwIfNoEntry: false });
const failure = (code: string, message: string): Error => Object.assign(new Error(message), { code });

/** `@size_mtime_digest`. The time is left out where it says nothing of the content. Hex survives case folding. */
function makeKey(size: number, mtimeMs: number | undefined, identity: string | Uint8Array): string {
  const digest = Bun.CryptoHasher.hash("sha256", identity, "hex").slice(0, 32);
  return `@${size}_${mtimeMs === undefined ? "" : Math.floor(mtimeMs)}_${digest}`;
}

const identityOf = ({ dev, ino, birthtimeMs, mtimeMs }: fs.Stats): string => `${dev}:${ino}:${birthtimeMs}:${mtimeMs}`;
const isSameFile = (a: fs.Stats | undefined, b: fs.Stats): boolean => a?.ino === b.ino && a.dev === b.dev;

export const isFileKey = (data: string): boolean => data.startsWith("@");
export const sizeOfKey = (key: string): number => Number.parseInt(key.slice(1), 10);

/**
 * A file's key. It is made without reading the file, and stays the same when the file is renamed or linked. Another
 * `variant` gives another key.
 */
export const keyOf = (stats: fs.Stats, variant = ""): string =>
  makeKey(stats.size, stats.mtimeMs, identityOf(stats) + variant);

/** Whether a file has the size and time of the one under `key`, as the original and every restored copy have. */
export function looksLike(key: string, stats: fs.Stats | undefined): boolean {
  if (!stats?.isFile() || stats.size !== sizeOfKey(key)) return false;
  const mtime = key.split("_")[1];
  return !mtime || Number(mtime) === Math.floor(stats.mtimeMs);
}

/** False if the kept file is gone, or was written through its hard link. */
export const isIntact = (key: string): boolean => looksLike(key, lstat(keptPath(key)));

/** Whether the kept file is a hard link to this one. */
export const sharesFile = (key: string, stats: fs.Stats): boolean => isSameFile(lstat(keptPath(key)), stats);

export async function sameContent(key: string, path: string): Promise<boolean> {
  const stats = lstat(path);
  if (!stats?.isFile() || stats.size !== sizeOfKey(key) || !isIntact(key)) return false;
  if (sharesFile(key, stats)) return true;
  await using kept = await fs.promises.open(keptPath(key));
  await using other = await fs.promises.open(onDisk(path), fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  const length = Math.min(stats.size, CHUNK_BYTES);
  const [a, b] = [Buffer.alloc(length), Buffer.alloc(length)];
  for (let at = 0; at < stats.size; at += length) {
    await Promise.all([kept.read(a, 0, length, at), other.read(b, 0, length, at)]);
    if (!a.equals(b)) return false;
  }
  return true;
}

/** The stats of a kept file. Its ctime is renewed, since the sweep goes by that. */
function renew(key: string): fs.Stats | undefined {
  const kept = lstat(keptPath(key));
  if (kept && Date.now() - kept.ctimeMs > RENEW_AFTER_MS) {
    try {
      fs.chmodSync(keptPath(key), kept.mode & 0o7777);
    } catch {
      // It is a link to another user's file. Keeping it anew renews it too.
      return undefined;
    }
  }
  return kept;
}

async function cloned(source: string, target: string, device: number): Promise<boolean> {
  const { COPYFILE_FICLONE_FORCE, COPYFILE_EXCL } = fs.constants;
  const { devicesWithoutClones } = store.get();
  if (devicesWithoutClones.has(device)) return false;
  try {
    await fs.promises.copyFile(onDisk(source), onDisk(target), COPYFILE_FICLONE_FORCE | COPYFILE_EXCL);
    return true;
  } catch (error) {
    if (/^(ENOTSUP|EOPNOTSUPP|EXDEV|EINVAL|ENOSYS|ENOTTY)$/.test(codeOf(error) ?? "")) devicesWithoutClones.add(device);
    return false;
  }
}

export function tryLink(source: string, target: string): boolean {
  try {
    fs.linkSync(onDisk(source), onDisk(target));
    return true;
  } catch {
    return false;
  }
}

/** Makes `target`, on `device` or from it, a file with the content and time of `source`, in the cheapest way. */
async function duplicate(
  source: string,
  target: string,
  stats: fs.Stats,
  device: number,
  { link, copy = true }: KeepOptions,
): Promise<void> {
  if (!(await cloned(source, target, device))) {
    if (link && tryLink(source, target)) return;
    if (!copy) throw failure("ENEEDSCOPY", "it can only be copied");
    const { bavail, blocks, bsize } = fs.statfsSync(onDisk(target.slice(0, target.lastIndexOf("/") + 1)));
    // The store must not be what fills a disk, by one file or by many. A restored file may take what there is.
    const reserve = Math.max(stats.size, Math.min((blocks * bsize) / 20, RESERVE_BYTES));
    const needed = stats.size + (target.startsWith(keptPath("")) ? reserve : 0);
    if (bavail * bsize < needed) throw failure("ENOSPC", "there is no room for a copy");
    await fs.promises.copyFile(onDisk(source), onDisk(target), fs.constants.COPYFILE_EXCL);
  }
  fs.chmodSync(onDisk(target), 0o600);
  // The middle of the millisecond survives the rounding of a time given in seconds.
  fs.utimesSync(onDisk(target), Date.now() / 1000, (Math.floor(stats.mtimeMs) + 0.5) / 1000);
}

async function put(key: string, path: string, stats: fs.Stats, options: KeepOptions): Promise<void> {
  // A link is whole at once, so it needs no temporary name. A repository can need many thousands.
  if (options.link && store.get().devicesWithoutClones.has(stats.dev) && tryLink(path, keptPath(key))) {
    const made = lstat(keptPath(key));
    if (isSameFile(made, stats) && looksLike(key, made)) return;
    await removeKept(key);
  }
  const temporary = temporaryPath();
  try {
    await duplicate(path, temporary, stats, stats.dev, options);
    const [made, now] = [lstat(temporary), lstat(path)];
    const whole = looksLike(key, made) && (isSameFile(made, stats) || (isSameFile(now, stats) && looksLike(key, now)));
    if (!whole) throw failure("ESTALE", "it changed while it was being saved");
    fs.renameSync(temporary, keptPath(key));
  } finally {
    if (lstat(temporary)) fs.unlinkSync(temporary);
  }
}

/** Keeps the regular file that `stats` describe, and gives its key. Fails with ESTALE if the file changes meanwhile. */
export async function keepFile(path: string, stats: fs.Stats, options: KeepOptions): Promise<string> {
  const { link, name } = options;
  let key = name ? makeKey(stats.size, undefined, `${name}:${stats.dev}:${stats.ino}`) : keyOf(stats);
  let kept = renew(key);
  // A program can rewrite a file and then set its time back. Only the ctime shows that.
  const suspect = !name && kept && !isSameFile(kept, stats) && stats.ctimeMs > kept.birthtimeMs - CLOCK_TICK_MS;
  if (suspect && !(await sameContent(key, path))) {
    key = keyOf(stats, `:${stats.ctimeMs}`);
    kept = renew(key);
  }
  if (!looksLike(key, kept) || (!link && isSameFile(kept, stats))) await put(key, path, stats, options);
  return key;
}

/** Makes a new file at `path` from a kept one, with the time that it had. The caller sets its mode and owner. */
export async function restoreFile(key: string, path: string, { link }: { link: boolean }): Promise<void> {
  const kept = lstat(keptPath(key));
  if (!kept || !looksLike(key, kept)) throw new Error("its content is missing from the undo store, or damaged");
  const { dev } = fs.statSync(onDisk(path.slice(0, path.lastIndexOf("/") + 1)));
  await duplicate(keptPath(key), path, kept, dev, { link });
}

/** The same bytes always get the same key. */
export function keepBytes(bytes: Uint8Array): string {
  const key = makeKey(bytes.length, undefined, bytes);
  if (looksLike(key, renew(key))) return key;
  const temporary = temporaryPath();
  fs.writeFileSync(temporary, bytes, { mode: 0o600 });
  fs.renameSync(temporary, keptPath(key));
  return key;
}

export function readKept(key: string): Buffer {
  if (!isIntact(key)) throw new Error("its content is missing from the undo store, or damaged");
  return fs.readFileSync(keptPath(key));
}

export const removeKept = (key: string): Promise<void> => fs.promises.rm(keptPath(key), { force: true });

async function keptNames(): Promise<string[]> {
  return lstat(store.get().folder) ? fs.promises.readdir(store.get().folder) : [];
}

/** Removes every file whose key is not in `alive`, unless it was kept within the last `graceMs`. */
export async function sweepFiles(alive: ReadonlySet<string>, graceMs = GRACE_MS): Promise<void> {
  await forEachYielding(await keptNames(), (name) => {
    const stats = alive.has(name) ? undefined : lstat(keptPath(name));
    // Another server may be writing a temporary file now, however short the grace is.
    if (!stats || Date.now() - stats.ctimeMs < (isFileKey(name) ? graceMs : GRACE_MS) - CLOCK_TICK_MS) return;
    // Freeing a large file's blocks takes long.
    if (stats.size > CHUNK_BYTES) return removeKept(name);
    return fs.rmSync(keptPath(name), { force: true });
  });
}

/** The disk space of the kept files that have no other name. A clone counts in full, though it may share its blocks. */
export async function ownBytes(keys?: Iterable<string>): Promise<number> {
  let bytes = 0;
  await forEachYielding(keys ?? (await keptNames()), (key) => {
    const stats = lstat(keptPath(key));
    if (stats?.nlink === 1) bytes += stats.blocks * 512;
  });
  return bytes;
}
