// What the page and its server say to each other, beside the calls that the card shares.
import type { ProjectSummary, ReviewCalls, WaitingCall } from "../app/review/data.ts";
import type { GrantSummary, SignInSummary } from "../app/sign-ins.ts";

/** Each is a POST to `/api/<name>` of `{argument, reveal}`. */
export interface PageCalls extends ReviewCalls {
  /** `id` is that of one of the thread's running commands. */
  stop: [{ threadId: string; id: string }, null];
  allowSignIn: [{ id: string; mode?: string }, SignInSummary];
  denySignIn: [{ id: string }, SignInSummary];
  revokeGrant: [{ id: string }, { clientName: string; liveThreads: string[] }];
}

/** The socket `/live` sends the parts of this that have changed. */
export interface LiveState {
  /** Gives the key once, to this page after it has reloaded. */
  reloadCode: string;
  viewOnly: boolean;
  home: string;
  /** Changes whenever the timeline may have. */
  version: string;
  held: WaitingCall[];
  projects: ProjectSummary[];
  signIns: SignInSummary[];
  grants: GrantSummary[];
  /** Why parts could not be read. */
  problems: string[];
}

/** The query of the socket `/terminal`. What the page sends there is typed into the terminal. */
export interface TerminalTarget {
  thread: string;
  background?: string;
  reveal: boolean;
}

export interface TerminalFrame {
  /** Draws the whole terminal anew, with its scrollback. */
  text: string;
  /** The size that a full-screen program draws for. Other output can be wrapped at any width. */
  grid?: { columns: number; rows: number };
}

export type TerminalMessage = TerminalFrame | { ended: string };
