// Judges where a script's redirects write, following its `cd`s to know what a relative path means.

import { statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, resolve } from "node:path";
import { quoted } from "../secrets/redact.ts";
import { realPath } from "../workspace/paths.ts";
import { redirectTargetObjection } from "./path-rules.ts";
import type { Permissions } from "./permissions.ts";
import { literal } from "./script/literal.ts";
import { type Run, runsIn, type Step } from "./script/steps.ts";

/** The folders that the shell may be in. Undefined when that could be any. */
type Folders = string[] | undefined;

/** Where the shell may be after a step: if it succeeded, and in any case. */
interface Outcome {
  ok: Folders;
  any: Folders;
}

const MOST_FOLDERS = 8;
const STREAMS = /^\/dev\/(null|stdout|stderr|tty|fd\/[12])$/;
const MAY_MOVE = /^(cd|chdir|pushd|popd|eval|source|\.|builtin|command|time)$/;

function union(ours: Folders, theirs: Folders): Folders {
  const all = ours && theirs && [...new Set([...ours, ...theirs])];
  return all && all.length <= MOST_FOLDERS ? all : undefined;
}

const mayMove = (run: Run): boolean => MAY_MOVE.test(literal(run.words[0] ?? "") ?? "cd");

/** As the system resolves it: `..` after a symlink is the parent of the link's target. */
function physical(folder: string, path: string): string {
  const step = (at: string, part: string): string => realPath(resolve(at, part));
  return path.split("/").reduce(step, isAbsolute(path) ? "/" : realPath(folder));
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

export function redirectObjection(script: Step, cwd: string, permissions: Permissions): string | undefined {
  const { tempDir: temp, workspace } = permissions;
  const variables = {
    HOME: homedir(),
    TMPDIR: temp,
    BELAY_TEMP_DIR: temp,
    WINX_TEMP_DIR: temp,
    WINX_WORKSPACE_ROOT: workspace,
  };
  let objection: string | undefined;

  function judge(target: string, folders: Folders): string | undefined {
    const path = literal(target, variables);
    const redirect = `The redirect to ${quoted(target)}`;
    if (path === undefined) return `${redirect} cannot be judged: its name is not known before it runs. Spell it out.`;
    if (STREAMS.test(path)) return undefined;
    const starts = isAbsolute(path) ? ["/"] : folders;
    if (!starts) return `${redirect} cannot be judged: its folder is not known before it runs. Give an absolute path.`;
    // These lead to other places for the shell than for the server.
    if (starts.some((start) => /^\/(proc|dev)\//.test(resolve(start, path)))) return `${redirect} is not to a file.`;
    const why = starts.map((start) => redirectTargetObjection(physical(start, path), permissions)).find(Boolean);
    return why && `${redirect} is not allowed: ${why}.`;
  }

  function changeFolder([program, ...args]: string[], folders: Folders): Outcome {
    const path = program === "cd" && args.length === 1 ? literal(args[0] as string, variables) : undefined;
    const starts = path && isAbsolute(path) ? ["/"] : folders;
    if (!path || /^[-+]/.test(path) || !starts) return { ok: undefined, any: undefined };
    // Whether `..` undoes a symlink depends on the shell's options.
    const ok = union(
      [],
      starts.flatMap((start) => [resolve(start, path), physical(start, path)]),
    );
    return { ok, any: ok?.every(isFolder) ? ok : union(ok, folders) };
  }

  function follow(step: Step, folders: Folders): Outcome {
    const stay = { ok: folders, any: folders };
    if (step.kind === "write") objection ??= judge(step.target, folders);
    if (step.kind === "run" && mayMove(step)) return changeFolder(step.words, folders);
    if (!("steps" in step) || objection) return stay;
    const unordered = step.kind === "loop" || step.kind === "function";
    const lost = unordered && runsIn(step).some(mayMove);
    // A function may be called later, from anywhere.
    let at: Outcome = lost || step.kind === "function" ? { ok: undefined, any: undefined } : stay;
    for (const inner of step.steps) {
      const next = follow(inner, step.kind === "and" ? at.ok : at.any);
      const either = union(at.any, next.any);
      const certain =
        step.kind === "sequence" || step.kind === "subshell" || (step.kind === "and" && inner === step.steps[0]);
      at = certain ? next : { ok: step.kind === "and" ? next.ok : either, any: either };
    }
    if (lost) return { ok: undefined, any: undefined };
    return step.kind === "subshell" || step.kind === "function" ? stay : at;
  }

  follow(script, [cwd]);
  return objection;
}
