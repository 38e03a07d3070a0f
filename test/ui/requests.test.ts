// Who may ask the page's server for what.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { CODE_SECONDS, createKeys } from "../../src/ui/keys.ts";
import { executable, makeBox } from "../support/box.ts";
import { ok, until } from "../support/checks.ts";
import { startUi, uiAt } from "./browser.ts";
import { TOKEN } from "./support.ts";

/** Sends exactly these headers, which `fetch` would not, and gives the status. */
function statusOf(port, line, headers, body = "") {
  const fields = Object.entries({ ...headers, "content-length": body.length }).filter(
    ([, value]) => value !== undefined,
  );
  const text = `${line} HTTP/1.1\r\n${fields.map(([name, value]) => `${name}: ${value}\r\n`).join("")}\r\n${body}`;
  return new Promise((resolve, reject) => {
    const socket = {
      open: (connection) => void connection.write(text),
      data(connection, bytes) {
        resolve(Number(bytes.toString().split(" ")[1]));
        connection.end();
      },
    };
    Bun.connect({ hostname: "127.0.0.1", port: Number(port), socket }).catch(reject);
  });
}

const UPGRADE = {
  connection: "Upgrade",
  upgrade: "websocket",
  "sec-websocket-version": 13,
  "sec-websocket-key": "dGhlIHNhbXBsZSBub25jZQ==",
};

test("a request needs the right Host, the right Origin and the key", async () => {
  const { port, origin, key } = await startUi(makeBox());
  const host = `127.0.0.1:${port}`;
  const wrong = `${key.slice(0, -1)}${key.endsWith("A") ? "B" : "A"}`;
  const file = (path, headers) => statusOf(port, `GET ${path}`, { host, ...headers });
  const call = (headers, line = "POST /api/held", body = '{"argument":{}}') =>
    statusOf(port, line, { host, origin, authorization: `Bearer ${key}`, ...headers }, body);
  const socket = (path, headers) =>
    file(path, { origin, ...UPGRADE, "sec-websocket-protocol": `belay, ${key}`, ...headers });
  const ways = {
    page: (headers) => file("/", headers),
    script: (headers) => file("/page.js", headers),
    call,
    live: (headers) => socket("/live", headers),
    terminal: (headers) => socket("/terminal?thread=none", headers),
  };
  const protocols = (list) => ({ "sec-websocket-protocol": list });
  const table = [
    ["all is right", {}, [200, 200, 200, 101, 101]],
    ["localhost", { host: `localhost:${port}`, origin: `http://localhost:${port}` }, [200, 200, 200, 101, 101]],
    ["a rebound name", { host: `rebound.example:${port}`, origin: `http://rebound.example:${port}` }, 403],
    ["a name that starts alike", { host: `127.0.0.1.example:${port}` }, 403],
    ["another port in Host", { host: "127.0.0.1:1" }, 403],
    ["another site", { origin: "https://other.example" }, 403],
    ["a dev server on another port", { origin: "http://127.0.0.1:3000" }, 403],
    ["a sandboxed frame", { origin: "null" }, 403],
    ["no Origin", { origin: undefined }, [200, 200, 403, 403, 403]],
    ["no key", { authorization: undefined, ...protocols(undefined) }, [200, 200, 401, 401, 401]],
    ["a wrong key", { authorization: `Bearer ${wrong}`, ...protocols(`belay, ${wrong}`) }, [200, 200, 401, 401, 401]],
    ["an empty key", { authorization: "Bearer ", ...protocols("belay,") }, [200, 200, 401, 401, 401]],
    ["a cookie", { cookie: `key=${key}`, authorization: undefined, ...protocols("belay") }, [200, 200, 401, 401, 401]],
  ];
  for (const [name, headers, expected] of table) {
    const statuses = await Promise.all(Object.values(ways).map((way) => way(headers)));
    expect([name, statuses]).toEqual([name, Array.isArray(expected) ? expected : statuses.map(() => expected)]);
  }
  expect({
    "a call by GET": await call({}, "GET /api/held", ""),
    "the key in the query": await call({ authorization: undefined }, `POST /api/held?key=${key}`),
    "a preflight": await call({ origin: "https://other.example" }, "OPTIONS /api/held", ""),
    "no JSON": await call({}, "POST /api/held", "{"),
    "an unknown call": await call({}, "POST /api/constructor"),
    "a wrong argument": await call({}, "POST /api/stop"),
    "a path out of the page": await file("/../../package.json"),
    "an inherited name": await file("/__proto__"),
    "the key as a code": await call({ "belay-code": key }, "POST /redeem"),
  }).toEqual({
    "a call by GET": 404,
    "the key in the query": 401,
    "a preflight": 403,
    "no JSON": 400,
    "an unknown call": 400,
    "a wrong argument": 400,
    "a path out of the page": 404,
    "an inherited name": 404,
    "the key as a code": 401,
  });

  const { headers } = await fetch(origin);
  expect(headers.get("content-security-policy")).toMatch(
    /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
  );
  expect(headers.get("content-security-policy")).not.toContain("unsafe");
  expect([headers.get("set-cookie"), headers.get("access-control-allow-origin")]).toEqual([null, null]);
});

test.if(process.platform === "linux")(
  "it listens on loopback, and opens the browser with a code for one use",
  async () => {
    const box = makeBox();
    const opener = box.put(
      "bin/xdg-open",
      `#!/bin/sh\necho "$1" > '${box.path("next")}'\nmv '${box.path("next")}' '${box.path("opened")}'\n`,
    );
    fs.chmodSync(opener, 0o755);
    const env = { PATH: `${box.path("bin")}:${box.env.PATH}`, BROWSER: "any" };
    const { origin, port, key, child } = await startUi(box, { flags: [], env });
    const hexPort = Number(port).toString(16).toUpperCase().padStart(4, "0");
    expect(box.sh("cat /proc/net/tcp /proc/net/tcp6").match(new RegExp(`\\w+(?=:${hexPort} \\S+ 0A )`, "g"))).toEqual([
      "0100007F",
    ]);

    await until("the browser is opened", () => box.has("opened"));
    const [address, code] = box.get("opened").trim().split("#code=");
    expect(address).toBe(`${origin}/`);
    const redeem = (from) =>
      fetch(`${origin}/redeem`, { method: "POST", headers: { origin: from, "belay-code": code } });
    expect((await redeem("https://other.example")).status).toBe(403);
    expect(await (await redeem(origin)).json()).toBe(key);
    expect(box.sh(`grep -rlsF -e '${key}' '${box.dir}'`)).toBe("");
    expect(box.processes().filter(({ command }) => command.includes(key))).toEqual([]);

    await expect(redeem(origin)).rejects.toThrow();
    expect([await child.exited, await child.stderr.text()]).toEqual([1, expect.stringContaining("used twice")]);
  },
);

test("a history that has begun anew is read anew", async () => {
  const box = makeBox();
  const ui = await startUi(box);
  for (const file_path of ["a", "b"]) {
    const chat = await box.open();
    const undoId = ok(await chat.edit({ file_path, content: "x\n" })).field("undo_id");
    expect((await ui.ask("files")).files).toMatchObject([{ path: box.path(file_path), undoIds: [undoId] }]);
    await chat.close();
    for (const ending of ["", "-wal", "-shm"])
      fs.rmSync(`${box.home}/.local/state/belay/undo.db${ending}`, { force: true });
  }
});

test("a project's Undo all does not start at a change that reached in from another project", async () => {
  const box = makeBox();
  box.put("../other/file", "");
  const [chat, other] = [await box.open(), await box.open({ any_workspace_path: box.path("../other") })];
  ok(await other.edit({ file_path: box.path("theirs"), content: "t\n" }));
  const firstUndoId = ok(await chat.edit({ file_path: "ours", content: "o\n" })).field("undo_id");
  expect(await (await startUi(box)).ask("files", { folder: box.ws })).toMatchObject({ changes: 2, firstUndoId });
});

test("a code expires a minute after its clock starts", () => {
  let now = 1;
  const keys = createKeys(() => now);
  const [early, late, unstarted] = [keys.newCode(), keys.newCode(), keys.newCode()];
  for (const { startClock } of [early, late]) startClock();
  now += CODE_SECONDS * 1000;
  expect(keys.redeem(early.code)).toBe(keys.key);
  early.startClock();
  expect(keys.redeem(early.code)).toBeUndefined();
  now += 1;
  expect([keys.redeem(late.code), keys.redeem(unstarted.code)]).toEqual([undefined, keys.key]);
});

test("a port that is taken, or is no port, gets a clear message", async () => {
  const box = makeBox();
  const { port } = await startUi(box);
  expect(await box.cli("ui", "--no-open", "--port", port)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("another program"),
  });
  expect((await box.cli("ui", "--no-open", "--port", "70000")).stderr).toContain("0 to 65535");
});

test.each([
  ["", []],
  [", even with no sandbox and no variable", ["--unprotected"]],
])("a page that a model starts only shows%s", async (_, flags) => {
  const box = makeBox();
  const chat = await box.open({}, [...flags, "--confirm"]);
  const undoId = ok(await chat.run(`printf 'token = %s%s\\n' ${TOKEN.slice(0, 2)} ${TOKEN.slice(2)} > a.txt`)).field(
    "undo_id",
  );
  const id = (await chat.run("git clean -n -f")).field("approval_id");
  ok(
    await chat.run(`env -u BELAY_THREAD_ID '${executable}' ui > address.txt`, {
      is_background: true,
      wait_for_seconds: 0,
    }),
  );
  await until("it has started", () => box.has("address.txt") && box.get("address.txt").includes("only shows"));
  const ui = uiAt(box.get("address.txt"));

  const diff = { undoId, path: box.path("a.txt") };
  expect(JSON.stringify(await ui.ask("diff", diff))).toContain("[REDACTED");
  const [running] = (await ui.ask("projects"))[0].threads[0].running;
  for (const request of [
    ["answer", { id, choice: "once" }],
    ["undo", { undoId }],
    ["undo", { undoId, preview: "yes" }],
    ["diff", diff, true],
    ["stop", { threadId: chat.thread, id: running.id }],
    ["allowSignIn", { id }],
    ["denySignIn", { id }],
    ["revokeGrant", { id }],
  ]) {
    expect([request, (await ui.post(...request)).status]).toEqual([request, 403]);
  }
  const headers = {
    host: `127.0.0.1:${ui.port}`,
    origin: ui.origin,
    ...UPGRADE,
    "sec-websocket-protocol": `belay, ${ui.key}`,
  };
  expect(await statusOf(ui.port, `GET /terminal?thread=${chat.thread}`, headers)).toBe(403);
  expect([(await ui.ask("held")).map((call) => call.id), box.has("a.txt")]).toEqual([[id], true]);
});
