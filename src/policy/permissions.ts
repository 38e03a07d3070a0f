// What one call may do, computed once from its thread's mode, its principal's ceiling and the server's settings. The
// checks on paths and commands, the sandbox, and what Initialize tells the model all follow from this one value.

import type { Settings } from "../runtime/settings.ts";
import type { HiddenRules } from "./hidden.ts";
import { isDefaultMode, isReadOnly, type Mode, narrowed } from "./mode.ts";
import { ownPaths, tokenFiles } from "./own-files.ts";
import { type AllowedTool, type Ceiling, hasCapability, LOCAL, type Principal } from "./principal.ts";

/** Every path in here is absolute, with symlinks resolved. */
export interface Permissions {
  /** For telling the model and the person. Rules are read from the other fields. */
  mode: Mode;
  /** The operator's limit on the mode, if there is one. */
  widestMode?: Mode;
  workspace: string;
  /** The thread's temp folder, which is open in every mode. */
  tempDir: string;
  /**
   * Something keeps the caller from doing all that the person can. It must then be kept from Belay's own files and
   * tokens too, through which it could lift that limit.
   */
  restricted: boolean;
  read: ReadRules;
  write: WriteRules;
  network: boolean;
  commands: CommandRules;
  /** The safety net: programs may destroy only what undo covers, and what is their own. A restricted mode replaces it. */
  net: boolean;
  /** What cannot be taken back waits for a person's agreement. */
  holds: boolean;
  /** When present, only these tools can be called. */
  tools?: AllowedTool[];
  /** What else waits, by `--confirm`. */
  confirm: Settings["confirm"];
}

export interface ReadRules {
  /** When present, the file tools read nothing outside these folders and the temp folder. */
  only?: string[];
  /** Files that may hold Belay's tokens. */
  denied: string[];
  hidden?: HiddenRules;
  /** Belay's state holds other principals' work, which a restricted one does not see. */
  ownWorkOnly: boolean;
}

export interface GlobRule {
  globs: string[];
  /** The folder that they are relative to. */
  root: string;
  setBy: "thread" | "operator";
}

export interface WriteRules {
  fileTools: boolean;
  /** When present, the file tools and redirects write nothing outside these folders and the temp folder. */
  only?: string[];
  /** A path must match every one of these. */
  globs: GlobRule[];
  /** Belay's own files. */
  denied: string[];
  /** When present, a sandbox lets programs write only these folders, the temp folder and, unless empty, tool caches. */
  programs?: string[];
}

export interface CommandRules {
  /** A list has the words that each command must start with. */
  allowed: "any" | "read-only" | "none" | string[];
}

export interface PermissionsInput {
  principal: Principal;
  settings: Pick<Settings, "confirm" | "unprotected">;
  mode: Mode;
  workspace: string;
  tempDir: string;
  /** The server's default workspace, which the ceiling's globs are relative to. */
  ceilingRoot: string;
  /** Whether this system has a sandbox. Finding out takes time, so it is asked only when it matters. */
  hasSandbox(): boolean;
}

function writeRules(mode: Mode, ceiling: Ceiling, { workspace, ceilingRoot }: PermissionsInput): WriteRules {
  if (isDefaultMode(mode)) return { fileTools: true, globs: [], denied: [] };
  if (isReadOnly(mode)) return { fileTools: false, only: [], globs: [], denied: [], programs: [] };
  const rule = (globs: string[] | undefined, root: string, setBy: GlobRule["setBy"]): GlobRule[] =>
    globs ? [{ globs, root, setBy }] : [];
  const globs = [
    ...rule(mode.globs, workspace, "thread"),
    ...rule(ceiling.mode.globs, ceilingRoot, "operator"),
    ...rule(ceiling.outerGlobs, ceilingRoot, "operator"),
  ];
  const folders = [workspace, ...ceiling.writable];
  // A glob may name a place outside the workspace. Under a ceiling, only the operator's globs can open one.
  const globsDecide = isDefaultMode(ceiling.mode) ? mode.globs : ceiling.mode.globs;
  return { fileTools: true, only: globsDecide ? undefined : folders, globs, denied: [], programs: folders };
}

function allowedCommands(mode: Mode, { principal, hasSandbox }: PermissionsInput): CommandRules["allowed"] {
  if (!hasCapability(principal, "command")) return "none";
  return isReadOnly(mode) && !hasSandbox() ? "read-only" : (mode.commands ?? "any");
}

function hiddenRules(ceiling: Ceiling, { workspace, ceilingRoot }: PermissionsInput): HiddenRules | undefined {
  const { hide: globs = [], hideFolders } = ceiling;
  if (!globs.length && !hideFolders) return undefined;
  const shown = hideFolders ? [ceilingRoot, ...ceiling.writable, ...hideFolders.except] : [];
  return { globs, roots: [...new Set([workspace, ceilingRoot])], folders: hideFolders?.folders ?? [], shown };
}

export function permissionsFor(input: PermissionsInput): Permissions {
  const { principal, settings, workspace, tempDir } = input;
  const { ceiling, tools } = principal;
  const mode = narrowed(input.mode, ceiling.mode);
  const allowed = allowedCommands(mode, input);
  const hidden = hiddenRules(ceiling, input);
  const network = ceiling.network ?? true;
  const restricted = !isDefaultMode(mode) || Boolean(ceiling.paths || hidden) || !network || allowed === "none";
  const tokens = restricted ? tokenFiles(ceiling.secretFiles) : [];
  return {
    mode,
    widestMode: isDefaultMode(ceiling.mode) ? undefined : ceiling.mode,
    workspace,
    tempDir,
    restricted,
    read: {
      only: ceiling.paths && [...new Set([workspace, ...ceiling.paths])],
      denied: tokens,
      hidden,
      ownWorkOnly: restricted && principal.name !== LOCAL,
    },
    write: { ...writeRules(mode, ceiling, input), denied: restricted ? [...ownPaths(), ...tokens] : [] },
    network,
    commands: { allowed },
    net: isDefaultMode(mode) && !settings.unprotected,
    holds: !settings.unprotected,
    tools,
    confirm: settings.confirm,
  };
}

/** The same permissions for a program that must write nothing. */
export function withoutWriting(permissions: Permissions): Permissions {
  return { ...permissions, net: false, write: { ...permissions.write, fileTools: false, only: [], programs: [] } };
}
