// Builds principals from the operator's flags and from the entries of a principals file.
import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { Refusal } from "../runtime/refusal.ts";
import { isInside } from "../workspace/paths.ts";
import { modeFrom, narrowed } from "./narrowing.ts";
import type { Principal } from "./principal.ts";

export interface PrincipalEntry {
  name: string;
  mode?: string;
  allowed_globs?: string[];
  allowed_commands?: string[];
  allow_write?: string[];
  allow_paths?: string[];
  allowed_tools?: string[];
  tool_profile?: string;
}

const EDITORS = ["EditFiles", "WriteIfEmpty", "FileEdit", "FileWriteOrEdit"];
const CODING = ["Initialize", "BashCommand", "ReadFiles", "CodeMap", ...EDITORS];
const ALL_TOOLS = [...CODING, "ReadImage", "ContextSave"];

/** Winx's tool profiles. */
const TOOL_PROFILES: Record<string, string[] | undefined> = {
  full: undefined,
  coding: CODING,
  "read-only": ["Initialize", "ReadFiles", "ReadImage", "CodeMap"],
  terminal: ["Initialize", "BashCommand"],
};

/** The editing tools are one power under several names, so each stands for all. */
function toolsNamed(name: string): string[] {
  if (EDITORS.includes(name) || name === "MultiFileEdit" || name === "UndoEdit") return EDITORS;
  if (ALL_TOOLS.includes(name)) return [name];
  throw new Refusal(`There is no tool named ${name} to allow. The tools are ${ALL_TOOLS.join(", ")}.`);
}

function common(ours?: string[], theirs?: string[]): string[] | undefined {
  return ours && theirs ? ours.filter((item) => theirs.includes(item)) : (ours ?? theirs);
}

function toolsOf({ allowed_tools, tool_profile = "full" }: PrincipalEntry): string[] | undefined {
  const profile = tool_profile.toLowerCase().replaceAll("_", "-");
  if (!Object.hasOwn(TOOL_PROFILES, profile)) {
    const profiles = Object.keys(TOOL_PROFILES).join(", ");
    throw new Refusal(`There is no tool profile "${tool_profile}". The profiles are ${profiles}.`);
  }
  if (allowed_tools?.length === 0) throw new Refusal("allowed_tools is empty. List the tools, or leave it out.");
  return common(allowed_tools && [...new Set(allowed_tools.flatMap(toolsNamed))], TOOL_PROFILES[profile]);
}

/** Resolved once, at the start, so that a symlink that is changed later moves nothing. */
function existing(text: string): string {
  const path = resolve(text.replace(/^~(?=\/|$)/, homedir));
  if (!text || !existsSync(path)) throw new Refusal(`"${text}" cannot be allowed: it does not exist. Make it first.`);
  return realpathSync(path);
}

/** The principal that `entry` describes, taken by itself. */
export function principalOf(entry: PrincipalEntry): Principal {
  const { allowed_globs: globs, allowed_commands: commands } = entry;
  const mode = modeFrom({ name: entry.mode ?? (globs || commands ? "code_writer" : "wcgw"), globs, commands });
  if (mode.name !== "code_writer" && (globs || commands)) {
    throw new Refusal(`Allowed globs and commands bind in code_writer only, and the mode is ${mode.name}. Drop one.`);
  }
  const ceiling = { mode, writable: entry.allow_write?.map(existing) ?? [], paths: entry.allow_paths?.map(existing) };
  return { name: entry.name, tools: toolsOf(entry), ceiling };
}

function checkWithin(paths: string[], limits: string[], flag: string): void {
  const outside = paths.find((path) => !limits.some((limit) => isInside(path, limit)));
  if (outside) throw new Refusal(`${outside} is more than the server allows. Give it to ${flag} too, or drop it.`);
}

/** The principal that `entry` describes, with no more than the operator has. */
export function principalFrom(entry: PrincipalEntry, operator: Principal): Principal {
  const { name, tools, ceiling: own } = principalOf(entry);
  const outer = operator.ceiling;
  if (outer.mode.name !== "wcgw") checkWithin(own.writable, outer.writable, "--allow-write");
  if (outer.paths) checkWithin(own.paths ?? [], outer.paths, "--allow-path");
  const ceiling = {
    ...outer,
    mode: narrowed({ ...own.mode, globs: own.mode.globs ?? outer.mode.globs }, outer.mode),
    // With no globs the operator allows the workspace, which a principal's absolute globs must not leave.
    outerGlobs: own.mode.globs && outer.mode.name === "code_writer" ? (outer.mode.globs ?? ["**"]) : undefined,
    writable: entry.allow_write ? own.writable : outer.writable,
    paths: own.paths ?? outer.paths,
  };
  return { name, tools: common(tools, operator.tools), ceiling };
}
