// How long a reply may be.
import type { ClientRequest } from "../app/context.ts";
import { type Budget, budgetOf } from "../text/budget.ts";
import type { Tool } from "./tool.ts";

const USUAL_TOKENS = 8000;

/** Clients that cut longer replies themselves, by the name that they give. Each figure leaves a margin. */
const CLIENT_LIMITS: { name: RegExp; tokens?: number; characters?: number }[] = [
  // Codex counts four bytes as a token.
  { name: /codex/i, tokens: 9500, characters: 38_000 },
  { name: /gemini/i, characters: 38_000 },
  { name: /claude[- ]code/i, characters: 48_000 },
];

export function budgetFor(tool: Tool | undefined, request: ClientRequest): Budget {
  const limit = CLIENT_LIMITS.find(({ name }) => name.test(request.clientName));
  const tokens = request.settings.maxTokens ?? tool?.tokens ?? USUAL_TOKENS;
  return budgetOf(Math.min(tokens, limit?.tokens ?? tokens), limit?.characters);
}
