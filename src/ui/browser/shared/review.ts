// What the shared components need from the page or the card that holds them.
import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import type { ReviewAnswer, ReviewArgument, ReviewCall } from "../../../app/review/data.ts";
import { messageOf } from "../../../runtime/refusal.ts";

export type UndoTarget = Omit<ReviewArgument<"undo">, "preview">;

/** Gives the kind of token of each character of a file's text, or none if the language is not known. */
export type Colourer = (path: string, text: string) => string[];

export interface ReviewHost {
  ask<Name extends ReviewCall>(name: Name, argument: ReviewArgument<Name>): Promise<ReviewAnswer<Name>>;
  /** Changes whenever answers may have. */
  version: string;
  /** False if the viewer may neither undo nor approve. */
  canAct: boolean;
  revealed: boolean;
  /** Absent where secrets cannot be shown. */
  reveal?(): void;
  /** Absent in the card, which must stay small. */
  colour?: Colourer;
  /** Shortens an absolute path for the reader. */
  showPath(path: string): string;
  previewUndo(target: UndoTarget): void;
}

export const ReviewContext = createContext(undefined as unknown as ReviewHost);

export const useReview = (): ReviewHost => useContext(ReviewContext);

export interface Loaded<Value> {
  value?: Value;
  error?: string;
}

/**
 * Loads `subject`, and again whenever `version` changes. The last value stays in view meanwhile, and only one load runs at
 * a time, so a busy chat cannot pile requests up. Nothing is loaded while there is no subject.
 */
export function useLoaded<Value>(
  subject: string | undefined,
  version: unknown,
  load: () => Promise<Value>,
): Loaded<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value> & { subject?: string }>({});
  const latest = useRef({ subject, load, running: false, stale: false });

  useEffect(() => {
    if (latest.current.subject !== subject) latest.current = { subject, load, running: false, stale: false };
    const job = Object.assign(latest.current, { load, stale: subject !== undefined });
    if (job.running) return;
    void (async () => {
      job.running = true;
      while (job.stale && latest.current === job) {
        job.stale = false;
        const result = await job.load().then(
          (value) => ({ value }),
          (error) => ({ error: messageOf(error) }),
        );
        if (latest.current === job) setLoaded({ subject, ...result });
      }
      job.running = false;
    })();
  }, [subject, version]);

  return loaded.subject === subject ? loaded : {};
}

/** Runs what a button does, once at a time, and keeps its failure to show. */
export function useAction(): { busy: boolean; error?: string; run(action: () => Promise<unknown>): void } {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  return {
    ...state,
    run(action) {
      if (state.busy) return;
      setState({ busy: true });
      action().then(
        () => setState({ busy: false }),
        (error) => setState({ busy: false, error: messageOf(error) }),
      );
    },
  };
}
