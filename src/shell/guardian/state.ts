// A guardian's state, as plain data.
import { randomId } from "../../runtime/ids.ts";
import type { Log } from "../output/log.ts";
import { createScreen, type Screen } from "../output/screen.ts";
import type { GuardianMessage, Job, Launch, Life, Notice } from "../protocol.ts";
import type { Wire } from "../wire.ts";
import type { Pty } from "./pty.ts";

export interface Command extends Job {
  /** The shell's last background job when this started; later ones are this command's. */
  lastJobPid: number;
  scriptPath: string;
  log: Log;
  /** How much of the log has been delivered. */
  delivered: number;
  memo?: unknown;
  /** Requests that are waiting on it, or whose reply is on its way. */
  readers: number;
  /** One of those holds its undelivered output. */
  claimed: boolean;
  /** When it last printed or was typed to. */
  activeAt: number;
  /** `activeAt` when the model was last told that it waits for input. */
  toldWaitingAt?: number;
  killed?: boolean;
  end?: { exitCode: number; shellEnded?: boolean; neverRan?: boolean };
  /** What it left on the alternate screen, as a program that crashes there does. */
  lastScreen?: Promise<string>;
  endDelivered: boolean;
}

export interface Shell {
  launch: Launch;
  pty: Pty;
  nonce: string;
  /** The value of BELAY_SHELL_ID in everything that it starts. */
  marker: string;
  /** Only bytes that arrive while `running` are a command's output. */
  phase: "starting" | "idle" | "triggered" | "running" | "closing";
  applicationKeys: boolean;
  triggerTimer?: Timer;
  /** What a person has done at the prompt since the last command. */
  person?: { entered: boolean; halfTyped: boolean; at: number };
  /** Its prompt has been seen with line mode off, as a line editor keeps it. */
  editsLines?: boolean;
}

/** One terminal. The main one outlasts its shells; a background one runs one command. */
export interface Pane {
  screen: Screen;
  /** The last byte shown was not a newline. */
  midLine?: boolean;
  viewers: Set<Client>;
  shell?: Shell;
  /** Set from the request to start a shell until that is at its prompt or has failed. */
  starting?: Promise<void>;
  /** What the last shell printed, if none could be started. */
  failure?: string;
  /** Oldest first: those with undelivered results, and the latest. */
  commands: Command[];
  cwd?: string;
  confinement?: string;
  exports?: string;
  /** Of the shells that it has had. */
  markers: string[];
}

export interface Client {
  wire: Wire<GuardianMessage>;
  /** It keeps the shells alive: a server that uses them, or a person. */
  holds: boolean;
  viewing?: { pane: Pane; behind: boolean; queued?: Buffer[] };
}

export interface Guardian {
  id: string;
  socket: string;
  /** For output logs, and the last directory. */
  folder: string;
  main: Pane;
  background: Map<string, Pane>;
  lastBackground: number;
  clients: Set<Client>;
  notices: Set<Notice>;
  rcFailed: boolean;
  toldOfJobs?: boolean;
  life?: Life;
  activeAt: number;
  /** When a server or a person last held it. */
  heldAt: number;
  /** Stops taking clients. */
  unlisten?(): void;
  sleepers: Set<() => void>;
}

export const createPane = (): Pane => ({ screen: createScreen(), viewers: new Set(), commands: [], markers: [] });

export function createGuardian(socket: string, folder: string): Guardian {
  return {
    id: randomId(10),
    socket,
    folder,
    main: createPane(),
    background: new Map(),
    lastBackground: 0,
    clients: new Set(),
    notices: new Set(),
    rcFailed: false,
    activeAt: Date.now(),
    heldAt: Date.now(),
    sleepers: new Set(),
  };
}

export const panes = (guardian: Guardian): Pane[] => [guardian.main, ...guardian.background.values()];

export function runningIn(pane: Pane): Command | undefined {
  const latest = pane.commands.at(-1);
  return latest?.end ? undefined : latest;
}

export const jobOf = ({ id, text, background, startedAt }: Job): Job => ({ id, text, background, startedAt });

/** Sleeps until something changes in the guardian, at most `ms`. */
export function nap(guardian: Guardian, ms: number): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      guardian.sleepers.delete(end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    guardian.sleepers.add(end);
  });
}

export function wake(guardian: Guardian): void {
  for (const sleeper of guardian.sleepers) sleeper();
}

/** Whether `holds` came true within `ms`. It is asked after every change. */
export async function until(guardian: Guardian, holds: () => unknown, ms: number): Promise<boolean> {
  for (const deadline = performance.now() + ms; !holds(); await nap(guardian, deadline - performance.now())) {
    if (performance.now() >= deadline) return false;
  }
  return true;
}
