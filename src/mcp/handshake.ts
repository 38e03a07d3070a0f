// What the server and a client tell each other about themselves.

import { VERSION } from "../runtime/self.ts";
import type { Settings } from "../runtime/settings.ts";
import { isRecord } from "../tools/arguments.ts";
import type { Fields } from "./message.ts";

export const SERVER_INFO = { name: "belay", version: VERSION };
export const CAPABILITIES = { tools: {}, prompts: {} };

/** The revisions that the SDK is known to speak; a test holds the two together. */
const REVISIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

/** All that Belay needs to know of a client. */
export interface Client {
  name: string;
  hasRoots: boolean;
  canAsk: boolean;
}

export function clientFrom(info?: unknown, capabilities?: unknown): Client {
  const { roots, elicitation }: Fields = isRecord(capabilities) ? capabilities : {};
  return {
    name: isRecord(info) && typeof info.name === "string" ? info.name.slice(0, 100) : "",
    hasRoots: isRecord(roots),
    // A client that names no kind of elicitation means forms.
    canAsk: isRecord(elicitation) && ("form" in elicitation || !("url" in elicitation)),
  };
}

/**
 * The SDK's answer to `initialize`, without the SDK, which takes most of the start to load. The client gets on with
 * its own start meanwhile. Undefined where the revision has to be negotiated.
 */
export function quickWelcome(protocolVersion: unknown, { instructions }: Settings): Fields | undefined {
  if (!REVISIONS.includes(protocolVersion as string)) return undefined;
  return { protocolVersion, capabilities: CAPABILITIES, serverInfo: SERVER_INFO, instructions };
}
