// What a model really receives from Belay through each client. run.ts starts this; `bun run test` does not.
import { describe, expect, test } from "bun:test";
import { networkInterfaces } from "node:os";
import { CLIENTS as SETUPS } from "../../src/setup/clients.ts";
import { freshToken, serveHttp } from "../http/remote.ts";
import { makeBox } from "../support/box.ts";
import { numbered, ok } from "../support/checks.ts";
import { CLIENTS, drive, runClient } from "./clients.ts";

if (Object.keys(networkInterfaces()).some((name) => name !== "lo")) throw new Error("Start this by `bun run clients`.");

const shell = (command, more) => ["BashCommand", { command, ...more }];
/** Gemini passes an error on inside JSON, so a value ends at a quote or a backslash too. */
const field = (text, name) => new RegExp(`${name} ?= ?([\\w-]+)`).exec(text)?.[1];

async function setUp(name, ...flags) {
  const box = makeBox();
  CLIENTS[name].prepare?.(box);
  expect((await box.cli("install", name, "--", ...flags)).code).toBe(0);
  return box;
}

function amend(box, file, change) {
  const config = JSON.parse(box.get(file));
  change(config);
  box.put(file, JSON.stringify(config));
}

/** Every row that the reply counts as read must have reached the model, in order. */
function expectWholeRead(text, row) {
  const shown = Number(/lines 1-(\d+) of/.exec(text)?.[1]);
  expect(shown, text.slice(0, 500)).toBeGreaterThan(50);
  expect(text).toContain(numbered(shown, (line) => `${line} ${row(line)}`));
  expect(text).toContain(`:${shown + 1}-]`);
  return shown;
}

const ROWS = {
  "short.txt": () => "a",
  "prose.txt": () => "the interaction of the international information",
  "japanese.txt": () => "これは日本語の文章です。ありがとうございます。",
  "quoted.txt": () => '\t"path": "C:\\\\Users", "name": "value", "other": "thing"',
};

describe.each(Object.keys(CLIENTS))("%s", (name) => {
  test("the model learns what Belay is for, and edits, runs and undoes", async () => {
    const box = await setUp(name);
    box.put("add.sh", "echo $((2 - 3))\n");
    const flags = [...CLIENTS[name].approve, ...(name === "copilot" ? ["--allow-all-mcp-server-instructions"] : [])];
    async function* script(first) {
      expect(first.text).toContain("Belay works on the user's machine");
      expect(yield ["Initialize", {}]).toContain(`workspace_root = ${box.ws}`);
      yield ["ReadFiles", { file_paths: ["add.sh"] }];
      const edited = yield ["EditFiles", { files: [{ file_path: "add.sh", search: "2 - 3", replace: "2 + 3" }] }];
      expect(yield shell("sh add.sh")).toMatch(/^5$/m);
      yield ["EditFiles", { undo_id: field(edited, "undo_id") }];
    }
    await drive(box, name, script, { flags });
    expect(box.get("add.sh")).toContain("2 - 3");
  });

  test("long replies arrive whole", async () => {
    const box = await setUp(name);
    for (const [file, row] of Object.entries(ROWS)) box.put(file, numbered(20_000, row));
    await drive(box, name, async function* () {
      for (const [file, row] of Object.entries(ROWS)) {
        expectWholeRead(yield ["ReadFiles", { file_paths: [file] }], row);
        for (const count of [230, 600, 2100, 20_000]) {
          const text = yield shell(`head -n ${count} ${file} | tee copy; (exit 3)`);
          expect([field(text, "exit code"), field(text, "undo_id")]).toEqual(["3", expect.any(String)]);
          expect(text).not.toMatch(/truncated|too large/i);
        }
      }
    });
  });

  test("with nobody to ask, a held command gives an approval_id, and runs once that is approved", async () => {
    const box = await setUp(name, "--confirm");
    box.put("data/f.txt", "");
    await drive(box, name, async function* () {
      const id = field(yield shell("rm -rf data"), "approval_id");
      expect([id, box.has("data")]).toEqual([expect.any(String), true]);
      const approved = await box.cli("approve", id);
      expect(approved.code, approved.stderr).toBe(0);
      expect(field(yield shell("rm -rf data"), "exit code")).toBe("0");
    });
    expect(box.has("data")).toBe(false);
  });

  test("the shell has the session's variables, and outlives the client", async () => {
    const box = await setUp(name);
    if (name === "gemini") {
      amend(box, "../home/.gemini/settings.json", ({ security }) => {
        security.environmentVariableRedaction = { allowed: ["SSH_AUTH_SOCK"] };
      });
    }
    const env = { SSH_AUTH_SOCK: `${box.dir}/agent`, DISPLAY: "scratch:77" };
    let thread_id = "";
    async function* script() {
      thread_id = field(yield ["Initialize", {}], "thread_id");
      expect(yield shell("KEPT=yes; echo $SSH_AUTH_SOCK $DISPLAY")).toContain(`${env.SSH_AUTH_SOCK} ${env.DISPLAY}`);
    }
    await drive(box, name, script, { env });
    expect((await box.cli("list")).stdout).toContain(thread_id);
    expect(ok(await (await box.serve()).run("echo $KEPT", { thread_id })).output).toBe("yes");
  });

  test("the HTTP command that install prints connects it", async () => {
    const box = makeBox();
    CLIENTS[name].prepare?.(box);
    box.put("data/f.txt", "");
    const token = freshToken();
    box.put("../home/.config/belay/token", token);
    const { url } = await serveHttp(box, ["--confirm"], { token });
    const command = SETUPS[name].overHttp.replace(/http:\S+/, url);
    const [, ...words] = box.sh(`printf '%s\\n' ${command}`).trimEnd().split("\n");
    const added = await runClient(box, name, words);
    expect(added.code, added.output).toBe(0);
    async function* script() {
      const thread_id = field(yield ["Initialize", { any_workspace_path: box.ws }], "thread_id");
      expect(yield shell("sleep 2.5; echo $((6 * 7))", { thread_id })).toMatch(/^42$/m);
      expect(field(yield shell("rm -rf data", { thread_id }), "approval_id")).toBeString();
    }
    await drive(box, name, script, { env: { BELAY_TOKEN: token } });
  });
});

test.each(["codex", "gemini", "copilot"])("%s --yolo approves nothing", async (name) => {
  const box = await setUp(name, "--confirm");
  box.put("data/f.txt", "");
  async function* script() {
    expect(field(yield shell("rm -rf data"), "approval_id")).toBeString();
  }
  await drive(box, name, script, { flags: name === "gemini" ? CLIENTS.gemini.approve : ["--yolo"] });
  expect(box.has("data")).toBe(true);
  expect((await box.cli("log")).stdout).not.toMatch(/approved/);
});

test("codex gives a model that it knows longer replies, whole", async () => {
  const box = await setUp("codex");
  for (const [file, row] of Object.entries(ROWS)) box.put(file, numbered(20_000, row));
  async function* script(first) {
    expect(first.text).toContain("Belay works on the user's machine");
    yield ["tool_search", { query: "read files", limit: 20 }];
    const read = (file) => ["ReadFiles", { file_paths: [file] }];
    for (const [file, row] of Object.entries(ROWS)) expectWholeRead(yield read(file), row);
    expect((yield read("prose.txt")).length).toBeGreaterThan(25_000);
  }
  await drive(box, "codex", script, { flags: [...CLIENTS.codex.approve, "-c", 'model="gpt-5.5"'] });
});

test("codex passes a reply on whole to a model that calls tools from a script and prints the result as JSON", async () => {
  const box = await setUp("codex");
  for (const [file, row] of Object.entries(ROWS)) box.put(file, numbered(20_000, row));
  async function* script(first) {
    expect(first.text).toContain("Belay works on the user's machine");
    for (const [file, row] of Object.entries(ROWS)) {
      const printed = yield ["exec", `text(await tools.mcp__belay__ReadFiles({ file_paths: ["${file}"] }))`];
      expect(printed).not.toContain("truncated");
      expectWholeRead(JSON.parse(printed.slice(printed.indexOf("{"))).content[0].text, row);
    }
  }
  await drive(box, "codex", script, { flags: [...CLIENTS.codex.approve, "-c", 'model="gpt-6.2-sol"'] });
});

test("gemini -p calls a server whose entry has trust, without --yolo", async () => {
  const box = await setUp("gemini");
  amend(box, "../home/.gemini/settings.json", ({ mcpServers }) => {
    mcpServers.belay.trust = true;
  });
  async function* script() {
    yield shell("touch ran");
  }
  await drive(box, "gemini", script, { flags: ["--skip-trust"] });
  expect(box.has("ran")).toBe(true);
});

test("a plan mode does not bind Belay, and --mode architect does", async () => {
  for (const flags of [[], ["--mode", "architect"]]) {
    const box = await setUp("opencode", ...flags);
    async function* script() {
      yield shell("touch ran");
    }
    await drive(box, "opencode", script, { flags: ["--agent", "plan"] });
    expect(box.has("ran")).toBe(flags.length === 0);
  }
});
