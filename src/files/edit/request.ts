// Validates an entry of EditFiles: works out its mode, checks its fields and resolves its paths.
import { basename, dirname, join } from "node:path";
import { LINUX } from "../../runtime/platform.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { brief } from "../../text/strings.ts";
import { listedName, withDiskCase } from "../../workspace/letter-case.ts";
import { displayPath, realPath, resolvePath } from "../../workspace/paths.ts";
import type { Splice } from "../splice.ts";
import { holdsBlock, opensWithBlock, parseBlocks } from "./blocks.ts";
import type { FailedEntry } from "./failure.ts";
import type { LinePatch } from "./line-patch.ts";
import type { SearchRequest } from "./match/search-replace.ts";

export interface EditEntry {
  file_path?: string;
  /** `create` is `replace` for a new or empty file only. */
  mode?: "replace" | "search_replace" | "line_patch" | "delete" | "move" | "rename" | "create";
  content?: string;
  search?: string;
  replace?: string;
  replace_all?: boolean;
  expected_revision?: string;
  patches?: LinePatch[];
  to?: string;
  update_imports?: boolean;
  symbol?: string;
  new_name?: string;
  encoding?: string;
}

export type TextEdit =
  | { mode: "replace" | "create"; content: string }
  | ({ mode: "search_replace" } & SearchRequest)
  | { mode: "line_patch"; revision: string; patches: LinePatch[] }
  /** Computed by Belay from the text `basis`, as for a rename. */
  | { mode: "splice"; basis: string; splices: Splice[] };

export type EditRequest = TextEdit | { mode: "delete" } | { mode: "move"; to: string };

const FIELDS = "Give content, or search and replace, or patches, or to, or symbol and new_name; or set mode to delete.";

type EditMode = NonNullable<EditEntry["mode"]>;

/** The fields that say what to change, and the modes that take each. */
const MODES_OF: Partial<Record<keyof EditEntry, EditMode[]>> = {
  content: ["replace", "create", "search_replace"],
  search: ["search_replace"],
  replace: ["search_replace"],
  patches: ["line_patch"],
  to: ["move"],
  symbol: ["rename"],
  new_name: ["rename"],
};

/**
 * Ignoring a field of another mode would report success for half of what was asked. An empty field is allowed, since
 * some clients send every field.
 */
function refuseStrayField(entry: EditEntry, mode: EditMode): void {
  for (const [field, modes] of Object.entries(MODES_OF)) {
    if (modes.includes(mode) || !entry[field as "content" | "patches"]?.length) continue;
    const next =
      mode === "move" || field === "to" ? "To move and edit, use two entries" : `Drop it, or use mode ${modes[0]}`;
    throw new Refusal(`Mode ${mode} takes no ${field}. ${next}.`);
  }
}

function inferMode({ content, search, replace, patches, to }: EditEntry): EditMode {
  if (patches?.length) return "line_patch";
  if (to) return "move";
  if (search || replace || opensWithBlock(content ?? "")) return "search_replace";
  if (content === undefined) throw new Refusal(`The entry asks for no change. ${FIELDS}`);
  if (holdsBlock(content))
    throw new Refusal("content holds a SEARCH marker after other text. Set mode to search_replace or replace.");
  return "replace";
}

function required<T>(value: T | undefined, field: string, mode: string): T {
  if (value === undefined) throw new Refusal(`${mode} needs ${field}.`);
  return value;
}

function searchOf({ content, search, replace, replace_all: all = false }: EditEntry): SearchRequest {
  if (content && (search || replace))
    throw new Refusal("Give either search and replace, or content with blocks, not both.");
  if (content) return { pairs: parseBlocks(content), all };
  const old = required(search, "search and replace, or content with SEARCH/REPLACE blocks", "search_replace");
  const now = required(replace, 'replace ("" deletes the text)', "search");
  return { pairs: [{ search: old, replace: now, block: false }], all };
}

/** Some clients send every field, so an empty one says nothing. A model may also call a move a rename. */
export const isRename = ({ mode, to, symbol, new_name }: EditEntry): boolean =>
  mode === "rename" ? !to || Boolean(symbol) : !mode && Boolean(symbol || new_name);

export function renameOf(entry: EditEntry): { symbol: string; newName: string } {
  if (!entry.file_path) throw new Refusal("file_path is missing.");
  refuseStrayField(entry, "rename");
  const symbol = required(
    entry.symbol?.trim() || undefined,
    "symbol; to rename a file, use mode move with to",
    "rename",
  );
  const newName = required(entry.new_name?.trim().replace(/^#/, "") || undefined, "new_name", "rename");
  if (!/^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u.test(newName))
    throw new Refusal(`${brief(newName)} is not a name. Give new_name alone, without its owner.`);
  return { symbol, newName };
}

/** For any entry but one that `isRename`, which becomes an entry for each file that it changes. */
export function requestOf(entry: EditEntry): EditRequest {
  // Models often send `search` with mode `replace`, which can only mean `search_replace`.
  const misnamed = entry.mode === "replace" && entry.search && !entry.content;
  const mode = (misnamed ? undefined : entry.mode) ?? inferMode(entry);
  refuseStrayField(entry, mode === "rename" ? "move" : mode);
  switch (mode) {
    case "replace":
    case "create":
      return { mode, content: required(entry.content, "content", mode) };
    case "search_replace":
      return { mode, ...searchOf(entry) };
    case "line_patch": {
      const patches = required(entry.patches?.length ? entry.patches : undefined, "patches", mode);
      return {
        mode,
        patches,
        revision: required(entry.expected_revision, "expected_revision, as ReadFiles gave it", mode).trim(),
      };
    }
    case "rename":
    case "move":
      return { mode: "move", to: required(entry.to, "to", mode) };
    case "delete":
      return { mode };
  }
}

/** An entry with its paths resolved. Permission checks and file locks need these before planning starts. */
export interface ResolvedEntry {
  /** Its position in the call, from 0. */
  index: number;
  request: EditRequest;
  encoding?: string;
  /** The path as it is shown. */
  name: string;
  /** The absolute path with symlinks resolved in its folders, but not in its last component. */
  linkPath: string;
  /** What the entry changes. A write follows a symlink; a move or delete acts on the link itself. */
  target: string;
  /** Like `linkPath`, but with the file's name as it was sent. They differ only on a disk that ignores case. */
  asSent: string;
  /** The destination of a move, resolved like `asSent`. */
  to?: string;
}

const LONGEST_NAME = 255;

function resolveFolders(input: string, cwd: string): { path: string; asSent: string } {
  const path = resolvePath(input, cwd);
  if (/(^|\/)\.{0,2}$/.test(input))
    throw new Refusal(`${input} names a folder. Give the path of a file, its name included.`);
  // Linux counts bytes, and macOS characters.
  const lengthOf = (name: string): number => (LINUX ? Buffer.byteLength(name) : name.length);
  const long = path.split("/").find((name) => lengthOf(name) > LONGEST_NAME);
  if (long) throw new Refusal(`${brief(long, 40)} is too long for a name. Shorten it.`);
  return { path, asSent: join(withDiskCase(realPath(dirname(path))), basename(path)) };
}

export function resolveEntry(given: EditEntry, index: number, cwd: string): ResolvedEntry | FailedEntry {
  try {
    if (!given.file_path) throw new Refusal("file_path is missing.");
    const request = requestOf(given);
    const { path, asSent } = resolveFolders(given.file_path, cwd);
    const linkPath = join(dirname(asSent), listedName(asSent));
    const target = request.mode === "delete" || request.mode === "move" ? linkPath : withDiskCase(realPath(linkPath));
    const to = request.mode === "move" ? resolveFolders(request.to, cwd).asSent : undefined;
    return { index, request, encoding: given.encoding, name: displayPath(path, cwd), linkPath, target, asSent, to };
  } catch (error) {
    if (error instanceof Refusal) return { index, name: given.file_path || `files[${index}]`, message: error.message };
    throw error;
  }
}
