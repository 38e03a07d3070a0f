// Runs a command the way a chat does, and looks for shells that earlier chats left.
import { homedir } from "node:os";
import type { ClientRequest } from "../../app/context.ts";
import { UNRESTRICTED } from "../../policy/mode.ts";
import { LOCAL } from "../../policy/principal.ts";
import type { Settings } from "../../runtime/settings.ts";
import { surveyGuardians } from "../../shell/client/guardians.ts";
import { findShell } from "../../shell/client/program.ts";
import { removeThread } from "../../threads/life.ts";
import { liveThreads } from "../../threads/shells.ts";
import { createThread } from "../../threads/thread.ts";
import { callTool } from "../../tools/dispatch.ts";
import { type Finding, fine, problem, warning } from "./finding.ts";

/** A chat that has been silent for this long is probably over. */
const LEFT_OVER_MS = 60 * 60_000;

/** The rc files have a check of their own. */
const SETTINGS: Settings = {
  rc: false,
  maxWaitSeconds: 20,
  ephemeral: true,
  screen: false,
  tools: "belay",
  redact: true,
  checkpoints: false,
  confirm: "off",
  secretVariables: [],
};

export async function checkShell(shell: string | undefined): Promise<Finding[]> {
  const { path } = findShell(shell);
  const request: ClientRequest = {
    settings: { ...SETTINGS, shell },
    principal: { name: LOCAL, ceiling: { mode: UNRESTRICTED, writable: [] } },
    clientName: "belay doctor",
    roots: async () => [],
    signal: new AbortController().signal,
    delivered: Promise.resolve(true),
  };
  const { id } = createThread(LOCAL, homedir(), UNRESTRICTED);
  try {
    const command = 'echo "belay doctor $((6 * 7)) ${BASH_VERSION-$ZSH_VERSION}"';
    const { text } = await callTool("BashCommand", { thread_id: id, command }, request);
    const version = text.match(/^belay doctor 42 (.*)/m)?.[1];
    if (version) return [fine(`${path} ${version} started in a terminal and ran a command`)];
    const cause = text.replace(/\s*Ask the user.*/s, "");
    return [
      problem(`No command ran: ${cause}`, `See that ${path} starts in a terminal, or name another with --shell.`),
    ];
  } finally {
    await removeThread(id);
  }
}

export async function checkThreads(): Promise<Finding[]> {
  const [live, { stuck }] = await Promise.all([liveThreads(), surveyGuardians()]);
  const left = live.filter(({ thread, status }) => !status.attached && Date.now() - thread.usedAt > LEFT_OVER_MS);
  const findings = left.map(({ thread, status }) => {
    const hours = Math.floor((Date.now() - thread.usedAt) / 3_600_000);
    const holds = status.jobs.length ? `still runs ${status.jobs.length} command(s)` : "still has a shell";
    return warning(
      `Thread ${thread.id} in ${thread.workspace} has been unused for ${hours} h and ${holds}`,
      `Look with belay attach ${thread.id}, or end it with belay kill ${thread.id}.`,
    );
  });
  for (const id of stuck) {
    findings.push(problem(`The guardian of thread ${id} is stopped or stuck`, `End it with belay kill ${id}.`));
  }
  return findings.length ? findings : [fine(`${live.length} with a live shell, none left over`)];
}
