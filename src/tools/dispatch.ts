// The one way into a tool. It checks the arguments, builds the call's context, runs the tool, and turns a throw into an
// error result. It then hides secrets, holds the reply to its budget, and adds the thread's notices.

import { contextFor } from "../app/calls.ts";
import type { Call, ClientRequest, Context } from "../app/context.ts";
import { damageNotices, takeNotices } from "../app/notices.ts";
import { noteShown, redactorFor } from "../app/secrets.ts";
import { threadFor } from "../app/threads/lookup.ts";
import { messageOf, Refusal } from "../runtime/refusal.ts";
import { lazy } from "../runtime/resources.ts";
import { logError } from "../store/error-log.ts";
import { type Budget, fits, roughHead, roughTail, share, spend, surelyFits } from "../text/budget.ts";
import { brief } from "../text/strings.ts";
import { parseArguments } from "./arguments.ts";
import { budgetFor } from "./client-limits.ts";
import { advertisedTools, mayCall, TOOLS } from "./registry.ts";
import type { Reply } from "./tool.ts";

const endings = lazy(() => import("../app/commands/endings.ts"));

function unavailable(name: string, known: boolean, request: ClientRequest): Refusal {
  const names = advertisedTools(request).map((tool) => tool.name);
  const cause = known ? `The operator does not allow ${name} here` : `There is no tool named ${brief(name)}`;
  return new Refusal(`${cause}. The tools are ${names.join(", ")}.`);
}

function failureReply(name: string, error: unknown, request: ClientRequest): Reply {
  if (error instanceof Refusal) return { text: error.message, isError: true };
  if (!request.signal.aborted) console.error(error);
  // These are mistakes in Belay's code, unlike a full disk or a locked file.
  if ([TypeError, RangeError, ReferenceError].some((kind) => error instanceof kind)) logError("server", error);
  return { text: `${name} failed: ${messageOf(error)}. Fix that and call again.`, isError: true };
}

/** Tools cut their own replies and name the call that gets the rest. This catches whatever they did not foresee. */
async function withinBudget(text: string, budget: Budget): Promise<string> {
  if (surelyFits(text, budget) || (await fits(text, budget))) return text;
  const [head, tail] = [roughHead(text, share(budget, 0.5)), roughTail(text, share(budget, 0.4))];
  const omitted = text.length - head.length - tail.length;
  return `${head}\n[${omitted} characters left out; ask for less in one call to see them]\n${tail}`;
}

/** A program that looks for `name = value` must not find one inside a notice, so its `=` become a look-alike. */
const noticeLine = (text: string): string => `\nnotice = ${brief(text, 400).replaceAll("=", "＝")}`;

export async function callTool(name: string, raw: Record<string, unknown>, request: ClientRequest): Promise<Reply> {
  const tool = TOOLS.find((candidate) => candidate.name === name);
  const call: Call = { ...request, budget: budgetFor(tool, request) };
  let context: Context | undefined;
  let reply: Reply;
  try {
    if (!tool || !mayCall(request, tool)) throw unavailable(name, Boolean(tool), request);
    const params = parseArguments(tool, raw);
    if (tool.capability === "thread") {
      reply = await tool.handle(call, params);
    } else {
      context = await contextFor(call, await threadFor(call, params.thread_id as string | undefined));
      reply = await tool.handle(context, params);
    }
  } catch (error) {
    reply = failureReply(name, error, request);
  }

  const { redact } = context?.redactor ?? redactorFor(request.settings);
  let text = reply.vetted ? reply.text : await withinBudget(redact(reply.text), call.budget);
  text += damageNotices().map(noticeLine).join("");
  if (context) {
    await (await endings()).postEndings(context);
    const line = (notice: string): string => noticeLine(redact(notice));
    // A notice that a full reply has no room for comes with the next one.
    const hasRoom = (notices: string[]): boolean => surelyFits(notices.map(line).join(""), spend(call.budget, text));
    text += takeNotices(context, hasRoom).map(line).join("");
    noteShown(context, text);
  }
  return { ...reply, text };
}
