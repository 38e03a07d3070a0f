// The one way into a tool: checks the arguments, turns a throw into an error result, and holds the budget.

import type { ClientRequest } from "../app/context.ts";
import { messageOf, Refusal } from "../runtime/refusal.ts";
import { type Budget, budgetOf, fits, roughHead, roughTail, share, surelyFits } from "../text/budget.ts";
import { brief } from "../text/strings.ts";
import { parseArguments } from "./arguments.ts";
import { redactorFor } from "./guard-secrets.ts";
import { advertisedTools, mayCall, TOOLS } from "./registry.ts";
import type { Reply, Tool } from "./tool.ts";

const USUAL_TOKENS = 8000;

/** Clients that cut longer replies themselves, by the name that they give. Each figure leaves a margin. */
const CLIENT_LIMITS: { name: RegExp; tokens?: number; characters?: number }[] = [
  // Codex counts four bytes as a token.
  { name: /codex/i, tokens: 9500, characters: 38_000 },
  { name: /gemini/i, characters: 38_000 },
  { name: /claude[- ]code/i, characters: 48_000 },
];

function budgetFor(tool: Tool | undefined, request: ClientRequest): Budget {
  const limit = CLIENT_LIMITS.find(({ name }) => name.test(request.clientName));
  const tokens = request.settings.maxTokens ?? tool?.tokens ?? USUAL_TOKENS;
  return budgetOf(Math.min(tokens, limit?.tokens ?? tokens), limit?.characters);
}

function unavailable(name: string, known: boolean, request: ClientRequest): Refusal {
  const names = advertisedTools(request).map((tool) => tool.name);
  const cause = known ? `The operator does not allow ${name} here` : `There is no tool named ${brief(name)}`;
  return new Refusal(`${cause}. The tools are ${names.join(", ")}.`);
}

/** Tools cut their own replies and name the call that gets the rest. This catches whatever they did not foresee. */
async function withinBudget(text: string, budget: Budget): Promise<string> {
  if (surelyFits(text, budget) || (await fits(text, budget))) return text;
  const [head, tail] = [roughHead(text, share(budget, 0.5)), roughTail(text, share(budget, 0.4))];
  const omitted = text.length - head.length - tail.length;
  return `${head}\n[${omitted} characters left out; ask for less in one call to see them]\n${tail}`;
}

export async function callTool(name: string, raw: Record<string, unknown>, request: ClientRequest): Promise<Reply> {
  const tool = TOOLS.find((candidate) => candidate.name === name);
  const budget = budgetFor(tool, request);
  let reply: Reply;
  try {
    if (!tool || !mayCall(request, tool)) throw unavailable(name, Boolean(tool), request);
    reply = await tool.run(parseArguments(tool, raw), { ...request, budget });
  } catch (error) {
    if (!(error instanceof Refusal) && !request.signal.aborted) console.error(error);
    const text =
      error instanceof Refusal ? error.message : `${name} failed: ${messageOf(error)}. Fix that and call again.`;
    reply = { text, isError: true };
  }
  if (reply.vetted) return reply;
  return { ...reply, text: await withinBudget(redactorFor(request).redact(reply.text), budget) };
}
