// The variables that a thread's main shell had exported at its last prompt.
import { homedir } from "node:os";
import { exportsFile } from "../policy/own-files.ts";
import type { ScriptPlace } from "../policy/script/mentions.ts";
import { resource } from "../runtime/resources.ts";
import { variablesOfExports } from "../secrets/environment.ts";
import { readPlainFile } from "../workspace/plain-file.ts";
import { type Thread, tempDir } from "./thread.ts";

const MAX_EXPORTS_BYTES = 4 << 20;

/** Most commands leave the variables as they were, so the last parse is kept. */
const lastExports = resource(() => ({ text: "", variables: {} as Record<string, string> }));

/** Nothing before there is a shell. */
export function exportedVariables(thread: Thread): Record<string, string> | undefined {
  const saved = readPlainFile(exportsFile(tempDir(thread.id)), MAX_EXPORTS_BYTES)?.bytes;
  // The shell writes the file in place, and ends its text with a NUL.
  const text = saved?.toString("utf8", 0, Math.max(0, saved.indexOf(0)));
  if (!text) return undefined;
  const last = lastExports.get();
  if (last.text !== text) Object.assign(last, { text, variables: Object.fromEntries(variablesOfExports(text)) });
  return last.variables;
}

/** Where the thread's next command begins. */
export const startingPlace = (thread: Thread): ScriptPlace => ({
  folders: [thread.cwd],
  variables: { HOME: homedir(), ...exportedVariables(thread) },
});
