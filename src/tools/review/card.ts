// The tool that Review's card calls. It does not go through dispatch: its answer is data for a person, so it must take
// none of the model's notices, and must not make its thread the one that calls without an id go to.
import * as z from "zod";
import { contextFor } from "../../app/calls.ts";
import type { ClientRequest } from "../../app/context.ts";
import { isCardKey } from "../../app/review/card-keys.ts";
import { underCeiling } from "../../app/threads/lookup.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { findThread } from "../../threads/thread.ts";
import { askReview } from "../../views/calls.ts";
import { budgetFor } from "../client-limits.ts";

const cardCall = z.object({
  thread_id: z.string(),
  key: z.string(),
  call: z.string(),
  argument: z.unknown().optional(),
});

/** Throws a `Refusal` unless the call has a key that Review gave to a card of this principal's thread. */
export async function answerCard(request: ClientRequest, raw: unknown): Promise<unknown> {
  const { data } = cardCall.safeParse(raw);
  const thread = data && findThread(data.thread_id);
  if (!data || thread?.principal !== request.principal.name || !isCardKey(thread.id, data.key)) {
    throw new Refusal(
      "Only the user can use this, from Review's card, and an old card stops working. Call Review for a new one.",
    );
  }
  const context = await contextFor(
    { ...request, budget: budgetFor(undefined, request) },
    await underCeiling(request, thread),
  );
  return askReview({ context }, data.call, data.argument);
}
