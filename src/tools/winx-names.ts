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
  ApplyPatch: ["edit"],
  UndoEdit: ["edit"],
  // These only watch commands, or act with the authority of a BashCommand that the same list must name. Belay's
  // BashCommand does all of that, and naming one of these must not grant a shell.
  Execution: [],
  Agent: [],
  VerifyEdit: [],
};
