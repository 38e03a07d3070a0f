import type { Command } from "commander";
import type { DiffArguments } from "./reports/diff.ts";

export function define(program: Command): void {
  program
    .command("diff")
    .description("show the net change that chats made in this folder, without your own edits")
    .argument("[path]", "only this file or folder, with its unsure changes; a generated file is shown only if named")
    .option("--since <when>", "from an age such as 1h, a date and time, or an undo_id on (default: all that is kept)")
    .option("--thread <id>", "only this thread's changes, in whatever folder")
    .option("--stat", "only a line for each file")
    .option("--reveal", "show secrets")
    .action(async (path: string | undefined, options: DiffArguments) => {
      await (await import("./reports/diff.ts")).runDiff({ ...options, path });
    });
}
