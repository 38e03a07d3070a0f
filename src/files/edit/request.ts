// Turns an entry of EditFiles, as it was sent, into one plain request.
import { Refusal } from "../../runtime/refusal.ts";
import { withLineFeeds } from "../lines.ts";
import { holdsBlock, opensWithBlock, parseBlocks } from "./blocks.ts";
import type { Patch } from "./line-patch.ts";
import type { Search } from "./match/search-replace.ts";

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

type Mode = NonNullable<Entry["mode"]>;

/** The fields that say what to change, and the modes that take each. */
const MODES_OF: Partial<Record<keyof Entry, Mode[]>> = {
  content: ["replace", "create", "search_replace"],
  search: ["search_replace"],
  replace: ["search_replace"],
  patches: ["line_patch"],
  to: ["move"],
};

/** To pass over a field would report a success for half of what was asked. Some clients send unused ones empty. */
function refuseStrayField(entry: Entry, mode: Mode): void {
  for (const [field, modes] of Object.entries(MODES_OF)) {
    if (modes.includes(mode) || !entry[field as "content" | "patches"]?.length) continue;
    const next =
      mode === "move" || field === "to" ? "To move and edit, use two entries" : `Drop it, or use mode ${modes[0]}`;
    throw new Refusal(`Mode ${mode} takes no ${field}. ${next}.`);
  }
}

function plainMode({ content, search, replace, patches, to }: Entry): Mode {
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
  if (content && (search || replace))
    throw new Refusal("Give either search and replace, or content with blocks, not both.");
  if (content) return { pairs: parseBlocks(content), all };
  const old = required(search, "search and replace, or content with SEARCH/REPLACE blocks", "search_replace");
  const now = required(replace, 'replace ("" deletes the text)', "search");
  // Text that was cut between a carriage return and its line feed.
  const end = old.length > 1 && old.endsWith("\r") && now.endsWith("\r") ? -1 : undefined;
  return {
    pairs: [{ search: withLineFeeds(old.slice(0, end)), replace: withLineFeeds(now.slice(0, end)), block: false }],
    all,
  };
}

export function requestOf(entry: Entry): Request {
  // The name of mode `replace` invites this slip, whose meaning is plain.
  const misnamed = entry.mode === "replace" && entry.search && !entry.content;
  const mode = (misnamed ? undefined : entry.mode) ?? plainMode(entry);
  refuseStrayField(entry, mode);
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
    case "move":
      return { mode, to: required(entry.to, "to", mode) };
    case "delete":
      return { mode };
  }
}
