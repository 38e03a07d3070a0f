// Decides whether a paused call would destroy a file that the net has opened only because it lies beside a named one.
// This guards against accidents only, since a program could change the path between the look and the call.
import { closeSync, constants, fstatSync, openSync, readlinkSync, readSync, type Stats } from "node:fs";
import { codeOf } from "../../runtime/refusal.ts";
import { isInsideAny } from "../../workspace/paths.ts";
import { CLOCK_TICK_MS, entryStats } from "../../workspace/plain-file.ts";
import type { NetRules } from "../rules.ts";
import { CALLS, type DestroyingCall, O_PATH, type PathArguments } from "../syscalls.ts";

export interface PausedCall {
  thread: number;
  number: number;
  args: bigint[];
}

export interface SupervisedCommand {
  rules: NetRules;
  startedAt: number;
  /** The folders that are open only for the sake of some paths in them. */
  guarded: string[];
  /** The files and folders that the command may destroy. What it moves out of these is added under its new name. */
  open: Set<string>;
  /** The named files themselves, of which a program may make a hard link as its backup. */
  inodes: Set<string>;
}

interface FoundFile {
  path: string;
  stats: Stats;
}

const AT_FDCWD = -100;
const RENAME_NOREPLACE = 1;
const PATH_MAX = 4096;
/** The errors which say that a path leads to no file. The call itself then destroys nothing. */
const NO_FILE = /^(ENOENT|ENOTDIR|ELOOP)$/;

const inodeOf = ({ dev, ino }: Stats): string => `${dev}:${ino}`;

export function supervisedCommand(rules: NetRules, startedAt: number): SupervisedCommand {
  const named = rules.grants.flatMap(({ onlyFor = [] }) => onlyFor);
  const whole = rules.grants.filter(({ allows, onlyFor }) => allows === "everything" && !onlyFor);
  return {
    rules,
    startedAt,
    guarded: rules.grants.filter(({ onlyFor }) => onlyFor).map(({ path }) => path),
    open: new Set([...named, ...whole.map(({ path }) => path)]),
    inodes: new Set(named.flatMap((path) => entryStats(path) ?? []).map(inodeOf)),
  };
}

function readMemory(thread: number, address: bigint, length: number): Buffer {
  const [bytes, fd] = [Buffer.allocUnsafe(length), openSync(`/proc/${thread}/mem`, "r")];
  try {
    // On arm64 the top byte of an address may hold a tag.
    return bytes.subarray(0, readSync(fd, bytes, 0, length, Number(BigInt.asUintN(53, address))));
  } finally {
    closeSync(fd);
  }
}

const intAt = ({ args }: PausedCall, index: number): number => Number(BigInt.asIntN(32, args[index] ?? 0n));

/** A path that leads the supervisor to the file that the call means. Names are bytes, so it is a Latin-1 string. */
function pathOf(call: PausedCall, { folder, name }: PathArguments): string {
  const descriptor = folder === undefined ? AT_FDCWD : intAt(call, folder);
  const start = `/proc/${call.thread}/${descriptor === AT_FDCWD ? "cwd" : `fd/${descriptor}`}`;
  if (name === undefined) return start;
  const bytes = readMemory(call.thread, call.args[name] ?? 0n, PATH_MAX);
  const path = bytes.toString("latin1", 0, bytes.indexOf(0));
  if (!path.startsWith("/")) return path && `${start}/${path}`;
  // These lead into whichever process opens them, which here would be the supervisor.
  const own = path
    .replace(/^\/dev\/std(in|out|err)$/, (_, stream) => `/dev/fd/${["in", "out", "err"].indexOf(stream)}`)
    .replace(/^\/(?:dev(?=\/fd\/)|proc\/(?:thread-)?self(?=\/))/, `/proc/${call.thread}`);
  return own === path ? `/proc/${call.thread}/root${path}` : own;
}

function find(path: string, follows: boolean): FoundFile | undefined {
  let fd: number | undefined;
  try {
    fd = openSync(Buffer.from(path, "latin1"), O_PATH | (follows ? 0 : constants.O_NOFOLLOW));
    return { path: readlinkSync(`/proc/self/fd/${fd}`), stats: fstatSync(fd) };
  } catch (error) {
    if (NO_FILE.test(codeOf(error) ?? "")) return undefined;
    throw error;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** Some file systems keep no birth time. */
const isNew = ({ startedAt }: SupervisedCommand, stats: Stats): boolean =>
  (stats.birthtimeMs || stats.ctimeMs) >= startedAt - CLOCK_TICK_MS;

function isNeighbour(command: SupervisedCommand, file: FoundFile | undefined): boolean {
  if (!file || !isInsideAny(file.path, command.guarded)) return false;
  const { path, stats } = file;
  const holdsData = stats.nlink > 0 && (stats.isFile() || stats.isDirectory() || stats.isSymbolicLink());
  if (!holdsData || isNew(command, stats) || command.inodes.has(inodeOf(stats))) return false;
  for (let at = path; at; at = at.slice(0, at.lastIndexOf("/"))) if (command.open.has(at)) return false;
  return !isInsideAny(path, command.rules.system) || isInsideAny(path, command.rules.except);
}

function renameHitsNeighbour(command: SupervisedCommand, from: string, to: string, replaces: boolean): boolean {
  const source = find(from, false);
  if (!source) return false;
  const target = find(to, false);
  // The system then refuses the call itself, with the error that tells `mv` to move into the folder.
  if (target && !replaces) return false;
  if (isNeighbour(command, source) || isNeighbour(command, target)) return true;
  if (source.stats.isDirectory() || !isNew(command, source.stats)) {
    const [, folder = "", name = ""] = /^(.*\/)([^/]+)\/*$/s.exec(to) ?? [];
    const parent = find(folder, true)?.path;
    if (parent && isInsideAny(parent, command.guarded))
      command.open.add(`${parent.replace(/\/$/, "")}/${Buffer.from(name, "latin1")}`);
  }
  return false;
}

function flagsOf(call: PausedCall, { flags, flagsInMemory }: DestroyingCall): number | undefined {
  if (flags === undefined) return undefined;
  return flagsInMemory ? readMemory(call.thread, call.args[flags] ?? 0n, 4).readInt32LE() : intAt(call, flags);
}

/** True also where that cannot be told, as for a process that forbids a look into its memory. */
export function mayHitNeighbour(command: SupervisedCommand, call: PausedCall): boolean {
  const shape = CALLS.destroying[call.number];
  try {
    if (!shape) return false;
    const [path, flags] = [pathOf(call, shape.path), flagsOf(call, shape)];
    if (shape.to) return renameHitsNeighbour(command, path, pathOf(call, shape.to), !((flags ?? 0) & RENAME_NOREPLACE));
    if (!shape.truncates) return isNeighbour(command, find(path, false));
    const { O_TRUNC, O_EXCL, O_NOFOLLOW } = constants;
    if (flags !== undefined && (flags & (O_TRUNC | O_EXCL)) !== O_TRUNC) return false;
    const file = find(path, !((flags ?? 0) & O_NOFOLLOW));
    return Boolean(file?.stats.isFile()) && isNeighbour(command, file);
  } catch {
    return true;
  }
}
