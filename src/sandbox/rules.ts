// What a sandbox is to enforce, in terms that Linux and macOS share. Every path is absolute, with symlinks resolved.
import type { Grant } from "../policy/net.ts";

export interface SandboxRules {
  /** The safety net, which only stops files from being deleted or replaced. */
  net?: NetRules;
  /** A restricted mode, which stops all writing. */
  write?: SandboxWriteRules;
  read: SandboxReadRules;
  network: boolean;
}

export interface NetRules {
  home: string;
  /** The system's folders, where programs may destroy anything. */
  system: string[];
  /** What is protected though it lies in one of those, such as a home folder under `/var`. */
  except: string[];
  /** The other places where programs may: hidden folders, covered folders, and what the command names. */
  grants: Grant[];
}

export interface SandboxWriteRules {
  allow: string[];
  /** The system's temp folders. They are writable too, but their sockets stay out of reach. */
  temp: string[];
  /** Never writable, even below a writable folder. A writable folder below one of these stays writable. */
  deny: string[];
  /** No file's mode, owner or times may change either, and no new terminal may be opened. */
  readOnly: boolean;
  /** Unix sockets, or folders of them, that may be reached besides those in `allow`. */
  sockets: string[];
}

export interface SandboxReadRules {
  deny: string[];
  /** Readable, though they lie below a denied folder. */
  allow: string[];
}

/** The first version of Landlock that can do each of these. */
export const LANDLOCK = { rename: 2, truncate: 3, scopes: 6, sockets: 9 };

/** Set in a shell from which files are kept. The subcommands that read Belay's history refuse to run there. */
export const HISTORY_CLOSED = "BELAY_HISTORY_CLOSED";
