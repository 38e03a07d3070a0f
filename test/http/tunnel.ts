// A stand-in for a tunnel. It holds its port for the whole test, so the public address is known before a server starts and
// stays when the server is replaced, and no test needs a port that was free a moment ago.
import { onTestFinished } from "bun:test";

/** Set `target` to the server's origin. `rewrite` changes each request's headers, by default as real tunnels do. */
export function openTunnel(rewrite = asTunnelsDo) {
  const listener = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const { method, signal } = request;
      const { pathname, search } = new URL(request.url);
      const headers = new Headers(request.headers);
      rewrite(headers);
      const body = request.body ? await request.bytes() : undefined;
      const options = { method, headers, body, signal, redirect: "manual" };
      return fetch(tunnel.target + pathname + search, options).catch(() => new Response("No server", { status: 502 }));
    },
  });
  onTestFinished(() => void listener.stop(true));
  const tunnel = { origin: listener.url.origin, target: undefined };
  return tunnel;
}

function asTunnelsDo(headers) {
  headers.set("x-forwarded-host", headers.get("host"));
  headers.set("x-forwarded-proto", "https");
  headers.set("x-forwarded-for", "203.0.113.7");
  headers.set("forwarded", "for=203.0.113.7;host=edge.example;proto=https");
  headers.set("host", "localhost");
}
