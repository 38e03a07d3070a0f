// What the page may ask: Review's calls, which the card shares, and those that only the owner's page has.
import * as z from "zod";
import { postNotice } from "../app/notices.ts";
import { threadRedactor } from "../app/secrets.ts";
import { allowSignIn, denySignIn, revokeGrant } from "../app/sign-ins.ts";
import { Refusal } from "../runtime/refusal.ts";
import { withLink } from "../shell/client/guardians.ts";
import { brief } from "../text/strings.ts";
import { findThread, tempDir } from "../threads/thread.ts";
import { askReview } from "../views/calls.ts";
import type { PageCalls } from "./protocol.ts";

export const VIEW_ONLY =
  "This page was started from a Belay shell, so it only shows. To do more, run `belay ui` in a terminal of your own.";

const Body = z.object({ argument: z.record(z.string(), z.unknown()), reveal: z.boolean().default(false) });
const Named = z.object({ id: z.string() });

export type PageRequest = z.infer<typeof Body> & { name: string };

function parsed<Value>(schema: z.ZodType<Value>, value: unknown): Value {
  const { success, data, error } = schema.safeParse(value);
  if (!success) throw new Refusal(z.prettifyError(error));
  return data;
}

export const pageRequest = (name: string, body: unknown): PageRequest => ({ name, ...parsed(Body, body) });

/** Any call that is not listed here counts as a change, so a new one is closed to a view-only page. */
const READS = ["version", "projects", "timeline", "entry", "files", "diff", "held"];

export const isReadRequest = ({ name, argument }: PageRequest): boolean =>
  READS.includes(name) || (name === "undo" && argument.preview === true);

/** The command is named, so that a click that comes late does not stop the next one. Its output stays unread for the model. */
async function stop({ threadId, id }: PageCalls["stop"][0]): Promise<null> {
  const thread = findThread(threadId);
  const stopped =
    thread &&
    (await withLink(thread.id, async (link) => {
      const job = (await link.ask("status", {})).jobs.find((running) => running.id === id);
      if (!job) return false;
      const text = brief(threadRedactor(thread).redact(job.text));
      // Before the command ends, so that the reply which reports its end also says why.
      postNotice(thread.id, `stop ${id}`, `The user stopped \`${text}\`.`);
      const wait = { ms: 0, characters: 1, tempDir: tempDir(thread.id) };
      await link.ask("kill", { background: job.background, wait });
      return true;
    }));
  if (!stopped) throw new Refusal("That command has already ended.");
  return null;
}

const OWN_CALLS: Record<string, (argument: unknown) => Promise<unknown>> = {
  stop: (argument) => stop(parsed(Named.extend({ threadId: z.string() }), argument)),
  allowSignIn(argument) {
    const { id, mode } = parsed(Named.extend({ mode: z.string().optional() }), argument);
    return allowSignIn(id, mode);
  },
  denySignIn: (argument) => denySignIn(parsed(Named, argument).id),
  revokeGrant: (argument) => revokeGrant(parsed(Named, argument).id),
};

export function answerPage({ name, argument, reveal }: PageRequest, principal?: string): Promise<unknown> {
  const own = Object.hasOwn(OWN_CALLS, name) ? OWN_CALLS[name] : undefined;
  return own ? own(argument) : askReview({ reveal, principal }, name, argument);
}
