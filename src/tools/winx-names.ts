// The names that Winx's configs use to limit the tools, as the capabilities that they stand for here.
import type { Capability } from "../policy/principal.ts";

/** The `full` profile sets no limit. */
export const WINX_PROFILES: Record<string, Capability[] | undefined> = {
  full: undefined,
  coding: ["thread", "command", "read", "edit"],
  "read-only": ["thread", "read", "image"],
  terminal: ["thread", "command"],
};

/** Winx's tools that Belay does not have under the same name. */
export const WINX_TOOLS: Record<string, Capability[]> = {
  MultiFileEdit: ["edit"],
  UndoEdit: ["edit"],
};
