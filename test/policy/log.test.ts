import { expect, test } from "bun:test";
import { appendFileSync, statSync } from "node:fs";
import { LOG_FILE_BYTES } from "../../src/activity/log.ts";
import { githubToken } from "../secrets/samples.ts";
import { executable, makeBox } from "../support/box.ts";
import { until } from "../support/checks.ts";

const LOG = "../home/.local/state/belay/activity.jsonl";
const entries = async (box, ...flags) => Bun.JSONL.parse((await box.cli("log", "--json", ...flags)).stdout);

test("the log says what ran and what was edited, by whom, and how it ended", async () => {
  const box = makeBox();
  expect(await box.cli("log")).toMatchObject({ code: 0, stdout: "" });
  const chat = await box.open({ mode_name: "code_writer", allowed_commands: ["echo", "false"] });
  await chat.run(`echo ${githubToken} '\x1b[2J'\nfalse`);
  await chat.run("mkdir a");
  const undoId = (await chat.edit({ file_path: "a.txt", content: "a" })).field("undo_id");
  await chat.call("EditFiles", { undo_id: undoId });
  const who = { v: 1, thread: chat.thread, principal: "local", time: expect.stringMatching(/^\d{4}-.*Z$/) };
  expect(await entries(box)).toMatchObject([
    { ...who, kind: "command", text: "echo [REDACTED:github-token] '\x1b[2J'\nfalse", outcome: "exit 1" },
    { ...who, kind: "refusal", text: "mkdir a", outcome: expect.stringContaining("not allowed") },
    { ...who, kind: "edit", text: expect.stringContaining("a.txt"), undoId },
    { ...who, kind: "undo" },
  ]);
  const { stdout } = await box.cli("log");
  expect(stdout).toContain(
    `${chat.thread}  local  command  echo [REDACTED:github-token] '\\u{1b}[2J' ↵ false  → exit 1`,
  );
  expect([await entries(box, "--thread", "other"), (await entries(box, "-n", "1")).length]).toEqual([[], 1]);
  expect(statSync(box.path(LOG)).mode & 0o077).toBe(0);
});

test("the log is bounded, and --follow goes on across a change of file and a torn line", async () => {
  const box = makeBox();
  const chats = [await box.open(), await box.open()];
  await chats[0].run("echo 0");
  const follower = Bun.spawn([executable, "log", "--follow", "--json"], {
    env: box.env,
    stdout: Bun.file(box.path("../seen")),
  });
  const seen = () => Bun.JSONL.parse(box.get("../seen")).map(({ text }) => text);
  await until("the first entry is shown", () => seen().length === 1);
  for (let round = 1; round <= 4; round++) {
    appendFileSync(box.path(LOG), round === 4 ? '{"v":1,"ti' : `${" ".repeat(LOG_FILE_BYTES)}\n`);
    await chats[round % 2].run(`echo ${round}`);
    await until(`entry ${round} is shown`, () => seen().length > round);
  }
  follower.kill();
  expect(seen()).toEqual([0, 1, 2, 3, 4].map((round) => `echo ${round}`));
  expect((await entries(box)).map(({ text }) => text)).toEqual(["echo 2", "echo 3", "echo 4"]);
});

test("a background command is in the log while it still runs, once", async () => {
  const box = makeBox();
  const chat = await box.open();
  const job = await chat.run("sleep 7601", { is_background: true, wait_for_seconds: 0 });
  await chat.shell({ bg_command_id: job.field("bg_command_id"), wait_for_seconds: 0 });
  expect((await box.cli("log")).stdout).toMatch(/^.*sleep 7601 +→ still running\n$/);
});
