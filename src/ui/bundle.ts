// The documents that a browser is given: the owner's page and the review card.
import { lazy } from "../runtime/resources.ts";
import { type BundleFiles, buildBundle } from "./build.ts";

const HEAD = `<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>Belay</title>`;

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#2f62d9"/>
<path d="M8 9V8.5a4 4 0 0 1 8 0v7a4 4 0 0 1-8 0l3.2-4.5" transform="rotate(35 12 12)" fill="none" stroke="#fff" stroke-width="2" stroke-linejoin="round" stroke-linecap="round"/></svg>`;

/** The page's scripts, styles and icon. */
export const pageFiles = lazy(
  async (): Promise<BundleFiles> => ({ ...(await buildBundle("page")).files, "icon.svg": ICON }),
);

/** `nonce` marks the styles that the terminal emulator adds. */
export const pageHtml = (nonce: string): string =>
  `${HEAD}<link rel="icon" href="/icon.svg"><link rel="stylesheet" href="/page.css" nonce="${nonce}">
<script type="module" src="/page.js"></script><body><noscript>This page needs JavaScript.</noscript></body></html>`;

const hashOf = (text: string): string => `'sha256-${Bun.SHA256.hash(text, "base64")}'`;

/** One file that loads nothing else. Its own policy holds whatever the client's allows. */
export const cardHtml = lazy(async (): Promise<string> => {
  const { "card.js": script = "", "card.css": style = "" } = (await buildBundle("card")).files;
  const policy = `default-src 'none'; script-src ${hashOf(script)}; style-src ${hashOf(style)}; base-uri 'none'; form-action 'none'`;
  return `${HEAD}<meta http-equiv="Content-Security-Policy" content="${policy}"><style>${style}</style>
<body><script type="module">${script}</script></body></html>`;
});
