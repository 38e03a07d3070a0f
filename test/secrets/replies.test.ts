// Secrets, through every way that text leaves the machine.
import { expect, test } from "bun:test";
import { chmodSync, statSync } from "node:fs";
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

/** No rule knows the first by itself: it is a secret because the .env file has it. */
const [KNOWN, CHOSEN] = ["summer-Garden-42", "purple Tiger#77"];
const WORDS = /Garden|summer|Tiger|purple/;

function boxWithPasswords() {
  const box = makeBox();
  box.put(".env", `DB_PASSWORD=${KNOWN}\n`);
  box.put(
    "a.py",
    `def login(user="${KNOWN}", password="${CHOSEN}"):\n    return 1\nlogin("${KNOWN}", password="${CHOSEN}")\n`,
  );
  return box;
}

testWith("git")("a chosen password and a known value are in no reply and no saved task", async () => {
  const box = boxWithPasswords();
  box.sh("git init -q; git commit -q --allow-empty -m start; git add -N a.py");
  box.put("AGENTS.md", `Use ${KNOWN}\n`);
  const chat = await box.serve();
  const replies = {
    initialize: await chat.initialize({ any_workspace_path: box.ws }),
    read: await chat.read("a.py", ".env"),
    "part of a line": await chat.read("a.py:1@22"),
    output: await chat.run("cat a.py .env; git diff --color; grep -n --color=always -i pass a.py .env"),
    screen: await chat.shell({ screen: true }),
    "lines beside a failure": await chat.run("echo a.py:3: error; false"),
    outline: await chat.call("CodeMap", { operation: "outline", path: "a.py" }),
    references: await chat.call("CodeMap", { operation: "references", name: "login" }),
    miss: await chat.edit({
      file_path: "a.py",
      search: 'def logon(user="[REDACTED:password]", password=',
      replace: "",
    }),
    diff: await chat.edit({ file_path: "a.py", search: "    return 1", replace: "    return 2" }),
    "syntax error": await chat.edit({ file_path: "a.py", search: "def login(", replace: "def login((" }),
  };
  const saved = ok(await chat.call("ContextSave", { id: "t", description: KNOWN, relevant_file_globs: ["*", ".env"] }));
  replies.task = { text: box.get(saved.field("saved")) };
  for (const [route, { text }] of Object.entries(replies)) {
    expect(text, route).not.toMatch(WORDS);
    if (route !== "diff") expect(text, route).toContain("[REDACTED:");
  }
  expect(box.get("a.py")).toContain(`login((user="${KNOWN}", password="${CHOSEN}"):\n    return 2`);
});

test("a password that arrives across two polls, or lies at the cut in long output, is hidden", async () => {
  const box = boxWithPasswords();
  const chat = await box.open({}, ["--max-tokens", "600"]);
  for (const [first, second] of [
    ["a summer-Gar", "den-42\n"],
    ['{"password": "purple Ti', 'ger#77"}\n'],
    ["machine a.test\nlogin me\n", "password purple\n"],
  ]) {
    box.put("first", first);
    box.put("second", second);
    const replies = [await chat.run("cat first; read -s; cat second"), await chat.shell({ screen: true })];
    replies.push(await chat.shell({ send_specials: ["Enter"] }));
    expect(replies[2].text).toContain("[REDACTED:");
    expect(replies.map(({ text }) => text).join()).not.toMatch(/summer|den-|purple|ger#/);
  }
  box.put("many", `${KNOWN} password="${CHOSEN}" `.repeat(30_000));
  const reply = await chat.run("cat many");
  const rest = await chat.read(`${reply.field("full output")}:1@50021`);
  expect(ok(rest).text + reply.text).not.toMatch(/summer|den-|purple|ger#/);
});

test("state files that the first release left open to others become the owner's alone", async () => {
  const box = makeBox();
  const old = ["undo.db", "threads/abcdef/last-directory", "threads/abcdef/tmp/.exports"].map(
    (name) => `state/belay/${name}`,
  );
  const paths = [...old.map((name) => `../home/.local/${name}`), "../home/.cache/belay/codemap.db"].map((name) =>
    box.put(name, ""),
  );
  for (const path of paths) chmodSync(path, 0o644);
  await box.open();
  expect(paths.map((path) => statSync(path).mode & 0o777)).toEqual(paths.map(() => 0o600));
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

test("every file that Belay keeps is the owner's alone", async () => {
  const box = boxWithPasswords();
  const chat = await box.open({}, ["--confirm", "--max-tokens", "600"]);
  await chat.run("export PGPASSWORD=hunter42; cat .env; seq 100000; echo >> a.py");
  await chat.run("seq 2000");
  await chat.run(`rm -rf ${box.path("a.py")}`);
  await chat.call("CodeMap", { operation: "outline", path: "a.py" });
  await chat.call("ContextSave", { id: "t", description: "a", relevant_file_globs: ["*"] });
  const find = `find ${box.home}/.local ${box.home}/.cache ${box.env.XDG_RUNTIME_DIR} -type f`;
  expect(box.sh(find)).toMatch(/undo\.db/);
  expect(box.sh(`${find} -perm /077`)).toBe("");
});

test("nor in the log, an approval, the list of shells or the history of changes", async () => {
  const box = boxWithPasswords();
  const chat = await box.open({}, ["--confirm"]);
  const secrets = `: ${KNOWN} --password '${CHOSEN}'`;
  const id = (await chat.run(`${secrets}; touch b`)).field("undo_id");
  const held = await chat.run(`${secrets}; rm -rf ${box.path("b")}`);
  await chat.run(`${secrets}; read`, { wait_for_seconds: 0.1 });
  const texts = {
    busy: (await chat.run("true", { wait_for_seconds: 0.1 })).text,
    "running jobs": (await chat.initialize({ any_workspace_path: box.ws })).text,
    log: (await box.cli("log")).stdout,
    list: (await box.cli("list")).stdout,
    history: (await box.cli("undo")).stdout,
    approval: (await box.cli("approve", held.field("approval_id"))).stdout,
  };
  const wrong = Object.entries(texts).filter(([, text]) => WORDS.test(text) || !text.includes("[REDACTED:"));
  expect(wrong).toEqual([]);
  const { stdout, stderr } = await box.cli("undo", "--diff", id);
  expect(stdout).toMatch(/\bb\b/);
  expect(stdout + stderr).not.toMatch(WORDS);
});
