import { type Thread, tempDir } from "../threads/thread.ts";
import { type Git, openGit } from "../workspace/git.ts";
import type { Call } from "./tool.ts";

/** A confined shell could add a filter to the repository's config just as git starts, so then git is confined too. */
export async function gitFor(call: Call, thread: Thread, folder: string): Promise<Git | undefined> {
  if (thread.mode.name === "wcgw") return openGit(folder);
  const { confine } = await import("../sandbox/launch.ts");
  const reader = { workspace: folder, mode: { name: "architect" as const } };
  return openGit(folder, (argv) => confine(argv, reader, call.principal.ceiling, tempDir(thread.id)).argv);
}
