// Turns an entry of EditFiles, as it was sent, into one plain request.
import { Refusal } from "../runtime/refusal.ts";
import { holdsBlock, opensWithBlock, parseBlocks } from "./blocks.ts";
import type { Patch } from "./line-patch.ts";
import { withLineFeeds } from "./lines.ts";
import type { Search } from "./search-replace.ts";

export interface Entry {
  file_path?: string;
  /** `create` is `replace` for a new or empty file only. */
  mode?: "replace" | "search_replace" | "line_patch" | "delete" | "move" | "create";
  content?: string;
  search?: string;
  replace?: string;
  replace_all?: boolean;
  expected_revision?: string;
  patches?: Patch[];
  to?: string;
  encoding?: string;
}

export type Rewrite =
  | { mode: "replace" | "create"; content: string }
  | ({ mode: "search_replace" } & Search)
  | { mode: "line_patch"; revision: string; patches: Patch[] };

export type Request = Rewrite | { mode: "delete" } | { mode: "move"; to: string };

const FIELDS = "Give content, or search and replace, or patches, or to; or set mode to delete.";

/** Some clients fill every unused field with an empty value. */
function plainMode({ content, search, replace, patches, to }: Entry): NonNullable<Entry["mode"]> {
  const given = [content, search || replace, patches?.length, to].filter(Boolean).length;
  if (given > 1) throw new Refusal(`The entry mixes the fields of several modes. ${FIELDS}`);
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

function searchOf({ content, search, replace, replace_all: all = false }: Entry): Search {
  if (content && search) throw new Refusal("Give either search and replace, or content with blocks, not both.");
  if (content) return { pairs: parseBlocks(content), all };
  const old = required(search, "search and replace, or content with SEARCH/REPLACE blocks", "search_replace");
  const now = required(replace, 'replace ("" deletes the text)', "search");
  return { pairs: [{ search: withLineFeeds(old), replace: withLineFeeds(now), block: false }], all };
}

export function requestOf(entry: Entry): Request {
  // The name of mode `replace` invites this slip, whose meaning is plain.
  const misnamed = entry.mode === "replace" && entry.search && !entry.content;
  const mode = (misnamed ? undefined : entry.mode) ?? plainMode(entry);
  switch (mode) {
    case "replace":
    case "create":
      if (entry.search)
        throw new Refusal("Mode replace rewrites the whole file. With search, use mode search_replace.");
      if (entry.replace && !entry.content) throw new Refusal("Mode replace takes the new text in content.");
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
    case "move":
      if (entry.content || entry.search)
        throw new Refusal("A move changes no text. Add a second entry that edits the file at its new path.");
      return { mode, to: required(entry.to, "to", mode) };
    case "delete":
      if (entry.search || entry.patches?.length)
        throw new Refusal("Mode delete removes the whole file. To delete text, replace it with nothing.");
      return { mode };
  }
}
