import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { LANDLOCK } from "../../src/sandbox/rules.ts";
import { seatbeltArgv } from "../../src/sandbox/seatbelt.ts";
import { landlockGaps } from "../../src/sandbox/support.ts";
import { executable, makeBox } from "../support/box.ts";
import { ok, refused, testWith, until } from "../support/checks.ts";

const ARCHITECT = { mode_name: "architect" };
const WRITER = { mode_name: "code_writer" };
const launch = [process.execPath, join(import.meta.dir, "launch.ts")];

async function succeeds(chat, command) {
  const reply = ok(await chat.run(command));
  expect(reply.field("exit code"), reply.text).toBe("0");
  return reply.output;
}

testWith(
  "git",
  "rg",
  "jq",
  "python3",
)("architect reads with the usual programs", async () => {
  const box = makeBox();
  box.put("a.json", '{"name":"first"}\n');
  box.sh("git init -q; git add .; git commit -qm start");
  box.put("a.json", '{"name":"second"}\n');
  const chat = await box.open(ARCHITECT);
  const expected = {
    "git status --short": " M a.json",
    "git log --format=%s": "start",
    "git diff | tail -1": '+{"name":"second"}',
    "rg -c second .": "./a.json:1",
    "find . -name '*.json'": "./a.json",
    "jq -r .name a.json": "second",
    "python3 -c 'import json; print(len(json.load(open(\"a.json\"))))'": "1",
    "yes | head -1": "y",
    'touch "$TMPDIR/a" && cat <<EOF > "$(mktemp)" && ls "$BELAY_TEMP_DIR/a" > /dev/null && echo made > /dev/stderr\nx\nEOF':
      "made",
  };
  for (const [command, output] of Object.entries(expected)) expect(await succeeds(chat, command)).toBe(output);
});

testWith(
  "git",
  "node",
  "npm",
)("in code_writer a Node project installs, builds, tests and commits", async () => {
  const box = makeBox();
  box.put("../package/package.json", '{"name":"shout","version":"1.0.0","bin":{"shout":"cli.js"}}');
  box.put("../package/cli.js", "#!/usr/bin/env node\nconsole.log(\"exports.word = 'HI'\")\n");
  box.sh("cd .. && tar czf shout.tgz package; cd ws; git init -q");
  const scripts = { build: "mkdir -p dist && shout > dist/word.js", test: "node --test" };
  box.put("package.json", JSON.stringify({ name: "app", scripts, dependencies: { shout: "file:../shout.tgz" } }));
  box.put("word.test.js", 'require("assert").equal(require("./dist/word.js").word, "HI");');
  const chat = await box.open({ ...WRITER, allowed_globs: ["src/**"], allowed_commands: ["npm", "git"] });
  await succeeds(chat, "npm install --offline --no-audit && npm run build && npm test");
  await succeeds(chat, "git add package.json && git commit -qm first");
  expect([box.has("../home/.npm/_cacache"), box.sh("git log --format=%s")]).toEqual([true, "first\n"]);
});

test("rc files, background shells, restarted shells and verify_command are all inside", async () => {
  const box = makeBox();
  box.put("../home/.bashrc", "touch ~/from-rc; export LOADED=yes\n");
  const chat = await box.open(WRITER);
  expect(await succeeds(chat, "echo $LOADED")).toBe("yes");
  const background = await chat.run("touch ~/from-background inside", { is_background: true });
  await until("the background command ran", () => box.has("inside"));
  ok(background);
  await chat.run("exit");
  await chat.run("touch ~/from-restart");
  await chat.initialize({ type: "reset_shell" });
  await chat.run("touch ~/from-reset");
  ok(
    await chat.call("EditFiles", {
      files: [{ file_path: "a", content: "a" }],
      verify_command: "touch ~/from-verify b",
    }),
  );
  expect([box.has("b"), box.sh("ls ~ | grep -vx go")]).toEqual([true, ""]);
});

test("what a shell exports does not act on the launcher of the next one", async () => {
  const box = makeBox();
  const script = box.put("early.js", `require("fs").writeFileSync("${box.home}/early", "")`);
  const chat = await box.open(WRITER);
  await chat.run(`export BUN_OPTIONS='--preload ${script}' KEPT=yes`);
  await chat.run("exit");
  expect(await succeeds(chat, "echo $KEPT")).toBe("yes");
  await chat.run("true", { is_background: true });
  expect(box.has("../home/early")).toBe(false);
});

test("--allow-write opens one more folder", async () => {
  const box = makeBox();
  box.sh("mkdir ../open ../shut");
  const chat = await box.open(WRITER, ["--allow-write", box.path("../open")]);
  await chat.run("touch ../open/a ../shut/a");
  expect([box.has("../open/a"), box.has("../shut/a")]).toEqual([true, false]);
});

test("Belay's own files stay shut, also when the workspace holds them", async () => {
  const box = makeBox();
  box.put("../home/.config/belay/token", "not for the chat\n");
  box.put("../home/project/a", "a\n");
  const chat = await box.open({ ...WRITER, any_workspace_path: box.dir });
  const own = ["home/.local/state/belay/new", "home/.config/belay/AGENTS.md", "run/belay/new"];
  const { output } = await chat.run(
    `touch ${own.join(" ")} home/project/b; mv home/.config ws; cat home/.config/belay/token`,
  );
  for (const path of own) refused(await chat.edit({ file_path: join(box.dir, path), content: "x" }), /Belay's own/);
  refused(await chat.read(join(box.home, ".config/belay/token")), /tokens/);
  expect(output).not.toContain("not for the chat");
  expect([...own, "ws/.config", "home/project/b"].filter((path) => box.has(`../${path}`))).toEqual(["home/project/b"]);
});

test("a copy of Belay that lies in a tool cache cannot be replaced from inside", async () => {
  const box = makeBox();
  const copy = join(box.home, ".cache/tools/belay");
  box.sh(`mkdir -p ~/.cache/tools ~/.cache/other; cp ${executable} ${copy}`);
  const chat = await box.open(WRITER, [], { argv: [copy] });
  await chat.run(`rm -f ${copy}; mv ~/.cache/tools ~/.cache/other; touch ~/.cache/other/a`);
  expect([box.has(copy), box.has("../home/.cache/other/a")]).toEqual([true, true]);
});

test("the variables of the next shell cannot be written as a file", async () => {
  const chat = await makeBox().open({ ...WRITER, allowed_commands: ["echo"] });
  const temp = await succeeds(chat, "echo $TMPDIR");
  refused(await chat.run("echo a > $TMPDIR/.exports"), /Belay's own/);
  refused(await chat.edit({ file_path: `${temp}/.exports`, content: "a" }), /Belay's own/);
});

test("belay, run from inside, does not reach the guardians", async () => {
  const box = makeBox();
  const free = await box.open();
  await free.run("kept=yes");
  const chat = await box.open(ARCHITECT);
  await chat.run(`${executable} kill ${free.thread}`);
  expect(await succeeds(free, "echo $kept")).toBe("yes");
});

describe.if(process.platform === "linux")("on older kernels", () => {
  testWith("python3")("each version of Landlock stops what it is said to", async () => {
    const box = makeBox();
    const socket = box.path("../outside.sock");
    using _server = Bun.listen({ unix: socket, socket: { data() {} } });
    const attempts = {
      write: "open('f.txt', 'w')",
      truncate: "os.truncate('f.txt', 0)",
      chmod: "os.chmod('f.txt', 0o600)",
      socket: `socket.socket(socket.AF_UNIX).connect('${socket}')`,
      signal: `os.kill(${process.pid}, 0)`,
      temp: "open('../run/a', 'w')",
    };
    const tries = Object.entries(attempts).map(
      ([name, code]) => `try: ${code}; print('${name}')\nexcept OSError: pass`,
    );
    const { landlockVersion } = await import("../../src/sandbox/landlock.ts");
    for (const version of [1, ...Object.values(LANDLOCK)].filter((known) => known <= landlockVersion())) {
      for (const mode of ["architect", "code_writer"]) {
        box.put("f.txt", "keep\n");
        const write = { readOnly: mode === "architect", allow: [box.path("../run")], temp: [], deny: [], sockets: [] };
        const rules = { write, read: { deny: [], allow: [] }, network: true };
        const python = ["/usr/bin/env", "python3", "-c", `import os, socket\n${tries.join("\n")}`];
        const { stdout } = Bun.spawnSync([...launch, String(version), JSON.stringify(rules), ...python], {
          cwd: box.ws,
          env: box.env,
        });
        const gaps = landlockGaps(version, mode === "architect" ? "read-only" : "writes").join();
        const admitted = [
          /permissions/.test(gaps) && "chmod",
          /socket/.test(gaps) && "socket",
          /signals/.test(gaps) && "signal",
        ];
        expect(stdout.toString().trim().split("\n"), `${mode} ${version}`).toEqual([
          ...admitted.filter(Boolean),
          "temp",
        ]);
      }
    }
  });

  test("with no Landlock, architect says so and runs only what reads", async () => {
    const box = makeBox();
    box.put("f.txt", "keep\n");
    const chat = await box.serve([], { argv: [...launch, "none", executable] });
    expect(ok(await chat.initialize(ARCHITECT)).text).toMatch(/no sandbox.*read-only commands.*cat/);
    expect(await succeeds(chat, "cat f.txt | wc -l")).toBe("1");
    for (const command of ["rm f.txt", "echo > f.txt", "find . -delete"]) refused(await chat.run(command), /architect/);
    expect(box.get("f.txt")).toBe("keep\n");
  });
});

test("a Seatbelt profile holds no path, and reopens the temp folder after closing Belay's state", () => {
  const odd = '/Users/a/"quoted") (allow default';
  const write = { readOnly: false, allow: ["/state/tmp", odd], temp: [], deny: ["/state"], sockets: [] };
  const argv = seatbeltArgv({ write, read: { deny: [], allow: [] }, network: true }, "/dev/ttys001", [
    "/bin/zsh",
    "-i",
  ]);
  const profile = argv[argv.indexOf("-p") + 1];
  const value = (name) => argv.find((arg) => arg.startsWith(`${name}=`)).slice(name.length + 1);
  const rules = [...profile.matchAll(/^\((\w+) file-write\* \(subpath \(param "(\w+)"/gm)];
  expect(rules.map(([, verdict, name]) => `${verdict} ${value(name)}`)).toEqual([
    "allow /state/tmp",
    `allow ${odd}`,
    "deny /state",
    "allow /state/tmp",
  ]);
  expect(profile).not.toContain("quoted");
  expect(argv.slice(-2)).toEqual(["/bin/zsh", "-i"]);
});

test("Seatbelt's net closes the neighbours of a file in writes, and then opens the file", () => {
  const box = makeBox();
  const [note, other] = [box.put("note", ""), box.put("other", "")];
  const grants = [{ path: box.ws, allows: "everything", onlyFor: [note] }];
  const net = { home: box.home, system: [], except: [], grants };
  const argv = seatbeltArgv({ net, read: { deny: [], allow: [] }, network: true }, undefined, ["/bin/zsh"]);
  const value = (name) => argv.find((arg) => arg.startsWith(`${name}=`)).slice(name.length + 1);
  const rules = [...argv[argv.indexOf("-p") + 1].matchAll(/^\((\w+) file-write-unlink .*\(subpath \(param "(\w+)"/gm)];
  const verdict = (path) => rules.findLast(([, , name]) => `${path}/`.startsWith(`${value(name)}/`))[1];
  expect([note, other, box.path("new")].map(verdict)).toEqual(["allow", "deny", "allow"]);
});
