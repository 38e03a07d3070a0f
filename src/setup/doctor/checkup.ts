// Runs every check of `belay doctor`, and words the result.
import { messageOf } from "../../runtime/refusal.ts";
import { waitAtMost } from "../../runtime/timeout.ts";
import { capitalized } from "../../text/wording.ts";
import { checkConfigs, type FlagCheck } from "./configs.ts";
import { type Finding, problem } from "./finding.ts";
import { checkOAuth } from "./oauth.ts";
import { checkRcFiles } from "./rc-files.ts";
import { checkServers } from "./servers.ts";
import { checkShell, checkThreads } from "./shell.ts";
import { checkDatabases, checkErrors } from "./state.ts";
import { checkFolders, checkSandbox, checkWatches } from "./system.ts";

export type CheckResult = { check: string } & Finding;

const CHECK_MS = 60_000;

/** The timer also keeps the process alive while it waits for a guardian, which is detached. */
async function inTime(work: Finding[] | Promise<Finding[]>): Promise<Finding[]> {
  const findings = await waitAtMost(CHECK_MS, Promise.resolve(work));
  if (findings !== "late") return findings;
  return [problem(`No answer in ${CHECK_MS / 1000} s`, "End the threads with belay kill --all, and try again.")];
}

/** In turn, so that no check slows the timed one. One that cannot run does not stop the rest. */
export async function* checkup(shell: string | undefined, checkFlags: FlagCheck): AsyncGenerator<CheckResult> {
  const checks: Record<string, () => Finding[] | Promise<Finding[]>> = {
    folders: checkFolders,
    // Before the trial of a shell, which would set a damaged database aside.
    databases: checkDatabases,
    errors: checkErrors,
    shell: () => checkShell(shell),
    "rc files": () => checkRcFiles(shell),
    sandbox: checkSandbox,
    watches: checkWatches,
    types: checkServers,
    threads: checkThreads,
    oauth: checkOAuth,
    clients: () => checkConfigs(checkFlags),
  };
  for (const [check, run] of Object.entries(checks)) {
    let findings: Finding[];
    try {
      findings = await inTime(run());
    } catch (error) {
      // A refusal is worded for a model, which would pass it on.
      const [cause = "", cure] = messageOf(error).split(/\s*Ask the user to /);
      findings = [problem(cause, capitalized(cure ?? "Mend that, and try again."))];
    }
    for (const finding of findings) yield { check, ...finding };
  }
}

export function describeResult(result: CheckResult): string {
  const lead = `${result.status.padEnd(9)}${result.check.padEnd(11)}`;
  const lines = result.status === "ok" ? [result.text] : [result.text, `Cure: ${result.cure}`];
  return lead + lines.join("\n").replaceAll("\n", `\n${" ".repeat(lead.length)}`);
}
