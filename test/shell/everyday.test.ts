// Models write commands for a bash with default settings. People's shells and rc files are rarely that.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { installedPath } from "../../src/runtime/self.ts";
import { missingSessionVariables } from "../../src/shell/client/environment.ts";
import { attached } from "../durable/person.ts";
import { executable, makeBox } from "../support/box.ts";
import { testWith, until } from "../support/checks.ts";
import { exitCode, forEachShell, started } from "./shells.ts";

const ADD_TOOLS = 'export PATH="$HOME/tools:$PATH"';

function program(box, path, script) {
  fs.chmodSync(box.put(path, `#!/bin/sh\n${script}\n`), 0o755);
}

function boxWith(rcFile, text) {
  const box = makeBox();
  box.env.TMUX_TMPDIR = box.dir;
  box.put(`../home/${rcFile}`, `${text}\n`);
  program(box, "../home/tools/mytool", "echo found");
  return box;
}

const AS_IN_BASH = [
  "grep -rh needle . --include=*.tsx",
  "cat pages/[slug]/view.tsx; echo ==== =ls [ x; [ a == a ] && echo same",
  "echo new >out.txt; echo more >>fresh.txt; cat out.txt fresh.txt; rm fresh.txt",
  "echo *.none a?b http://h/?a=1 HEAD^ HEAD~1 ^out a#b *",
  "echo {a,b}c {ab} 'it''s' G",
  'files="a b"; for f in $files; do echo "<$f>"; done; run="printf %s\\n"; $run ran',
  'json=\'{"a":"x\\ny"}\'; echo "$json"; echo -e "a\\tb"',
  'list=(a b c); echo "${list[0]} ${list[1]} ${#list[@]}"',
  '(exit 3) | (exit 4) | cat; echo "${PIPESTATUS[0]} it\'s" ${PIPESTATUS[1]} "${PIPESTATUS[*]}"',
  "(exit 5) | cat && code=${PIPESTATUS[0]}; echo $code # it's\nfalse | cat; if [ ${PIPESTATUS[0]} -ne 0 ]; then echo failed; fi",
  "echo '${PIPESTATUS[0]}' \"\\${PIPESTATUS[0]}\" \"$(echo '${PIPESTATUS[0]}')\"",
  "cat <<'EOF'\n${PIPESTATUS[0]}\nEOF",
  'image=app; echo "$image:latest"',
  '[[ v12 =~ v([0-9]+) ]] && echo "${BASH_REMATCH[1]}"',
  'for path in a b; do echo "$path" | cat; done; false; status=$?; echo "$status"',
  "sh -c 'echo out; echo err >&2' 2>&1 >/dev/null | cat",
  "mkdir -p d; touch d/1 d/2; cp d/1 d/2; mv d/1 d/2; rm d/*; ls -1; rmdir d",
  "cd pages; pwd | sed 's|.*/ws||'; cd ..",
];
const HOSTILE = {
  bash: "set -C; shopt -s nullglob failglob dotglob xpg_echo; CDPATH=~",
  zsh: "setopt noclobber extendedglob nullglob globdots rcquotes braceccl; alias -g G='| grep'; cdpath=(~)",
};

forEachShell("commands give what a default bash gives, whatever the rc file sets", async (flags, shell) => {
  const box = boxWith(`.${shell}rc`, `${HOSTILE[shell]}\nalias rm='rm -i' cp='cp -i' mv='mv -i' ls='ls -l' cat=bat`);
  box.put("pages/[slug]/view.tsx", "needle\n");
  box.sh("echo old >out.txt; touch .hidden; mkdir ~/pages");
  const chat = await box.open({}, flags);
  for (const command of AS_IN_BASH) {
    const expected = box.sh(command).trimEnd();
    expect(expected, command).not.toBe("");
    expect((await chat.run(command)).output, command).toBe(expected);
  }
  await chat.run(`. ~/.${shell}rc`);
  expect((await chat.run("echo again >out.txt; cat out.txt")).output).toBe("again");
});

forEachShell("the person's prompt keeps their settings, and a command may choose its own", async (flags, shell) => {
  const box = boxWith(`.${shell}rc`, "set -C; alias ls='echo aliased' mine='echo mine'");
  const chat = await box.open({}, flags);
  expect((await chat.run("mine; echo 1 >f; echo 2 >f; ls")).output).toBe("mine\nf");
  const person = await attached(box);
  person.type("ls; echo 3 >f || echo re$((1 + 1))fused\r");
  await person.sees(/aliased\n[\s\S]*re2fused/);
  await chat.run("set -C; alias ls='echo chosen'");
  for (const _ of [1, 2]) expect((await chat.run("ls; echo 4 >f; cat f")).output).toMatch(/^chosen\n.*\n2$/);
});

for (const ending of [
  "exec fish",
  "exec tmux",
  "tmux attach || tmux new; exit",
  '[ -n "$PS1" ] && SHELL=fish exec fish -l',
]) {
  forEachShell(
    `an rc file that ends in \`${ending}\` keeps its environment`,
    async (flags, shell) => {
      const box = boxWith(`.${shell}rc`, `${ADD_TOOLS}\n${ending}`);
      const chat = await box.open({}, flags);
      const reply = await chat.run("mytool; exec 3>three; echo 3 >&3; cat three");
      expect([reply.output, /rc file/.test(reply.text)]).toEqual(["found\n3", false]);
      expect((await chat.run("mytool", { is_background: true, wait_for_seconds: 50 })).output).toBe("found");
      expect(exitCode(await chat.run("exit 5"))).toBe(5);
    },
    "fish",
    "tmux",
  );
}

testWith("fish")("what a person exports in fish arrives, as their login shell or after exec", async () => {
  const config = "echo hello; if status is-interactive; set -gx PATH $HOME/tools $PATH; set -gx NOTE 'it\\'s  so'; end";
  const [login, handedOver, inTmux] = [
    config,
    config,
    "set -gx PATH $HOME/tools $PATH; status is-interactive; and exec false",
  ].map((text) => boxWith(".config/fish/config.fish", text));
  login.env.SHELL = inTmux.env.SHELL = Bun.which("fish");
  handedOver.put("../home/.bashrc", "exec fish\n");
  for (const box of [login, handedOver]) {
    expect((await (await box.open()).run('mytool; echo "$NOTE"; pwd')).output).toBe(`found\nit's  so\n${box.ws}`);
  }
  expect((await (await inTmux.open()).run("mytool")).output).toBe("found");
});

const TESTED_BASH = process.env.BELAY_TEST_BASH ?? "bash";
const hasHookArrays = !Bun.spawnSync([TESTED_BASH, "-c", "((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501))"])
  .exitCode;
/** Before bash 5.1, a read-only hook that also sets the prompt leaves Belay no place for its own. */
const READ_ONLY_HOOKS = [
  "readonly PROMPT_COMMAND='history -a'",
  ...(hasHookArrays ? [`declare -rx PROMPT_COMMAND='PS1="> "'`] : []),
];

test.each(READ_ONLY_HOOKS)("bash works with %s", async (line) => {
  const box = boxWith(".bashrc", `${ADD_TOOLS}\n${line}`);
  const chat = await box.open({}, ["--shell", TESTED_BASH]);
  const reply = await chat.run("mytool; export KEPT=yes; (exit 3)");
  expect([reply.output, exitCode(reply), /rc file/.test(reply.text)]).toEqual(["found", 3, false]);
  await started(chat, "echo ready; sleep 7801");
  await until("it sleeps", () => box.runs("sleep 7801"));
  expect(exitCode(await chat.shell({ send_specials: ["Ctrl-c"] }))).toBe(130);
  await started(chat, "echo ready; sleep 7802");
  await chat.shell({ kill: true });
  expect((await chat.run("mytool; exit")).output).toStartWith("found");
  expect((await chat.run("echo $KEPT")).output).toBe("yes");
});

forEachShell("programs can tell that an agent runs them, and belay is on the PATH", async (flags, shell) => {
  const box = boxWith(`.${shell}rc`, "PATH=/usr/bin:/bin");
  const { stdout } = await box.cli("--version");
  expect((await (await box.open({}, flags)).run("echo $AI_AGENT; belay --version")).output).toBe(
    `belay\n${stdout.trim()}`,
  );
});

if (process.platform === "linux") {
  test("a shell gets the SSH agent and the screen from systemd, if the client left them out", async () => {
    const box = makeBox();
    fs.mkdirSync(join(box.env.XDG_RUNTIME_DIR, "systemd"));
    program(box, "bin/systemctl", "printf '%s\\n' SSH_AUTH_SOCK=/run/agent DISPLAY=:1 API_TOKEN=abc");
    Object.assign(box.env, { PATH: `${box.path("bin")}:${box.env.PATH}`, DISPLAY: ":7" });
    expect((await (await box.open()).run('echo "$SSH_AUTH_SOCK $DISPLAY [$API_TOKEN]"')).output).toBe(
      "/run/agent :7 []",
    );
  });
}

test("on macOS they come from launchd and getconf", () => {
  const box = makeBox();
  program(box, "bin/getconf", "echo /var/folders/x/T/");
  program(
    box,
    "bin/launchctl",
    '[ "$1" = print ] && printf "environment = {\\n\\tSSH_AUTH_SOCK => /private/tmp/l/Listeners\\n}\\n"',
  );
  const PATH = box.path("bin");
  expect(missingSessionVariables({ PATH }, "darwin")).toEqual({
    TMPDIR: "/var/folders/x/T/",
    SSH_AUTH_SOCK: "/private/tmp/l/Listeners",
  });
  expect(missingSessionVariables({ PATH, TMPDIR: "/t", SSH_AUTH_SOCK: "/s" }, "darwin")).toEqual({});
});

test("after brew upgrade has removed the executable, its successor is found", () => {
  const box = makeBox();
  const next = box.put("brew/opt/belay/bin/belay", "");
  expect(installedPath(box.path("brew/Cellar/belay/1.0.0/bin/belay"))).toBe(next);
  const present = box.put("brew/Cellar/belay/1.1.0/bin/belay", "");
  expect(installedPath(present)).toBe(present);
});

test("a shell that is open during brew upgrade still has belay on its PATH", async () => {
  const box = makeBox();
  const [old, next] = [1, 2].map((version) => box.path(`../brew/Cellar/belay/${version}`));
  fs.copyFileSync(executable, box.put(`${old}/bin/belay`, ""));
  fs.chmodSync(`${old}/bin/belay`, 0o755);
  program(box, `${next}/bin/belay`, "echo the new one");
  box.sh(`mkdir ../brew/opt; ln -s ${old} ../brew/opt/belay`);
  const chat = await box.open({}, [], { argv: [`${old}/bin/belay`] });
  await chat.run("true");
  fs.rmSync(old, { recursive: true });
  box.sh(`ln -sfn ${next} ../brew/opt/belay`);
  expect((await chat.run("belay")).output).toBe("the new one");
});

forEachShell("what only bash has works, or the reply says how to run it", async (flags, shell) => {
  const chat = await makeBox().open({}, flags);
  for (const command of ["v=HOME; echo ${!v}", "read -ra a <<<x", "read -p x a <<<x", "shopt -s extglob"]) {
    const { text } = await chat.run(command);
    expect(text.includes("This shell is zsh"), text).toBe(shell === "zsh");
  }
  expect((await chat.run("cd -Q; no-such-program")).text.includes("This shell is zsh")).toBe(false);
});
