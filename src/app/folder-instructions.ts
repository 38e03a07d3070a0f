// Initialize shows the instruction files of the workspace's root. Those of a folder below it come with the first file
// that a thread reads there.
import { findRecord, recordShown } from "../files/read-records.ts";
import { type InstructionFile, instructionPathsBelow, loadInstructions } from "../overview/instructions.ts";
import { isInside, realPath } from "../workspace/paths.ts";
import type { Context } from "./context.ts";

export interface FolderInstructions {
  files: InstructionFile[];
  /** Call this once they are in the reply, so that the thread does not get them again. */
  markShown(): void;
}

/** The instructions for the files at these real paths that the thread has neither been given nor read by itself. */
export async function newInstructionsFor(
  { thread, files, signal }: Context,
  read: string[],
): Promise<FolderInstructions> {
  const unseen = instructionPathsBelow(thread.workspace, read).filter((path) => {
    const real = realPath(path);
    // Nobody asked for this file, so a symlink must not bring in one from outside the workspace.
    return (
      isInside(real, thread.workspace) && files.mayRead(path) && !read.includes(real) && !findRecord(thread.id, real)
    );
  });
  return {
    files: (await loadInstructions(unseen)).files,
    markShown() {
      // With no revision and no lines, the record lets no edit through that needs the file to have been read.
      if (!signal.aborted)
        for (const path of unseen) recordShown(thread.id, realPath(path), { revision: "", lines: [] });
    },
  };
}
