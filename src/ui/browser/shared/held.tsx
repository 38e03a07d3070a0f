// A call that waits for the person's yes or no.
import { useLayoutEffect, useState } from "preact/hooks";
import type { ReviewArgument, WaitingCall } from "../../../app/review/data.ts";
import { visible } from "../../../text/wording.ts";
import { baseName, oneLine } from "./format.ts";
import { Elapsed, Failure, Icon, Sentence } from "./parts.tsx";
import { useAction, useReview } from "./review.ts";

const SETTLE_MS = 600;

/** False for a moment after a question appears or moves, so that a click that was meant for something else allows nothing. */
export function useSettled(position: number): boolean {
  const [settledAt, setSettledAt] = useState<number>();
  useLayoutEffect(() => {
    setSettledAt(undefined);
    const timer = setTimeout(setSettledAt, SETTLE_MS, position);
    return () => clearTimeout(timer);
  }, [position]);
  return settledAt === position;
}

export function HeldCall({ call, position }: { call: WaitingCall; position: number }) {
  const { ask, canAct } = useReview();
  const { busy, error, run } = useAction();
  const disabled = !useSettled(position) || busy;
  const answer = (choice: ReviewArgument<"answer">["choice"]) => () =>
    run(() => ask("answer", { id: call.id, choice }));
  return (
    <section class="question" aria-label="Held call" tabIndex={-1}>
      <header>
        <Icon name="hold" />
        <h2>Allow Belay to {oneLine(call.action)}?</h2>
        <span class="muted">
          {oneLine(baseName(call.workspace))} · {call.threadId} · <Elapsed since={call.heldAt} /> ago
        </span>
      </header>
      <pre>{visible(call.subject)}</pre>
      <footer>
        <p>
          Held because: <Sentence text={call.reasons.join("; ")} />
        </p>
        {canAct && (
          <div class="buttons">
            <button type="button" disabled={disabled} onClick={answer("deny")}>
              Deny
            </button>
            <button
              type="button"
              disabled={disabled}
              title="Also allows this thread's later calls that are held for the same reason"
              onClick={answer("thread")}
            >
              Allow for the thread
            </button>
            <button type="button" class="primary" disabled={disabled} onClick={answer("once")}>
              Allow once
            </button>
          </div>
        )}
      </footer>
      <Failure error={error} />
    </section>
  );
}

/** What to tell the person once their answer is stored. A held call does not run by itself. */
export const answeredText = ({ choice }: ReviewArgument<"answer">): string =>
  choice === "deny" ? "Denied." : "Allowed. Tell the chat to make the same call again.";
