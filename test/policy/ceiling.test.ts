import { expect, test } from "bun:test";
import { checkGlob, matchesGlobs } from "../../src/policy/globs.ts";
import { writeObjection } from "../../src/policy/path-rules.ts";
import { principalFrom, principalOf } from "../../src/policy/principal.ts";
import { allowedTools } from "../../src/tools/registry.ts";
import { executable, makeBox } from "../support/box.ts";
import { ok, refused } from "../support/checks.ts";
import { permissionsIn } from "../support/permissions.ts";

const writer = (allowed_globs, allowed_commands) => ({ mode_name: "code_writer", allowed_globs, allowed_commands });
const write = (chat, file_path) => chat.edit({ file_path, mode: "replace", content: "x\n" });

test("globs mean what people mean by them", () => {
  const paths = ["a.ts", ".env", "src/a.ts", "src/.hidden/b.md", "src2/a.ts", "app/[id]/page.ts", "../out/a.ts"];
  const matching = (...globs) =>
    paths.filter((path) => matchesGlobs(globs, "/w[1]", `/w[1]/${path}`.replace("/w[1]/..", "")));
  for (const glob of ["src/**", "./src/**", "src", "src/", "/w[1]/src/**"]) {
    expect(matching(glob)).toEqual(["src/a.ts", "src/.hidden/b.md"]);
  }
  expect(matching("*.{ts,js}", "src/*")).toEqual(["a.ts", "src/a.ts"]);
  expect(matching("**")).toEqual(paths.slice(0, -1));
  expect(matching("app/[id]/**", "/out/*.ts")).toEqual(["app/[id]/page.ts", "../out/a.ts"]);
  expect(matching("src/**", "!**/*.md")).toEqual(["src/a.ts"]);
  for (const glob of ["", "src/[a", "src/{a,b", "a}{", "../x", "a\\"]) expect(() => checkGlob(glob)).toThrow(/broken/);
});

test("bad mode fields are refused with what is allowed", async () => {
  const chat = await makeBox().serve();
  refused(await chat.initialize({ mode_name: "boss" }), /architect/);
  refused(await chat.initialize(writer([], ["all"])), /allowed_globs is empty.*"all"/);
  refused(await chat.initialize(writer(["all"], [])), /allowed_commands is empty/);
  refused(await chat.initialize(writer(["src/[a"], ["all"])), /src\/\[a.*broken/);
  refused(await chat.initialize(writer(["all"], ["a && b"])), /a && b.*plain words/);
});

test("Initialize says how the mode is enforced, and which entries can run anything", async () => {
  const chat = await makeBox().serve();
  const { text } = ok(await chat.initialize(writer(["src/**"], ["ls", "bash", "python3 -m pytest", "git status"])));
  expect(text).toMatch(/mode = code_writer\n.*src\/\*\*.*Note that bash, python3 -m pytest can run anything.*sandbox/);
});

test("moves, deletes and undo obey the mode on resolved paths", async () => {
  const box = makeBox();
  for (const name of ["src/a", "other/b"]) box.put(name, "keep\n");
  box.sh("ln -s ../other/b src/link; ln -s ../other/new src/dangling; ln -s ../src/a other/link");
  const free = await box.open();
  const undo_id = ok(await write(free, "other/c")).field("undo_id");
  const chat = await box.open(writer(["src/**"]));
  await chat.read("src/a", "other/b", "src/link", "other/link");
  const before = box.sh("find . | sort; cat other/b");
  const edits = [
    { file_path: "src/a", mode: "move", to: "other/a" },
    { file_path: "other/b", mode: "move", to: "src/b" },
    { file_path: "other/b", mode: "delete" },
    { file_path: "other/link", mode: "delete" },
    { file_path: "src/link", content: "x" },
    { file_path: "src/dangling", content: "x" },
  ];
  for (const edit of edits) refused(await chat.edit({ file_path: "src/new", content: "x" }, edit), /src\/\*\*/);
  refused(await chat.call("EditFiles", { undo_id }), /src\/\*\*/);
  refused(await (await box.open({ mode_name: "architect" })).call("EditFiles", { undo_id }), /read-only/);
  expect(box.sh("find . | sort; cat other/b")).toBe(before);
  ok(await chat.edit({ file_path: "src/a", mode: "move", to: "src/moved" }));
});

test("Initialize narrows the ceiling and never widens it", async () => {
  const box = makeBox();
  box.sh("mkdir -p src/src docs ../elsewhere; ln -s ../elsewhere door");
  const chat = await box.open({ mode_name: "wcgw" }, [
    "--allow-glob",
    "src/**,*.{md,txt}",
    "--allow-command",
    "echo,git",
  ]);
  ok(await write(chat, "a.txt"));
  refused(await write(chat, "b"), /operator.*src\/\*\*/);
  ok(await chat.initialize({ type: "user_asked_mode_change", ...writer(["**", "/**"], ["git status", "touch"]) }));
  for (const path of ["b", "../elsewhere/b"]) refused(await write(chat, path), /operator/);
  for (const command of ["touch b", "echo", "git init"]) refused(await chat.run(command), /one of: git status\./);
  refused(await chat.initialize(writer(["all"], ["touch"])), /echo, git/);
  for (const type of ["first_call", "user_asked_change_workspace"]) {
    for (const path of [box.dir, "door", "../new"]) {
      refused(await chat.initialize({ type, any_workspace_path: box.path(path) }), /only inside/);
    }
  }
  refused(await chat.initialize({ any_workspace_path: box.path("new") }), /does not exist.*operator/);
  ok(await chat.initialize({ any_workspace_path: box.path("docs") }));
  for (const path of ["src/b", "b.txt"]) refused(await write(chat, path), /operator/);
  ok(await chat.initialize({ any_workspace_path: box.path("src") }));
  ok(await write(chat, "b"));
  expect(box.sh("cd ..; find ws elsewhere new -type f | sort")).toBe("ws/a.txt\nws/src/b\n");
});

test("neither a resumed task nor a wider server's thread widens it", async () => {
  const box = makeBox();
  box.sh("mkdir ../elsewhere");
  const wide = await box.open();
  ok(await wide.call("ContextSave", { id: "task", description: "d", project_root_path: box.ws }));
  const job = ok(await wide.run("bash --norc", { is_background: true, wait_for_seconds: 1 })).field("bg_command_id");
  await wide.run("true");
  const far = await box.open({ any_workspace_path: box.path("../elsewhere") });
  const narrow = await box.serve(["--mode", "architect"]);
  narrow.thread = wide.thread;
  await narrow.shell({ bg_command_id: job, send_text: "touch typed", wait_for_seconds: 1 });
  await narrow.run("touch made");
  refused(await write(narrow, "written"), /read-only/);
  refused(await narrow.run("ls", { thread_id: far.thread }), /only inside.*Initialize/);
  expect(ok(await narrow.initialize({ task_id_to_resume: "task" })).field("mode")).toBe("architect");
  await narrow.run("touch resumed");
  expect(box.sh("ls")).toBe("");
});

test("--allow-path confines reads as well", async () => {
  const box = makeBox();
  for (const name of ["a.ts", "../open/a.ts", "../shut/a.ts"]) box.put(name, `function in_${name.length}() {}\n`);
  box.put("../shut/a.ts", "function unseen() {}\n");
  box.sh("ln -s ../shut door; ln -s ../shut/a.ts link.ts");
  const chat = await box.open({}, [], { env: { ...box.env, WINX_ALLOW_PATHS: box.path("../open") } });
  expect(ok(await chat.read("a.ts", "../open/a.ts")).text).toMatch(/in_4.*in_12/s);
  ok(await write(chat, "../open/b"));
  for (const path of ["../shut/a.ts", "door/a.ts", "link.ts"]) {
    refused(await chat.read(path), /operator keeps/);
    refused(await chat.call("CodeMap", { operation: "outline", path }), /operator keeps/);
    refused(await chat.call("ReadImage", { file_path: path }), /operator keeps/);
  }
  refused(await write(chat, "door/b"), /operator keeps/);
  refused(await chat.initialize({ any_workspace_path: box.path("../shut") }), /only inside/);
  expect((await chat.call("CodeMap", { operation: "outline" })).text).not.toContain("unseen");
  const globs = ["**", "door/*", box.path("../shut/*")];
  const saved = ok(await chat.call("ContextSave", { id: "t", description: "d", relevant_file_globs: globs }));
  expect(box.get(saved.field("saved"))).not.toContain("unseen");
});

test("a restriction that cannot be honoured stops the start", () => {
  const box = makeBox();
  const cases = [
    [["--mode", "boss"], {}, /wcgw, architect, code_writer/],
    [["--mode", "wcgw", "--allow-glob", "a"], {}, /code_writer only/],
    [["--allow-glob", "{a"], {}, /broken/],
    [["--allow-command", ""], {}, /cannot be an allowed command/],
    [["--allow-path", "nowhere"], {}, /does not exist/],
    [["--allow-tool", "Nothing"], {}, /BashCommand/],
    [["--tool-profile", "tiny"], {}, /read-only/],
    [["--confirm=some"], {}, /"all"/],
    [[], { BELAY_MODE: "boss" }, /architect/],
    [["--hide", "!a"], {}, /cannot be hidden/],
  ];
  for (const [flags, env, message] of cases) {
    const { exitCode, stderr } = Bun.spawnSync([executable, ...flags], { cwd: box.ws, env: { ...box.env, ...env } });
    expect([exitCode, stderr.toString()]).toEqual([1, expect.stringMatching(message)]);
  }
});

test("Winx's tool profiles are honoured, for wcgw's editors too", async () => {
  const chat = await makeBox().open({}, ["--tool-profile", "read-only"]);
  const { tools } = await chat.client.listTools();
  expect(tools.map(({ name }) => name).sort()).toEqual([
    "CodeMap",
    "Initialize",
    "ReadFiles",
    "ReadImage",
    "Review",
    "Search",
  ]);
  refused(await chat.call("WriteIfEmpty", { file_path: "a", file_content: "" }), /does not allow/);
});

test("a principal has no more than the operator", () => {
  const box = makeBox();
  const operator = principalOf({
    name: "local",
    allowed_globs: ["src/**"],
    allowed_commands: ["git"],
    tools: allowedTools(undefined, "coding"),
  });
  const entry = { name: "a", allowed_globs: ["**/*.md"], allowed_commands: ["git log", "rm"] };
  const { ceiling, tools } = principalFrom(
    { ...entry, tools: allowedTools(["ReadFiles", "ReadImage", "Search"]) },
    operator,
  );
  expect([tools.map(({ name }) => name), ceiling.mode.commands]).toEqual([["ReadFiles", "Search"], ["git log"]]);
  const permissions = permissionsIn(box, { name: "code_writer" }, { ceiling });
  const writable = (name) => !writeObjection(box.path(name), permissions);
  expect(["src/a.md", "src/a.ts", "a.md"].filter(writable)).toEqual(["src/a.md"]);
  expect(principalFrom({ name: "b", mode: "wcgw" }, operator).ceiling.mode).toEqual(operator.ceiling.mode);
  expect(() => principalFrom({ name: "c", allow_write: [box.home] }, operator)).toThrow(/--allow-write/);
});
