// Review's card, as the MCP Apps extension describes it: a resource of HTML, and a tool that only the card may call.
import type { Connection } from "../app/context.ts";
import { CARD_TOOL } from "../app/review/data.ts";
import { isRecord } from "../runtime/collections.ts";
import { brief } from "../text/strings.ts";
import type { ToolListing } from "../tools/listing.ts";
import { type Fields, INVALID_PARAMS } from "./message.ts";

export const CARD_EXTENSION = "io.modelcontextprotocol/ui";
const CARD_TYPE = "text/html;profile=mcp-app";
const CARD_URI = "ui://belay/review";
const CARRIER = "Review";
const METHOD_NOT_FOUND = -32601;

/** Whether a client's `capabilities.extensions` say that it can show the card. */
export function declaresCards(extensions: unknown): boolean {
  const settings = isRecord(extensions) ? extensions[CARD_EXTENSION] : undefined;
  return isRecord(settings) && Array.isArray(settings.mimeTypes) && settings.mimeTypes.includes(CARD_TYPE);
}

export const offersCard = ({ principal }: Connection, client: { showsCards?: boolean }): boolean =>
  Boolean(client.showsCards) && (principal.tools?.some(({ name }) => name === CARRIER) ?? true);

const text = { type: "string" };
const CARD_LISTING = {
  name: CARD_TOOL,
  description: "For Review's card only. A model cannot use it.",
  inputSchema: {
    type: "object" as const,
    properties: { thread_id: text, key: text, call: text, argument: { type: "object" } },
    required: ["thread_id", "key", "call"],
  },
  annotations: { openWorldHint: false },
  _meta: { ui: { visibility: ["app"] } },
};

export function withCard(tools: ToolListing[]): ToolListing[] {
  // Hosts that were written before the extension was final read the flat key.
  const _meta = { ui: { resourceUri: CARD_URI }, "ui/resourceUri": CARD_URI };
  return [...tools.map((tool) => (tool.name === CARRIER ? { ...tool, _meta } : tool)), CARD_LISTING];
}

const failure = (message: string, code: number): Error => Object.assign(new Error(message), { code });

/** Answers the methods that have no handler of their own. Only a client that is offered the card has resources. */
export async function answerResources(isOffered: boolean, method: string, params?: Fields): Promise<Fields> {
  const card = { uri: CARD_URI, mimeType: CARD_TYPE, _meta: { ui: { prefersBorder: true } } };
  if (isOffered && method === "resources/list") return { resources: [{ ...card, name: "Review's card" }] };
  if (isOffered && method === "resources/templates/list") return { resourceTemplates: [] };
  if (!isOffered || method !== "resources/read") throw failure("Method not found", METHOD_NOT_FOUND);
  if (params?.uri !== CARD_URI) {
    throw failure(`There is no resource ${brief(String(params?.uri))}. The only one is ${CARD_URI}.`, INVALID_PARAMS);
  }
  return { contents: [{ ...card, text: await (await import("../ui/bundle.ts")).cardHtml() }] };
}
