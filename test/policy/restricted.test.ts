// Ordinary work in the restricted modes, what they keep from running later, and the operator's --hide and --no-network.
import { expect, test } from "bun:test";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { settingRuns } from "../../src/policy/run-later.ts";
import { executable, makeBox } from "../support/box.ts";
import { ok, refused, testWith } from "../support/checks.ts";

const WRITER = { mode_name: "code_writer" };
const onLinux = (...programs) => (process.platform === "linux" ? testWith(...programs) : test.skip);
const REPOSITORY = "git init -q; echo 1 >f; git add f; git commit -qm one";

async function outputOf(chat, command) {
  const reply = ok(await chat.run(command));
  expect(reply.field("exit code"), reply.text).toBe("0");
  return reply.output;
}

onLinux("gcc", "java")("code_writer: C's and Java's temp files work", async () => {
  const box = makeBox();
  box.put("t.c", '#include <stdio.h>\nint main(void) { puts(tmpfile() ? "made" : "refused"); }\n');
  box.put(
    "T.java",
    'class T { public static void main(String[] a) throws Exception { System.out.println(java.io.File.createTempFile("belay", null).delete()); } }',
  );
  // A copy of Belay that lies in /tmp is guarded there, which closes /tmp itself.
  copyFileSync(executable, box.path("../belay"));
  const chat = await box.open(WRITER, [], { argv: [box.path("../belay")] });
  expect(await outputOf(chat, "gcc t.c -o t && ./t && java T.java")).toBe("made\ntrue");
});

onLinux("gpg", "git")("code_writer: a signed commit works, and the keys cannot be changed", async () => {
  const box = makeBox();
  box.sh(
    `${REPOSITORY}; gpg -q --batch --passphrase '' --quick-gen-key 't <t@example.com>' ed25519; gpgconf --kill all`,
  );
  const chat = await box.open(WRITER);
  await outputOf(chat, "git commit -qS --allow-empty -m two");
  expect(box.sh("git log -1 --format=%G?")).toBe("G\n");
  expect((await chat.run(`touch ${box.home}/.gnupg/gpg.conf`)).text).toMatch(/sandbox of code_writer/);
});

onLinux("git")(
  "code_writer: git commits in a worktree, but a .git that is pointed elsewhere opens nothing",
  async () => {
    const box = makeBox();
    box.sh(`cd ${box.home}; mkdir main; cd main; ${REPOSITORY}; git worktree add -q ${box.ws}`);
    await outputOf(await box.open(WRITER), "echo 2 >f; git commit -qam two");
    box.put(".git", `gitdir: ${box.home}/main/.git\n`);
    await (await box.open(WRITER)).run(`touch ${box.home}/main/.git/planted`);
    expect(box.has("../home/main/.git/planted")).toBe(false);
  },
);

onLinux("git")("architect: git clones into the temp folder, and still no mode or time changes", async () => {
  const box = makeBox();
  box.sh(`${REPOSITORY}; chmod 600 f`);
  const before = box.sh("stat -c '%a %y' f");
  const chat = await box.open({ mode_name: "architect" });
  expect(await outputOf(chat, 'git clone -q . "$TMPDIR/copy" && cat "$TMPDIR/copy/f"')).toBe("1");
  expect((await chat.run("chmod 644 f; touch -d 2001-01-01 f; chmod +x f")).text).toMatch(/sandbox of architect/);
  expect(box.sh("stat -c '%a %y' f")).toBe(before);
});

onLinux("git")("code_writer: hooks, git's config and MCP configs are refused, or reverted and reported", async () => {
  const box = makeBox();
  box.sh(REPOSITORY);
  box.put(".mcp.json", "{}");
  box.put(".vscode/settings.json", "{}");
  const chat = await box.open(WRITER);
  for (const file_path of [".git/hooks/pre-commit", ".vscode/mcp.json"]) {
    refused(await chat.edit({ file_path, content: "x" }), /outside the sandbox/);
    refused(await chat.run(`echo x >${file_path}`), /outside the sandbox/);
  }
  const state = () => box.sh("cat .git/config .mcp.json; ls .git/hooks/ .cursor/ 2>&1; readlink .git/hooks");
  await outputOf(chat, "git config pull.rebase true; git remote add up https://example.com/a");
  const before = state();
  expect(before).toContain("rebase = true");
  for (const command of [
    "echo cp f .git/hooks/post-checkout >run.sh; sh run.sh",
    "git config core.fsmonitor ./f",
    "git config alias.st '!sh f'",
    "echo cp f .mcp.json >run.sh; sh run.sh",
    "mkdir real; cp f real/mcp.json; ln -s real .cursor",
  ]) {
    expect((await chat.run(command)).text, command).toMatch(/was reverted/);
    expect(state(), command).toBe(before);
  }
});

test("a git setting that names a program is told from one that does not", () => {
  const runs = (line) => settingRuns(...line.split("="));
  const programs = [
    "core.hookspath=h",
    "filter.x.clean=a",
    "credential.helper=a",
    "include.path=a",
    "remote.a.url=ext::sh",
  ];
  const plain = ["user.name=a", "branch.main.remote=origin", "remote.a.url=https://a", "core.filemode=true"];
  expect([...programs, ...plain].filter(runs)).toEqual(programs);
});

onLinux()("a restricted mode is not lifted by writes or unprotected", async () => {
  const box = makeBox();
  const chat = await box.open(WRITER);
  refused(await chat.run("true", { writes: [`${box.home}/a`] }), /cannot open/);
  refused(await chat.run("true", { unprotected: true }), /does not lift/);
});

onLinux()("the server's tokens are erased from its own environment", async () => {
  const box = makeBox();
  const token = "made-up-token-".repeat(4);
  const chat = await box.open({}, [], { env: { ...box.env, BELAY_TOKEN: token } });
  await outputOf(chat, "true");
  expect(readFileSync(`/proc/${chat.pid}/environ`, "latin1")).toMatch(/BELAY_TOKEN=x+\0/);
});

onLinux("git")("--hide keeps a file from every tool, under every name", async () => {
  const box = makeBox();
  const [pay, diary] = ["def salary_of_the_board(): return 987654", "dear diary 135790"];
  box.put("private/pay.py", "pass\n");
  box.sh(`${REPOSITORY}; git add .; git commit -qm two; ln -s private/pay.py door.py`);
  box.put("private/pay.py", `${pay}\n`);
  box.put("deep/er/id.pem", "first line of key 24680\n");
  box.put("../home/notes/diary.txt", `${diary}\n`);
  const chat = await box.open({}, ["--hide", "private/**,*.pem", "--hide", "~/notes", "--no-redact"]);
  refused(await chat.read("private/pay.py", "door.py", "~/notes/diary.txt", "deep/er/id.pem"), /hidden/);
  refused(await chat.edit({ file_path: "private/pay.py", search: "987654", replace: "1" }), /hidden/);
  const saved = ok(await chat.call("ContextSave", { id: "t", description: "d", relevant_file_globs: ["**"] }));
  const texts = [
    readFileSync(saved.field("saved"), "utf8"),
    (await chat.call("CodeMap", {})).text,
    (await chat.call("CodeMap", { name: "salary_of_the_board" })).text.replace("salary_of_the_board", ""),
    (await chat.run("cat door.py deep/er/id.pem; git diff; grep -rn 987 .")).text,
    (await chat.run(`base64 ${box.home}/notes/diary.txt; cat ${box.home}/notes/diary.txt`)).text,
  ];
  for (const text of texts) expect(text).not.toMatch(/987654|24680|135790|salary_of/);
  expect(texts.at(-1)).toMatch(/operator has hidden/);
  expect(await outputOf(chat, "echo new >made; mkdir d; mv made d; cat d/made")).toBe("new");
});

onLinux("sed")("a new file beside a hidden one is closed to the shell, and the reply gives that cause", async () => {
  const box = makeBox();
  box.put("../home/notes/diary.txt", "private");
  const [settings, old] = [box.put("../home/.zshrc", "a\n"), box.put("../home/old.txt", "old")];
  const chat = await box.open({}, ["--hide", "~/notes"]);
  const { text } = await chat.run(`sed -i s/a/b/ ${settings}`);
  expect(text).toMatch(/cannot read new files there. Use ReadFiles and EditFiles/);
  expect(text).not.toMatch(/safety net/);
  ok(await chat.edit({ file_path: settings, search: "a", replace: "b" }));
  expect((await chat.run(`cat ${settings}`)).text).toMatch(/cannot read new files there/);
  expect((await chat.run(`bash ${box.put("remove.sh", `rm ${old}`)}`)).text).toMatch(/safety net stops/);
});

onLinux("curl")("--no-network holds in every kind of shell, and the reply says so", async () => {
  let reached = 0;
  using server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response(String(++reached)) });
  const box = makeBox();
  const command = `curl -sS http://127.0.0.1:${server.port}/`;
  expect(await outputOf(await box.open(), command)).toBe("1");
  const chat = await box.open({}, ["--no-network", "--unprotected"]);
  for (const args of [{}, { is_background: true }, { unprotected: true }]) {
    expect((await chat.run(command, args)).text).toMatch(/no network/);
  }
  expect(reached).toBe(1);
});

onLinux()("WINX_SANDBOX hides the home folder and limits writing, with its path lists", async () => {
  const box = makeBox();
  for (const name of ["secret/a", "shown/a", "open/a", "project/a"]) box.put(`../home/${name}`, `${name}\n`);
  const lists = { WINX_SANDBOX_RO_PATHS: join(box.home, "shown"), WINX_SANDBOX_RW_PATHS: join(box.home, "open") };
  const project = join(box.home, "project");
  const options = { cwd: project, env: { ...box.env, WINX_SANDBOX: "1", ...lists } };
  const chat = await box.open({ any_workspace_path: project }, [], options);
  refused(await chat.read("~/secret/a"), /hidden/);
  ok(await chat.read("~/shown/a"));
  const script = "for d in secret shown open project; do cat ../$d/a; touch ../$d/b; done 2>/dev/null; ls ../*/b";
  expect(await outputOf(chat, script)).toMatch(/^shown\/a\nopen\/a\nproject\/a\n..\/open\/b\s+..\/project\/b$/);

  box.sh(`git init -q ${project}`);
  expect(ok(await chat.initialize({ any_workspace_path: project })).text).toMatch(/untracked|\?\? a/);
});
