import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { executable, makeBox } from "../support/box.ts";
import { ok, testWith, until } from "../support/checks.ts";

const CURSOR = "../home/.cursor/mcp.json";

async function doctor(box, ...flags) {
  const { stdout, code } = await box.cli("doctor", "--json", ...flags);
  const { healthy, checks } = JSON.parse(stdout);
  expect(code).toBe(healthy ? 0 : 1);
  for (const { status, cure } of checks) expect(Boolean(cure)).toBe(status !== "ok");
  const on = (name) =>
    checks
      .filter(({ check }) => check === name)
      .map(({ status, text, cure }) => `${status}: ${text} ${cure ?? ""}`)
      .join("\n");
  return { healthy, on };
}

test("a sound set-up passes, and the trial leaves no thread or process", async () => {
  const box = makeBox();
  await box.cli("install", "cursor", "--", "--no-rc");
  const { healthy, on } = await doctor(box);
  expect(healthy).toBe(true);
  expect(on("shell")).toMatch(/^ok: \/bin\/bash \d\.\d.* ran a command/);
  expect(on("watches")).toStartWith("ok");
  expect(on("clients")).toContain(`ok: ${box.path(CURSOR)}`);
  expect(on("rc files")).not.toMatch(/print|hang|end the shell/);
  await until("the trial's shell has ended", () => box.processes().length === 0);
  expect(fs.readdirSync(join(box.home, ".local/state/belay/threads"))).toEqual([]);
  expect(fs.readdirSync(join(box.env.XDG_RUNTIME_DIR, "belay"))).toEqual([]);
  expect((await box.cli("doctor")).stdout).toMatch(/^ok +shell +\/bin\/bash/m);
});

test("a shell that is missing or does not start is a problem", async () => {
  const box = makeBox();
  expect((await doctor(box, "--shell", "/no/bash")).on("shell")).toMatch(/^problem: .*not found.*--shell/);
  const broken = box.put("bash", "#!/bin/sh\necho no libtinfo; exit 1\n");
  fs.chmodSync(broken, 0o755);
  expect((await doctor(box, "--shell", broken)).on("shell")).toMatch(/^problem: .*no libtinfo/);
});

for (const shell of ["bash", "zsh"]) {
  testWith(shell)(`${shell} rc files that print, are slow, exit or ask are reported, and the cure works`, async () => {
    const box = makeBox();
    const reportOn = async (rc) => {
      box.put(`../home/.${shell}rc`, `${rc}\n`);
      return (await doctor(box, "--shell", shell)).on("rc files");
    };
    expect(await reportOn("no-such-tool; sleep 1.1")).toMatch(/They take \d+ ms.*\n.*They print.*no-such-tool/);
    expect(await reportOn("exit 3")).toMatch(/end the shell/);
    expect(await reportOn("printf 'Update? '; head -n 1 </dev/tty")).toMatch(/wait for an answer.*Update\?/);
    expect(await reportOn('[ -n "$BELAY_THREAD_ID" ] && return\nexit 3')).not.toMatch(/end the shell/);
    await until("nothing of the rc files is left", () => box.processes().length === 0);
  });
}

test("a tool that only the terminal's PATH has is reported until an rc file adds it", async () => {
  const box = makeBox();
  const tool = ["uv", "cargo", "go", "java"].find((name) => !Bun.which(name, { PATH: box.env.PATH }));
  fs.chmodSync(box.put(`tools/${tool}`, ""), 0o755);
  box.env.PATH += `:${box.path("tools")}`;
  expect((await doctor(box)).on("rc files")).toContain(box.path(`tools/${tool}`));
  box.put("../home/.bashrc", `PATH=$PATH:${box.path("tools")}\n`);
  expect((await doctor(box)).on("rc files")).not.toContain(box.path("tools"));
});

test.each([
  [{ command: "/no/such/belay" }, /^problem: .*\/no\/such\/belay.*belay install cursor/],
  [{ command: "/bin/sh", args: ["/gone/src/main.ts"] }, /^problem: .*\/gone\/src\/main.ts/],
  [{ command: executable, args: ["--workspace", "/gone"] }, /^problem: .*No such folder/],
  [{ command: executable, args: ["--shell", "/gone/zsh"] }, /^problem: .*\/gone\/zsh was not found/],
  [{ args: [] }, /^problem: .*no command/],
  [{ url: "http://127.0.0.1:8000/mcp" }, /^ok: .*cannot be checked/],
  [{ command: "sh" }, /^warning: .*PATH/],
  [{ command: "${userHome}/belay" }, /^ok: .*cannot be checked/],
])("the entry %j is judged", async (belay, verdict) => {
  const box = makeBox();
  box.put(CURSOR, JSON.stringify({ mcpServers: { belay } }));
  expect((await doctor(box)).on("clients")).toMatch(verdict);
});

test("an entry of another name that starts Belay is judged too", async () => {
  const box = makeBox();
  box.put(CURSOR, JSON.stringify({ mcpServers: { shell: { command: "/gone/belay" }, other: { command: "/gone/x" } } }));
  expect((await doctor(box)).on("clients")).toMatch(/^problem: .*\/gone\/belay[^\n]*$/);
});

test("no client, a broken config and a second server with the same tools are reported", async () => {
  const box = makeBox();
  expect((await doctor(box)).on("clients")).toMatch(/^warning: .*belay install/);
  box.put("../home/.codex/config.toml", "a = 1\nb =\n");
  box.put(CURSOR, JSON.stringify({ mcpServers: { belay: { command: executable }, wcgw: { command: "uvx" } } }));
  expect((await doctor(box)).on("clients")).toMatch(/warning: The entry "wcgw".*\nproblem: .*config.toml.*line 2/);
});

test("folders that cannot be used are problems, and the other checks still run", async () => {
  const box = makeBox();
  box.env.XDG_STATE_HOME = box.put("a-file", "");
  fs.mkdirSync(join(box.env.XDG_RUNTIME_DIR, "belay"));
  fs.chmodSync(join(box.env.XDG_RUNTIME_DIR, "belay"), 0o777);
  const { healthy, on } = await doctor(box);
  expect(healthy).toBe(false);
  expect(on("folders")).toMatch(/^problem: .*XDG_STATE_HOME[\s\S]*problem: .*chmod 700/);
  expect(on("clients")).toStartWith("warning");
});

test("a thread is left over once its chat has long been silent", async () => {
  const box = makeBox();
  const chat = await box.open();
  ok(await chat.run("sleep 600", { is_background: true, wait_for_seconds: 0 }));
  await chat.close();
  expect((await doctor(box)).on("threads")).toStartWith("ok: 1 ");
  using threads = new Database(join(box.home, ".local/state/belay/threads.db"));
  threads.run("UPDATE threads SET usedAt = usedAt - 3 * 3600000");
  expect((await doctor(box)).on("threads")).toMatch(
    new RegExp(`^warning: .*3 h.*1 command.*belay kill ${chat.thread}`),
  );
});

test("damaged databases, files that were set aside and uncaught errors are named", async () => {
  const box = makeBox();
  const state = "../home/.local/state/belay";
  expect((await doctor(box)).on("errors")).toStartWith("ok");
  const damaged = ["undo.db", "approvals.db"].map((name) => box.put(`${state}/${name}`, "x".repeat(5000)));
  const setAside = box.put(`${state}/reads.db.damaged-17`, "x");
  const entry = (days, text) =>
    JSON.stringify({ time: new Date(Date.now() - days * 86_400_000), source: "server", text });
  box.put(`${state}/errors.jsonl`, `${entry(8, "old")}\n${entry(1, "TypeError: new\n  at x")}\n{"cut sh`);
  const { healthy, on } = await doctor(box);
  expect(healthy).toBe(false);
  for (const path of damaged) expect(on("databases")).toContain(`problem: ${path} is damaged`);
  expect(on("databases")).toContain(`warning: ${setAside}`);
  expect(on("errors")).toMatch(/^warning: 1 internal error.*server.*TypeError: new .*errors\.jsonl/);
});
