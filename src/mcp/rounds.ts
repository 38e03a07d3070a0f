// In revision 2026-07-28 a server cannot send a request: it returns its question, and the client calls again with the
// answer. Here the call stays alive between those rounds, so that to a tool a question is still one `await`.
import { Refusal } from "../runtime/refusal.ts";
import { type Exchange, openExchange } from "./exchange.ts";
import type { Caller, Question, ToolResult } from "./handlers.ts";

export type Outcome = { result: ToolResult } | { question: Question; state: string };

/** Who calls what with which arguments. An answer counts only for the call that asked. */
type Subject = () => string;

interface Paused {
  subject: string;
  resume(answer: unknown, exchange: Exchange): Promise<Outcome>;
}

const paused = new Map<string, Paused>();

/** Undefined when no such call waits: it ran out of time, or the server has restarted. */
export function resumeCall(
  state: unknown,
  subject: Subject,
  answer: unknown,
  exchange: Exchange,
): Promise<Outcome> | undefined {
  const call = paused.get(String(state));
  return call && call.subject === subject() ? call.resume(answer, exchange) : undefined;
}

export function startCall(
  subject: Subject,
  first: Exchange,
  run: (caller: Pick<Caller, "signal" | "delivered" | "onLeaving" | "inquire">) => Promise<ToolResult>,
): Promise<Outcome> {
  const whole = openExchange();
  let round = { exchange: first, ...Promise.withResolvers<Outcome>() };
  let asking: Promise<unknown> = Promise.resolve();

  function follow(exchange: Exchange): void {
    if (exchange.signal.aborted) whole.abandon();
    exchange.signal.addEventListener("abort", whole.abandon);
  }

  function pause(question: Question, timeoutMs: number): Promise<unknown> {
    const state = crypto.randomUUID();
    const answered = Promise.withResolvers<unknown>();
    // The call must fail here rather than go on unheard: a late answer starts it afresh.
    const late = setTimeout(() => {
      paused.delete(state);
      whole.abandon();
      answered.reject(new Refusal("The client did not answer in time. Nothing was done."));
    }, timeoutMs);
    const resume = (answer: unknown, exchange: Exchange): Promise<Outcome> => {
      paused.delete(state);
      clearTimeout(late);
      round = { exchange, ...Promise.withResolvers<Outcome>() };
      follow(exchange);
      answered.resolve(answer);
      return round.promise;
    };
    paused.set(state, { subject: subject(), resume });
    round.resolve({ question, state });
    return answered.promise;
  }

  function inquire(question: Question, timeoutMs: number): Promise<unknown> {
    asking = asking.then(() => pause(question, timeoutMs));
    return asking;
  }

  follow(first);
  run({ signal: whole.signal, delivered: whole.delivered, onLeaving: whole.onLeaving, inquire }).then(
    async (result) => {
      round.exchange.onLeaving.push(...whole.onLeaving);
      round.resolve({ result });
      if (await round.exchange.delivered) whole.deliver();
    },
    (error) => round.reject(error),
  );
  return round.promise;
}
