// A sign-in is one authorization request. It waits for the owner, who allows or denies it by its id. The id is no
// secret: the browser follows the sign-in with a ticket, and only the ticket leads to the authorization code.
import type { Database } from "bun:sqlite";
import type { ModeName } from "../policy/mode.ts";
import { randomHex, randomId } from "../runtime/ids.ts";
import { MINUTE_MS, oauthStore, secretDigest, withSecretPrefix } from "./store.ts";

export interface SignInRequest {
  clientId: string;
  redirectUri: string;
  /** The MCP address that the tokens will be good for. */
  resource: string;
  /** PKCE's S256 challenge. */
  challenge: string;
  state: string | null;
}

export interface SignIn extends SignInRequest {
  /** Also the id of the grant that it leads to. */
  id: string;
  clientName: string;
  /** `spent` once its code has been presented. */
  status: "waiting" | "allowed" | "denied" | "spent";
  mode: ModeName | null;
  startedAt: number;
  expiresAt: number;
}

export const WAIT_MINUTES = 10;
const CODE_MINUTES = 5;
export const MOST_WAITING = 200;
const MOST_WAITING_FOR_A_CLIENT = 10;
/** Longer than the id of a held call, so that `belay approve` never finds both. */
const ID_LENGTH = 8;

const SELECT = `SELECT signIns.*, name AS clientName FROM signIns JOIN clients ON clients.id = clientId
  WHERE expiresAt > ?`;

/** The code follows from the ticket, so a browser that lost the redirect gets the same code when it reloads. */
export const codeFor = (ticket: string): string => withSecretPrefix("ac", secretDigest(`code ${ticket}`));

/** At the limit, drops this client's own sign-ins first, then those whose page has been closed the longest. Answered ones stay. */
function makeRoom(database: Database, clientId: string): void {
  const beyond = (condition: string): string => `DELETE FROM signIns WHERE rowid IN (SELECT rowid FROM signIns
    WHERE status = 'waiting' ${condition} ORDER BY seenAt DESC, rowid DESC LIMIT -1 OFFSET ?)`;
  database.query("DELETE FROM signIns WHERE expiresAt <= ?").run(Date.now());
  database.query(beyond("AND clientId = ?")).run(clientId, MOST_WAITING_FOR_A_CLIENT - 1);
  database.query(beyond("")).run(MOST_WAITING - 1);
}

/** Marks the sign-in and its client as active, so that they are dropped last when the store is full. */
function markSeen(database: Database, { id, clientId }: Pick<SignIn, "id" | "clientId">): void {
  database.query("UPDATE signIns SET seenAt = ? WHERE id = ?").run(Date.now(), id);
  database.query("UPDATE clients SET usedAt = ? WHERE id = ?").run(Date.now(), clientId);
}

/** Gives the browser's ticket. */
export async function startSignIn(request: SignInRequest): Promise<string> {
  const [id, ticket, now] = [randomId(ID_LENGTH), randomHex(), Date.now()];
  await oauthStore.write((database) => {
    makeRoom(database, request.clientId);
    database
      .query(
        `INSERT INTO signIns (id, codeDigest, clientId, redirectUri, resource, challenge, state, startedAt, seenAt, expiresAt)
         VALUES ($id, $digest, $clientId, $redirectUri, $resource, $challenge, $state, $now, $now, $expiresAt)`,
      )
      .run({ ...request, id, digest: secretDigest(codeFor(ticket)), now, expiresAt: now + WAIT_MINUTES * MINUTE_MS });
    markSeen(database, { id, clientId: request.clientId });
  });
  return ticket;
}

/** Whatever its status, so the caller must check that the owner allowed it. */
export function signInWithCode(code: string, resource: string): SignIn | undefined {
  const query = `${SELECT} AND codeDigest = ? AND resource = ?`;
  const row = oauthStore.read((database) => database.query(query).get(Date.now(), secretDigest(code), resource));
  return (row as SignIn | null) ?? undefined;
}

export const noteOpenPage = (signIn: SignIn): Promise<void> =>
  oauthStore.write((database) => markSeen(database, signIn));

/** Newest first. */
export function waitingSignIns(): SignIn[] {
  if (!oauthStore.exists()) return [];
  const query = `${SELECT} AND status = 'waiting' ORDER BY startedAt DESC`;
  return oauthStore.read((database) => database.query<SignIn, [number]>(query).all(Date.now()));
}

/** Undefined if no sign-in waits under this id. */
export async function answerSignIn(
  id: string,
  status: "allowed" | "denied",
  mode: ModeName | null = null,
): Promise<SignIn | undefined> {
  if (!oauthStore.exists()) return undefined;
  return oauthStore.write((database) => {
    const query = `${SELECT} AND status = 'waiting' AND signIns.id = ?`;
    const signIn = database.query<SignIn, [number, string]>(query).get(Date.now(), id);
    if (!signIn) return undefined;
    const expiresAt = Date.now() + CODE_MINUTES * MINUTE_MS;
    database
      .query("UPDATE signIns SET status = ?, mode = ?, expiresAt = ? WHERE id = ?")
      .run(status, mode, expiresAt, id);
    if (status === "allowed") database.query("UPDATE clients SET trusted = 1 WHERE id = ?").run(signIn.clientId);
    return { ...signIn, status, mode, expiresAt };
  });
}

/** True for one caller only, however many present the code at once. */
export function spendCode(id: string): Promise<boolean> {
  const query = "UPDATE signIns SET status = 'spent' WHERE id = ? AND status = 'allowed'";
  return oauthStore.write((database) => database.query(query).run(id).changes > 0);
}
