// Judges where a script's redirects write, following its `cd`s to know what a relative path means.
import { homedir } from "node:os";
import { isAbsolute, resolve } from "node:path";
import { quoteRedacted } from "../secrets/redact.ts";
import { isDirectory } from "../workspace/plain-file.ts";
import { redirectTargetObjection } from "./path-rules.ts";
import type { Permissions } from "./permissions.ts";
import {
  changesFolder,
  either,
  foldersAfterCd,
  follow,
  joinFolders,
  mayChangeFolder,
  type PossibleFolders,
  physicalPath,
  type StatesAfter,
} from "./script/flow.ts";
import { literal } from "./script/literal.ts";
import type { ScriptStep } from "./script/steps.ts";

interface ShellLocation {
  folders: PossibleFolders;
}

const STREAMS = /^\/dev\/(null|stdout|stderr|tty|fd\/[12])$/;

export function redirectObjection(script: ScriptStep, cwd: string, permissions: Permissions): string | undefined {
  const { tempDir: temp, workspace } = permissions;
  const variables = {
    HOME: homedir(),
    TMPDIR: temp,
    BELAY_TEMP_DIR: temp,
    WINX_TEMP_DIR: temp,
    WINX_WORKSPACE_ROOT: workspace,
  };
  let objection: string | undefined;

  function judge(target: string, folders: PossibleFolders): string | undefined {
    const path = literal(target, variables);
    const redirect = `The redirect to ${quoteRedacted(target)}`;
    if (path === undefined) return `${redirect} cannot be judged: its name is not known before it runs. Spell it out.`;
    if (STREAMS.test(path)) return undefined;
    const starts = isAbsolute(path) ? ["/"] : folders;
    if (!starts) return `${redirect} cannot be judged: its folder is not known before it runs. Give an absolute path.`;
    // A path such as /proc/self/cwd means one thing to the shell and another to the server.
    if (starts.some((start) => /^\/(proc|dev)\//.test(resolve(start, path)))) return `${redirect} is not to a file.`;
    const why = starts.map((start) => redirectTargetObjection(physicalPath(start, path), permissions)).find(Boolean);
    return why && `${redirect} is not allowed: ${why}.`;
  }

  function changeFolder([program, ...args]: string[], before: ShellLocation): StatesAfter<ShellLocation> {
    const path = program === "cd" && args.length === 1 ? literal(args[0] as string, variables) : undefined;
    const folders = foldersAfterCd(before.folders, path);
    // `eval` and its like can fail after they have changed the folder.
    if (!folders) return either({ folders });
    return { ok: { folders }, failed: folders.every(isDirectory) ? undefined : before };
  }

  follow<ShellLocation>(
    script,
    { folders: [cwd] },
    {
      visit(step, state) {
        if (step.kind === "write") objection ??= judge(step.target, state.folders);
        return step.kind === "run" && mayChangeFolder(step) ? changeFolder(step.words, state) : undefined;
      },
      join: (first, second) => ({ folders: joinFolders(first.folders, second.folders) }),
      // A function may be called later, from anywhere.
      forget: (step, state) => (step.kind === "function" || changesFolder(step) ? { folders: undefined } : state),
    },
  );
  return objection;
}
