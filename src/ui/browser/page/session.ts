// The page's key and its connection to `belay ui`.
//
// The key lives only in memory, since a browser writes its storage to disk. To outlast a reload, the page stores a one-use code
// as it unloads, and trades that for the key when it is back.
import { useEffect, useState } from "preact/hooks";
import type { LiveState, PageCalls } from "../../protocol.ts";

const STORED_CODE = "reload-code";
const RETRY_MS = 1000;

export const STOPPED = "`belay ui` does not answer. Start it again in a terminal, and use the address that it prints.";

/** Gives the code that was stored, and stores `next` or nothing in its place. */
function swapStoredCode(next?: string): string | null {
  try {
    const stored = sessionStorage.getItem(STORED_CODE);
    if (next) sessionStorage.setItem(STORED_CODE, next);
    else sessionStorage.removeItem(STORED_CODE);
    return stored;
  } catch {
    // The browser is set to block storage, so a reload needs the printed address.
    return null;
  }
}

/** Takes the key or a code out of the address, so that neither stays in view or in the tab's history. */
export async function takeKey(): Promise<string | undefined> {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const [key, code] = [fragment.get("key"), fragment.get("code") ?? swapStoredCode()];
  if (fragment.has("key") || fragment.has("code")) history.replaceState(null, "", "/");
  if (key && /^[\w-]+$/.test(key)) return key;
  if (!code) return undefined;
  try {
    const response = await fetch("/redeem", { method: "POST", headers: { "belay-code": code } });
    return response.ok ? await response.json() : undefined;
  } catch {
    return undefined;
  }
}

const post = (key: string, name: string, body: unknown): Promise<Response> =>
  fetch(`/api/${name}`, { method: "POST", headers: { authorization: `Bearer ${key}` }, body: JSON.stringify(body) });

export async function askServer<Name extends keyof PageCalls>(
  key: string,
  name: Name,
  argument: PageCalls[Name][0],
  reveal: boolean,
): Promise<PageCalls[Name][1]> {
  const response = await post(key, name, { argument, reveal }).catch(() => Promise.reject(new Error(STOPPED)));
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const openSocket = (key: string, path: string): WebSocket =>
  new WebSocket(`ws://${location.host}${path}`, ["belay", key]);

/** `refused`: the server does not know the key, so it has been restarted or the address was cut short. */
export type ConnectionState = "connecting" | "live" | "lost" | "refused";

export function useLiveState(key: string): { live: Partial<LiveState>; connection: ConnectionState } {
  const [live, setLive] = useState<Partial<LiveState>>({});
  const [connection, setConnection] = useState<ConnectionState>("connecting");

  useEffect(() => {
    const ended = new AbortController();
    let socket: WebSocket;
    let reloadCode: string | undefined;
    function connect(): void {
      if (ended.signal.aborted) return;
      socket = openSocket(key, "/live");
      socket.onmessage = ({ data }) => {
        const update: Partial<LiveState> = JSON.parse(data);
        reloadCode = update.reloadCode ?? reloadCode;
        setLive((before) => ({ ...before, ...update }));
        setConnection("live");
      };
      socket.onclose = async () => {
        // A browser does not say why a socket failed.
        const answer = await post(key, "version", { argument: {} }).catch(() => undefined);
        if (ended.signal.aborted) return;
        setConnection(answer?.status === 401 ? "refused" : "lost");
        if (answer?.status !== 401) setTimeout(connect, RETRY_MS);
      };
    }
    connect();
    addEventListener("pagehide", () => swapStoredCode(reloadCode), ended);
    addEventListener("pageshow", () => swapStoredCode(), ended);
    return () => {
      ended.abort();
      socket.close();
    };
  }, [key]);

  return { live, connection };
}
