// Which shell to run.
import { realpathSync } from "node:fs";
import { basename, resolve } from "node:path";
import { Refusal } from "../../runtime/refusal.ts";
import type { ShellProgram } from "../protocol.ts";

export type { ShellProgram };

function locate(name: string): string | undefined {
  const PATH = `${process.env.PATH ?? ""}:/usr/local/bin:/opt/homebrew/bin:/usr/bin:/bin`;
  return Bun.which(name.includes("/") ? resolve(name) : name, { PATH }) ?? undefined;
}

/** Under the name `sh`, either shell acts as another one, so a link is run by the name that it points to. */
function identify(path: string | undefined): ShellProgram | undefined {
  for (const candidate of path ? [path, realpathSync(path)] : []) {
    const kind = /^(bash|zsh)/.exec(basename(candidate))?.[1];
    if (kind) return { path: candidate, kind: kind as ShellProgram["kind"] };
  }
  return undefined;
}

/** The shell asked for; else the user's own if that is bash or zsh; else whichever of the two is installed. */
export function findShell(requested?: string): ShellProgram {
  for (const name of requested ? [requested] : [process.env.SHELL, "bash", "zsh"]) {
    const program = name && identify(locate(name));
    if (program) return program;
  }
  if (!requested) throw new Refusal("Neither bash nor zsh is installed. Install one, or name it with --shell.");
  const cause = locate(requested) ? "is neither bash nor zsh" : "was not found";
  throw new Refusal(`The shell ${requested} ${cause}. Ask the user to start Belay with --shell set to bash or zsh.`);
}
