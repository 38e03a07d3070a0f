// The pages that a person sees while signing a client in. Hono's `html` escapes every value, and the content security
// policy lets only this file's own style and script run.
import { html, raw } from "hono/html";
import type { SignIn } from "../../grants/sign-ins.ts";
import { isLocalRedirect } from "./addresses.ts";

type Markup = ReturnType<typeof html>;

const STYLE = `
:root { color-scheme: light dark; --line: light-dark(#d9dce1, #363b44); --quiet: light-dark(#565d68, #a4abb6);
  --ground: light-dark(#f3f4f6, #14161a); --accent: light-dark(#0b57c9, #8ab4ff) }
* { box-sizing: border-box }
body { margin: 0; padding: 6vh 1rem 2rem; font: 1rem/1.5 system-ui, sans-serif; background: var(--ground);
  color: light-dark(#1a1d22, #e9ebee) }
main { max-width: 36rem; margin: auto; padding: clamp(1.25rem, 5vw, 2rem); border: 1px solid var(--line);
  border-radius: 12px; background: light-dark(#fff, #1e2127); overflow-wrap: anywhere }
header { font-weight: 600; color: var(--accent) }
h1 { margin: .25rem 0 1.25rem; font-size: 1.4rem; line-height: 1.25 }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .4rem 1.25rem; margin: 0 }
dd { margin: 0; overflow: hidden }
dt, small, footer { color: var(--quiet) }
small { display: block }
p { margin: .75rem 0 }
a { color: var(--accent) }
code { font-family: ui-monospace, monospace; font-size: .92em }
#command { display: block; padding: .8rem 1rem; border: 1px solid var(--line); border-radius: 8px;
  background: var(--ground); font-size: 1.15rem; -webkit-user-select: all; user-select: all }
.warning { margin: 1.25rem 0; padding: .7rem 1rem; border-radius: 8px; background: light-dark(#fff4d6, #3a3015) }
footer { font-size: .9rem }
`;

/**
 * Reloads once the sign-in is answered or over. Reloading all the while would clear the selection of a person who is
 * copying the command, and would stop for good at the first error of a tunnel.
 */
const SCRIPT = `
async function check() {
  const reply = await fetch(location.href, { method: "HEAD", redirect: "manual" }).catch(() => ({}));
  if (reply.type === "opaqueredirect" || reply.status === 403 || reply.status === 410) location.reload();
  else setTimeout(check, 1000);
}
setTimeout(check, 1000);
`;

const hashSource = (text: string): string => `'sha256-${Bun.SHA256.hash(text, "base64")}'`;

export const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  `style-src ${hashSource(STYLE)}`,
  `script-src ${hashSource(SCRIPT)}`,
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

function page(title: string, heading: string, body: Markup, head?: Markup): Markup {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${raw(STYLE)}</style>
${head}
</head>
<body><main><header>Belay</header><h1>${heading}</h1>${body}</main></body>
</html>`;
}

export function waitingPage({ id, clientName, redirectUri }: SignIn): Markup {
  const local =
    isLocalRedirect(redirectUri) && html`<small>Any program on this computer can use such an address.</small>`;
  return page(
    `Waiting for belay approve ${id}`,
    "Let this client use your machine?",
    html`<dl>
<dt>Calls itself</dt><dd><bdi id="name">${clientName}</bdi></dd>
<dt>Redirects to</dt><dd><strong>${new URL(redirectUri).host}</strong><small>${redirectUri}</small>${local}</dd>
</dl>
<p class="warning">Allow it only if you started this sign-in yourself, just now. The client will be able to read and change
your files, and run commands as you.</p>
<p>To allow it, run this on the machine where Belay runs:</p>
<p><code id="command">belay approve ${id}</code></p>
<p>Add <code>--mode architect</code> to let it only read, or <code>--deny</code> to refuse it.
You can also answer on the page that <code>belay ui</code> opens.</p>
<footer role="status">Waiting for your answer. This page goes on by itself.</footer>`,
    html`<script>${raw(SCRIPT)}</script><noscript><meta http-equiv="refresh" content="3"></noscript>`,
  );
}

export function messagePage(title: string, text: string, returnUrl?: string): Markup {
  const link = returnUrl && html`<p><a href="${returnUrl}">Go back to ${new URL(returnUrl).host}</a></p>`;
  return page(`${title} - Belay`, title, html`<p>${text}</p>${link}`);
}
