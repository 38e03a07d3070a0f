// A workspace's source files as they are on disk now. It learns of changes from a watcher where the system has a
// trustworthy one, and else compares every file's stamp.
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { createQueue } from "../../runtime/queue.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { forEachYielding, type TimeLimit } from "../../runtime/yielding.ts";
import { textOfBytes } from "../../text/encoding.ts";
import { entryStats, readPlainFile, readPlainText, stampOf, statsOf } from "../../workspace/plain-file.ts";
import { walk } from "../../workspace/walk.ts";
import { languageOf, languageOfScript } from "../syntax/languages.ts";
import { documentWith, type SourceDocument } from "./document.ts";
import { extensionOf, type ServerLanguage } from "./table.ts";

export interface FolderWatcher {
  add(folder: string): void;
  addFile(path: string): void;
  /** The paths that changed since the last call, or nothing if it cannot tell. `exact` counts hard links too. */
  take(exact: boolean): Set<string> | undefined;
}

/** A file gets a new one of these whenever its content may have changed. */
export interface TrackedSource {
  stamp: string;
  /** Git ignores it. Servers are told of its changes, but it is not searched for names. */
  ignored: boolean;
  document?: SourceDocument;
}

export interface SourceTree {
  root: string;
  /** By absolute path. */
  files: Map<string, TrackedSource>;
  /** Grows with every change to `files`. */
  version: number;
  /** The folders into which packages are installed. */
  packageFolders: string[];
  refresh(limit: TimeLimit): Promise<void>;
  /** Also reads a file outside the tree. Nothing if it is missing, binary or too large. */
  read(path: string): Promise<SourceDocument | undefined>;
}

export class WorkspaceTooLarge extends Refusal {}

const MAX_ENTRIES = 200_000;
const MAX_IGNORED_ENTRIES = 20_000;
const MAX_FILE_BYTES = 16 << 20;
/** Past this many characters, files are read again each time. */
const KEPT_TEXT = 64 << 20;
/** A file's times move in steps, so one that has just changed may change again and keep its stamp. */
const SETTLE_MS = 20;
const INSTALLED_OR_CACHED =
  /^(?:\.(?:git|\w*cache|[nt]ox|turbo|yarn|pnpm-store)|node_modules|target|__pycache__|coverage)$/;

function packageFoldersIn(folder: string): string[] {
  if (basename(folder) === "node_modules") return [folder];
  if (!statsOf(join(folder, "pyvenv.cfg")) || !statsOf(join(folder, "lib"))) return [];
  return readdirSync(join(folder, "lib")).map((python) => join(folder, "lib", python, "site-packages"));
}

/** Ignored folders often hold generated code that the project imports. */
function listIgnored(starts: string[]): { files: string[]; folders: string[]; packages: string[] } {
  const found: ReturnType<typeof listIgnored> = { files: [], folders: [], packages: [] };
  const queue = [...starts];
  for (const folder of queue) {
    if (found.files.length + found.folders.length > MAX_IGNORED_ENTRIES) break;
    try {
      const packages = packageFoldersIn(folder);
      found.packages.push(...packages);
      if (packages.length || INSTALLED_OR_CACHED.test(basename(folder))) continue;
      found.folders.push(folder);
      for (const entry of readdirSync(folder, { withFileTypes: true }))
        (entry.isDirectory() ? queue : found.files).push(join(folder, entry.name));
    } catch {
      // It is closed to the user, or was removed meanwhile.
    }
  }
  return found;
}

async function readDocument(path: string): Promise<SourceDocument | undefined> {
  const file = readPlainFile(path, MAX_FILE_BYTES);
  const decoded = file && file.size <= MAX_FILE_BYTES ? await textOfBytes(file.bytes) : undefined;
  return decoded && documentWith(path, decoded.text);
}

export function trackSources(root: string, languages: ServerLanguage[], watcher: FolderWatcher): SourceTree {
  const extensions = new Set(languages.flatMap(({ ids, embeddedIn = [] }) => [...Object.keys(ids), ...embeddedIn]));
  const isWanted = (path: string): boolean =>
    extensions.has(extensionOf(path)) ||
    path.endsWith(".json") ||
    languageOf(path) !== undefined ||
    languages.some(({ manifests }) => manifests?.test(basename(path))) ||
    (!basename(path).includes(".") && readPlainText(path, 2)?.startsWith("#!") === true);
  const [files, queue] = [new Map<string, TrackedSource>(), createQueue()];
  let folders = new Set<string>();
  let [mustScan, hasHardLinks, keptText] = [true, false, 0];

  function replace(path: string, source?: TrackedSource): void {
    keptText -= files.get(path)?.document?.text.length ?? 0;
    if (source) files.set(path, source);
    else files.delete(path);
    tree.version++;
  }

  function update(path: string, ignored: boolean): Promise<void> | undefined {
    const [stats, known] = [entryStats(path), files.get(path)];
    if (!stats?.isFile()) return void (known && replace(path));
    const stamp = Math.abs(Date.now() - stats.ctimeMs) > SETTLE_MS ? stampOf(stats) : "";
    if (stamp && known?.stamp === stamp && known.ignored === ignored) return;
    hasHardLinks ||= stats.nlink > 1;
    if (stats.nlink > 1) watcher.addFile(path);
    if (!known?.document || known.ignored !== ignored) return void replace(path, { stamp, ignored });
    return readDocument(path).then((now) => {
      if (now?.text === known.document?.text) known.stamp = stamp;
      else replace(path, { stamp, ignored });
    });
  }

  async function scan(limit: TimeLimit): Promise<void> {
    const listing = await walk(root, { ...limit, maxEntries: MAX_ENTRIES, skipDependencies: true });
    limit.signal?.throwIfAborted();
    if (!listing.complete)
      throw new WorkspaceTooLarge("the workspace is too large for a language server; open one project's folder");
    const absolute = (paths: string[]): string[] => paths.map((path) => join(root, path));
    const ignored = listIgnored(absolute(listing.ignoredFolders));
    const before = folders;
    folders = new Set([root, ...absolute(listing.folders), ...ignored.folders]);
    for (const folder of folders) watcher.add(folder);
    const seen = new Map(absolute(listing.files).map((path) => [path, false]));
    for (const path of [...absolute(listing.ignoredFiles), ...ignored.files]) seen.set(path, true);
    for (const path of files.keys()) if (!seen.has(path)) replace(path);
    await forEachYielding(seen, ([path, isIgnored]) => isWanted(path) && update(path, isIgnored));
    tree.packageFolders = ignored.packages;
    // A file that was made in a new folder between the listing and the watch has raised no event.
    mustScan = !folders.isSubsetOf(before);
  }

  function changesListing(path: string): boolean {
    if (files.has(path)) return false;
    return isWanted(path) || folders.has(path) || path.endsWith("ignore") || Boolean(entryStats(path)?.isDirectory());
  }

  async function refresh(limit: TimeLimit): Promise<void> {
    const changed = watcher.take(hasHardLinks);
    mustScan ||= !changed || changed.values().some(changesListing);
    if (mustScan) return scan(limit);
    for (const path of changed ?? []) {
      const known = files.get(path);
      if (known) await update(path, known.ignored);
    }
  }

  async function read(path: string): Promise<SourceDocument | undefined> {
    const source = files.get(path);
    if (source?.document) return source.document;
    const document = await readDocument(path);
    if (!source || !document || keptText > KEPT_TEXT) return document;
    if (!source.document) keptText += document.text.length;
    source.document ??= document;
    return source.document;
  }

  const tree: SourceTree = {
    root,
    files,
    version: 0,
    packageFolders: [],
    refresh: (limit) => queue.run(() => refresh(limit)),
    read,
  };
  return tree;
}

/** For a file without an extension, the usual one of the language that its `#!` line names. */
export async function extensionOrScript(tree: SourceTree, path: string): Promise<string> {
  return extensionOf(path) || (languageOfScript((await tree.read(path))?.text ?? "")?.extensions[0] ?? "");
}

/** The files that `accepts` takes and that have one of the words, by path. Only `text` also searches ignored files and JSON. */
export async function documentsHolding(
  tree: SourceTree,
  words: string[],
  accepts: (path: string) => boolean,
  match: "word" | "text" = "word",
): Promise<SourceDocument[]> {
  const found: SourceDocument[] = [];
  const patterns = words.map((word) => {
    if (match === "text") return RegExp.escape(word);
    const [opens, closes] = [/^\w/.test(word) ? "\\b" : "", /\w$/.test(word) ? "\\b" : ""];
    return opens + RegExp.escape(word) + closes;
  });
  const pattern = new RegExp(patterns.join("|"));
  // A plain search for one word is several times faster than the pattern.
  const holds = ({ text }: SourceDocument): boolean =>
    (words.length > 1 || text.includes(words[0] as string)) && pattern.test(text);
  const take = (document?: SourceDocument): unknown => document && holds(document) && found.push(document);
  await forEachYielding(tree.files, ([path, { ignored, document }]) => {
    if (!words.length || (match === "word" && (ignored || path.endsWith(".json"))) || !accepts(path)) return;
    return document ? take(document) : tree.read(path).then(take);
  });
  return found.sort((a, b) => (a.path < b.path ? -1 : 1));
}
