// Holds the file tools to a call's permissions. Reads go through `context.files`, and writes through `authorizeWrite`.
import { closeSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { readObjection, writeObjection } from "../policy/path-rules.ts";
import { withoutWriting } from "../policy/permissions.ts";
import { Refusal } from "../runtime/refusal.ts";
import { type Git, openGit } from "../workspace/git.ts";
import { openFile, unreachable } from "../workspace/open-file.ts";
import { displayPath, isInside, realPath, withRealParent } from "../workspace/paths.ts";
import type { Listing, WalkOptions } from "../workspace/walk.ts";
import { loggedRefusal } from "./activity.ts";
import type { Context, GuardedFiles } from "./context.ts";

export function guardedFiles(scope: Omit<Context, "files">): GuardedFiles {
  const { permissions, thread } = scope;
  const { restricted } = permissions;
  const objectionTo = (path: string): string | undefined =>
    restricted ? readObjection(realPath(path), permissions) : undefined;

  function mayRead(path: string): boolean {
    try {
      return !objectionTo(path);
    } catch {
      // The path leads into a loop of symlinks.
      return false;
    }
  }

  function checkRead(path: string): void {
    const objection = objectionTo(path);
    if (objection) throw loggedRefusal(scope, path, `${path} may not be read: ${objection}.`);
  }

  async function walk(root: string, options?: WalkOptions): Promise<Listing> {
    checkRead(root);
    const listing = await (await import("../workspace/walk.ts")).walk(root, options);
    if (!restricted) return listing;
    // The walk follows no symlink, so only its root needs resolving.
    const base = join(realPath(root), "/");
    const readable = (paths: string[]): string[] => paths.filter((path) => !readObjection(base + path, permissions));
    return { ...listing, files: readable(listing.files), ignoredFiles: readable(listing.ignoredFiles) };
  }

  /** A sandboxed shell could add a filter to the repository's config just as git starts, so git is sandboxed too. */
  async function git(folder: string): Promise<Git | undefined> {
    if (!permissions.write.programs) return openGit(folder);
    const confine = (await import("../sandbox/launch.ts")).confiner(withoutWriting(permissions));
    return openGit(folder, confine);
  }

  function open(path: string): ReturnType<GuardedFiles["open"]> {
    checkRead(path);
    return openFile(path, thread.cwd, mayRead, thread.workspace);
  }

  function read(path: string, maxBytes: number): Buffer {
    const { fd, stats } = open(path);
    try {
      if (stats.size <= maxBytes) return readFileSync(fd);
      throw new Refusal(
        `${displayPath(path, thread.cwd)} is over the limit of ${maxBytes} bytes. Use BashCommand for it.`,
      );
    } finally {
      closeSync(fd);
    }
  }

  return { mayRead, checkRead, read, open, walk, git };
}

/** Refuses a path that is missing or cannot be reached, in the words that a read would use. */
export function namesFolder({ thread, files }: Context, path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch (error) {
    throw unreachable(error, path, thread.cwd, files.mayRead, thread.workspace);
  }
}

export interface WriteRequest {
  /** Files whose content is written. If the last part of the path is a symlink, it is followed. */
  paths: string[];
  /** Names that are removed, moved or moved to. If the last part is a symlink, the link itself is changed. */
  links?: string[];
  /** Tells this call from every other, since an approval covers one call. */
  identity: string;
  /** Nothing will be written, so nobody is asked. */
  dryRun?: boolean;
  /** The command that the call goes on to run. If the person is asked, one answer covers both. */
  verify?: string;
}

async function planVerification(context: Context, text: string): Promise<{ holds: string[] }> {
  const { checkText, planCommand } = await import("./commands/plan.ts");
  checkText(context, text);
  return planCommand(context, { text });
}

/**
 * Refuses a write, or its `verify` command, that the permissions forbid, and asks a person where they say so. Gives
 * the reasons that the person has agreed to, for the command to pass on.
 */
export async function authorizeWrite(context: Context, write: WriteRequest): Promise<string[]> {
  const { permissions, thread } = context;
  const { confirm, restricted, workspace, tempDir } = permissions;
  const { identity, dryRun, verify } = write;
  if (confirm === "off" && !restricted && !verify) return [];

  const targets = new Set([...write.paths.map((path) => realPath(path)), ...(write.links ?? []).map(withRealParent)]);
  for (const path of targets) {
    const objection = writeObjection(path, permissions);
    if (!objection) continue;
    const cause = `${displayPath(path, thread.cwd)} may not be changed: ${objection}. Nothing was changed.`;
    throw loggedRefusal(context, path, `${cause} Stay within that, or ask the user for a wider mode.`);
  }
  if (dryRun) return [];

  const { requireApproval, CONFIRM_ALL } = await import("./approvals.ts");
  const outside = [...targets].some((path) => !isInside(path, workspace) && !isInside(path, tempDir));
  const own = confirm !== "off" && outside ? ["a write outside the workspace"] : confirm === "all" ? [CONFIRM_ALL] : [];
  const plan = verify ? await planVerification(context, verify) : undefined;
  const reasons = [...new Set([...own, ...(plan?.holds ?? [])])];
  const subject = [...targets, ...(verify ? [`\nand then run this in ${thread.cwd}:\n${verify}`] : [])].join("\n");
  await requireApproval(context, { action: "change these files", subject, reasons, identity });
  return reasons;
}
