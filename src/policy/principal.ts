// Who is calling, and the most that the operator lets them do.
import type { Mode } from "./mode.ts";

export interface Ceiling {
  mode: Mode;
  /** Further folders that a `code_writer` shell may write. */
  writable: string[];
  /** When present, the file tools stay within the workspace, the temp folder and these folders. */
  paths?: string[];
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
