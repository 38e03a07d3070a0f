// What the subcommands show when a model runs them in its shell.
import { expect, test } from "bun:test";
import { freshToken, privateFile, serveHttp } from "../http/remote.ts";
import { makeBox } from "../support/box.ts";
import { ok, refused, until } from "../support/checks.ts";
import { replace, run } from "./support.ts";

test("under --hide, no subcommand shows what a hidden file held earlier", async () => {
  const box = makeBox();
  box.put("private/plan.txt", "the earlier plan\n");
  const id = await replace(await box.open(), "private/plan.txt", "the earlier plan", "the present plan");
  const chat = await box.open({}, ["--hide", "private"]);
  for (const command of ["diff", "log --full", `undo ${id} --diff`, `undo ${id}`, "ui"]) {
    expect((await chat.run(`belay ${command}`)).output, command).toMatch(/^belay: Some files are kept.*Review/);
  }
  expect(box.get("private/plan.txt")).toBe("the present plan\n");
  expect((await box.cli("diff")).stdout).toContain("-the earlier plan");
});

test("a shell sees and undoes only its own principal's work, and can neither reveal nor forget", async () => {
  const box = makeBox();
  box.put("theirs.txt", "one\n");
  const local = await box.open();
  const theirs = await run(local, "echo two >theirs.txt");
  ok(await local.call("ContextSave", { id: "theirs", description: "theirs", relevant_file_globs: [] }));
  const token = freshToken();
  const server = await serveHttp(box, ["--token-file", privateFile(box, "token", token)], { token });
  const chat = await server.open();
  const own = await run(chat, "echo mine >mine.txt");
  const output = async (command) => (await chat.run(`belay ${command}`)).output;
  for (const command of ["diff", "log --json", "undo", "undo --diff", "list", "tasks"]) {
    const text = await output(command);
    expect(text).not.toMatch(new RegExp(`theirs|${local.thread}`));
    expect(text, command).toMatch(new RegExp(`mine|${chat.thread}|No saved tasks`));
  }
  expect(await output(`diff --thread ${local.thread}`)).not.toContain("+two");
  for (const flag of ["--diff", ""]) expect(await output(`undo ${theirs} ${flag}`)).toContain("There is no change");
  expect(await output(`undo ${own} --diff --reveal`)).toContain("does not work from a Belay shell");
  expect(await output(`undo --forget ${own}`)).toContain("does not work from a Belay shell");
  expect(await output(`kill ${local.thread}`)).toContain("has no live shell");
  expect((await box.cli("list")).stdout).toContain(local.thread);
  const sibling = await server.open();
  ok(await sibling.run("true"));
  expect(await output(`kill ${sibling.thread}`)).toContain("Ended the shells");

  await chat.run(`belay ui >${box.dir}/address`, { is_background: true, wait_for_seconds: 0 });
  await until("the page", () => box.has("../address") && box.get("../address").includes("only shows"));
  const [, origin, key] = /(http:\S+)\/#key=(\S+)/.exec(box.get("../address"));
  for (const call of ["projects", "timeline", "files"]) {
    const headers = { origin, authorization: `Bearer ${key}` };
    const answer = await (
      await fetch(`${origin}/api/${call}`, { method: "POST", headers, body: '{"argument":{}}' })
    ).text();
    expect(answer, call).toMatch(new RegExp(`mine|${chat.thread}`));
    expect(answer).not.toMatch(new RegExp(`theirs\\.txt"|"${local.thread}"`));
  }
  expect(await output(`undo ${own}`)).toStartWith("Undid");
});

test("a principal in a restricted mode cannot read what other threads have stored", async () => {
  const box = makeBox();
  const stored = box.put(`${(await (await box.open()).run("echo $BELAY_TEMP_DIR")).output.trim()}/note`, "theirs");
  const chat = await (await serveHttp(box, ["--mode", "architect"])).open();
  refused(await chat.read(stored), /other callers' work/);
  expect((await chat.run(`cat ${stored}`)).output).toMatch(/Permission denied|not permitted/);
  expect((await chat.run("belay log")).output).toMatch(/^belay: Some files are kept/);
});
