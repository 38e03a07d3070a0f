// What a call carries, from the transport down to the engines. Each of these types adds to the one before it.

import type { Stats } from "node:fs";
import type { ApprovalScope } from "../activity/approvals.ts";
import type { Permissions } from "../policy/permissions.ts";
import type { Principal } from "../policy/principal.ts";
import type { Settings } from "../runtime/settings.ts";
import type { Redactor } from "../secrets/redact.ts";
import type { Budget } from "../text/budget.ts";
import type { Thread } from "../threads/thread.ts";
import type { Git } from "../workspace/git.ts";
import type { Listing, WalkOptions } from "../workspace/walk.ts";

/** A person's answer to a question. A client that runs unattended answers `no` by itself. */
export type Answer = ApprovalScope | "no";

/** One client's connection to the server. */
export interface Connection {
  settings: Settings;
  principal: Principal;
  /** The thread that was used last, which gets the calls that name none. Present only on stdio. */
  recent?: { threadId?: string };
}

/** One request, as the transport hands it over. */
export interface ClientRequest extends Connection {
  clientName: string;
  /** The model that the client says it is running, if it does. */
  clientModel?: string;
  /** The client shows Review's card, in which the person can answer a held call. */
  showsCards?: boolean;
  /** The client's Roots, as `file://` URIs. */
  roots(): Promise<string[]>;
  /**
   * Asks the person to allow the call. Absent when the client cannot, and never rejects. If the call stops waiting, the
   * dialog may stay open, and its answer then goes to `onLateAnswer`.
   */
  ask?(question: string, onLateAnswer?: (answer: Answer) => void): Promise<Answer | "unanswered">;
  signal: AbortSignal;
  /** Settles after the call: true once the reply has left, false if it never will. */
  delivered: Promise<boolean>;
  /** Actions to run at the last moment before the reply is written. */
  onLeaving?: (() => void)[];
}

/** A call to a tool, before its thread is known. Only Initialize works with this. */
export interface Call extends ClientRequest {
  /** How long the reply may be. */
  budget: Budget;
}

/** The only way for a tool to reach the disk. Paths are absolute, and a refusal is logged before it is thrown. */
export interface GuardedFiles {
  mayRead(path: string): boolean;
  /** For an engine that opens the path itself. */
  checkRead(path: string): void;
  /** A whole file. One that is over `maxBytes` is refused. */
  read(path: string, maxBytes: number): Buffer;
  /** For reading a part of a file. The caller closes `fd`. */
  open(path: string): { fd: number; stats: Stats };
  /** Leaves out what may not be read. */
  walk(root: string, options?: WalkOptions): Promise<Listing>;
  /** Git for the repository around `folder`, if there is one. */
  git(folder: string): Promise<Git | undefined>;
}

/** Everything that a tool, and the code under it, needs for one call. */
export interface Context extends Call {
  thread: Thread;
  permissions: Permissions;
  redactor: Redactor;
  files: GuardedFiles;
}
