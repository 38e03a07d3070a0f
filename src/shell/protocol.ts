// What a guardian and its clients say to each other, as lines of JSON on a Unix socket.
//
// A guardian outlives upgrades, so within one version fields may be added but never changed or required. The marks
// and variables in `scripts/` belong to the version too: a new server writes them for an old guardian.

export const PROTOCOL = 1;

/** The guardian speaks first. It serves a client only after that has created the file `proof` beside the socket. */
export interface Greeting {
  protocol: number;
  proof: string;
}

/**
 * The replies that a server is just writing to its chat client. The client may kill the server as soon as it has one,
 * before the server can settle the request. So the server first notes them in the proof file, which both ends keep open,
 * and the guardian reads that if the connection closes. A message would wake the guardian and delay every reply.
 */
export type OutgoingReplies = { settle: number; memo?: unknown }[];

export interface ShellProgram {
  path: string;
  kind: "bash" | "zsh";
}

export interface LaunchAttempt {
  argv: string[];
  env: Record<string, string>;
  /** Typed as soon as the shell runs, in place of a start-up file that the disk could not take. */
  typed?: string;
}

/** How to start a shell. The server has already written its start-up files to `folder`. */
export interface Launch {
  /** Tried in turn until one reaches its prompt: with the user's rc files, then without. */
  attempts: LaunchAttempt[];
  /** Tried after the first attempt if the rc files left the shell, or kept it from marking its prompt. */
  guarded?: LaunchAttempt;
  /** For the `temporary` of a `run`: this shell replaces the main one, whose jobs live on. */
  keep?: boolean;
  /** The shell's commands may use the `inspect` method. */
  inspectOutside?: boolean;
  /** Absent from a server of the first release, whose shells can neither take a typed script nor hand over their state. */
  program?: ShellProgram;
  cwd: string;
  /** Where its process starts, if `cwd` cannot be spelled in UTF-8. Its start-up file goes the rest of the way. */
  startIn?: string;
  folder: string;
  /** Names the rules under which the shell runs. The guardian only compares it. */
  confinement: string;
  /** Where the shell saves its exported variables at each prompt. */
  exportsFile?: string;
}

/** How long shells last with no server and nobody attached. */
export interface ShellLifetime {
  idleMs: number;
  busyMs: number;
}

export interface Wait {
  ms: number;
  /** A regular expression that ends the wait. */
  pattern?: string;
  /** The wait is at most this long if there is unread output when it begins. */
  unreadMs?: number;
  /** The chat client may drop a reply without saying so. Asked again about an ended command, give all its output again. */
  repeatable?: boolean;
  /** Longer output comes as a head and a tail of this length, and goes whole to a file in `tempDir`. */
  characters: number;
  tempDir: string;
}

export interface Output {
  head: string;
  cut?: { tail: string; lines: number; file?: string };
  /** Bytes that passed the limit on kept output. */
  droppedBytes?: number;
  binary?: boolean;
  /** `head` ends with the terminal's screen. */
  screen?: boolean;
}

export interface Job {
  id: string;
  /** The start of its text. */
  text: string;
  background?: string;
  startedAt: number;
}

export interface Report extends Job {
  status: "exited" | "running" | "waiting";
  exitCode?: number;
  output: Output;
  /** Its end was delivered before. */
  repeated?: boolean;
  /** The shell ended with it. */
  shellEnded?: boolean;
  /** No shell ran it. If there is output, that gives the cause. */
  neverRan?: boolean;
  /** It ran in a temporary shell and left an `&` job, which the main shell's `$!`, `%1` and `wait` do not know. */
  leftJobApart?: boolean;
  /** The process groups of the `&` jobs that it left running. */
  jobGroups?: number[];
  /** What the client left with the last delivery of this command's output. */
  memo?: unknown;
}

/** A background command that ended while no call was waiting for it. */
export interface Ending extends Job {
  exitCode: number;
  /** The end of its output, as plain text. */
  tail: string;
  /** Its shell's directory, from which the paths in its output start. */
  cwd?: string;
}

export type ShellNotice =
  "person-moved" | "job-left" | "rc-asked" | "rc-hung" | "rc-exited" | "shell-replaced" | "reply-unsure";

/** Stays unread until the client settles the request as delivered. */
export interface Delivery {
  /** Unread results of earlier commands, then the one asked about, if any has run. */
  reports: Report[];
  cwd?: string;
  notices: ShellNotice[];
  person?: boolean;
}

/** What a command was checked against. A main shell that has changed since does not take it. */
export interface Expectation {
  cwd: string;
  confinement: string;
}

export type Readiness =
  | { state: "ready"; cwd: string; program?: ShellProgram }
  | { state: "absent" }
  /** `waiting`: the job waits for input. */
  | { state: "busy"; job?: Job; person?: boolean; waiting?: boolean }
  | { state: "failed"; output: string };

export interface Cell {
  text: string;
  width: number;
  foreground?: number | string;
  background?: number | string;
  bold?: boolean;
  italic?: boolean;
  underline?: boolean;
  inverse?: boolean;
  dim?: boolean;
}

export interface ScreenRow {
  text: string;
  /** It continues the row above. */
  wrapped: boolean;
  cells?: Cell[];
}

export interface ScreenView {
  columns: number;
  rows: ScreenRow[];
  cursor: { row: number; column: number };
  /** The text that has just scrolled off. */
  above: string;
}

export interface GuardianStatus {
  pid: number;
  cwd?: string;
  jobs: Job[];
  attached: number;
  person: boolean;
  activeAt: number;
}

/** As the `background` of a `watch`: whichever background command ends first. */
export const ANY_BACKGROUND = "any";

/** Absent for the main shell. */
type Target = { background?: string };
type Method<Params, Result> = { params: Params; result: Result };
type Done = Record<string, never>;

export interface Methods {
  /** Waits until the main shell can take a command. A shell under another confinement is ended. */
  prepare: Method<{ confinement: string; waitMs: number; life: ShellLifetime }, Readiness>;
  /** What a new shell takes over from the main one. `rc` is false once the rc files have failed. */
  inheritance: Method<{ confinement: string; life: ShellLifetime }, { cwd?: string; exports?: string; rc: boolean }>;
  launch: Method<Launch, Done>;
  /**
   * Starts a command: in the prepared main shell, or with `launch` in a background shell. With `temporary` it is a command
   * of the main shell that runs in a process of its own. Only a guardian whose readiness has a `program` knows that field.
   */
  run: Method<
    {
      id: string;
      text: string;
      script?: string;
      wait: Wait;
      launch?: Launch;
      temporary?: Launch;
      expect?: Expectation;
    },
    Delivery | { busy: true }
  >;
  watch: Method<Target & { wait: Wait }, Delivery>;
  /** Each piece is Latin-1 for the bytes to type. */
  type: Method<Target & { pieces: string[]; confinement: string; wait: Wait }, Delivery>;
  kill: Method<Target & { wait: Wait }, Delivery>;
  screen: Method<Target & { cells: boolean }, { screen: ScreenView; report?: Report; cwd?: string }>;
  status: Method<Done, GuardianStatus>;
  /** A command's undelivered output, which stays undelivered. With `tail`, its middle is missing. Empty if there is none. */
  unread: Method<{ id: string }, { head?: string; tail?: string; memo?: unknown }>;
  /** The ends stay unannounced until the request is settled as delivered. `more`: ask again, since a reply may yet be cancelled. */
  endings: Method<Done, { endings: Ending[]; more: boolean }>;
  /** Runs one of the programs in `inspectors.ts` for the shell with this marker. Its output comes as `printed` events. */
  inspect: Method<
    { marker: string; program: string; args: string[]; cwd: string; waitMs: number },
    { exitCode: number }
  >;
  reset: Method<{ which: "main" | "all" }, { ended: number }>;
  shutdown: Method<Done, Done>;
  /** A passive viewer does not keep the shells alive. `banner` is shown on the top row, once. */
  attach: Method<Target & { passive?: boolean; banner?: string; size?: [columns: number, rows: number] }, Done>;
}

export type ClientMessage =
  | { proved: true }
  /** A guardian that reads the request only after the time `expires` refuses it, since the client has given up by then. */
  | { id: number; method: keyof Methods; params: unknown; expires?: number }
  /** Ends a request: cancels it, or consumes the output that it returned. */
  | { settle: number; delivered: boolean; memo?: unknown }
  | { keys: string }
  | { resize: [columns: number, rows: number] };

export type GuardianEvent =
  | { event: "ended"; command: string; background?: string; exitCode: number; awaited: boolean; jobGroups?: number[] }
  /** For a viewer: Latin-1 for the bytes to show. */
  | { event: "show"; data: string }
  /** For a viewer: the terminal's size, as it joins and whenever that changes. */
  | { event: "size"; columns: number; rows: number }
  | { event: "printed"; stream: "stdout" | "stderr"; data: string }
  | { event: "closed"; reason: string };

export type GuardianMessage = Greeting | GuardianEvent | { id: number; result?: unknown; error?: string };

/** In the thread's folder: where the main shell last was, for the guardian that comes after this one. */
export const LAST_DIRECTORY = "last-directory";

/** In the thread's temp folder: the output of replies that were leaving when their server died. */
export const UNSURE_OUTPUT = "output-last.txt";
