import { expect, test } from "bun:test";
import { makeBox } from "../support/box.ts";
import { ok, refused } from "../support/checks.ts";
import { exitCode, forEachShell } from "./shells.ts";

forEachShell("rc files load, and what they print or hook does no harm", async (flags, shell) => {
  const box = makeBox();
  const hook = shell === "bash" ? "PROMPT_COMMAND='echo banner'" : "precmd() { echo banner }; preexec() { echo early }";
  box.put(`../home/.${shell}rc`, `echo welcome\ncd /\npick() { echo picked; }\nexport PAGER=less\nset -u\n${hook}\n`);
  box.put(shell === "bash" ? "../home/.profile" : "../home/.zprofile", "export FROM_LOGIN=yes\n");
  const chat = await box.open({}, flags);
  expect((await chat.run("pick; echo $FROM_LOGIN $PAGER; pwd")).output).toBe(`picked\nyes cat\n${box.ws}`);
  await chat.run(`. ~/.${shell}rc`);
  const reply = await chat.run("echo after; (exit 5)");
  expect([reply.output, exitCode(reply)]).toEqual(["after", 5]);
  const plain = await box.open({}, [...flags, "--no-rc"]);
  expect((await plain.run('echo "[$FROM_LOGIN]"')).output).toBe("[]");
});

forEachShell("an rc file that asks, hangs or exits does not cost the first command", async (flags, shell) => {
  const rcFiles = {
    "read answer </dev/tty": /ask|finish/,
    "sleep 1000": /finish/,
    "set -e; false; kill -KILL $$": /ended/,
    "read answer": /^/,
  };
  const tries = Object.entries(rcFiles).map(async ([rc, notice]) => {
    const box = makeBox();
    box.put(`../home/.${shell}rc`, `${rc}\n`);
    const reply = await (await box.open({}, flags)).run("echo first");
    expect([reply.output, box.runs("sleep 1000")], rc).toEqual(["first", false]);
    expect(reply.text).toMatch(notice);
  });
  await Promise.all(tries);
});

forEachShell("the user's history file is left alone", async (flags, shell) => {
  const box = makeBox();
  const eager = shell === "bash" ? "PROMPT_COMMAND='history -a'" : "SAVEHIST=99; setopt inc_append_history";
  box.put(`../home/.${shell}rc`, `HISTFILE=~/history; ${eager}\n`);
  box.put("../home/history", "mine\n");
  const chat = await box.open({}, flags);
  for (const command of ["echo one", "exit", "echo two"]) await chat.run(command);
  expect(box.get("../home/history")).toBe("mine\n");
});

test("shells know their temp folder and workspace, and never a token", async () => {
  const box = makeBox();
  box.env.WINX_HTTP_TOKEN = "t".repeat(40);
  const chat = await box.serve();
  const temp = (await chat.initialize({ any_workspace_path: box.ws })).field("temp_dir");
  const reply = await chat.run('echo "$BELAY_TEMP_DIR $WINX_TEMP_DIR $WINX_WORKSPACE_ROOT ${#WINX_HTTP_TOKEN}"');
  expect(reply.output).toBe(`${temp} ${temp} ${box.ws} 0`);
});

test("a shell that is missing, foreign or broken is named", async () => {
  const box = makeBox();
  box.put("broken/bash", "#!/bin/sh\necho cannot load a library; exit 1\n");
  box.sh("chmod +x broken/bash");
  const causes = {
    "/no/such/zsh": /\/no\/such\/zsh was not found/,
    "/bin/ls": /neither bash nor zsh/,
    "broken/bash": /cannot load/,
  };
  for (const [shell, cause] of Object.entries(causes)) {
    const chat = await box.serve(["--shell", shell]);
    for (const _ of [1, 2]) refused(await chat.run("true"), cause);
  }
});

test("a login shell that is neither bash nor zsh gives way to bash", async () => {
  const box = makeBox();
  box.env.SHELL = "/bin/ls";
  expect(ok(await (await box.open()).run("echo ${BASH_VERSION:+bash}")).output).toBe("bash");
});

test("flags can be variables", async () => {
  const box = makeBox();
  box.put("../home/.bashrc", "LOADED=yes\n");
  box.put("sub/a", "");
  Object.assign(box.env, { BELAY_WORKSPACE: box.path("sub"), BELAY_NO_RC: "1", BELAY_MAX_WAIT: "1" });
  const chat = await box.serve();
  expect((await chat.run('echo "[$LOADED]"; pwd')).output).toBe(`[]\n${box.path("sub")}`);
  expect((await chat.run("sleep 1000")).field("status")).toBe("still running");
});

forEachShell("an rc file may make TMOUT and HISTFILE read-only", async (flags, shell) => {
  const box = makeBox();
  box.put(`../home/.${shell}rc`, "readonly TMOUT=900 HISTFILE=~/history; LOADED=yes\n");
  const chat = await box.open({}, flags);
  for (const _ of [1, 2]) expect((await chat.run("echo $LOADED")).text).toStartWith("yes\n---\nstatus");
});
