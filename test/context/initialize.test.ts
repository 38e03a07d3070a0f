import { expect, test } from "bun:test";
import { makeBox } from "../support/box.ts";
import { numbered, ok, refused, testWith } from "../support/checks.ts";

const withGit = testWith("git");
const COMMIT = "git init -q; git add -A; git commit -qm 'first words'";

async function opening(box, args = {}, flags = []) {
  return ok(await (await box.serve(flags)).initialize({ any_workspace_path: box.ws, ...args }));
}

withGit("the reply has the facts, the state of git and a tree without what is ignored", async () => {
  const box = makeBox();
  box.put(".gitignore", "junk/\n");
  box.put("../home/mine", "*.swp\n");
  box.sh("git config --global core.excludesFile '~/mine'");
  for (const name of ["src/engine.ts", "junk/hidden.ts", "a.swp"]) box.put(name, "one\n");
  box.sh(
    `${COMMIT}; git checkout -qb topic --track main; git commit -qm second --allow-empty; echo two >>src/engine.ts; touch 'new one'`,
  );
  const reply = await opening(box);
  expect(reply.field("workspace_root")).toBe(box.ws);
  expect(box.has(reply.field("temp_dir"))).toBe(true);
  expect(reply.field("mode")).toStartWith("wcgw");
  expect(reply.field("shell")).toBe("bash");
  expect(reply.field("git")).toMatch(/^branch topic \(main: 1 ahead\), last commit \w+ "second"$/);
  expect(reply.field("uncommitted")).toBe('M src/engine.ts, ?? "new one"');
  expect(reply.text).toEndWith('# Tree (3 files)\n./ .gitignore "new one"\nsrc/ engine.ts');
});

withGit("no commits, a detached HEAD, a conflict and a broken repository are each told", async () => {
  const box = makeBox();
  const chat = await box.serve();
  const git = async () => ok(await chat.initialize({ any_workspace_path: box.ws })).text;
  expect(await git()).toContain("git = not a repository");
  box.sh("git init -q");
  expect(await git()).toContain("git = branch main, no commits, clean");
  box.sh(`echo 0 >z; ${COMMIT}; git branch other; echo 1 >z; git commit -qam one; git checkout -q --detach other`);
  expect(await git()).toContain("git = detached HEAD");
  box.sh("echo 2 >z; git commit -qam two; git merge main; touch a; git add a");
  expect(await git()).toMatch(/merge in progress.*\nuncommitted = UU z, A a/);
  box.put(".git/index", "nonsense");
  expect(await git()).toMatch(/state unknown \(.*index/);
});

withGit("git writes nothing, and runs nothing that a repository's config names", async () => {
  const box = makeBox();
  box.put(".gitattributes", "* filter=Odd.name diff=odd\n");
  box.put("a.txt", "one\n");
  box.put("same.txt", "same\n");
  box.put("inner/b.txt", "one\n");
  box.put("inner/.gitattributes", "* filter=inner\n");
  const program = box.put("../program", `#!/bin/sh\ntouch ${box.dir}/ran\ncat\n`);
  box.sh(
    `chmod +x ${program}; (cd inner; ${COMMIT}); ${COMMIT} 2>/dev/null; echo two >a.txt; echo two >inner/b.txt; touch -t 200101010101 same.txt`,
  );
  const keys = ["core.fsmonitor", "filter.Odd.name.clean", "diff.external", "diff.odd.textconv", "core.pager"];
  box.sh(`${keys.map((key) => `git config ${key} ${program}; `).join("")} git config filter.Odd.name.required true
    git -C inner config filter.inner.clean ${program}; cp ${program} .git/hooks/post-index-change`);
  const disk = () => box.sh("find . -type f -exec cksum {} + | sort");
  const before = disk();
  const chat = await box.open();
  const saved = ok(await chat.call("ContextSave", { id: "t", description: "d" })).field("saved");
  ok(await chat.initialize({ task_id_to_resume: "t" }));
  expect(box.get(saved)).toContain("\n+two\n");
  expect(box.get(saved)).not.toContain("same.txt");
  expect(box.has("../ran")).toBe(false);
  expect(disk()).toBe(before);
  box.sh("git status </dev/null");
  expect(box.has("../ran")).toBe(true);
});

withGit("instructions come from the user's folders, then from the git root down, equal texts once", async () => {
  const box = makeBox();
  const rules = [
    "../home/.wcgw/CLAUDE.md",
    "../home/.winx/AGENTS.md",
    "../home/.config/belay/AGENTS.md",
    "AGENTS.md",
    "a/CLAUDE.md",
    "a/b/AGENTS.md",
  ];
  for (const [index, path] of rules.entries()) box.put(path, `rule ${index}\nmore\n`);
  box.put("CLAUDE.md", "\uFEFFrule 3\r\nmore");
  box.put("a/b/CLAUDE.md", Buffer.from("\uFEFFrule 6\r\n", "utf16le"));
  for (const path of ["../AGENTS.md", "a/b/c/AGENTS.md", "beside/AGENTS.md"]) box.put(path, "rule 9\n");
  box.sh("git init -q; mkfifo a/AGENTS.md");
  box.env.WCGW_SERVER_INSTRUCTIONS = "the operator's word";
  const { text } = await opening(box, { any_workspace_path: box.path("a/b") });
  expect(text.match(/(?<=rule )\d/g).join("")).toBe("0123456");
  expect(text).toContain("the operator's word");
  expect(text).toContain(`Not readable as instructions: ${box.path("a/AGENTS.md")}.`);
});

test("long instructions and files share the budget, and each cut names the call for the rest", async () => {
  const box = makeBox();
  box.put(
    "AGENTS.md",
    numbered(5000, (line) => `long rule ${line}`),
  );
  box.put("CLAUDE.md", "short rule\n");
  box.put(
    "big.txt",
    numbered(5000, (line) => `row ${line}`),
  );
  const chat = await box.serve(["--max-tokens", "1500"]);
  const { text } = ok(await chat.initialize({ any_workspace_path: box.ws, initial_files_to_read: ["big.txt"] }));
  for (const part of ["short rule", "row 20\n", "big.txt:"]) expect(text).toContain(part);
  expect(text).not.toContain("characters left out");
  const [, last, rest] = /long rule (\d+)\n\[Cut here.*"(.*)"\]/.exec(text);
  expect(rest).toBe(`AGENTS.md:${Number(last) + 1}-`);
});

test("the files asked for count as read, and a missing one fails nothing", async () => {
  const box = makeBox();
  box.put("a.txt", "old words\n");
  const chat = await box.serve();
  const { text } = ok(await chat.initialize({ any_workspace_path: box.ws, initial_files_to_read: ["a.txt", "b.txt"] }));
  expect(text).toMatch(/1 old words[\s\S]*b\.txt does not exist/);
  ok(await chat.edit({ file_path: "a.txt", content: "new words\n", mode: "replace" }));
});

test("a workspace may be a file, a link, a URI or a relative path, or be left out", async () => {
  const box = makeBox();
  box.put("a b/notes.txt", "inside\n");
  box.sh("ln -s '../ws/a b' ~/link");
  const chat = await box.serve();
  for (const path of [box.path("a b/notes.txt"), "~/link", `file://${box.ws}/a%20b`, "a b/"]) {
    const reply = ok(await chat.initialize({ any_workspace_path: path }));
    expect(reply.field("workspace_root")).toBe(box.path("a b"));
    expect(reply.text.includes("1 inside")).toBe(path.endsWith(".txt"));
  }
  expect(ok(await chat.initialize({ any_workspace_path: "" })).field("workspace_root")).toBe(box.ws);
});

test("a missing folder is made only if its parent exists and the mode may write", async () => {
  const box = makeBox();
  box.sh("ln -s loop loop");
  const chat = await box.serve();
  refused(await chat.initialize({ any_workspace_path: box.path("a/b") }), /parent/);
  refused(await chat.initialize({ any_workspace_path: box.path("a"), mode_name: "architect" }), /architect/);
  refused(await chat.initialize({ any_workspace_path: box.path("a"), task_id_to_resume: "none" }), /no saved task/);
  refused(await chat.initialize({ any_workspace_path: box.path("loop") }), /loop of symlinks/);
  expect(box.has("a")).toBe(false);
  expect(ok(await chat.initialize({ any_workspace_path: box.path("a") })).text).toContain("was made");
  expect(box.has("a")).toBe(true);
});

test("limits are taken from code_writer_config, and without a mode's name", async () => {
  const box = makeBox();
  const nested = {
    mode_name: "code_writer",
    allowed_globs: [],
    code_writer_config: '{"allowed_globs": ["src/**"], "allowed_commands": "all"}',
  };
  for (const args of [nested, { allowed_globs: "src/**" }]) {
    const chat = await box.open(args);
    ok(await chat.edit({ file_path: `src/${chat.thread}`, content: "x" }));
    refused(await chat.edit({ file_path: "b", content: "x" }), /src\/\*\*/);
  }
});

test("a huge folder gets a short reply that says what is left out", async () => {
  const box = makeBox();
  box.sh(
    "for a in $(seq 40); do mkdir -p part$a/deep; (cd part$a/deep; seq -f file%g.c 800 | xargs touch); done; mkfifo pipe; ln -s . loop",
  );
  const { text } = await opening(box);
  expect(text).toMatch(/# Tree \(too large to list whole.*1 special file skipped\)/);
  expect(text.length).toBeLessThan(4000);
});

test("under --allow-path, instructions cannot link to a file outside", async () => {
  const box = makeBox();
  box.put("../home/private", "private words\n");
  box.sh("ln -s ~/private AGENTS.md");
  expect((await opening(box)).text).toContain("private words");
  expect((await opening(box, {}, ["--allow-path", box.ws])).text).not.toContain("private words");
});

withGit("in a folder of a repository, git's state is that folder's", async () => {
  const box = makeBox();
  for (const name of ["part/a", "beside"]) box.put(name, "");
  box.sh(`${COMMIT}; echo x | tee part/a beside; mkdir fresh; touch fresh/b; git worktree add -q ../tree`);
  const at = (path) => opening(box, { any_workspace_path: box.path(path) });
  const reply = await at("part");
  expect(reply.field("git")).toContain(`root ${box.ws},`);
  expect(reply.field("uncommitted")).toBe("M a");
  expect((await at("fresh")).field("uncommitted")).toBe("?? ./");
  expect((await at("../tree")).field("git")).toMatch(/^branch tree, .*clean$/);
});

withGit("a git that lies in the project is not run, though PATH leads there", async () => {
  const box = makeBox();
  box.put(".venv/bin/git", `#!/bin/sh\ntouch ${box.dir}/ran\n`);
  box.sh(`chmod +x .venv/bin/git; ${COMMIT}`);
  const chat = await box.serve(["--no-checkpoints"], {
    env: { ...box.env, PATH: `${box.ws}/.venv/bin:${box.env.PATH}` },
  });
  expect(ok(await chat.initialize({ any_workspace_path: box.ws })).field("git")).toStartWith("branch main");
  expect(box.has("../ran")).toBe(false);
});
