import type { Principal } from "../policy/principal.ts";
import type { Settings } from "../runtime/settings.ts";

/** One client's link to the server. */
export interface Connection {
  settings: Settings;
  principal: Principal;
  /** On stdio, where a call that names no thread goes. HTTP has no such memory. */
  recent?: { threadId?: string };
}

/** One request, as the transport hands it over. */
export interface ClientRequest extends Connection {
  clientName: string;
  /** The client's Roots, as `file://` URIs. */
  roots(): Promise<string[]>;
  /** Puts a yes-or-no question to the person. Absent when the client cannot. */
  ask?(question: string): Promise<boolean>;
  signal: AbortSignal;
  /** Settles after the call: true once the reply has left, false if it never will. */
  delivered: Promise<boolean>;
  /** Actions to run at the last moment before the reply is written. */
  onLeaving?: (() => void)[];
}
