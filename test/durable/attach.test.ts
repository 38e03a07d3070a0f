import { expect, test } from "bun:test";
import { awaitFile, exitCode, forEachShell, started, status } from "../shell/shells.ts";
import { executable, makeBox } from "../support/box.ts";
import { ok, refused, testWith, until } from "../support/checks.ts";
import { atTerminal, attached, listed } from "./person.ts";

forEachShell("attach shows the screen so far, then each command and its output", async (flags) => {
  const box = makeBox();
  const chat = await box.open({}, flags);
  await chat.run("echo early-$((1+1))");
  const person = await attached(box);
  await person.sees(/^early-2$/m);
  await chat.run("echo late-$((2+2))\necho second");
  await person.sees(/^\$ echo late-\$\(\(2\+2\)\)\necho second\nlate-4\nsecond$/m);
  expect(await person.text()).not.toContain("__belay");
  expect((await listed(box))[0]).toMatchObject({ thread_id: chat.thread, attached: 1 });
  person.type("\x1d");
  expect(await person.exited).toBe(0);
  expect(person.isRestored()).toBe(true);
  expect((await chat.run("echo still")).output).toBe("still");
});

forEachShell("a person's own commands are never the model's results", async (flags) => {
  const box = makeBox();
  box.put("sub/file", "");
  const chat = await box.open({}, flags);
  await chat.run("true");
  const person = await attached(box, chat.thread);
  person.type(`cd sub; echo own-$((1+1)); ${awaitFile("go")}; echo over-$((1+1))\r`);
  await person.sees(/^own-2$/m);
  refused(await chat.run("touch ran", { wait_for_seconds: 0 }), /in use by the person/);
  refused(await chat.shell({ kill: true }), /person's own command/);
  box.put("sub/go", "");
  await person.sees(/^over-2$/m);
  const reply = ok(await chat.run("echo model"));
  expect(reply.output).toBe("model");
  expect(reply.text).toContain("The person changed the shell's directory");
  expect(reply.field("cwd")).toBe(box.path("sub"));
  expect(box.has("sub/ran")).toBe(false);
});

forEachShell("a line that the person left half typed is not run", async (flags) => {
  const box = makeBox();
  const chat = await box.open({}, flags);
  await chat.run("true");
  const person = await attached(box);
  person.type("touch half");
  await person.sees(/touch half/);
  expect((await chat.run("echo model")).output).toBe("model");
  expect(box.sh("ls")).toBe("");
});

test("what a person types at a hidden prompt is stored nowhere", async () => {
  const box = makeBox();
  const chat = await box.open();
  expect(status(await chat.run('read -rsp "Password: " word; echo; echo "got ${#word}"'))).toBe("waiting for input");
  const person = await attached(box);
  person.type("correct-horse-77\r");
  await person.sees(/got 16/);
  const reply = await chat.shell({ status_check: true });
  expect(reply.output).toContain("got 16");
  expect(reply.text + (await person.text())).not.toContain("correct-horse");
  expect(box.sh(`grep -rl correct-horse ${box.dir}`)).toBe("");
});

test("the shell follows the person's window, and gets its own size back", async () => {
  const box = makeBox();
  const chat = await box.open();
  const sized = (size) => until(size, async () => (await chat.run("stty size")).output === size);
  await sized("40 160");
  const person = await attached(box);
  await sized("30 100");
  person.resize(120, 25);
  await sized("25 120");
  person.type("\x1d");
  await sized("40 160");
});

test("a background command can be joined and typed to", async () => {
  const box = makeBox();
  const chat = await box.open();
  const job = await started(chat, 'echo ready; read -r name; echo "hello $name"', { is_background: true });
  const id = job.field("bg_command_id");
  const person = await attached(box, "--bg", id);
  person.type("you\r");
  await person.sees(/hello you[\s\S]*the background command has ended/);
  expect(exitCode(await chat.shell({ bg_command_id: id, status_check: true }))).toBe(0);
  const stranger = await atTerminal(box, [executable, "attach", "--bg", "nope"]);
  await stranger.sees(/no background command nope/);
  expect(await stranger.exited).not.toBe(0);
  expect(stranger.isRestored()).toBe(true);
});

test.each(["signal", "guardian"])("the person's terminal is restored after a full-screen program (%s)", async (end) => {
  const box = makeBox();
  const chat = await box.open();
  await started(chat, "printf '\\e[?1049h\\e[?25l\\nready\\n'; sleep 500");
  const person = await attached(box);
  expect(person.isRestored()).toBe(false);
  if (end === "signal") process.kill(person.pid, "SIGTERM");
  else process.kill((await listed(box))[0].guardian_pid, "SIGKILL");
  await person.exited;
  await person.sees(/Detached/);
  expect(person.isRestored()).toBe(true);
});

test("a viewer that stops reading holds no command up, and catches up afterwards", async () => {
  const box = makeBox();
  const chat = await box.open();
  await chat.run("true");
  const person = await attached(box);
  process.kill(person.pid, "SIGSTOP");
  expect((await chat.run("seq 1 600000")).output).toEndWith("\n600000");
  process.kill(person.pid, "SIGCONT");
  await person.sees(/^600000$/m);
});

test("attach says why it cannot join", async () => {
  const box = makeBox();
  expect((await box.cli("attach")).stderr).toMatch(/No thread has a live shell in .*belay list/);
  const chat = await box.open();
  expect((await chat.run(`${executable} attach`)).output).toContain("a shell of that very thread");
  expect((await box.cli("attach", "nope")).stderr).toContain("Thread nope has no live shell");
  expect((await box.cli("attach")).stderr).toContain("needs a terminal");
});

testWith("screen")("--screen offers the thread under wcgw's name, until its shells end", async () => {
  const box = makeBox();
  box.env.SCREENDIR = `${box.dir}/screens`;
  const chat = await box.open({}, ["--screen"]);
  await chat.run("echo early-$((1+1))");
  const hash = Bun.MD5.hash(box.ws, "hex").slice(0, 3);
  const name = new RegExp(`\\d+\\.wcgw\\.\\d\\d-\\d\\dh\\d\\dm\\d\\ds\\.${hash}\\.ws\\b`);
  await until("the session", () => name.test(box.sh("screen -ls")));
  const person = await atTerminal(box, ["screen", "-x", name.exec(box.sh("screen -ls"))[0]]);
  await person.sees(/early-2/);
  await chat.run('read -rp "name? " name; echo "hello $name"');
  await person.sees(/^name\?/m);
  person.type("you\r");
  await person.sees(/hello you/);
  expect((await chat.shell({ status_check: true })).output).toContain("hello you");
  await box.cli("kill", chat.thread);
  await person.exited;
  await until("the session's end", () => !name.test(box.sh("screen -ls")));
});

forEachShell("a builtin that the person typed ahead is not given the model's command", async (flags) => {
  const box = makeBox();
  const chat = await box.open({}, flags);
  await chat.run("PS1='prompt> '");
  const person = await attached(box);
  await person.sees(/^prompt> /m);
  person.type("true\recho asks-$((1+1)); read x; echo got-$x\r");
  await person.sees(/asks-2$/m);
  refused(await chat.run("echo model", { wait_for_seconds: 0.5 }), /in use by the person/);
  person.type("mine\r");
  await person.sees(/^got-mine$/m);
  expect((await chat.run("echo model")).output).toBe("model");
});

test("a person who leaves the alternate screen on, or exits, costs the model no output", async () => {
  const box = makeBox();
  const chat = await box.open();
  await chat.run("true");
  const [person, second] = [await attached(box), await attached(box)];
  person.type("printf '\\e[?1049h'; echo left-$((1+1))\r");
  await second.sees(/left-2/);
  expect((await chat.run("seq 100")).output).toStartWith("1\n2\n");
  await second.sees(/^100\n.*[$#] $/m);
  second.type("export A=kept; exit\r");
  await person.sees(/the shell has ended/);
  expect((await chat.run("echo $A")).text).toStartWith("kept\n---\nThe shell had to be replaced");
});
