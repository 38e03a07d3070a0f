// What a command's reply says of the files that it changed.
import type { CommandChanges } from "../../app/commands/checkpoints.ts";

export type UndoLabel = "undo_id" | "verify_undo_id";

/** Whole sentences, which come before the status. */
export const changeNotices = ({ notices }: CommandChanges): string[] => notices;

/** The `name = value` lines that end the reply. */
export function changeFields({ changed, undoId }: CommandChanges, label: UndoLabel): string[] {
  return [changed && `changed = ${changed}`, undoId && `${label} = ${undoId}`].filter((line) => line !== undefined);
}
