// A token is checked when its request arrives, but a call can last for minutes. This cuts off the open calls of a grant
// that has ended. The owner revokes from another process, so the store has to be asked.
import type { Exchange } from "../mcp/exchange.ts";
import { errorReply, type RequestId } from "../mcp/message.ts";
import { type AdmittedGrant, isEventStream, refuse, SERVER_ERROR, serverEvent } from "./middleware.ts";

const POLL_MS = 100;
const CAUSE = "This client's access has been revoked. Sign in again.";

export const refuseRevoked = (grant: AdmittedGrant, id?: RequestId): Response =>
  refuse(401, CAUSE, { id, headers: { "www-authenticate": grant.challenge } });

/** Gives `answer`, but nothing that it yields after the grant has ended. */
export async function whileGranted(
  grant: AdmittedGrant,
  exchange: Exchange & { id: RequestId },
  answer: Promise<Response>,
): Promise<Response> {
  function abandonIfEnded(): boolean {
    const ended = grant.hasEnded();
    if (ended) exchange.abandon();
    return ended;
  }

  const poll = setInterval(abandonIfEnded, POLL_MS);
  void exchange.delivered.then(async () => {
    clearInterval(poll);
    // The call may have started a shell just after the revocation ended the others.
    if (grant.hasEnded()) await grant.endShells();
  });

  const response = await answer;
  if (abandonIfEnded()) {
    void response.body?.cancel();
    return refuseRevoked(grant, exchange.id);
  }
  if (!isEventStream(response)) return response;

  // A stream's status has been sent, so it ends with an error reply. A client would otherwise wait for its timeout.
  function pass(events: TransformStreamDefaultController<Uint8Array>, chunk?: Uint8Array): void {
    if (abandonIfEnded()) {
      events.enqueue(serverEvent(errorReply(exchange.id, CAUSE, SERVER_ERROR)));
      events.terminate();
    } else if (chunk) {
      events.enqueue(chunk);
    }
  }
  const filter = new TransformStream<Uint8Array, Uint8Array>({
    transform: (chunk, events) => pass(events, chunk),
    flush: (events) => pass(events),
  });
  return new Response(response.body?.pipeThrough(filter), response);
}
