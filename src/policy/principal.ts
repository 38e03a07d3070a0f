// Who is calling, and the most that the operator lets them do.
import type { Mode } from "./mode.ts";

export interface Ceiling {
  /** Its globs are relative to the server's default workspace. */
  mode: Mode;
  /** The operator's globs, where a principal has its own as well. A path must match both. */
  outerGlobs?: string[];
  /** Further folders that a `code_writer` shell may write. */
  writable: string[];
  /** When present, the file tools stay within the workspace, the temp folder and these folders. */
  paths?: string[];
  /** Files that hold or name tokens. A restricted thread that could read one could come back as another principal. */
  secretFiles?: string[];
}

export interface Principal {
  /** Owns threads and undo ids. */
  name: string;
  /** When present, only these tools can be listed or called. */
  tools?: string[];
  ceiling: Ceiling;
}

/** The name of the caller on stdio. */
export const LOCAL = "local";

export const limitsWorkspace = (ceiling: Ceiling): boolean =>
  ceiling.mode.name !== "wcgw" || ceiling.paths !== undefined;
