// Keeps each thread's known secrets current: the values in its workspace's .env files, in the server's environment and
// in what its shell has exported. A file is read again only when its stamp has changed.
import type { Stats } from "node:fs";
import { join } from "node:path";
import { exportsFile } from "../policy/own-files.ts";
import { dropOldest } from "../runtime/collections.ts";
import { lazy, resource } from "../runtime/resources.ts";
import {
  type KnownSecret,
  secretsOfEnvFile,
  secretsOfExports,
  secretsOfHiddenFile,
  secretsOfVariables,
} from "../secrets/environment.ts";
import { type KnownValues, knownValuesOf } from "../secrets/known-values.ts";
import { textByMark } from "../text/encoding.ts";
import { type Thread, tempDir } from "../threads/thread.ts";
import { entriesOf, isSettled, readPlainFile, stampOf, statsOf } from "../workspace/plain-file.ts";

const ENV_FILE = /^\.env(?:rc|[._ ~-].*)?$|\.env$|^\.(?:flaskenv|dev\.vars)$/i;
const EXAMPLE_FILE = /[._-](?:example|sample|template|tmpl|dist|schema)\b|^(?:example|sample|template)\./i;
const SKIPPED_FOLDER =
  /^(?:\.(?!devcontainer$|docker$|envs$).*|node_modules|vendor|venv|target|dist|build|__pycache__)$/;
/** As in `.envs/.local/.django`. What is not hidden there is more likely a virtual environment. */
const ENV_FOLDER = /\/\.envs(?:\/\.[^/]+)?$/;

/** How far below the workspace .env files are sought, and in how many folders. */
const DEEPEST = 3;
const MOST_FOLDERS = 300;
/** Up to this many folders are checked at every use. More are checked as often as costs a fiftieth of the time. */
const FEW_FOLDERS = 12;
const PAUSE_FACTOR = 50;

const MAX_FILE_BYTES = 1 << 20;
const MAX_HIDDEN_BYTES = 8 << 20;
/** Past this many values in a thread, the oldest are forgotten. */
const MOST_VALUES = 10_000;
const MOST_THREADS = 128;

interface FolderListing {
  stamp: string;
  envFiles: string[];
  subfolders: string[];
}

interface ThreadSecrets {
  workspace: string;
  folders: Map<string, FolderListing>;
  /** The .env files that the last search found, and when the next is due. */
  envFiles: string[];
  nextSearch: number;
  files: Map<string, { stamp: string; text: string }>;
  /** A value stays here after its file has changed, since `git diff` and old output still show it. */
  kinds: Map<string, string>;
  values: KnownValues;
  hidden?: { stamps: string; lines: Map<string, string>; values: KnownValues };
}

/** By thread id, least recently used first. No thread has another's values, and so no principal has. */
const threads = resource(() => new Map<string, ThreadSecrets>());

const serverSecrets = lazy(() => secretsOfVariables(Object.entries(process.env) as [string, string][]));

/** A file's times move in steps, so one that has just changed may change again and keep its stamp. It gets none. */
const settledStamp = (stats: Stats | undefined): string => (stats && isSettled(stats) ? stampOf(stats) : "");

function listingOf(folder: string, { folders }: ThreadSecrets): FolderListing {
  const [stamp, known] = [settledStamp(statsOf(folder)), folders.get(folder)];
  if (stamp && known?.stamp === stamp) return known;
  const listing: FolderListing = { stamp, envFiles: [], subfolders: [] };
  const isEnvFolder = ENV_FOLDER.test(folder);
  for (const entry of entriesOf(folder)) {
    const { name } = entry;
    const belongs = isEnvFolder && name.startsWith(".");
    if (!entry.isDirectory()) {
      if ((belongs || ENV_FILE.test(name)) && !EXAMPLE_FILE.test(name)) listing.envFiles.push(join(folder, name));
    } else if (listing.subfolders.length < MOST_FOLDERS && (isEnvFolder ? belongs : !SKIPPED_FOLDER.test(name)))
      listing.subfolders.push(join(folder, name));
  }
  if (folders.size > 2 * MOST_FOLDERS) folders.clear();
  folders.set(folder, listing);
  return listing;
}

function searchWorkspace(state: ThreadSecrets): void {
  const started = performance.now();
  state.envFiles = [];
  let count = 0;
  for (let level = [state.workspace], depth = 0; level.length && depth <= DEEPEST; depth++) {
    const listings = level.map((folder) => listingOf(folder, state));
    count += level.length;
    state.envFiles.push(...listings.flatMap(({ envFiles }) => envFiles));
    level = listings.flatMap(({ subfolders }) => subfolders).slice(0, MOST_FOLDERS - count);
  }
  const now = performance.now();
  state.nextSearch = count > FEW_FOLDERS ? now + PAUSE_FACTOR * (now - started) : 0;
}

/** The file's text, if that is not what it was at the last look. */
function changedText(path: string, { files }: ThreadSecrets): string | undefined {
  const stats = statsOf(path);
  const [stamp, known] = [settledStamp(stats), files.get(path)];
  if (!stats || (stamp && known?.stamp === stamp)) return undefined;
  // A shell writes its exports over the old ones, and ends them with a NUL. Its other secret variables follow, up to a second.
  const text = textByMark(readPlainFile(path, MAX_FILE_BYTES)?.bytes).split("\0", 2).join("\0");
  files.set(path, { stamp, text });
  return text === known?.text ? undefined : text;
}

function remember(secrets: KnownSecret[], state: ThreadSecrets): void {
  // A password that is also the project's name would hide every path.
  const fresh = secrets.filter(([value]) => !state.kinds.has(value) && !state.workspace.includes(value));
  if (!fresh.length) return;
  for (const [value, kind] of fresh) state.kinds.set(value, kind);
  if (state.kinds.size > MOST_VALUES) state.kinds = new Map([...state.kinds].slice(-MOST_VALUES));
  state.values = knownValuesOf(state.kinds);
}

function stateOf({ id, workspace }: Thread): ThreadSecrets {
  const all = threads.get();
  let state = all.get(id);
  all.delete(id);
  if (state?.workspace !== workspace) {
    const kinds = state?.kinds ?? new Map<string, string>();
    state = {
      workspace,
      folders: new Map(),
      envFiles: [],
      nextSearch: 0,
      files: new Map(),
      kinds,
      values: knownValuesOf(kinds),
    };
    remember(serverSecrets(), state);
  }
  all.set(id, state);
  dropOldest(all, MOST_THREADS);
  return state;
}

/** Hides these values in the thread from now on. */
export const addKnownSecrets = (thread: Thread, secrets: KnownSecret[]): void => remember(secrets, stateOf(thread));

/** The lines of files that the thread may not see. A line stays after it is moved or deleted, as git still shows it. */
export function hiddenLinesOf(thread: Thread, paths: string[]): KnownValues {
  const state = stateOf(thread);
  const stamps = paths.map((path) => `${path}\0${stampOf(statsOf(path))}`).join("\0");
  if (state.hidden?.stamps === stamps) return state.hidden.values;
  let left = MAX_HIDDEN_BYTES;
  const secrets = paths.flatMap((path) => {
    const bytes = readPlainFile(path, left)?.bytes;
    const text = textByMark(bytes);
    if (!bytes || text.includes("\0")) return [];
    left -= bytes.length;
    return secretsOfHiddenFile(text);
  });
  const current = new Map(secrets);
  const earlier = [...(state.hidden?.lines ?? [])].filter(([line]) => !current.has(line)).slice(-MOST_VALUES);
  const lines = new Map([...earlier, ...current]);
  state.hidden = { stamps, lines, values: knownValuesOf(lines) };
  return state.hidden.values;
}

/** The values as they are on disk now. */
export function knownSecretsOf(thread: Thread): KnownValues {
  const state = stateOf(thread);
  const isDue = performance.now() >= state.nextSearch;
  if (isDue) searchWorkspace(state);
  // A new .env file most often appears in the workspace's own folder, or where the shell is.
  const nearby = [...(isDue ? [] : [thread.workspace]), ...(thread.cwd === thread.workspace ? [] : [thread.cwd])];
  const envFiles = new Set([...state.envFiles, ...nearby.flatMap((folder) => listingOf(folder, state).envFiles)]);
  const secrets = [...envFiles].flatMap((path) => {
    const text = changedText(path, state);
    return text ? secretsOfEnvFile(text) : [];
  });
  const exports = changedText(exportsFile(tempDir(thread.id)), state);
  remember(exports ? [...secrets, ...secretsOfExports(exports)] : secrets, state);
  return state.values;
}
