/** How a server was started. `cli/` fills it from flags and variables. */
export interface Settings {
  shell?: string;
  /** Absolute. */
  workspace?: string;
  rc: boolean;
  maxTokens?: number;
  maxWaitSeconds: number;
  ephemeral: boolean;
  screen: boolean;
  tools: "belay" | "wcgw";
  redact: boolean;
  checkpoints: boolean;
  /** The most that the undo store may hold. */
  undoBytes?: number;
  /** No safety net, and no holds but those of `confirm`. */
  unprotected?: boolean;
  confirm: "off" | "risky" | "all";
  /** The operator's own instructions to the model. */
  instructions?: string;
  /** Variables that hold tokens, which never reach a shell. */
  secretVariables: string[];
}

/** How long a call waits for a command when it names no time. */
export const DEFAULT_WAIT_SECONDS = 15;
