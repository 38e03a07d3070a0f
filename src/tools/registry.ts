// Every tool, and which of them a connection is offered. A new tool is a folder beside this file and a line in `TOOLS`.

import type { Connection } from "../app/context.ts";
import type { AllowedTool, Capability } from "../policy/principal.ts";
import { Refusal } from "../runtime/refusal.ts";
import { bashCommand } from "./bash-command/index.ts";
import { codeMap } from "./code-map/index.ts";
import { contextSave } from "./context-save/index.ts";
import { editFiles } from "./edit-files/index.ts";
import { initialize } from "./initialize/index.ts";
import { readFiles } from "./read-files/index.ts";
import { readImage } from "./read-image/index.ts";
import { review } from "./review/index.ts";
import { search } from "./search/index.ts";
import type { Tool } from "./tool.ts";
import { wcgwEditors } from "./wcgw/index.ts";
import { WINX_PROFILES, WINX_TOOLS } from "./winx-names.ts";

export const TOOLS: Tool[] = [
  initialize,
  bashCommand,
  readFiles,
  editFiles,
  ...wcgwEditors,
  search,
  codeMap,
  readImage,
  contextSave,
  review,
];

export function mayCall({ principal }: Connection, tool: Tool): boolean {
  return principal.tools?.some(({ name }) => name === tool.name) ?? true;
}

export function advertisedTools(connection: Connection): Tool[] {
  const family = connection.settings.tools;
  return TOOLS.filter((tool) => (tool.family ?? family) === family && mayCall(connection, tool));
}

const withCapabilities = (capabilities: Capability[]): Tool[] =>
  TOOLS.filter(({ capability }) => capabilities.includes(capability));

/** The editing tools are one power under several names, so each stands for all. */
function toolsNamed(name: string): Tool[] {
  const tool = TOOLS.find((known) => known.name === name);
  if (tool) return tool.capability === "edit" ? withCapabilities(["edit"]) : [tool];
  if (Object.hasOwn(WINX_TOOLS, name)) return withCapabilities(WINX_TOOLS[name] ?? []);
  const names = TOOLS.map((known) => known.name).join(", ");
  throw new Refusal(`There is no tool named ${name} to allow. The tools are ${names}.`);
}

/** The tools that are both in the operator's list and in the profile. Nothing if neither sets a limit. */
export function allowedTools(names: string[] | undefined, profileName = "full"): AllowedTool[] | undefined {
  const key = profileName.toLowerCase().replaceAll("_", "-");
  if (!Object.hasOwn(WINX_PROFILES, key)) {
    const profiles = Object.keys(WINX_PROFILES).join(", ");
    throw new Refusal(`There is no tool profile "${profileName}". The profiles are ${profiles}.`);
  }
  if (names?.length === 0) throw new Refusal("allowed_tools is empty. List the tools, or leave it out.");
  const [profile, named] = [WINX_PROFILES[key], names?.flatMap(toolsNamed)];
  if (!profile && !named) return undefined;
  return (profile ? withCapabilities(profile) : TOOLS)
    .filter((tool) => named?.includes(tool) ?? true)
    .map(({ name, capability }) => ({ name, capability }));
}
