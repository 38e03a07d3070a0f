// What a command's reply says when the sandbox stood in its way, or took back one of its changes.
import type { CommandReport } from "../../app/commands/results.ts";
import type { Context } from "../../app/context.ts";
import { type Denial, denialIn, madeAtHomeSince } from "../../policy/denials.ts";
import type { Permissions } from "../../policy/permissions.ts";
import { hasNet } from "../../sandbox/launch.ts";
import { sandboxSupport } from "../../sandbox/support.ts";
import { firstFew, quoteName } from "../../text/wording.ts";
import { displayPath } from "../../workspace/paths.ts";

/** Errors come last, and this is the size of a long one. */
const EXAMINED_CHARACTERS = 20_000;

function describeDenial(denial: Denial, { mode, write }: Permissions): string {
  if (denial === "network")
    return "The operator's sandbox gives this shell no network. Work without it, or tell the user.";
  if (denial === "hidden")
    return "The operator has hidden that file, and the sandbox keeps it from the shell. Work without it.";
  if (denial === "beside-hidden")
    return "The operator hides a path in or below that folder, so a shell cannot read new files there. Use ReadFiles and EditFiles.";
  if (write.programs) {
    const places = write.programs.length ? "the workspace, temp folders and tool caches" : "$TMPDIR";
    const rule = denial === "privileges" ? "gives no privileges" : `lets programs write only ${places}`;
    return `The sandbox of ${mode.name} mode ${rule}, which is the likely cause. Stay within that, or ask the user for a wider mode.`;
  }
  return denial === "privileges"
    ? "The safety net stops sudo, mounts and other sandboxes. If this needs them, send it again with unprotected: true."
    : "The safety net stops deleting or replacing files outside the workspace that a command does not name. " +
        "If that stopped this one and the change is meant, send it again with those files or folders in writes.";
}

export function sandboxNotices({ permissions }: Context, report: CommandReport, cwd: string): string[] {
  const reverted = (report.reverted ?? []).map(({ path, keptAt }) => {
    const cause = `it would be run later outside the sandbox, which ${permissions.mode.name} mode does not allow`;
    const copy = keptAt ? ` A copy is in ${keptAt}, for the user to review.` : "";
    return `The change to ${displayPath(path, cwd)} was reverted: ${cause}.${copy}`;
  });
  const confined = permissions.write.programs
    ? sandboxSupport("writes").kind !== "none"
    : hasNet(permissions) && !report.withoutNet;
  // 126 is the shell's own code for a file that is not executable.
  if (report.exitCode === 126 || report.output.screen) return reverted;
  const text = (report.output.cut?.tail ?? report.output.head).slice(-EXAMINED_CHARACTERS);
  // What `grep` or `git diff` prints may well speak of permissions, but the sandbox stops no such command.
  const command = { cwd, startedAt: report.startedAt, confined: confined && !report.writesNothing };
  const denial = denialIn(text, command, permissions);
  if (!denial) return reverted;
  const mayLeave = (denial === "files" || denial === "beside-hidden") && !permissions.write.programs;
  const left = mayLeave ? madeAtHomeSince(report.startedAt) : [];
  const leftovers = left.length
    ? [`It may have left ${firstFew(left.map(quoteName), 3)} half made. If so, remove that before the next try.`]
    : [];
  return [...reverted, describeDenial(denial, permissions), ...leftovers];
}
