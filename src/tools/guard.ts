// What a tool asks before it reads, writes or runs. In the default mode, with no ceiling, each answers at once.
import { basename, dirname, join } from "node:path";
import { narrowed } from "../policy/narrowing.ts";
import { type Bounds, readObjection, writeObjection } from "../policy/path-rules.ts";
import { limitsWorkspace } from "../policy/principal.ts";
import { sandboxSupport } from "../sandbox/support.ts";
import { type Thread, tempDir } from "../threads/thread.ts";
import { displayPath, isInside, realPath } from "../workspace/paths.ts";
import type { Proposal } from "./guard-confirm.ts";
import { loggedRefusal } from "./guard-log.ts";
import { ceilingRoot } from "./guard-mode.ts";
import type { Call } from "./tool.ts";

export interface Edit {
  /** Files whose content is written: a last symlink is followed. */
  paths: string[];
  /** Names that are removed, moved or moved to: a last symlink is the thing changed. */
  links?: string[];
  /** Tells this call from every other, since an approval covers one call. */
  identity: string;
  dryRun?: boolean;
  /** The command that the call goes on to run. If the person is asked, one answer covers both. */
  verify?: string;
}

const EVERYTHING = "--confirm=all";
const NEXT_STEP = "Stay within that, or ask the user for a wider mode.";

/** The command that a person has allowed, by call. Copies of a call share its `delivered`. */
const allowedCommands = new WeakMap<Call["delivered"], string>();

/** A principal with no shell counts: another's token, or Belay's state, would give it one. */
const isRestricted = ({ principal }: Call, { mode }: Thread): boolean =>
  mode.name !== "wcgw" || limitsWorkspace(principal.ceiling) || principal.tools?.includes("BashCommand") === false;

function boundsOf({ principal: { ceiling } }: Call, thread: Thread): Bounds {
  const mode = narrowed(thread.mode, ceiling.mode);
  return { mode, workspace: thread.workspace, temp: realPath(tempDir(thread.id)), ceiling };
}

const rootOf = async (call: Call, thread: Thread): Promise<string> =>
  limitsWorkspace(call.principal.ceiling) ? ceilingRoot(call) : thread.workspace;

const ask = async (call: Call, thread: Thread, proposal: Proposal): Promise<void> =>
  (await import("./guard-confirm.ts")).confirmWithPerson(call, thread, proposal);

export function mayRead(call: Call, thread: Thread, path: string): boolean {
  try {
    return !isRestricted(call, thread) || !readObjection(realPath(path), boundsOf(call, thread));
  } catch {
    // A loop of symlinks.
    return false;
  }
}

export function guardRead(call: Call, thread: Thread, path: string): void {
  const objection = isRestricted(call, thread) && readObjection(realPath(path), boundsOf(call, thread));
  if (objection) throw loggedRefusal(call, thread, path, `${path} may not be read: ${objection}.`);
}

export async function guardEdit(call: Call, thread: Thread, edit: Edit): Promise<void> {
  const { confirm } = call.settings;
  if (confirm === "off" && !isRestricted(call, thread)) return;
  const targets = new Set([
    ...edit.paths.map((path) => realPath(path)),
    ...(edit.links ?? []).map((link) => join(realPath(dirname(link)), basename(link))),
  ]);
  const bounds = boundsOf(call, thread);
  const root = await rootOf(call, thread);
  for (const path of isRestricted(call, thread) ? targets : []) {
    const objection = writeObjection(path, bounds, root);
    const message = `${displayPath(path, thread.cwd)} may not be changed: ${objection}. Nothing was changed.`;
    if (objection) throw loggedRefusal(call, thread, path, `${message} ${NEXT_STEP}`);
  }
  const outside = [...targets].some((path) => !isInside(path, thread.workspace) && !isInside(path, bounds.temp));
  if (edit.dryRun || confirm === "off" || (confirm === "risky" && !outside)) return;
  const reason = outside ? "a write outside the workspace" : EVERYTHING;
  const { identity, verify } = edit;
  if (verify) await checkMode(call, thread, verify);
  const subject = [...targets, ...(verify ? [`\nand then run this in ${thread.cwd}:\n${verify}`] : [])].join("\n");
  await ask(call, thread, { action: "change these files", subject, reason, identity });
  if (verify) allowedCommands.set(call.delivered, verify);
}

async function checkMode(call: Call, thread: Thread, command: string): Promise<void> {
  const { ceiling } = call.principal;
  const mode = narrowed(thread.mode, ceiling.mode);
  if (mode.name === "wcgw" || (mode.name === "architect" && sandboxSupport().kind !== "none")) return;
  const { scriptObjection } = await import("../policy/command-check.ts");
  const place = { cwd: thread.cwd, root: await rootOf(call, thread), bounds: () => boundsOf(call, thread) };
  const objection = await scriptObjection(command, mode, ceiling, place);
  if (objection) throw loggedRefusal(call, thread, command, `${objection} Nothing was run.`);
}

async function confirmText(call: Call, thread: Thread, text: string, typed: boolean): Promise<void> {
  const { confirm } = call.settings;
  if (confirm === "off") return;
  const risk = await (await import("../policy/risks.ts")).riskOf(text, typed);
  const reason = risk ?? (confirm === "all" ? EVERYTHING : undefined);
  const action = typed ? "type this into the running command" : `run this in ${thread.cwd}`;
  if (reason) await ask(call, thread, { action, subject: text, reason });
}

/** Relative redirects are judged from `thread.cwd`. */
export async function guardCommand(call: Call, thread: Thread, command: string): Promise<void> {
  await checkMode(call, thread, command);
  if (call.settings.confirm === "off" || allowedCommands.get(call.delivered) === command) return;
  await confirmText(call, thread, command, false);
}

export const guardTyped = (call: Call, thread: Thread, text: string): Promise<void> =>
  confirmText(call, thread, text, true);
