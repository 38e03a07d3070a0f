import type { Command } from "commander";
import type { UndoArguments } from "./reports/undo.ts";

export function define(program: Command): void {
  program
    .command("undo")
    .description("list recent changes in this folder, or take one back")
    .argument("[id]", "the undo_id of an edit, a command or an undo")
    .option("--to <id>", "take back this change and its thread's later ones in that workspace")
    .option("--path <paths...>", "only these files or folders, even if unsure; . is all, and !path leaves one out")
    .option("--forget <id>", "drop this change from the history, and free the space that it keeps")
    .option("--diff", "show the change (without an id, the latest) and leave the files alone")
    .option("--reveal", "show secrets in that diff")
    .option("--dry-run", "say what would be restored")
    .option("--all", "list every change that is kept, not only the latest")
    .action(async (id: string | undefined, options: UndoArguments) => {
      await (await import("./reports/undo.ts")).runUndo({ ...options, id });
    });
}
