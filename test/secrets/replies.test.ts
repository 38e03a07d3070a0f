// Secrets, through every way that text leaves the machine.
import { expect, test } from "bun:test";
import { makeBox } from "../support/box.ts";
import { numbered, ok, testWith } from "../support/checks.ts";
import { githubToken, materialOf, privateKey } from "./samples.ts";

const key = privateKey();
const PARTS = [githubToken.slice(4, 12), githubToken.slice(-10), ...materialOf(key).map((line) => line.slice(0, 12))];
const leaks = (text) => PARTS.filter((part) => text.includes(part));

testWith("git")("no reply, saved task or log entry holds a secret", async () => {
  const box = makeBox();
  box.sh("git init -q; git commit -q --allow-empty -m start; touch a.ts; git add .");
  box.put("a.ts", `export function login(token = "${githubToken}") {\n  return 1;\n}\nlogin("${githubToken}");\n`);
  box.put("key.pem", key);
  box.put("AGENTS.md", `Use ${githubToken}\n`);
  const chat = await box.serve();
  const replies = [
    await chat.initialize({ any_workspace_path: box.ws, initial_files_to_read: ["a.ts"] }),
    await chat.read("key.pem"),
    await chat.read("key.pem:5-6"),
    await chat.read("a.ts:1@40"),
    await chat.read(githubToken),
    await chat.run("cat a.ts key.pem; git diff --color; grep --color=always ghp_ a.ts; tail -n 5 key.pem"),
    await chat.run(`printf '%s%s\\n' "$(printf '%0170d ' 0)" ${githubToken}`),
    await chat.shell({ screen: true }),
    await chat.call("CodeMap", { operation: "outline", path: "a.ts" }),
    await chat.call("CodeMap", { operation: "references", name: "login" }),
    await chat.edit({ file_path: "a.ts", search: "export function logon(token = ", replace: "" }),
    await chat.edit({ file_path: "a.ts", search: "  return 1;", replace: "  return 2;" }),
    await chat.edit({ file_path: "a.ts", search: "export function login(", replace: "export function login((" }),
  ];
  for (const { text } of replies) expect(leaks(text), text).toEqual([]);
  expect(replies.filter(({ text }) => text.includes("[REDACTED:")).length).toBeGreaterThan(9);
  const saved = ok(await chat.call("ContextSave", { id: "t", description: githubToken, relevant_file_globs: ["*"] }));
  expect(leaks(box.get(saved.field("saved")) + (await box.cli("log")).stdout)).toEqual([]);
  expect(box.get("a.ts")).toContain(`login((token = "${githubToken}") {\n  return 2;`);
});

test("a secret that arrives across two polls is hidden", async () => {
  const box = makeBox();
  const chat = await box.open();
  for (const [text, cut] of [
    [`${githubToken}\n`, 20],
    [key, 235],
  ]) {
    box.put("first", `start\n${text.slice(0, cut)}`);
    box.put("second", text.slice(cut));
    const first = await chat.run("cat first; read -s; cat second");
    const screen = await chat.shell({ screen: true });
    const second = await chat.shell({ send_specials: ["Enter"] });
    expect([first.output, second.output]).toEqual([
      expect.stringContaining("start"),
      expect.stringContaining("[REDACTED:"),
    ]);
    expect(leaks(first.text + screen.text + second.text)).toEqual([]);
  }
});

test("the cut in long output, and the file that holds the rest, show no part of one", async () => {
  const box = makeBox();
  box.put("many", numbered(3000, () => githubToken) + key.repeat(40));
  const chat = await box.open({}, ["--max-tokens", "600"]);
  const reply = await chat.run("cat many; tr -d '\\n' < many | sed 's/ghp_/ &/g'");
  expect(leaks(reply.text + (await chat.read(`${reply.field("full output")}:3010-3020`)).text)).toEqual([]);
});

test("a refusal that shortens a command hides its secret first, in the log too", async () => {
  const box = makeBox();
  const chat = await box.open({ mode_name: "code_writer", allowed_commands: ["echo"] });
  const { text } = await chat.run(`curl ${"-s ".repeat(23)}https://me:correcthorsebatterystaple@example.com`);
  expect(text).toMatch(/https:..me:.REDACTED.*not allowed/);
  expect((await box.cli("log")).stdout).not.toContain("correct");
});

test("--no-redact shows them", async () => {
  const box = makeBox();
  box.put("a", githubToken);
  const chat = await box.open({}, ["--no-redact"]);
  for (const reply of [await chat.read("a"), await chat.run("cat a")]) expect(reply.text).toContain(githubToken);
});
