// Who is calling, and the most that the operator lets them do. Principals are built from the server's flags and from
// the entries of a principals file.

import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { Refusal } from "../runtime/refusal.ts";
import { isInside } from "../workspace/paths.ts";
import { checkGlob } from "./globs.ts";
import { isDefaultMode, type Mode, modeFrom, narrowed, takesLists } from "./mode.ts";

/** The kind of thing that a tool does. Tool profiles and other rules name these, and never a tool. */
export type Capability = "thread" | "command" | "read" | "edit" | "image" | "save";

export interface AllowedTool {
  name: string;
  capability: Capability;
}

export interface Ceiling {
  /** Its globs are relative to the server's default workspace. */
  mode: Mode;
  /** The operator's globs, where a principal has its own as well. A path must match both. */
  outerGlobs?: string[];
  /** Further folders that a `code_writer` shell may write. */
  writable: string[];
  /** When present, the file tools stay within the workspace, the temp folder and these folders. */
  paths?: string[];
  /** Globs of the files that are kept from the model. */
  hide?: string[];
  /** Folders that are kept from the model whole, but for the default workspace, `writable` and `except`. */
  hideFolders?: { folders: string[]; except: string[] };
  /** False if shells have no network. */
  network?: boolean;
  /** Files that hold or name tokens. A restricted thread that could read one could come back as another principal. */
  secretFiles?: string[];
}

export interface Principal {
  /** Owns threads and undo ids. */
  name: string;
  /** When present, only these tools can be listed or called. */
  tools?: AllowedTool[];
  ceiling: Ceiling;
}

/** A principal's limits as the operator wrote them, with the keys of a principals file. */
export interface PrincipalEntry {
  name: string;
  mode?: string;
  allowed_globs?: string[];
  allowed_commands?: string[];
  allow_write?: string[];
  allow_paths?: string[];
  hide?: string[];
  no_network?: boolean;
  tools?: AllowedTool[];
}

/** The name of the caller on stdio. */
export const LOCAL = "local";

export const hasCapability = ({ tools }: Pick<Principal, "tools">, capability: Capability): boolean =>
  tools?.some((tool) => tool.capability === capability) ?? true;

/** Such a ceiling is relative to a workspace, so the caller must not be free to choose any other. */
export const limitsWorkspace = (ceiling: Ceiling): boolean =>
  !isDefaultMode(ceiling.mode) || ceiling.paths !== undefined;

/** Resolved once, at the start, so that a symlink that is changed later moves nothing. */
function existing(text: string): string {
  const path = resolve(text.replace(/^~(?=\/|$)/, homedir));
  if (!text || !existsSync(path)) throw new Refusal(`"${text}" cannot be allowed: it does not exist. Make it first.`);
  return realpathSync(path);
}

function hideGlob(glob: string): string {
  if (glob.startsWith("!")) throw new Refusal(`"${glob}" cannot be hidden: list only what is to be hidden, without !.`);
  return checkGlob(glob);
}

/** The principal that `entry` describes, taken by itself. */
export function principalOf(entry: PrincipalEntry): Principal {
  const { allowed_globs: globs, allowed_commands: commands } = entry;
  const mode = modeFrom({ name: entry.mode ?? (globs || commands ? "code_writer" : "wcgw"), globs, commands });
  if (!takesLists(mode.name) && (globs || commands)) {
    throw new Refusal(`Allowed globs and commands bind in code_writer only, and the mode is ${mode.name}. Drop one.`);
  }
  const ceiling = {
    mode,
    writable: entry.allow_write?.map(existing) ?? [],
    paths: entry.allow_paths?.map(existing),
    hide: entry.hide?.map(hideGlob),
    network: !entry.no_network,
  };
  return { name: entry.name, tools: entry.tools, ceiling };
}

function checkWithin(paths: string[], limits: string[], flag: string): void {
  const outside = paths.find((path) => !limits.some((limit) => isInside(path, limit)));
  if (outside) throw new Refusal(`${outside} is more than the server allows. Give it to ${flag} too, or drop it.`);
}

function commonTools(ours?: AllowedTool[], theirs?: AllowedTool[]): AllowedTool[] | undefined {
  return ours && theirs ? ours.filter(({ name }) => theirs.some((other) => other.name === name)) : (ours ?? theirs);
}

/** The principal that `entry` describes, with no more than the operator has. */
export function principalFrom(entry: PrincipalEntry, operator: Principal): Principal {
  const { name, tools, ceiling: own } = principalOf(entry);
  const outer = operator.ceiling;
  if (!isDefaultMode(outer.mode)) checkWithin(own.writable, outer.writable, "--allow-write");
  if (outer.paths) checkWithin(own.paths ?? [], outer.paths, "--allow-path");
  const ceiling = {
    ...outer,
    mode: narrowed({ ...own.mode, globs: own.mode.globs ?? outer.mode.globs }, outer.mode),
    // With no globs the operator allows the workspace, which a principal's absolute globs must not leave.
    outerGlobs: own.mode.globs && takesLists(outer.mode.name) ? (outer.mode.globs ?? ["**"]) : undefined,
    writable: entry.allow_write ? own.writable : outer.writable,
    paths: own.paths ?? outer.paths,
    hide: [...(outer.hide ?? []), ...(own.hide ?? [])],
    network: own.network && (outer.network ?? true),
  };
  return { name, tools: commonTools(tools, operator.tools), ceiling };
}
