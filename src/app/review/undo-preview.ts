// What the changes that an undo names did, whether or not the undo would take all of it back.
import { describeGit } from "../../undo/git/changes.ts";
import { sampleOf, type UnsureReason } from "../../undo/history/change.ts";
import { selectSteps } from "../../undo/history/selection.ts";
import type { UndoProblem } from "../../undo/undo.ts";
import { changesFor, personFilter, type UndoRequest, unknownId } from "../undo.ts";
import { type FileTrack, tracksOf } from "./tracks.ts";

export interface UndoPreview {
  workspace: string;
  tracks: FileTrack[];
  git?: string;
  unsure?: UnsureReason;
}

export function previewUndo(
  request: UndoRequest,
  cwd: string,
  principal?: string,
): UndoPreview | { problem: UndoProblem } {
  const changes = changesFor(request, principal);
  if (!changes) return unknownId(request.id);
  const { steps, git, untouched } = selectSteps(changes, { ...personFilter(request, cwd, changes), isRange: false });
  if (untouched.length) return { problem: { kind: "not touched", paths: sampleOf(untouched) } };
  const paths = new Set(steps.map(({ path }) => path));
  const chosen = changes.map((change) => ({ change, steps: change.steps.filter(({ path }) => paths.has(path)) }));
  return {
    workspace: changes[0].workspace,
    tracks: tracksOf(chosen, new Set(chosen.flatMap((change) => change.steps))),
    git: describeGit(git) || undefined,
    unsure: changes.find((change) => change.unsure)?.unsure,
  };
}
