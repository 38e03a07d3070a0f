// What a command's reply says of the files that it changed.
import type { CommandChanges } from "../../app/commands/checkpoints.ts";
import { caveatText, UNSURE_BECAUSE } from "../../app/undo-wording.ts";

export type UndoLabel = "undo_id" | "verify_undo_id";

/** Whole sentences, which come before the status. */
export function changeNotices({ caveats, workspace, undoId, unsure }: CommandChanges): string[] {
  const doubt = unsure && `These changes are unsure: ${UNSURE_BECAUSE[unsure]}, so they may include a person's.`;
  return [...caveats.map((caveat) => caveatText(caveat, workspace, undoId)), ...(doubt ? [doubt] : [])];
}

/** The `name = value` lines that end the reply. */
export function changeFields({ changed, git, undoId }: CommandChanges, label: UndoLabel): string[] {
  const fields = { changed, git, [label]: undoId };
  return Object.entries(fields).flatMap(([name, value]) => (value ? `${name} = ${value}` : []));
}
