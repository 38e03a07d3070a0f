// Starts `belay ui` and Chromium, for the tests, the benchmark and the README's picture.
import * as fs from "node:fs";
import { chromium } from "playwright-core";
import { executable } from "../support/box.ts";

/** Resolves once it has printed its address. */
export async function startUi(box, { flags = ["--no-open"], argv = [executable], env = {} } = {}) {
  const child = Bun.spawn([...argv, "ui", ...flags], { cwd: box.ws, env: { ...box.env, ...env }, stderr: "pipe" });
  const reader = child.stdout.pipeThrough(new TextDecoderStream()).getReader();
  let printed = "";
  while (!/http:\S+\s/.test(printed)) {
    const { done, value } = await reader.read();
    if (done) throw new Error(await child.stderr.text());
    printed += value;
  }
  return {
    ...uiAt(printed),
    child,
    async stop() {
      child.kill();
      await child.exited;
    },
  };
}

/** Asks as the page does. `printed` holds the address. */
export function uiAt(printed) {
  const { href: address, origin, port, hash } = new URL(/http:\S+/.exec(printed)[0]);
  const key = hash.replace("#key=", "");
  const headers = { origin, authorization: `Bearer ${key}` };
  const post = (name, argument = {}, reveal = false) =>
    fetch(`${origin}/api/${name}`, { method: "POST", headers, body: JSON.stringify({ argument, reveal }) });
  async function ask(...request) {
    const response = await post(...request);
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
  return { address, origin, port, key, post, ask };
}

/** Chromium with a scratch home, which can look up no name and so reaches only loopback. */
export async function launchBrowser() {
  const home = fs.mkdtempSync("/var/tmp/belay-browser-");
  const browser = await chromium.launch({
    executablePath: Bun.which("chromium"),
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"],
    env: { HOME: home, PATH: "/usr/bin:/bin" },
    timeout: 100_000,
  });
  return {
    /** `faults` collects what must never happen: an uncaught error, a breach of the policy, a dialog from a script. */
    async open(address, options = {}) {
      const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
      const faults = [];
      page.setDefaultTimeout(60_000);
      page.on("pageerror", (error) => faults.push(error.stack));
      page.on("dialog", (dialog) => faults.push(dialog.message()));
      page.on(
        "console",
        (message) => /Content.Security.Policy|Trusted/.test(message.text()) && faults.push(message.text()),
      );
      await page.goto(address);
      return Object.assign(page, { faults });
    },
    async close() {
      await browser.close();
      fs.rmSync(home, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
