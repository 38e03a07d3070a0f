import { expect, test } from "bun:test";
import { readdirSync, statSync, truncateSync } from "node:fs";
import { dirname } from "node:path";
import { makeBox } from "../support/box.ts";
import { ok, refused, testWith } from "../support/checks.ts";

const save = (chat, args) => chat.call("ContextSave", { id: "task", description: "the description", ...args });
const copied = (box, reply) => box.get(ok(reply).field("saved")).match(/(?<=^# File ).*/gm) ?? [];

testWith("git")("the file holds the description, mode, active files, git's state and the files", async () => {
  const box = makeBox();
  for (const name of ["a.py", "b.py", "read.txt"]) box.put(name, `text of ${name}\n`);
  box.sh(
    "git init -q; git add -A; git commit -qm one; echo staged >>a.py; git add a.py; echo unstaged >>b.py; touch new",
  );
  const chat = await box.open({ mode_name: "architect", initial_files_to_read: ["read.txt"] });
  const path = ok(await save(chat, { relevant_file_globs: ["*.py"] })).field("saved");
  const parts = [
    "format 1",
    box.ws,
    "architect",
    "the description",
    "# Active files\nread.txt",
    "branch main",
    "?? new",
    "+staged",
    "+unstaged",
    "# File b.py\n```\ntext of b.py",
  ];
  for (const part of parts) expect(box.get(path)).toContain(part);
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test("wildcards pass over what is ignored, and names that are spelled out do not", async () => {
  const box = makeBox();
  box.put(".gitignore", "dist/\n.env\n*.log\n");
  const names = [
    "a.js",
    "a.test.js",
    "src/b.js",
    "src/c.ts",
    "dist/d.js",
    "node_modules/e.js",
    ".env",
    "run.log",
    "app/[id]/page.tsx",
    "../home/note",
  ];
  for (const name of names) box.put(name, "x\n");
  const chat = await box.open();
  const cases = [
    [
      ["**/*.js", "!**/*.test.js"],
      ["a.js", "src/b.js"],
    ],
    [
      ["*.js", "a.js"],
      ["a.js", "a.test.js"],
    ],
    [["src"], ["src/b.js", "src/c.ts"]],
    [[`${box.ws}/src/*.{ts,py}`], ["src/c.ts"]],
    [
      ["dist/*", ".env", "*.log"],
      ["dist/d.js", ".env", "run.log"],
    ],
    [["*"], [".gitignore", "a.js", "a.test.js"]],
    [["app/[id]/*.tsx"], ["app/[id]/page.tsx"]],
    [["~/no*"], [`${box.home}/note`]],
  ];
  for (const [globs, files] of cases)
    expect(copied(box, await save(chat, { relevant_file_globs: globs }))).toEqual(files);
});

test("what cannot be copied is named, and the task is still saved", async () => {
  const box = makeBox();
  box.put("a.bin", Buffer.from([1, 0, 2]));
  box.put("wide.txt", Buffer.from("\uFEFFwide words", "utf16le"));
  truncateSync(box.put("huge.txt", ""), 9 * 2 ** 20);
  box.sh("mkfifo pipe; ln -s loop loop; ln -s . around");
  const reply = await save(await box.open(), { relevant_file_globs: ["**", "pipe", "*.rs"] });
  expect(copied(box, reply)).toEqual(["wide.txt"]);
  expect(box.get(reply.field("saved"))).toContain("wide words");
  expect(reply.text).toContain("a.bin (binary), huge.txt (over 8 MiB), pipe (not a readable file)");
  expect(reply.text).toMatch(/No file matches "\*\.rs".*save again/);
});

test("a refusal keeps the earlier task of that id, and a new save replaces it", async () => {
  const box = makeBox();
  for (let index = 0; index < 9; index++) truncateSync(box.put(`${index}.txt`, ""), 8 * 2 ** 20);
  const chat = await box.open();
  const path = ok(await save(chat)).field("saved");
  refused(await save(chat, { description: "later", relevant_file_globs: ["*.txt"] }), /64 MiB.*Narrow/);
  refused(await save(chat, { description: "later", project_root_path: "gone" }), /project_root_path.*does not exist/);
  refused(await save(chat, { id: " " }), /id/);
  expect(box.get(path)).toContain("the description");
  expect(ok(await save(chat, { description: "later" })).text).toContain("replaces the earlier");
  expect(box.get(path)).toContain("later");
  expect(readdirSync(dirname(path))).toEqual(["task.txt"]);
});

test("saves that race leave one whole file", async () => {
  const box = makeBox();
  const chats = await Promise.all([box.open(), box.open()]);
  const replies = await Promise.all(
    [..."abcdef"].map((letter, index) => save(chats[index % 2], { description: `${letter} `.repeat(200_000) })),
  );
  const text = box.get(ok(replies[0]).field("saved"));
  expect(new Set(text.split("\n\n")[1].trim().split(" ")).size).toBe(1);
  expect(text).toEndWith("# End of task\n");
});

test("an id is never a path, and each resumes its own task", async () => {
  const box = makeBox();
  const chat = await box.open();
  const ids = ["../../../../../ws/planted", "/etc/x", "..", "a/b", "a_b", "A_B", "タスク", "nul\0"];
  for (const id of ids) {
    expect(dirname(ok(await save(chat, { id, description: `about ${ids.indexOf(id)}` })).field("saved"))).toBe(
      `${box.home}/.local/share/belay/tasks`,
    );
  }
  for (const id of ids)
    expect(ok(await chat.initialize({ task_id_to_resume: id })).text).toContain(`about ${ids.indexOf(id)}`);
  box.put("../home/.local/share/wcgw/outside.txt", "outside\n");
  refused(await chat.initialize({ task_id_to_resume: "../outside" }), /no saved task/);
});

testWith("git")("secrets in the description, the diff and the files are not saved", async () => {
  const box = makeBox();
  const token = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;
  const row = "MIIEowIBAAKCAQEAu7c9Xk2LmQpR8sTv4WyZ1bN3dF5gH6jK7lM9nP0qS2tU4vW6";
  const key = (edge) => `-----${edge} RSA PRIVATE KEY-----\n`;
  box.put("config", "");
  box.sh("git init -q; git add -A; git commit -qm one");
  box.put("config", `token = ${token}\n${key("BEGIN")}${row}\n${key("END")}`);
  const reply = await save(await box.open(), { description: `use ${token}`, relevant_file_globs: ["config"] });
  const text = box.get(ok(reply).field("saved"));
  expect(text).toContain("+token = [REDACTED:");
  expect(text).not.toContain(token);
  expect(text).not.toContain(row);
});

test("under --allow-path, files outside are left out", async () => {
  const box = makeBox();
  box.put("../home/private", "x\n");
  box.put("inside", "x\n");
  box.sh("ln -s ~/private link");
  const chat = await box.open({}, ["--allow-path", box.ws]);
  const reply = await save(chat, { relevant_file_globs: ["*", "~/priv*"] });
  expect(copied(box, reply)).toEqual(["inside"]);
  expect(reply.text).toContain("may not read");
  refused(await save(chat, { project_root_path: box.home }), /may not be read/);
});

test("the KnowledgeTransfer prompt names ContextSave's fields", async () => {
  const { client } = await makeBox().serve();
  const { messages } = await client.getPrompt({ name: "KnowledgeTransfer" });
  for (const word of ["ContextSave", "description", "relevant_file_globs"])
    expect(messages[0].content.text).toContain(word);
});
