// What the server and a client tell each other about themselves.
import type { Connection } from "../app/context.ts";
import { isRecord } from "../runtime/collections.ts";
import { VERSION } from "../runtime/self.ts";
import { CARD_EXTENSION, declaresCards, offersCard } from "./card.ts";
import type { Fields } from "./message.ts";

export const SERVER_INFO = { name: "belay", version: VERSION };

/** Codex shows its models nothing else of a server until they search for tools, so this has the words to search by. */
const PURPOSE =
  "Belay works on the user's machine: a persistent terminal (also for servers, REPLs and other interactive programs), " +
  "file reading and editing, code navigation, and undo. Use it to run commands and change files, since its undo_id " +
  "can take a change back. Call Initialize with the project's folder first, and pass its thread_id to the other tools.";

/** Some clients give their model more tools when a server has resources, so only one that shows the card is told of them. */
export function serverOptions(
  connection: Connection,
  client: ClientProfile,
): { capabilities: { tools: object; prompts: object }; instructions: string } {
  const { instructions } = connection.settings;
  const forCard = offersCard(connection, client) && { resources: {}, extensions: { [CARD_EXTENSION]: {} } };
  return {
    capabilities: { tools: {}, prompts: {}, ...forCard },
    instructions: instructions ? `${PURPOSE}\n\n${instructions}` : PURPOSE,
  };
}

/** All that Belay needs to know of a client. */
export interface ClientProfile {
  name: string;
  hasRoots: boolean;
  /** Whether it can show the person a form. */
  canAsk: boolean;
  /** Whether it has MCP Apps. */
  showsCards?: boolean;
}

export function clientProfile(info?: unknown, capabilities?: unknown): ClientProfile {
  const { roots, elicitation, extensions }: Fields = isRecord(capabilities) ? capabilities : {};
  return {
    name: isRecord(info) && typeof info.name === "string" ? info.name.slice(0, 100) : "",
    hasRoots: isRecord(roots),
    // A client that names no kind of elicitation means forms.
    canAsk: isRecord(elicitation) && ("form" in elicitation || !("url" in elicitation)),
    showsCards: declaresCards(extensions),
  };
}
