// The database behind OAuth, which every server and `belay approve` share. A client registers, starts a sign-in, and once
// the owner has allowed that, trades its code for a grant, which holds tokens. Secrets are stored only as digests.
import { stateStore } from "../store/database.ts";
import { stateDir } from "../store/folders.ts";

export const MINUTE_MS = 60_000;
export const DAY_MS = 24 * 60 * MINUTE_MS;

/** The database has a folder to itself, so that one rule keeps it and its side files from restricted threads. */
export const oauthFolder = (): string => stateDir("oauth");

export const oauthStore = stateStore("oauth/grants", [
  `CREATE TABLE clients (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, redirectUris TEXT NOT NULL, secretDigest TEXT,
    trusted INTEGER NOT NULL DEFAULT 0, usedAt INTEGER NOT NULL
  );
  CREATE INDEX clientsByUse ON clients (trusted, usedAt);
  CREATE TABLE signIns (
    id TEXT PRIMARY KEY, codeDigest TEXT NOT NULL UNIQUE, clientId TEXT NOT NULL REFERENCES clients ON DELETE CASCADE,
    redirectUri TEXT NOT NULL, resource TEXT NOT NULL, challenge TEXT NOT NULL, state TEXT,
    status TEXT NOT NULL DEFAULT 'waiting', mode TEXT,
    startedAt INTEGER NOT NULL, seenAt INTEGER NOT NULL, expiresAt INTEGER NOT NULL
  );
  CREATE INDEX signInsByClient ON signIns (clientId, status, seenAt);
  CREATE INDEX signInsByUse ON signIns (status, seenAt);
  CREATE INDEX signInsByExpiry ON signIns (expiresAt);
  CREATE TABLE grants (
    id TEXT PRIMARY KEY, clientId TEXT NOT NULL REFERENCES clients ON DELETE CASCADE,
    redirectUri TEXT NOT NULL, resource TEXT NOT NULL, mode TEXT, createdAt INTEGER NOT NULL, usedAt INTEGER NOT NULL,
    parallelUntil INTEGER NOT NULL, familyDigest TEXT NOT NULL UNIQUE
  );
  CREATE TABLE tokens (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, grantId TEXT NOT NULL REFERENCES grants ON DELETE CASCADE, parent INTEGER,
    accessDigest TEXT NOT NULL UNIQUE, refreshDigest TEXT NOT NULL UNIQUE,
    issuedAt INTEGER NOT NULL, firstUsedAt INTEGER, replaced INTEGER NOT NULL DEFAULT 0
  );
  CREATE INDEX tokensByGrant ON tokens (grantId);
  CREATE TABLE server (
    id INTEGER PRIMARY KEY CHECK (id = 1), publicUrl TEXT NOT NULL, bind TEXT NOT NULL, pid INTEGER NOT NULL,
    reached INTEGER NOT NULL
  )`,
]);

/** The prefix lets secrets/tokens.ts hide these from replies: access token, refresh token, client secret and code. */
export const withSecretPrefix = (kind: "at" | "rt" | "cs" | "ac", hex: string): string => `belay_${kind}_${hex}`;

/** Each secret has 256 random bits, so it needs no salt or slow hash, and the time of a lookup tells nothing about it. */
export const secretDigest = (secret: string): string => Bun.SHA256.hash(secret, "hex");

/** The server that last started with OAuth, for `belay doctor`. */
export interface OAuthServerRecord {
  publicUrl: string;
  bind: string;
  pid: number;
  /** Whether anyone has fetched its metadata, which shows that the tunnel works. */
  reached: boolean;
}

export async function recordServer({ publicUrl, bind, pid, reached }: OAuthServerRecord): Promise<void> {
  await oauthStore.write((database) =>
    database.query("REPLACE INTO server VALUES (1, ?, ?, ?, ?)").run(publicUrl, bind, pid, reached),
  );
}

export function lastServer(): OAuthServerRecord | undefined {
  const row = oauthStore.read((database) => database.query<OAuthServerRecord, []>("SELECT * FROM server").get());
  return row ? { ...row, reached: Boolean(row.reached) } : undefined;
}
