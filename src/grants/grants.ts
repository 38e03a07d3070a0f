// Grants and their tokens. Tokens are issued in pairs, one for access and one for refreshing, and each pair but the first
// has as its parent the pair whose refresh token was traded for it.
import type { Database } from "bun:sqlite";
import type { ModeName } from "../policy/mode.ts";
import { randomHex } from "../runtime/ids.ts";
import { DAY_MS, MINUTE_MS, oauthStore, secretDigest, withSecretPrefix } from "./store.ts";

export interface OAuthGrant {
  id: string;
  clientId: string;
  clientName: string;
  redirectUri: string;
  resource: string;
  /** The owner's limit. Without one, the grant has what the server allows. */
  mode: ModeName | null;
  createdAt: number;
  /** When it last got tokens, or first used them. */
  usedAt: number;
}

export interface TokenPair {
  accessToken: string;
  refreshToken: string;
}

interface StoredPair {
  seq: number;
  grantId: string;
  issuedAt: number;
  firstUsedAt: number | null;
  replaced: number;
}

export const ACCESS_MS = 60 * MINUTE_MS;
/** A grant that is not used for this long ends. */
const IDLE_MS = 90 * DAY_MS;
/**
 * When several calls find that an access token is due, the official clients refresh for each, and keep whichever reply
 * comes last. So for this long after such a token is refreshed, no refresh replaces another.
 */
const PARALLEL_REFRESH_MS = 30_000;
/** Many clients do not wait for a token to expire, and refresh it some minutes before. */
const DUE_MS = ACCESS_MS / 2;
/** The refresh token of a pair older than these is still recognised, by its family. */
export const PAIRS_KEPT = 1000;

const SELECT = `SELECT grants.id, clientId, name AS clientName, redirectUri, resource, mode, createdAt, grants.usedAt
  FROM grants JOIN clients ON clients.id = clientId WHERE grants.usedAt > ?`;

/** The name under which a grant owns threads and undo ids. It stays the same when the tokens change. */
export const principalName = (grantId: string): string => `oauth:${grantId}`;

const withChecksum = (hex: string): string => withSecretPrefix("rt", hex + secretDigest(hex).slice(0, 8));

/** The random part that all refresh tokens of one grant share. A token that was damaged on its way has none. */
function familyOf(refreshToken: string): string | undefined {
  const hex = /_([\da-f]{96})[\da-f]{8}$/.exec(refreshToken)?.[1];
  return hex && withChecksum(hex) === refreshToken ? hex.slice(0, 32) : undefined;
}

/** `previous` is the refresh token that the new one is traded for, if there is one. */
export const newRefreshToken = (previous = ""): string =>
  withChecksum((familyOf(previous) ?? randomHex(16)) + randomHex());

const familyDigest = (refreshToken: string): string => secretDigest(familyOf(refreshToken) ?? "");

function grantIdOfFamily(database: Database, refreshToken: string): string | undefined {
  const query = "SELECT id FROM grants WHERE familyDigest = ?";
  return database.query<{ id: string }, [string]>(query).get(familyDigest(refreshToken))?.id;
}

function grantById(database: Database, id: string): OAuthGrant | undefined {
  const query = `${SELECT} AND grants.id = ?`;
  return database.query<OAuthGrant, [number, string]>(query).get(Date.now() - IDLE_MS, id) ?? undefined;
}

function pairWith(database: Database, column: "accessDigest" | "refreshDigest", token: string): StoredPair | null {
  return database.query<StoredPair, [string]>(`SELECT * FROM tokens WHERE ${column} = ?`).get(secretDigest(token));
}

function markUsed(database: Database, grantId: string): void {
  database.query("UPDATE grants SET usedAt = ? WHERE id = ?").run(Date.now(), grantId);
  database
    .query("UPDATE clients SET usedAt = ? WHERE id = (SELECT clientId FROM grants WHERE id = ?)")
    .run(Date.now(), grantId);
}

function markPairUsed(database: Database, { seq }: StoredPair): void {
  database.query("UPDATE tokens SET firstUsedAt = ? WHERE seq = ? AND firstUsedAt IS NULL").run(Date.now(), seq);
}

function addPair(database: Database, grantId: string, parent: number | null, pair: TokenPair): void {
  database
    .query("INSERT INTO tokens (grantId, parent, accessDigest, refreshDigest, issuedAt) VALUES (?, ?, ?, ?, ?)")
    .run(grantId, parent, secretDigest(pair.accessToken), secretDigest(pair.refreshToken), Date.now());
  database
    .query(
      "DELETE FROM tokens WHERE seq IN (SELECT seq FROM tokens WHERE grantId = ? ORDER BY seq DESC LIMIT -1 OFFSET ?)",
    )
    .run(grantId, PAIRS_KEPT);
  markUsed(database, grantId);
}

/** Makes the grant of a sign-in whose code was just spent. False if the owner has revoked it in the meantime. */
export function createGrant(signInId: string, pair: TokenPair): Promise<boolean> {
  return oauthStore.write((database) => {
    database.query("DELETE FROM grants WHERE usedAt <= ?").run(Date.now() - IDLE_MS);
    const { changes } = database
      .query(
        `INSERT INTO grants SELECT id, clientId, redirectUri, resource, mode, $now, $now, 0, $family FROM signIns
         WHERE id = $signInId AND status = 'spent'`,
      )
      .run({ signInId, now: Date.now(), family: familyDigest(pair.refreshToken) });
    if (changes) addPair(database, signInId, null, pair);
    return changes > 0;
  });
}

/** The grant that an access token admits to `resource` now. The database is asked each time, so a revocation is at once. */
export function admit(accessToken: string, resource: string): OAuthGrant | undefined {
  const [pair, grant] = oauthStore.read((database) => {
    const found = pairWith(database, "accessDigest", accessToken);
    return [found, found ? grantById(database, found.grantId) : undefined] as const;
  });
  if (!pair || grant?.resource !== resource || pair.issuedAt + ACCESS_MS <= Date.now()) return undefined;
  if (pair.firstUsedAt === null) {
    // A full disk must not keep out the call that may free it.
    oauthStore
      .write((database) => {
        markPairUsed(database, pair);
        markUsed(database, grant.id);
      })
      .catch(console.error);
  }
  return grant;
}

/** The grant that a token of either kind was issued for, even if the token has expired or been replaced. */
export function grantWithToken(token: string): OAuthGrant | undefined {
  return oauthStore.read((database) => {
    const id = grantIdOfFamily(database, token) ?? pairWith(database, "accessDigest", token)?.grantId;
    return id ? grantById(database, id) : undefined;
  });
}

export const hasGrant = (id: string): boolean => Boolean(oauthStore.read((database) => grantById(database, id)));

/** A refresh token may be presented again until the use of a newer token shows that the reply to it arrived. */
function wasAnswered(database: Database, { grantId, seq }: StoredPair): boolean {
  const query = "SELECT 1 FROM tokens WHERE grantId = ? AND parent = ? AND firstUsedAt IS NOT NULL";
  return Boolean(database.query(query).get(grantId, seq));
}

/** Makes `pair` and its children the only pairs that can be refreshed. */
function replaceOthers(database: Database, { grantId, seq, issuedAt }: StoredPair): void {
  database
    .query("UPDATE tokens SET replaced = 1 WHERE grantId = ?1 AND NOT replaced AND seq != ?2 AND parent IS NOT ?2")
    .run(grantId, seq);
  if (issuedAt + DUE_MS > Date.now()) return;
  database.query("UPDATE grants SET parallelUntil = ? WHERE id = ?").run(Date.now() + PARALLEL_REFRESH_MS, grantId);
}

function deleteGrant(database: Database, id: string): void {
  database.query("DELETE FROM grants WHERE id = ?").run(id);
  database.query("UPDATE signIns SET status = 'denied' WHERE id = ?").run(id);
}

/**
 * Trades a refresh token for `next`. A retry adds a second pair beside the one that was lost. Whichever of them is
 * refreshed first replaces the other, so if a thief holds one, the next use of the other ends the grant.
 */
export function rotate(refreshToken: string, next: TokenPair): Promise<"rotated" | "reused" | "unknown"> {
  return oauthStore.write((database) => {
    const grantId = grantIdOfFamily(database, refreshToken);
    if (!grantId) return "unknown";
    const pair = pairWith(database, "refreshDigest", refreshToken);
    const query = "SELECT 1 FROM grants WHERE id = ? AND parallelUntil > ?";
    const isParallel = Boolean(database.query(query).get(grantId, Date.now()));
    if (!pair || pair.replaced || (!isParallel && wasAnswered(database, pair))) {
      deleteGrant(database, grantId);
      return "reused";
    }
    if (!isParallel) replaceOthers(database, pair);
    markPairUsed(database, pair);
    addPair(database, grantId, pair.seq, next);
    return "rotated";
  });
}

/** Oldest first. */
export function allGrants(): OAuthGrant[] {
  if (!oauthStore.exists()) return [];
  const query = `${SELECT} ORDER BY createdAt`;
  return oauthStore.read((database) => database.query<OAuthGrant, [number]>(query).all(Date.now() - IDLE_MS));
}

/** Also ends a sign-in that is allowed and whose code is not yet traded. Gives the client's name, if there was either. */
export async function endGrant(id: string): Promise<string | undefined> {
  if (!oauthStore.exists()) return undefined;
  return oauthStore.write((database) => {
    const client = database
      .query<{ name: string }, [string]>(
        `SELECT name FROM clients WHERE id IN (SELECT clientId FROM grants WHERE id = ?1
         UNION SELECT clientId FROM signIns WHERE id = ?1 AND status IN ('allowed', 'spent'))`,
      )
      .get(id);
    if (client) deleteGrant(database, id);
    return client?.name;
  });
}
