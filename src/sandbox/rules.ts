/** What a sandbox is to enforce, in terms that Landlock and Seatbelt share. Paths are resolved. */
export interface Jail {
  /** For `architect`: no file's mode, owner or times may change either, and no new terminal may be opened. */
  strict: boolean;
  writable: string[];
  /** Never writable, even below a writable folder. A writable folder below one of these stays writable. */
  guarded: string[];
  /** Not readable. */
  hidden: string[];
  /** Unix sockets, or folders of them, that may be reached besides those in writable folders. */
  sockets: string[];
}

/** The first version of Landlock that can do each of these. */
export const LANDLOCK = { rename: 2, truncate: 3, scopes: 6, sockets: 9 };
