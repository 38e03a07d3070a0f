import { expect, test } from "bun:test";
import { freshToken, privateFile, serveHttp } from "../http/remote.ts";
import { makeBox } from "../support/box.ts";
import { numbered, ok, refused, testWith } from "../support/checks.ts";

async function saved(box, task = {}, args = {}) {
  const chat = await box.open(args);
  return ok(await chat.call("ContextSave", { id: "task", description: "# Goal\nfinish the cart", ...task })).field(
    "saved",
  );
}

const resume = async (box, args = {}, flags = []) =>
  (await box.serve(flags)).initialize({ task_id_to_resume: "task", ...args });
const changes = (reply) => /^Changed since: (.*)/m.exec(ok(reply).text)?.[1].split(", ").sort();
const foreign = (box, program, name, text) => box.put(`../home/.local/share/${program}/memory/${name}`, text);

test("the workspace and mode come back, unless another mode is asked for or the ceiling is lower", async () => {
  const box = makeBox();
  box.put("project/a", "");
  await saved(box, {}, { any_workspace_path: "project", mode_name: "code_writer", allowed_globs: ["src/**"] });
  const reply = ok(await resume(box, { mode_name: "wcgw", any_workspace_path: box.home }));
  expect(reply.field("workspace_root")).toBe(box.path("project"));
  expect(reply.text).toMatch(/mode = code_writer[\s\S]*src\/\*\*[\s\S]*not any_workspace_path[\s\S]*finish the cart/);
  expect(ok(await resume(box, { mode_name: "architect" })).field("mode")).toStartWith("architect");
  expect(ok(await resume(box, {}, ["--mode", "architect"])).field("mode")).toStartWith("architect");
});

test("files that changed, went or came are named, by their content", async () => {
  const box = makeBox();
  for (const name of ["edited.py", "gone.py", "touched.py", "read.txt"]) box.put(name, "one\n");
  await saved(box, { relevant_file_globs: ["*.py"] }, { initial_files_to_read: ["read.txt"] });
  expect(ok(await resume(box)).text).toContain("None of its files has changed");
  box.sh("echo two | tee edited.py read.txt; rm gone.py; touch -t 200101010101 touched.py; touch new.py");
  expect(changes(await resume(box))).toEqual(["edited.py", "gone.py (deleted)", "new.py (new)", "read.txt"]);
});

testWith("git")("in git any file counts, and committing what was saved is no change", async () => {
  const box = makeBox();
  for (const name of ["dirty", "reverted", "committed", "later", "quiet"]) box.put(name, "one\n");
  box.sh("git init -q; git add -A; git commit -qm one; echo two | tee dirty reverted; mkdir fresh; touch fresh/a");
  await saved(box);
  expect(ok(await resume(box)).text).toContain("No file has changed");
  box.sh("git checkout -q reverted; echo two >committed; git commit -qam two; echo two >later; touch fresh/b");
  expect(changes(await resume(box))).toEqual(["committed", "fresh/b", "later", "reverted"]);
});

test("a workspace that is gone is not made again, and one that moved can be named", async () => {
  const box = makeBox();
  box.put("old/a.py", "one\n");
  await saved(box, { project_root_path: "old", relevant_file_globs: ["a.py"] });
  box.sh("mv old new");
  expect(ok(await resume(box)).text).toMatch(/is gone.*any_workspace_path/);
  const reply = ok(await resume(box, { any_workspace_path: "new" }));
  expect([reply.field("workspace_root"), box.has("old")]).toEqual([box.path("new"), false]);
  expect(reply.text).toContain("None of its files has changed");
});

test.each([
  ["many lines", numbered(20_000, (count) => `word${count}.`), []],
  ["one line", numbered(20_000, (count) => `😀 word${count}.`).replaceAll("\n", " "), []],
  ["a confined reader", numbered(20_000, (count) => `word${count}.`), ["--allow-path", "."]],
])("a long task is saved whole, and its cut names the call that reads on: %s", async (_, description, flags) => {
  const box = makeBox();
  expect(box.get(await saved(box, { description }))).toContain(description);
  const chat = await box.serve(flags);
  const { text } = ok(await chat.initialize({ task_id_to_resume: "task" }));
  const [, shown, rest] = /(?:^|\n)((?:😀 )?word1\..*)\n\[Cut here.*"(.*)"\]$/s.exec(text);
  expect(description).toStartWith(shown);
  expect(shown.length).toBeGreaterThan(10_000);
  const next = description.slice(shown.length).trimStart().slice(0, 30).split("\n")[0];
  expect(
    /^\d+ +(.*)/m
      .exec(ok(await chat.read(rest)).text)[1]
      .replace(/^…/, "")
      .trimStart(),
  ).toStartWith(next);
});

test.each(["\r\n", "\r", "  \n"])("a task that a person amended and saved with a BOM and %j opens", async (end) => {
  const box = makeBox();
  const path = await saved(box);
  box.put(path, `\uFEFF${box.get(path).replace("the cart", "the till").replaceAll("\n", end)}`);
  expect(ok(await resume(box)).text).toMatch(/\n# Goal *\nfinish the till$/);
});

test("a damaged, newer or unknown task is refused with the next step", async () => {
  const box = makeBox();
  refused(await resume(box), /None has been saved/);
  const path = await saved(box);
  const whole = box.get(path);
  const chat = await box.serve();
  refused(await chat.initialize({ task_id_to_resume: "tusk" }), /task_id_to_resume: "task"/);
  for (const text of [
    "",
    "\0\0\0",
    whole.slice(0, -20),
    whole.replace('"wcgw"', '"other"'),
    whole.replace('root: "', "root: "),
  ]) {
    box.put(path, text);
    expect(refused(await chat.initialize({ task_id_to_resume: "task" }), /damaged.*ReadFiles/).text).toContain(path);
  }
  box.put(path, whole.replace("format 1", "format 2"));
  refused(await chat.initialize({ task_id_to_resume: "task" }), /newer Belay/);
});

test("wcgw's task opens with its quoted root, its mode and the files that changed", async () => {
  const box = makeBox();
  const root = box.path("it's here");
  box.put(`${root}/src/a.py`, "two\n");
  box.put(`${root}/src/b.py`, "one\n");
  foreign(
    box,
    "wcgw",
    "task.txt",
    `# PROJECT ROOT = '${box.ws}/it'"'"'s here'\nport the parser\n\n# Relevant file paths\n'src/*'\n\n# Relevant Files:\n`,
  );
  const read = { file_hash: Bun.SHA256.hash("one\n", "hex"), line_ranges_read: [[1, 1]], total_lines: 1 };
  const state = {
    mode: "code_writer",
    workspace_root: root,
    file_edit_mode: { allowed_globs: [`${root}/src/**`] },
    bash_command_mode: { bash_mode: "normal_mode", allowed_commands: "none" },
    whitelist_for_overwrite: { [`${root}/src/a.py`]: read, [`${root}/src/b.py`]: read },
  };
  foreign(box, "wcgw", "task_bash_state.json", JSON.stringify(state));
  const chat = await box.serve();
  const reply = await chat.initialize({ task_id_to_resume: "task" });
  expect(changes(reply)).toEqual(["src/a.py"]);
  expect(reply.field("workspace_root")).toBe(root);
  expect(reply.text).toContain("port the parser");
  ok(await chat.edit({ file_path: "src/c.py", content: "x = 1\n" }));
  refused(await chat.edit({ file_path: "c.py", content: "x = 1\n" }), /src/);
  refused(await chat.run("touch src/d"), /touch/);
});

test("Winx's task opens by the id that it was given, with the root from its state", async () => {
  const box = makeBox();
  box.put("project/a", "");
  const long = "a-long-id-".repeat(6);
  foreign(box, "winx", "fix_cache.txt", "tune the cache\n\nRelevant file globs: \n\nFile contents:\n\n");
  foreign(
    box,
    "winx",
    "fix_cache_bash_state.json",
    JSON.stringify({ mode: "architect", workspace_root: box.path("project") }),
  );
  foreign(box, "winx", `${long.slice(0, 45)}-4821.txt`, `Project root path: ${box.ws}\n\nthe long one\n`);
  foreign(box, "winx", `${long.slice(0, 45)}-4821_bash_state.json`, "{");
  const reply = ok(await resume(box, { task_id_to_resume: "fix/cache" }));
  expect(reply.field("workspace_root")).toBe(box.path("project"));
  expect(reply.text).toMatch(/mode = architect[\s\S]*tune the cache/);
  expect(ok(await resume(box, { task_id_to_resume: long })).text).toMatch(/mode is not restored[\s\S]*the long one/);
});

test("belay tasks lists every program's tasks, damaged ones too", async () => {
  const box = makeBox();
  expect((await box.cli("tasks")).stdout).toContain("No saved tasks");
  foreign(box, "wcgw", "old.txt", `# PROJECT ROOT = ${box.ws}\nport \x1b[2Jthe parser\n`);
  box.put("../home/.local/share/belay/tasks/broken.txt", "nonsense");
  const path = await saved(box, { id: "fix cart" });
  const { stdout } = await box.cli("tasks");
  expect(stdout).toMatch(/^fix cart .*\n {2}finish the cart\n[\s\S]*^old .*wcgw[\s\S]*^broken\n.*damaged/m);
  expect(stdout).not.toContain("\x1b");
  expect(JSON.parse((await box.cli("tasks", "--json")).stdout)[0]).toMatchObject({
    id: "fix cart",
    path,
    root: box.ws,
  });
});

test("an HTTP principal lists and resumes only its own tasks", async () => {
  const box = makeBox();
  await saved(box, { id: "on-stdio" });
  foreign(box, "winx", "of-winx.txt", "words\n");
  Object.assign(box.env, { ONE: freshToken(), TWO: freshToken() });
  const entry = (name, rest) => `[[principals]]\nname = "${name}"\ntoken_env = "${name}"\n${rest}\n`;
  const config = privateFile(box, "principals.toml", entry("ONE", "") + entry("TWO", 'tool_profile = "read-only"'));
  const server = await serveHttp(box, ["--principal-config", config]);
  const [one, two] = [await server.open({ secret: box.env.ONE }), await server.open({ secret: box.env.TWO })];
  ok(await one.call("ContextSave", { id: "mine", description: "d" }));
  ok(await one.initialize({ task_id_to_resume: "mine" }));
  refused(await one.initialize({ task_id_to_resume: "on-stdio" }), /task_id_to_resume: "mine", "of-winx"\.$/);
  for (const id of ["mine", "on-stdio", "of-winx"])
    refused(await two.initialize({ task_id_to_resume: id }), /None has been saved/);
  expect((await box.cli("tasks")).stdout).toMatch(/^mine .*principal http-one/m);
});
