// Decides, before a command runs, whether it may, how it is protected, and whether a person must agree first.
import { basename } from "node:path";
import { scriptEffects } from "../../policy/effects/effects.ts";
import { redirectTargetObjection } from "../../policy/path-rules.ts";
import { HOLD, type Protection, type ProtectionInput, protectionFor } from "../../policy/protection.ts";
import { runsLater } from "../../policy/run-later.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { hasNet } from "../../sandbox/launch.ts";
import { canSpareNeighbours, sandboxSupport } from "../../sandbox/support.ts";
import { firstFew, quoteName } from "../../text/wording.ts";
import { threadDir } from "../../threads/thread.ts";
import { exportedVariables } from "../../threads/variables.ts";
import { isInside, realPath, resolvePath, withRealParent } from "../../workspace/paths.ts";
import { statsOf } from "../../workspace/plain-file.ts";
import { loggedRefusal } from "../activity.ts";
import { CONFIRM_ALL } from "../approvals.ts";
import type { Context } from "../context.ts";
import { checkShellInput } from "../secrets.ts";

const MAX_COMMAND_BYTES = 1 << 20;

export interface CommandRequest {
  /** The script. */
  text: string;
  /** Paths outside the workspace that it changes, as the model wrote them. */
  writes?: string[];
  unprotected?: boolean;
}

export interface CommandPlan extends Protection {
  /** The script plainly changes no file. */
  writesNothing: boolean;
  /** It destroys something that cannot be told from its text. */
  hasUnknownTargets: boolean;
  /** Undo is to keep the small files of the hidden folders, which the net leaves open to the script's programs. */
  keepsSettings: boolean;
}

/** The refusals that need no shell, and so come before the command waits for one. */
export function checkText(context: Context, text: string): void {
  if (context.permissions.commands.allowed === "none") {
    throw new Refusal("The operator does not allow commands here. Leave the command out.");
  }
  if (text.length > MAX_COMMAND_BYTES / 3 && Buffer.byteLength(text) > MAX_COMMAND_BYTES) {
    throw new Refusal("The command is over the limit of 1 MiB. Write it to a file with EditFiles, then run the file.");
  }
  if (text.includes("\0")) throw new Refusal("A shell cannot take a NUL character. Write it as printf '\\0'.");
  checkShellInput(context, text);
}

/** Why `--confirm` holds this text. `typed` says that it is input for a running command. */
async function confirmReasons({ permissions }: Context, text: string, typed: boolean): Promise<string[]> {
  if (permissions.confirm === "off") return [];
  const risk = await (await import("../../policy/risks.ts")).riskOf(text, typed);
  return risk ? [risk] : permissions.confirm === "all" ? [CONFIRM_ALL] : [];
}

/** Why a person must agree before this is typed into a running command, which may be a shell on another machine. */
export async function typingReasons(context: Context, text: string): Promise<string[]> {
  const start = { cwd: context.thread.cwd, variables: {} };
  const holds = context.permissions.holds ? (await scriptEffects(text.replaceAll("\r", "\n"), start)).holds : [];
  const reasons = holds.filter(({ reason }) => reason !== "privileges").map(({ reason }) => HOLD[reason]);
  return [...new Set([...reasons, ...(await confirmReasons(context, text, true))])];
}

/** A symlink may be replaced or written through, so both it and its target are named. */
function resolveWrites({ thread }: Context, writes: string[] = []): string[] {
  const paths = writes.filter(Boolean).flatMap((given) => {
    const path = resolvePath(given.replace(/^\$(HOME\b|\{HOME\})/, "~").replace(/\/\*\*?$/, ""), thread.cwd);
    if (/[*?]/.test(path) && !statsOf(path)) {
      throw new Refusal(`writes takes files and folders, and no patterns. Give the folder that holds ${given}.`);
    }
    return [withRealParent(path), realPath(path)];
  });
  return [...new Set(paths)];
}

/** In a restricted mode the sandbox is a boundary, which no field of a call can move. */
async function modeObjection(context: Context, request: CommandRequest, writes: string[]): Promise<string | undefined> {
  const { permissions, thread } = context;
  const { programs } = permissions.write;
  if (!programs) return undefined;
  const wider = "Stay within it, or ask the user for a wider mode.";
  if (request.unprotected) return `unprotected does not lift ${permissions.mode.name} mode. ${wider}`;
  const outside = writes.find((path) => ![permissions.tempDir, ...programs].some((folder) => isInside(path, folder)));
  if (outside) return `writes cannot open ${outside} in ${permissions.mode.name} mode. ${wider}`;
  return (await import("../../policy/command-check.ts")).scriptObjection(request.text, thread.cwd, permissions);
}

function describeRefusal({ kind, paths }: NonNullable<Protection["refusal"]>): string {
  const names = firstFew(paths.map(quoteName), 3);
  if (kind === "outlives-undo")
    return `Undo cannot follow what a job left running does to ${names}. Run it in the foreground, and use is_background if it takes long.`;
  return kind === "may-wipe"
    ? `If a variable is empty or a cd fails, this destroys ${names}. Spell the path out, or write \${name:?}, and use no * in the home folder.`
    : `The safety net can open ${names} only together with the files beside it, and cannot tell what the rest of ` +
        "this script would do to those. Run the part that changes it alone, then the rest, or list it in writes.";
}

function netStops({ permissions }: Context): ProtectionInput["netStops"] {
  return !hasNet(permissions) ? "nothing" : sandboxSupport("net").gaps.length ? "removal" : "everything";
}

/** Throws if the command may not run. Its relative paths are judged from `context.thread.cwd`. */
export async function planCommand(context: Context, request: CommandRequest): Promise<CommandPlan> {
  const { permissions, thread } = context;
  const { text, unprotected = false } = request;
  const writes = resolveWrites(context, request.writes);
  const objection = await modeObjection(context, request, writes);
  if (objection) throw loggedRefusal(context, text, `${objection} Nothing was run.`);

  const effects = await scriptEffects(text, { cwd: thread.cwd, variables: exportedVariables(thread) ?? process.env });
  // Redirects are otherwise checked only where the mode has lists. Every git command names `.git` itself.
  const planted = effects.targets.find(({ path }) => runsLater(path) && basename(path) !== ".git");
  const forbidden = planted && permissions.write.programs && redirectTargetObjection(planted.path, permissions);
  if (forbidden)
    throw loggedRefusal(context, text, `${planted.path} may not be changed: ${forbidden}. Nothing was run.`);
  const threadStart = (): number => statsOf(threadDir(thread.id))?.birthtimeMs || Infinity;
  const input = {
    script: text,
    effects,
    cwd: thread.cwd,
    writes,
    unprotected,
    threadStart,
    netStops: netStops(context),
    canSpareNeighbours,
  };
  const protection = protectionFor(input, permissions);
  if (protection.refusal) throw loggedRefusal(context, text, `Not run. ${describeRefusal(protection.refusal)}`);
  return {
    ...protection,
    holds: [...new Set([...protection.holds, ...(await confirmReasons(context, text, false))])],
    writesNothing: effects.writesNothing && !writes.length,
    hasUnknownTargets: effects.unknownTargets.length > 0,
    // A copy of a file that the operator hides would be another way to read it.
    keepsSettings: permissions.net && !permissions.read.hidden && !effects.judgedWhole,
  };
}
