// Others' code against Belay's OAuth: both official clients, the conformance suite and a real browser.
import { expect, test } from "bun:test";
import { join } from "node:path";
import * as successor from "@modelcontextprotocol/client";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { makeBox } from "../support/box.ts";
import { chatOver } from "../support/chat.ts";
import { ok, testWith, until } from "../support/checks.ts";
import { age, HOUR, LOCAL_REDIRECT, serveOAuth } from "./oauth.ts";

const RUNNER = join(import.meta.dir, "../../node_modules/@modelcontextprotocol/conformance/dist/index.js");
const INFO = { name: "belay-test", version: "1" };

const SDKS = {
  "the first SDK": {
    UnauthorizedError,
    Transport: StreamableHTTPClientTransport,
    client: () => new Client(INFO),
    finish: (transport, answer) => transport.finishAuth(answer.get("code")),
  },
  "its successor": {
    UnauthorizedError: successor.UnauthorizedError,
    Transport: successor.StreamableHTTPClientTransport,
    client: () => new successor.Client(INFO, { versionNegotiation: { mode: "auto" } }),
    finish: (transport, answer) => transport.finishAuth(answer),
  },
};

/** What an application gives the SDK: a place to keep things, and a way to open the browser. */
function memoryProvider(token_endpoint_auth_method) {
  const kept = {};
  const provider = {
    kept,
    redirectUrl: LOCAL_REDIRECT,
    clientMetadata: {
      client_name: "SDK",
      redirect_uris: [LOCAL_REDIRECT],
      grant_types: ["authorization_code", "refresh_token"],
      token_endpoint_auth_method,
    },
    redirectToAuthorization: (url) => Object.assign(kept, { page: url.href }),
    invalidateCredentials: (what) => delete kept[what],
  };
  for (const name of ["clientInformation", "tokens", "codeVerifier", "discoveryState"]) {
    provider[name] = () => kept[name];
    provider[`save${name[0].toUpperCase()}${name.slice(1)}`] = (value) => Object.assign(kept, { [name]: value });
  }
  return provider;
}

const METHODS = ["none", "client_secret_post", "client_secret_basic"];

test.each(Object.keys(SDKS).flatMap((name) => METHODS.map((method) => [name, method])))(
  "%s signs in by %s, refreshes by itself, outlasts a restart, and asks again once revoked",
  async (name, method) => {
    const [box, sdk, authProvider] = [makeBox(), SDKS[name], memoryProvider(method)];
    const server = await serveOAuth(box);
    const transport = () => new sdk.Transport(new URL(server.url), { authProvider });
    const first = transport();
    await expect(sdk.client().connect(first)).rejects.toBeInstanceOf(sdk.UnauthorizedError);
    await sdk.finish(first, (await server.allow(authProvider.kept.page)).searchParams);
    const client = sdk.client();
    await client.connect(transport());
    const chat = chatOver({ callTool: (params) => client.callTool(params) });
    ok(await chat.initialize({ any_workspace_path: box.ws }));
    ok(await chat.run("kept=yes"));

    const before = authProvider.kept.tokens;
    await server.kill();
    age(box, HOUR);
    const restarted = await serveOAuth(box, [], { tunnel: server.tunnel });
    // One call meets the expired token. Several at once are the next test's subject, since the first SDK may fail some.
    expect(ok(await chat.run("echo $kept")).output.trim()).toBe("yes");
    expect(authProvider.kept.tokens.refresh_token).not.toBe(before.refresh_token);

    authProvider.kept.page = undefined;
    await box.cli("clients", "--revoke", (await restarted.grants())[0].id);
    await expect(chat.run("true")).rejects.toBeInstanceOf(sdk.UnauthorizedError);
    expect((await restarted.visit(authProvider.kept.page)).id).toBeString();
  },
);

test.each(Object.keys(SDKS))(
  "%s keeps its grant when calls of uneven speed each refresh an expired token",
  async (name) => {
    const [box, sdk, authProvider] = [makeBox(), SDKS[name], memoryProvider("none")];
    const server = await serveOAuth(box);
    authProvider.kept.clientInformation = await server.register();
    const { access_token, refresh_token } = await authProvider.kept.clientInformation.signIn();
    authProvider.kept.tokens = { access_token, refresh_token, token_type: "Bearer" };
    let count = 0;
    const lag = () => Bun.sleep((count++ * 37) % 90);
    async function unevenFetch(url, init) {
      // Nothing awaits the SDK's request for a stream, so its refresh could fall into a later round.
      if (String(url) === server.url && init.method === "GET") return new Response(null, { status: 405 });
      await lag();
      return fetch(url, init).finally(lag);
    }
    const client = sdk.client();
    await client.connect(new sdk.Transport(new URL(server.url), { authProvider, fetch: unevenFetch }));
    for (let round = 0; round < 4; round++) {
      age(box, HOUR);
      // The first SDK gives up on a 401 that follows another call's refresh, so only the next call must succeed.
      await Promise.allSettled(Array.from({ length: 10 }, () => client.listPrompts()));
      await client.listPrompts();
    }
    expect(await server.grants()).toHaveLength(1);
  },
);

/** The runner's callback takes no port 0. This makes it listen on any free port all the same, and print which. */
const ANY_PORT = `
const { Server } = require("node:http");
const { listen } = Server.prototype;
Server.prototype.listen = function (_port, host) {
  return listen.call(this, 0, host, () => console.log("callback port " + this.address().port));
};
`;

test("conformance: the authorization server's metadata and code grant", async () => {
  const box = makeBox();
  const server = await serveOAuth(box);
  const { client_id } = await server.register();
  const flags = ["--url", server.origin, "--client-id", client_id, "--resource", server.url, "--port", "9"];
  const preload = ["--preload", box.put("../any-port.cjs", ANY_PORT)];
  const runner = Bun.spawn([process.execPath, ...preload, RUNNER, "authorization", ...flags], {
    cwd: box.dir,
    env: box.env,
  });
  let report = "";
  let answered = false;
  for await (const bytes of runner.stdout) {
    report += Buffer.from(bytes);
    const page = /^(http:\S+\/authorize\?\S+)\n/m.exec(report)?.[1];
    const port = /^callback port (\d+)\n/m.exec(report)?.[1];
    if (!page || !port || answered) continue;
    answered = true;
    await fetch(Object.assign(await server.allow(page), { port }));
  }
  expect(report).toMatch(/authorization-server-metadata-endpoint: [1-9]\d* passed, 0 failed/);
  expect(report).toMatch(/authorization-code-grant: 1 passed, 0 failed/);
  expect(await runner.exited).toBe(0);
});

/** Chromium with a scratch home, which can look up no name and so reaches only loopback. */
function openBrowser(box) {
  const path = box.put("../chromium", `#!/bin/sh\nexec env -i HOME='${box.home}' PATH=/usr/bin:/bin chromium "$@"\n`);
  box.sh("chmod +x ../chromium");
  const argv = ["--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  const dataStore = { directory: box.path("../profile") };
  return new Bun.WebView({ backend: { type: "chrome", path, argv }, dataStore, width: 900, height: 720 });
}

testWith("chromium")(
  "in a browser, the page shows a name as text, outlasts a restart, and goes on by itself",
  async () => {
    const box = makeBox();
    const arrivals = [];
    await using callback = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      fetch({ url, headers }) {
        if (url.includes("/callback"))
          arrivals.push({ answer: new URL(url).searchParams, referer: headers.get("referer") });
        return new Response("Signed in");
      },
    });
    const server = await serveOAuth(box);
    const client_name = `<img src=x onerror="document.title=1"> & 'Zoë'`;
    const client = await server.register({ client_name, redirect_uris: [`${callback.url}callback`] });
    using browser = openBrowser(box);
    const textOf = (id) => browser.evaluate(`document.getElementById("${id}").textContent`);
    const command = async () => (await textOf("command")).split(" ").slice(1);

    await browser.navigate(client.authorizeUrl());
    expect(await textOf("name")).toBe(client_name);
    const backgrounds = new Set();
    for (const value of ["light", "dark"]) {
      await browser.cdp("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value }] });
      backgrounds.add(await browser.evaluate("getComputedStyle(document.body).backgroundColor"));
    }
    expect(backgrounds.size).toBe(2);
    await server.kill();
    await serveOAuth(box, [], { tunnel: server.tunnel });
    expect(arrivals).toEqual([]);
    await box.cli(...(await command()));
    await until("the browser is back at the client", () => browser.url.includes("/callback") && !browser.loading);
    expect(arrivals[0].referer).toBeNull();
    expect((await client.redeem(arrivals[0].answer.get("code"))).status).toBe(200);

    // Without scripts the page reloads itself.
    await browser.cdp("Emulation.setScriptExecutionDisabled", { value: true });
    const { url, id } = await client.ask();
    await browser.navigate(url);
    await box.cli("approve", id, "--deny");
    await until("the browser brings the denial", () => arrivals.some(({ answer }) => answer.has("error")));
    expect(arrivals.at(-1).answer.get("error")).toBe("access_denied");
  },
);
