// How long a reply may be. Many clients cut a long reply themselves, or swap it for a preview. Belay would then count
// lines as read that the model never saw, and a command's exit code and undo id could be lost.
import type { ClientRequest } from "../app/context.ts";
import { type Budget, budgetOf, limitedTo } from "../text/budget.ts";
import type { Tool } from "./tool.ts";

const USUAL_TOKENS = 8000;

/** The models in the catalogue of Codex 0.177. Any other gets the smaller limit, which is safe for all. */
const CODEX_MODELS = /^gpt-(5\.5|(5\.6|6|6\.[1-3])-(astra|sol|terra|luna))\b/;

/** The first row that matches counts. Each comment has the client's own limit; the figure leaves room for its wrapping. */
const CLIENT_LIMITS: { name: RegExp; model?: RegExp; limits: Partial<Budget> }[] = [
  // 10,000 tokens, at four bytes each. Most of these models print a result as JSON, which lengthens it.
  { name: /codex/i, model: CODEX_MODELS, limits: { bytes: 30_000 } },
  // 12,000 bytes.
  { name: /codex/i, limits: { bytes: 11_400 } },
  // 40,000 characters or 64 KiB.
  { name: /gemini/i, limits: { characters: 38_000, bytes: 62_000 } },
  // 50,000 characters.
  { name: /claude[- ]code/i, limits: { characters: 48_000 } },
  // 20 KiB.
  { name: /copilot/i, limits: { bytes: 19_400 } },
  // 50 KiB or 2,000 lines.
  { name: /opencode/i, limits: { bytes: 49_400, lines: 1950 } },
  // 8 KiB. VS Code gives its product's name, such as "Visual Studio Code - Insiders".
  { name: /visual studio code|vscod|code - oss/i, limits: { bytes: 7700 } },
];

export function budgetFor(tool: Tool | undefined, request: ClientRequest): Budget {
  const { settings, clientName, clientModel = "" } = request;
  const row = CLIENT_LIMITS.find(({ name, model }) => name.test(clientName) && (model?.test(clientModel) ?? true));
  return limitedTo(budgetOf(settings.maxTokens ?? tool?.tokens ?? USUAL_TOKENS), row?.limits ?? {});
}
