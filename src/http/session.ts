// A session's id holds all that Belay knows of its client, so sessions take no memory and outlive the server.
// It grants nothing: every request shows its token.
import { type Client, clientFrom } from "../mcp/handshake.ts";

const FORMAT = /^1\.[\w-]+\.(r?)(a?)\.([\w-]*)$/;

export function sessionIdFor({ name, hasRoots, canAsk }: Client): string {
  const abilities = `${hasRoots ? "r" : ""}${canAsk ? "a" : ""}`;
  return `1.${crypto.randomUUID()}.${abilities}.${Buffer.from(name).toString("base64url")}`;
}

/** A caller with no session, or with another server's, is served as one that can answer no questions. */
export function clientOf(sessionId: string): Client {
  const [matched, roots, ask, name = ""] = FORMAT.exec(sessionId) ?? [];
  if (!matched) return clientFrom();
  return { name: Buffer.from(name, "base64url").toString(), hasRoots: Boolean(roots), canAsk: Boolean(ask) };
}
