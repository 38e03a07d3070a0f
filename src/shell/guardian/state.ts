// A guardian's state, as plain data.
import { basename } from "node:path";
import { randomId } from "../../runtime/ids.ts";
import { logError } from "../../store/error-log.ts";
import type { OutputLog } from "../output/log.ts";
import { createScreen, type Screen } from "../output/screen.ts";
import type { GuardianMessage, Job, Launch, Report, ShellLifetime, ShellNotice } from "../protocol.ts";
import type { Wire } from "../wire.ts";
import type { Pty } from "./pty.ts";

export interface Command extends Job {
  /** The shell's last background job when this started; later ones are this command's. */
  lastJobPid: number;
  /** The file that the shell read it from. */
  scriptPath?: string;
  log: OutputLog;
  /** How much of the log has been delivered. */
  delivered: number;
  memo?: unknown;
  /** Requests that are waiting on it, or whose reply is on its way. */
  readers: number;
  /** One of those requests is delivering its output, so the others must wait. */
  claimed: boolean;
  /** When it last printed or was typed to. */
  activeAt: number;
  /** `activeAt` when the model was last told that it waits for input. */
  toldWaitingAt?: number;
  /** When Ctrl-C, Ctrl-Z or Ctrl-\ was last typed to it. */
  interruptedAt?: number;
  killed?: boolean;
  leftJobApart?: boolean;
  jobGroups?: number[];
  end?: { exitCode: number; shellEnded?: boolean; neverRan?: boolean };
  /** What it left on the alternate screen, as a program that crashes there does. */
  lastScreen?: Promise<string>;
  endedAt?: number;
  /** A reply has carried its exit code and the rest of its output. */
  endDelivered: boolean;
  /** A notice has told the model that it ended. */
  endAnnounced?: boolean;
}

export interface Shell {
  launch: Launch;
  pty: Pty;
  /** A random word in each of its marks, so that no output passes for one. */
  nonce: string;
  /** The value of BELAY_SHELL_ID in everything that it starts. */
  marker: string;
  /** Only bytes that arrive while `running` are a command's output. A `parked` shell waits while another has its pane. */
  phase: "starting" | "idle" | "triggered" | "running" | "closing" | "parked";
  /** It runs one command in place of the main shell. */
  temporary?: boolean;
  exited?: boolean;
  /** The end of what it printed while it started. */
  printed: string;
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
  viewers: Set<GuardianClient>;
  shell?: Shell;
  /** The main shell while a temporary one runs, and temporary shells whose jobs still run. */
  parked: Set<Shell>;
  /** Set from the request to start a shell until that is at its prompt or has failed. */
  starting?: Promise<void>;
  /** What the last shell printed, if none could be started. */
  failure?: string;
  /** Oldest first: those with undelivered results, and the latest. */
  commands: Command[];
  cwd?: string;
  confinement?: string;
  exports?: string;
  /** The markers of all the shells that it has had. */
  markers: string[];
}

/** A server, a person's `belay attach`, or another command of the CLI. */
export interface GuardianClient {
  wire: Wire<GuardianMessage>;
  /** True for a server that uses the shells, and for a person. */
  keepsAlive: boolean;
  viewing?: { pane: Pane; behind: boolean; queued?: Buffer[] };
}

/** A request, from its arrival until its client settles it. */
export interface GuardianRequest {
  cancelled: boolean;
  /** What it was answered with. */
  sent?: { reports: Report[]; tempDir: string };
  /** Run once, when the client settles the request or goes away. */
  onSettle: ((delivered: boolean, memo: unknown) => void)[];
}

export interface Guardian {
  id: string;
  socket: string;
  /** For output logs, and the last directory. */
  folder: string;
  main: Pane;
  background: Map<string, Pane>;
  lastBackground: number;
  clients: Set<GuardianClient>;
  notices: Set<ShellNotice>;
  rcFailed: boolean;
  /** The rc files load only with a launch's `guarded` attempt. */
  rcNeedsGuard?: boolean;
  toldOfJobs?: boolean;
  life?: ShellLifetime;
  activeAt: number;
  /** When a server or a person was last connected. */
  usedAt: number;
  lifeTimer?: Timer;
  /** Set once it has begun to shut down. */
  ending?: Promise<never>;
  /** Stops taking clients. */
  unlisten?(): void;
  sleepers: Set<() => void>;
}

export const createPane = (): Pane => ({
  screen: createScreen(),
  viewers: new Set(),
  parked: new Set(),
  commands: [],
  markers: [],
});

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
    usedAt: Date.now(),
    sleepers: new Set(),
  };
}

export const panes = (guardian: Guardian): Pane[] => [guardian.main, ...guardian.background.values()];

export function runningIn(pane: Pane): Command | undefined {
  const latest = pane.commands.at(-1);
  return latest?.end ? undefined : latest;
}

export const jobOf = ({ id, text, background, startedAt }: Job): Job => ({ id, text, background, startedAt });

export function reportError(guardian: Guardian, error: unknown): void {
  logError(`guardian of ${basename(guardian.folder)}`, error);
}

/** Resolves at the next `wake`, or after `ms`. */
export function nextChange(guardian: Guardian, ms: number): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      guardian.sleepers.delete(end);
      resolve();
    };
    const timer = setTimeout(end, Math.min(ms, 2 ** 30));
    guardian.sleepers.add(end);
  });
}

export function wake(guardian: Guardian): void {
  for (const sleeper of guardian.sleepers) sleeper();
}

/** Whether `holds` came true within `ms`. It is asked after every change. */
export async function until(guardian: Guardian, holds: () => unknown, ms: number = Infinity): Promise<boolean> {
  for (const deadline = performance.now() + ms; !holds(); await nextChange(guardian, deadline - performance.now())) {
    if (performance.now() >= deadline) return false;
  }
  return true;
}
