import { type Command, Option } from "commander";
import { Refusal } from "../runtime/refusal.ts";
import { isInside } from "../workspace/paths.ts";

/** The thread whose workspace is nearest around the current folder; among equals, the one used last. */
async function chooseThread(id: string | undefined): Promise<string> {
  const { liveThreads } = await import("../threads/shells.ts");
  const here = id ? "" : process.cwd();
  const principal = (await import("../app/owner.ts")).shellPrincipal();
  const [chosen] = (await liveThreads((thread) => (id ? thread.id === id : isInside(here, thread.workspace))))
    .filter(({ thread }) => !principal || thread.principal === principal)
    .sort((a, b) => b.thread.workspace.length - a.thread.workspace.length);
  if (chosen) return chosen.thread.id;
  const cause = id ? `Thread ${id} has no live shell` : `No thread has a live shell in ${here}`;
  throw new Refusal(`${cause}. belay list shows those that do.`);
}

async function attach(id: string | undefined, options: { bg?: string; passive?: boolean }): Promise<void> {
  const threadId = await chooseThread(id);
  if (!process.stdin.isTTY || !process.stdout.isTTY)
    throw new Refusal("attach needs a terminal. Over ssh, use ssh -t.");
  if (threadId === process.env.BELAY_THREAD_ID) {
    throw new Refusal("This is a shell of that very thread. Run attach from another terminal.");
  }
  const { joinTerminal } = await import("../shell/client/join.ts");
  const { followEdits } = await import("./reports/edit-notes.ts");
  console.log(
    await joinTerminal(threadId, options.bg, Boolean(options.passive), (note) => followEdits(threadId, note)),
  );
  process.exit(0);
}

export function define(program: Command): void {
  program
    .command("attach")
    .description("watch a thread's terminal and edits, and type into it; Ctrl-] detaches")
    .argument("[thread]", "a thread id from belay list (default: the thread of the current folder)")
    .option("--bg <id>", "join this background command instead of the main shell")
    .addOption(new Option("--passive", "for --screen: has no detach key and keeps no shell alive").hideHelp())
    .action(attach);
}
