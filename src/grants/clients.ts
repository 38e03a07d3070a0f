// Registered clients. Anyone can register, so a registration grants nothing, and old unapproved ones are dropped.
import { unescape as percentDecoded } from "node:querystring";
import { randomHex } from "../runtime/ids.ts";
import { DAY_MS, oauthStore, secretDigest, withSecretPrefix } from "./store.ts";

export interface RegisteredClient {
  id: string;
  /** The client chose this name itself, so it does not prove who the client is. */
  name: string;
  redirectUris: string[];
  secretDigest: string | null;
}

/** A client is trusted once the owner has let it in. */
export const MOST_UNTRUSTED_CLIENTS = 500;
const UNTRUSTED_MS = 7 * DAY_MS;
/** Longer than a grant lasts unused, since a cloud client signs in again with the registration that it has. */
const TRUSTED_MS = 365 * DAY_MS;

const ALIVE = "usedAt > $now - IIF(trusted, $trustedMs, $untrustedMs)";
const lifetimes = (): Record<string, number> => ({ now: Date.now(), trustedMs: TRUSTED_MS, untrustedMs: UNTRUSTED_MS });

/** At the limit, the untrusted client that was least recently active is dropped, so a past flood keeps nobody out. */
export async function registerClient(
  name: string,
  redirectUris: string[],
  confidential: boolean,
): Promise<{ id: string; secret?: string }> {
  const [id, secret] = [randomHex(16), confidential ? withSecretPrefix("cs", randomHex()) : undefined];
  await oauthStore.write((database) => {
    // Selecting by rowid reads only the index, which keeps a flood of large registrations cheap.
    database
      .query(`DELETE FROM clients WHERE rowid IN (SELECT rowid FROM clients WHERE NOT ${ALIVE})`)
      .run(lifetimes());
    database
      .query(
        `DELETE FROM clients WHERE rowid IN
         (SELECT rowid FROM clients WHERE trusted = 0 ORDER BY usedAt DESC, rowid DESC LIMIT -1 OFFSET ?)`,
      )
      .run(MOST_UNTRUSTED_CLIENTS - 1);
    database
      .query("INSERT INTO clients (id, name, redirectUris, secretDigest, usedAt) VALUES (?, ?, ?, ?, ?)")
      .run(id, name, JSON.stringify(redirectUris), secret ? secretDigest(secret) : null, Date.now());
  });
  return { id, secret };
}

export function findClient(id: string): RegisteredClient | undefined {
  const row = oauthStore.read((database) =>
    database.query(`SELECT * FROM clients WHERE id = $id AND ${ALIVE}`).get({ id, ...lifetimes() }),
  ) as (RegisteredClient & { redirectUris: string }) | null;
  return row ? { ...row, redirectUris: JSON.parse(row.redirectUris) } : undefined;
}

/** A client that was given a secret must show it. Some percent-encode its underscores (RFC 6749, section 2.3.1). */
export function authenticateClient(id: string, secret: string | undefined): RegisteredClient | undefined {
  const client = findClient(id);
  return client?.secretDigest && client.secretDigest !== secretDigest(percentDecoded(secret ?? ""))
    ? undefined
    : client;
}
