// Notices a program that copies a file in from a temp or hidden folder and then removes it there. The copy shows nothing
// of where it came from. So the files that the command or its scripts mention are listed before it runs, and one that has
// gone afterwards is sought among those that it wrote.
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { homeFolder, isInTemp, tempFolders } from "../../policy/net.ts";
import { filesMeant, placeOf, type ScriptPlace, WORD } from "../../policy/script/mentions.ts";
import { isInsideAny, realPath } from "../../workspace/paths.ts";
import { entriesOf, entryStats, pathsIn, readPlainFile } from "../../workspace/plain-file.ts";
import type { PathStep } from "../history/change.ts";
import { hashOf } from "../history/store.ts";

/** A file that no snapshot covers. This shape is stored as JSON. */
export interface LooseFile {
  path: string;
  size: number;
  /** Only for a small file, whose size says little. */
  hash?: string;
}

const MOST_WORDS = 24;
const MAX_SCRIPT_BYTES = 64 << 10;
const MOST_MENTIONS = 40;
const MOST_PATHS = 500;
const HASHED_BYTES = 4096;

const WORDS = new RegExp(WORD, "g");
/** A path from the root, the home folder or a variable, as far as it is spelled out. */
const MENTION = /(?:(~)|\$\{?(\w+)\}?|(?<![\w.:/)}-])(?=\/\w))(\/[^\s"'`;&|<>(){}[\]*?$%,\\]{0,300})?/g;
const TEMP_IN_CODE = /\b(?:gettempdir|tmpdir)\(/;

/** On macOS, /tmp is a link to the temp folder. */
const SHARED_FOLDERS = ["/tmp", "/dev/shm"];

/** The safety net lets programs remove files here. Elsewhere it stops them, and the source stays. */
const isOpen = (path: string): boolean =>
  isInTemp(path) || isInsideAny(path, SHARED_FOLDERS) || path.startsWith(`${homeFolder()}/.`);

/** The command's text, and that of the small files that it names, such as its script. */
function textsOf(command: string, place: ScriptPlace): string[] {
  const words = Array.from(command.matchAll(WORDS).take(MOST_WORDS), ([word]) => word);
  const files = filesMeant(words, place).map((path) => readPlainFile(path, MAX_SCRIPT_BYTES)?.bytes);
  return [command, ...files.flatMap((bytes) => (bytes && !bytes.includes(0) ? bytes.toString() : []))];
}

function mentionedIn(text: string, { variables }: ScriptPlace): string[] {
  const paths = text.matchAll(MENTION).flatMap(([, tilde, name = tilde && "HOME", rest = ""]) => {
    const path = name ? `${variables[name] ?? "?"}${rest}` : rest;
    return path.startsWith("/") && isOpen(resolve(path)) ? [resolve(path)] : [];
  });
  return [...paths.take(MOST_MENTIONS), ...(TEMP_IN_CODE.test(text) ? [variables.TMPDIR ?? tmpdir()] : [])];
}

/** A mention may be only the start of a name, as in `/tmp/scan-*.pdf` or `/tmp/my photos`. */
function pathsAt(mention: string): string[] {
  const isShared = [...tempFolders(), ...SHARED_FOLDERS].includes(mention);
  // The folders in a shared temp folder belong to any program, and may be mounts that do not answer.
  if (isShared) return entriesOf(mention).flatMap((entry) => (entry.isFile() ? join(mention, entry.name) : []));
  if (entryStats(mention)) return [mention];
  return pathsIn(dirname(mention)).filter((path) => basename(path).startsWith(basename(mention)));
}

/** The files outside the `covered` paths that the command may take in. */
export function looseFilesOf(command: string, start: ScriptPlace, covered: string[]): LooseFile[] {
  const place = placeOf(command, start);
  const mentions = [...textsOf(command, place).flatMap((text) => mentionedIn(text, place)), ...place.folders];
  const outside = [...new Set(mentions)].filter((path) => isOpen(path) && !isInsideAny(path, covered));
  // The longest comes first, so that a crowded /tmp does not push out a file that is named.
  const roots = outside.map((path) => realPath(path)).sort((a, b) => b.length - a.length);
  const paths = new Set(roots.flatMap((root) => pathsAt(root).slice(0, MOST_PATHS)));
  const files: LooseFile[] = [];
  for (const path of paths.values().take(MOST_PATHS)) {
    const stats = isInsideAny(path, covered) ? undefined : entryStats(path);
    if (stats?.isDirectory() && paths.size < MOST_PATHS) for (const inner of pathsIn(path)) paths.add(inner);
    if (!stats?.isFile() || !stats.size) continue;
    const small = stats.size <= HASHED_BYTES ? readPlainFile(path, HASHED_BYTES) : undefined;
    files.push({ path, size: stats.size, hash: small && hashOf(small.bytes) });
  }
  return files;
}

/** Marks the written files that are like a loose file which has gone. */
export function markCopiesOfLooseFiles(files: LooseFile[], steps: PathStep[]): void {
  const gone = Map.groupBy(
    files.filter(({ path }) => !entryStats(path)),
    ({ size }) => size,
  );
  for (const step of steps) {
    const { before, after } = step;
    const sources = after?.kind === "file" ? gone.get(after.size ?? 0) : undefined;
    // A size that the file had before only suggests that the loose one was an old copy of it.
    const isCopy = ({ hash, size }: LooseFile): boolean =>
      hash ? hash === after?.data && hash !== before?.data : size !== before?.size;
    if (sources?.some(isCopy)) step.movedIn = true;
  }
}
