// What a person does from a view: takes changes back, and answers held calls.
import { APPROVAL_MINUTES, type HeldCall, heldCalls } from "../../activity/approvals.ts";
import { hasCapability } from "../../policy/principal.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { brief } from "../../text/strings.ts";
import { findThread } from "../../threads/thread.ts";
import { markedPath, notableSteps, verbOf } from "../../undo/history/change.ts";
import type { ChangeHeading, ChangeList } from "../../undo/history/history.ts";
import { selectSteps } from "../../undo/history/selection.ts";
import { authorizeWrite } from "../access.ts";
import { approveCall, denyCall } from "../approvals.ts";
import { inBelayShell } from "../owner.ts";
import { changesFor, personFilter, prepareHistory, type UndoAnswer, undoForPerson } from "../undo.ts";
import type { ReviewArgument, UndoReport, WaitingCall } from "./data.ts";
import { changeNamed, currentHistory } from "./history.ts";
import { maySee, maySeeThread, type Reviewer } from "./reviewer.ts";

const ACTIONS = { deleted: "restore", modified: "revert", created: "remove" } as const;

export interface TakenBack extends Pick<UndoReport, "files" | "unsure"> {
  /** The change that was named, which starts a range. */
  first: ChangeHeading;
  result: UndoAnswer;
}

export async function takeBack(
  reviewer: Reviewer,
  { undoId, later, threadOnly, paths, preview }: ReviewArgument<"undo">,
): Promise<TakenBack> {
  const { context } = reviewer;
  if (!context) await prepareHistory();
  else if (!hasCapability(context.principal, "edit")) {
    throw new Refusal(
      `The operator does not let this client change files. Run \`belay undo ${brief(undoId, 40)}\` in a terminal.`,
    );
  }
  const first = changeNamed(reviewer, currentHistory(), undoId);
  const { id, workspace } = first;
  const request = { id, later, threadOnly: threadOnly || Boolean(context), paths, dryRun: preview };
  const limits = {
    principal: context?.thread.principal ?? reviewer.principal,
    // The person has chosen this, so nobody is asked, but the client's limits hold.
    permit:
      context &&
      (async (links: string[]) =>
        void (await authorizeWrite(context, { paths: [], links, identity: id, dryRun: true }))),
  };
  // Taken before the undo, which would itself be part of the range.
  const changes = changesFor(request, limits.principal) as ChangeList;
  const selection = selectSteps(changes, personFilter(request, workspace, changes));
  const result = await undoForPerson(request, workspace, limits);
  const { done, problem } = result;

  const written = new Set(done?.paths);
  const isUnsure = problem?.kind === "unsure";
  const steps = notableSteps(selection.steps);
  // An unsure change's deleted files can come back without harm.
  const files = steps.filter(({ path, after }) => written.has(path) || (isUnsure && !after));
  const leftAlone = new Set(selection.leftAlone);
  const others = new Set(selection.others.map(({ path }) => path));
  // A path that is named is undone even if it is unsure, so the person must still be given the choice.
  const doubted = new Set(changes.flatMap((change) => (change.unsure ? change.steps.map(({ path }) => path) : [])));
  const unsure = isUnsure
    ? [...steps.filter(({ after }) => after).map(markedPath), ...selection.git.map(({ gitDir }) => gitDir)]
    : [
        ...notableSteps(selection.others.filter(({ path }) => leftAlone.has(path))).map(markedPath),
        ...leftAlone.difference(others),
        ...steps.filter(({ path, after }) => after && doubted.has(path)).map(markedPath),
      ];
  return {
    first,
    result,
    files: files.map((step) => ({
      path: markedPath(step),
      action: ACTIONS[verbOf(step)],
      merged: done?.merged.first.includes(step.path) || undefined,
    })),
    unsure: [...new Set(unsure)].filter((path) => maySee(reviewer, path)),
  };
}

function waitingCall({ id, thread, principal, action, subject, reasons, heldAt }: HeldCall): WaitingCall {
  const [workspace, expiresAt] = [findThread(thread)?.workspace ?? "", heldAt + APPROVAL_MINUTES * 60_000];
  return { id, threadId: thread, principal, workspace, action, subject, reasons, heldAt, expiresAt };
}

export const waitingCalls = (reviewer: Reviewer): WaitingCall[] =>
  heldCalls()
    .filter(({ thread, principal }) => maySeeThread(reviewer, thread, principal))
    .map(waitingCall);

export async function answerHeldCall(
  reviewer: Reviewer,
  { id, choice }: ReviewArgument<"answer">,
): Promise<WaitingCall> {
  // A model can start a server of its own, and play a client that shows cards.
  if (inBelayShell())
    throw new Refusal(
      "A held call cannot be answered from a Belay shell. Use `belay approve` in a terminal of your own.",
    );
  if (!waitingCalls(reviewer).some((call) => call.id === id)) {
    throw new Refusal(`Nothing waits as ${brief(id, 40)}: it has been answered already, or has expired.`);
  }
  const where = reviewer.context ? " in the card" : " on the page";
  return waitingCall(await (choice === "deny" ? denyCall(id, where) : approveCall(id, choice, where)));
}
