// Every tool. Adding one is a file and a line here.

import type { Connection } from "../app/context.ts";
import { bashCommand } from "./bash-command.ts";
import { codeMap } from "./code-map.ts";
import { contextSave } from "./context-save.ts";
import { editFiles } from "./edit-files.ts";
import { initialize } from "./initialize.ts";
import { readFiles } from "./read-files.ts";
import { readImage } from "./read-image.ts";
import type { Tool } from "./tool.ts";
import { wcgwEditors } from "./wcgw-editors.ts";

export const TOOLS: Tool[] = [
  initialize,
  bashCommand,
  readFiles,
  editFiles,
  ...wcgwEditors,
  codeMap,
  readImage,
  contextSave,
];

export function mayCall({ principal }: Connection, tool: Tool): boolean {
  return principal.tools?.includes(tool.name) ?? true;
}

/** Both families of editing tools can be called; `--tools` picks the one that is shown. */
export function advertisedTools(connection: Connection): Tool[] {
  const hidden: Tool[] = connection.settings.tools === "wcgw" ? [editFiles] : wcgwEditors;
  return TOOLS.filter((tool) => !hidden.includes(tool) && mayCall(connection, tool));
}
