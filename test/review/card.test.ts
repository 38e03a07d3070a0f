// The server's side of Review's card. Its tool gives the same data as the owner's page gets, for one thread.
import { Database } from "bun:sqlite";
import { describe, expect, test } from "bun:test";
import { statSync } from "node:fs";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { freshToken, privateFile, serveHttp } from "../http/remote.ts";
import { githubToken } from "../secrets/samples.ts";
import { awaitFile } from "../shell/shells.ts";
import { executable, makeBox } from "../support/box.ts";
import { chatOver } from "../support/chat.ts";
import { ok, refused, until } from "../support/checks.ts";
import { CARD_CLIENT, changedLines, diff, openCard, ROWS, replace, run, runUnsure } from "./support.ts";

const STATE = "../home/.local/state/belay";
const TRANSPORTS = {
  stdio: (box) => new StdioClientTransport({ command: executable, cwd: box.ws, env: box.env }),
  async HTTP(box) {
    const { url, token } = await serveHttp(box);
    return new StreamableHTTPClientTransport(new URL(url), {
      requestInit: { headers: { authorization: `Bearer ${token}` } },
    });
  },
};

describe.each(Object.keys(TRANSPORTS).flatMap((name) => ["auto", "legacy"].map((mode) => [name, mode])))(
  "over %s, negotiating by %s",
  (name, mode) => {
    async function open(box, { capabilities }) {
      const client = new Client({ name: "host", version: "1" }, { capabilities, versionNegotiation: { mode } });
      await client.connect(await TRANSPORTS[name](box));
      const chat = Object.assign(chatOver({ callTool: (params, _, options) => client.callTool(params, options) }), {
        client,
      });
      ok(await chat.initialize({ any_workspace_path: box.ws }));
      return chat;
    }

    test("a client with MCP Apps gets the card, and the person allows a held call in it", async () => {
      const box = makeBox();
      const chat = await open(box, CARD_CLIENT);
      const marked = (await chat.client.listTools()).tools
        .filter(({ _meta }) => _meta)
        .map(({ name, _meta }) => [name, _meta.ui]);
      const uri = "ui://belay/review";
      expect(marked).toEqual([
        ["Review", { resourceUri: uri }],
        ["ReviewCard", { visibility: ["app"] }],
      ]);
      expect((await chat.client.listResources()).resources).toMatchObject([{ uri }]);
      expect((await chat.client.readResource({ uri })).contents).toMatchObject([
        { uri, mimeType: "text/html;profile=mcp-app", text: expect.stringContaining("<script") },
      ]);
      await expect(chat.client.readResource({ uri: "ui://other" })).rejects.toThrow(/no resource/);

      const call = () => chat.run("touch made", { unprotected: true });
      const id = refused(await call(), /card.*call Review/).field("approval_id");
      const { result, ticket, ask } = await openCard(chat);
      expect(result.structuredContent).toBeUndefined();
      expect(JSON.stringify(result.content)).not.toContain(ticket.key);
      expect(await ask("held")).toMatchObject([{ id, subject: "touch made", workspace: box.ws }]);
      await ask("answer", { id, choice: "once" });
      ok(await call());
      refused(await call(), /approval/);
      expect((await ask("projects"))[0].threads).toMatchObject([
        { id: chat.thread, client: "host", mode: "wcgw", held: 1 },
      ]);
    });

    test("any other client gets nine plain tools, and no resources", async () => {
      const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: ["text/uri-list"] } };
      const chat = await open(makeBox(), { capabilities: { extensions } });
      const { tools } = await chat.client.listTools();
      expect([tools.length, tools.some(({ _meta }) => _meta), chat.client.getServerCapabilities().resources]).toEqual([
        9,
        false,
        undefined,
      ]);
      expect((await chat.client.callTool({ name: "Review", arguments: {} }))._meta?.["belay/card"]).toBeUndefined();
      refused(await chat.call("ReviewCard", { key: "k", call: "held" }), /no tool named ReviewCard/);
      await expect(chat.client.readResource({ uri: "ui://belay/review" })).rejects.toThrow();
      expect((await chat.run("true", { unprotected: true })).text).not.toContain("Review");
    });
  },
);

async function withCard(flags = []) {
  const box = makeBox();
  box.put("a.txt", ROWS);
  const chat = await box.open({}, flags, CARD_CLIENT);
  return { box, chat, ...(await openCard(chat)) };
}

test("without its key a model cannot use the card's tool, and a key opens only its own thread", async () => {
  const { box, chat, ticket, send, ask } = await withCard();
  const other = await box.open({}, [], CARD_CLIENT);
  const theirEdit = ok(await other.edit({ file_path: "theirs", content: "t\n" })).field("undo_id");
  const [ours, theirs] = [await chat.run("sudo -n true"), await other.run("sudo -n true")].map((reply) =>
    reply.field("approval_id"),
  );
  expect(box.sh(`grep -rlF ${ticket.key} ..`)).toBe("");
  for (const changes of [
    { key: "" },
    { key: undefined },
    { key: box.get(`${STATE}/threads/${chat.thread}/cards`).trim() },
  ]) {
    expect(await send("answer", { id: ours, choice: "once" }, changes)).toMatchObject({ isError: true });
  }
  expect(await send("held", {}, { thread_id: other.thread })).toMatchObject({ isError: true });
  await expect(ask("answer", { id: theirs, choice: "once" })).rejects.toThrow(/Nothing waits/);
  for (const call of ["files", "undo"]) await expect(ask(call, { undoId: theirEdit })).rejects.toThrow(/no change/);
  await expect(ask("entry", { id: theirEdit })).rejects.toThrow(/no entry/);
  expect((await ask("files", { threadId: other.thread })).files).toEqual([]);
  await expect(ask("undo", { undoId: theirEdit, dryRun: true })).rejects.toThrow(/dryRun/);
  await expect(ask("constructor")).rejects.toThrow(/no call named/);
  expect((await box.cli("approve")).stdout.match(/approval_id/g)).toHaveLength(2);

  // The card outlives its server.
  await chat.close();
  chat.client = (await box.serve([], CARD_CLIENT)).client;
  await ask("answer", { id: ours, choice: "deny" });
  expect(await ask("held")).toEqual([]);
});

test("a card has no more rights than its principal", async () => {
  const box = makeBox();
  const [one, two] = [freshToken(), freshToken()];
  Object.assign(box.env, { ONE: one, TWO: two });
  const list = '[[principals]]\nname = "one"\ntoken_env = "ONE"\n[[principals]]\nname = "two"\ntoken_env = "TWO"\n';
  const server = await serveHttp(box, ["--principal-config", privateFile(box, "principals.toml", list)]);
  const [chat, stranger] = [
    await server.open({ ...CARD_CLIENT, secret: one }),
    await server.open({ ...CARD_CLIENT, secret: two }),
  ];
  const undoId = ok(await chat.edit({ file_path: "a", content: "a\n" })).field("undo_id");
  const { ticket, ask } = await openCard(chat);
  refused(
    await stranger.call("ReviewCard", { thread_id: chat.thread, key: ticket.key, call: "held" }),
    /Only the user/,
  );
  ok(await chat.initialize({ type: "user_asked_mode_change", mode_name: "architect" }));
  await expect(ask("undo", { undoId })).rejects.toThrow(/read-only/);

  const local = await box.open();
  const localId = ok(await local.edit({ file_path: "b", content: "b\n" })).field("undo_id");
  const reader = Object.assign(await box.serve(["--allow-tool", "Initialize,Review"], CARD_CLIENT), {
    thread: local.thread,
  });
  await expect((await openCard(reader)).ask("undo", { undoId: localId })).rejects.toThrow(/does not let/);
  expect([box.has("a"), box.has("b")]).toEqual([true, true]);
  const without = await box.serve(["--allow-tool", "Initialize"], CARD_CLIENT);
  expect((await without.client.listTools()).tools).toHaveLength(1);
});

test("an undo is previewed, done for chosen files or back to a point, and undone, and the model is told", async () => {
  const { box, chat, ask } = await withCard();
  const first = await replace(chat, "a.txt", "row 3;", "first");
  const second = await run(chat, "echo b >b; echo c >c");
  const states = async () =>
    (await ask("timeline", { changesOnly: true })).entries.map(({ change }) => change.undone).reverse();
  expect(await ask("undo", { undoId: first, later: true, preview: true })).toMatchObject({
    ok: true,
    changes: 2,
    files: [
      ["a.txt", "revert"],
      ["b", "remove"],
      ["c", "remove"],
    ].map(([name, action]) => ({ path: box.path(name), action })),
  });
  expect(await states()).toEqual([undefined, undefined]);
  await ask("undo", { undoId: second, paths: [box.path("b")] });
  expect([box.has("b"), box.has("c"), await states()]).toEqual([false, true, [undefined, "partly", undefined]]);
  expect((await ask("files", { undoId: second })).files.map(({ undone }) => undone)).toEqual([true, undefined]);
  const { undoId } = await ask("undo", { undoId: first, later: true });
  expect([box.get("a.txt"), (await states()).slice(0, 2)]).toEqual([ROWS, ["wholly", "wholly"]]);
  await ask("undo", { undoId });
  expect([box.has("c"), await states()]).toEqual([true, [undefined, "partly", undefined, "wholly", undefined]]);
  expect((await chat.read("a.txt")).text.match(/notice = The user undid/g)).toHaveLength(3);
  await replace(chat, "a.txt", "first", "later");
  expect(await ask("undo", { undoId: first })).toMatchObject({
    ok: false,
    problem: "conflict",
    conflicts: { count: 1 },
  });
});

test.each(["all", "one file"])(
  "a card's undo of %s passes over another thread's changes to that file",
  async (what) => {
    const { box, chat, ask } = await withCard();
    const other = await box.open();
    const undoId = await replace(chat, "a.txt", "row 3;", "ours");
    await run(other, "sed 's/row 15;/theirs/' a.txt >next; mv next a.txt; echo t >theirs.txt");
    await run(chat, "sed 's/row 27;/ours too/' a.txt >next; mv next a.txt");
    const done = await ask("undo", { undoId, later: true, paths: what === "all" ? undefined : [box.path("a.txt")] });
    expect(done).toMatchObject({ changes: 2, unsure: [], files: [{ path: box.path("a.txt"), merged: true }] });
    expect([box.get("a.txt"), box.has("theirs.txt")]).toEqual([ROWS.replace("row 15;", "theirs"), true]);
    for (const flags of [[], ["--thread", other.thread]]) {
      expect(changedLines(await diff(box, ...flags))).toEqual(["-row 15;", "+theirs", "+t"]);
    }
    expect((await ask("files")).files).toEqual([]);
    expect((await other.call("Review")).text).not.toMatch(/undone|notice/);
  },
);

test("a server that a model starts in its shell takes no yes from it, by a card or a form", async () => {
  const { box, chat, ticket } = await withCard();
  const id = (await chat.run("sudo -n true")).field("approval_id");
  const capabilities = { ...CARD_CLIENT.capabilities, elicitation: {} };
  const params = { protocolVersion: "2025-06-18", clientInfo: { name: "model", version: "1" }, capabilities };
  const held = { thread_id: chat.thread, command: "true", unprotected: true };
  const answer = { thread_id: chat.thread, key: ticket.key, call: "answer", argument: { id, choice: "once" } };
  const messages = [
    { id: 1, method: "initialize", params },
    { method: "notifications/initialized" },
    { id: 2, method: "tools/call", params: { name: "ReviewCard", arguments: answer } },
    { id: 3, method: "tools/call", params: { name: "BashCommand", arguments: held } },
  ];
  box.put("messages", messages.map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join(""));
  await chat.run(`{ cat messages; ${awaitFile("../go")}; } | belay >replies`, {
    is_background: true,
    wait_for_seconds: 0,
  });
  await until("it has answered", () => box.has("replies") && box.get("replies").split("\n").length > 3);
  expect(box.get("replies")).toContain("approval_id");
  expect(box.get("replies")).toContain("cannot be answered from a Belay shell");
  expect((await box.cli("approve")).stdout).toContain(id);
});

test("unsure files are listed, and only the chosen ones are taken back", async () => {
  const { box, chat, ask } = await withCard();
  const first = ok(await chat.edit({ file_path: "sure", content: "s\n" })).field("undo_id");
  const undoId = await runUnsure(chat, "rm a.txt; echo 1 >one; echo 2 >two");
  const [one, two] = ["one", "two"].map(box.path);
  expect(await ask("undo", { undoId, preview: true })).toMatchObject({
    ok: false,
    problem: "unsure",
    files: [{ path: box.path("a.txt"), action: "restore" }],
    unsure: [one, two],
  });
  expect((await ask("undo", { undoId: first, later: true, preview: true })).unsure).toEqual([
    box.path("a.txt"),
    one,
    two,
  ]);
  // Naming a folder must not take the choice away.
  const named = await ask("undo", { undoId: first, later: true, paths: [box.ws], preview: true });
  expect(named.unsure).toEqual([one, two]);
  expect((await ask("undo", { undoId, paths: [".", `!${two}`] })).ok).toBe(true);
  expect(["a.txt", "one", "two"].map(box.has)).toEqual([true, false, true]);
});

test("the timeline comes in pages, and a command keeps one entry from its start to its end", async () => {
  const { box, chat, ask } = await withCard();
  const start = await ask("version");
  await chat.run(`echo early; ${awaitFile("../go")}; echo late; exit 3`, { is_background: true, wait_for: "early" });
  const [{ id }] = (await ask("projects"))[0].threads[0].running;
  for (let count = 0; count < 7; count++) await run(chat, `echo ${count}`);
  expect(await ask("version")).not.toBe(start);
  const titles = [];
  for (let before: string | undefined = ""; before !== undefined; ) {
    const page = await ask("timeline", { limit: 3, before });
    titles.push(...page.entries.map(({ title }) => title.split(/[ ;]/)[1]));
    before = page.next;
  }
  expect(titles).toEqual([..."6543210", "early"]);
  expect((await ask("entry", { id })).outcome).toBe("still running");

  box.put("../go", "");
  // The model never reads the rest, and the shells end.
  const kept = () => {
    using database = new Database(box.path(`${STATE}/outputs.db`), { readonly: true });
    return database.query("SELECT 1 FROM pieces WHERE text LIKE '%late%'").get();
  };
  await until("the first output is kept", async () => (await ask("entry", { id })).output?.includes("early"));
  await until("the unread output is kept", kept);
  await box.cli("kill", chat.thread);
  const { entries, total } = await ask("timeline");
  expect([total, entries[0]]).toMatchObject([8, { id, exitCode: 3 }]);
  expect((await ask("entry", { id })).output).toMatch(/^early\nlate\n(exit\n)?$/);
});

test("kept output is bounded, private and free of secrets, also one that came in two parts", async () => {
  const { box, chat, ask } = await withCard();
  box.put("../token", githubToken);
  const script = `printf 'key '; head -c 20 ../token; ${awaitFile("../go")}; tail -c +21 ../token; echo; seq 300000`;
  await chat.run(script, { wait_for: "key" });
  box.put("../go", "");
  await until("it ends", async () => (await chat.shell({ status_check: true })).field("exit code"));
  const output = async () => (await ask("entry", { id: (await ask("timeline")).entries[0].id })).output;
  await until("all is kept", async () => /^key.*\n300000\n$/s.test(await output()));
  expect(await output()).toMatch(/^key \[REDACTED:github-token\]\n1\n2\n.*left out.*\n299999\n/s);
  expect((await output()).length).toBeLessThan(300_000);
  expect(box.sh(`cat ${STATE}/outputs.db* | grep -c ${githubToken.slice(4, 20)}`)).toBe("0\n");
  expect(statSync(box.path(`${STATE}/outputs.db`)).mode & 0o077).toBe(0);
});

test("a list of many files has no diffs in it, and one file's diff hides secrets", async () => {
  const { box, chat, ask } = await withCard();
  const undoId = await run(
    chat,
    `for n in $(seq 500); do echo $n >f$n; done; echo ${githubToken} >key; seq 30000 >long`,
  );
  const { files } = await ask("files", { undoId });
  expect([files.length, files.some((file) => "sections" in file)]).toEqual([502, false]);
  expect(await ask("diff", { undoId, path: box.path("key") })).toMatchObject({
    hasSecrets: true,
    sections: [{ hunks: [{ lines: ["+[REDACTED:github-token]"] }] }],
  });
  expect(await ask("diff", { path: box.path("long") })).toMatchObject({ added: 30000, cutLines: 10000 });
  await expect(ask("diff", { path: box.path("a.txt") })).rejects.toThrow(/No change/);
});

test("a secret in a link's target is hidden like one in a file", async () => {
  const { box, chat, ask } = await withCard();
  box.put("../token", githubToken);
  await run(chat, 'ln -s "$(cat ../token)" link');
  const views = [
    await ask("files"),
    await ask("diff", { path: box.path("link") }),
    await diff(box),
    await diff(box, "--stat"),
  ];
  for (const view of views) expect(JSON.stringify(view)).toContain("link to [REDACTED:github-token]");
  expect(await diff(box, "--reveal")).toContain(githubToken);
});

test("a call that the first release held can be seen and answered", async () => {
  const box = makeBox();
  const chat = await box.open({}, [], CARD_CLIENT);
  {
    using database = new Database(box.path(`${STATE}/approvals.db`));
    database.run(`CREATE TABLE held (id TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, thread TEXT NOT NULL, principal TEXT NOT NULL,
      question TEXT NOT NULL, approved INTEGER NOT NULL DEFAULT 0, heldAt INTEGER NOT NULL); PRAGMA user_version = 1`);
    database.run("INSERT INTO held VALUES ('old', 'digest', ?, 'local', 'Allow rm?', 0, ?)", [chat.thread, Date.now()]);
  }
  const { ask } = await openCard(chat);
  expect(await ask("answer", { id: "old", choice: "deny" })).toMatchObject({ subject: "Allow rm?", reasons: [] });
  expect(await ask("held")).toEqual([]);
});
