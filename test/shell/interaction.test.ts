import { expect, test } from "bun:test";
import { makeBox } from "../support/box.ts";
import { numbered, ok, refused, testWith, until } from "../support/checks.ts";
import { awaitFile, exitCode, forEachShell, started, status } from "./shells.ts";

const WAITING = "waiting for input";

forEachShell("a prompt returns, and a hidden answer is not shown", async (flags) => {
  const chat = await makeBox().open({}, flags);
  const asked = await chat.run("printf 'Secret: '; read -rs k; echo; echo length ${#k}");
  expect([asked.output, status(asked)]).toEqual(["Secret: ", WAITING]);
  expect((await chat.shell({ send_text: "hunter22" })).output).toBe("\nlength 8");
});

forEachShell("input that a command leaves unread is never run", async (flags) => {
  const box = makeBox();
  const chat = await box.open({}, flags);
  for (const [mode, submit] of [
    ["", true],
    ["", false],
    ["stty raw;", true],
    ["stty -icanon;", false],
  ]) {
    await started(chat, `echo ready; ${mode} ${awaitFile("go")}; rm go`);
    await chat.shell({ send_text: `touch ran\n${"x".repeat(5000)}\n\x04touch ran;`, submit, wait_for_seconds: 0 });
    box.put("go", "");
    await until("the command ends", async () => status(await chat.shell({ status_check: true })) === "process exited");
    expect((await chat.run("ls; echo clean")).output).toBe("clean");
  }
  refused(await chat.shell({ send_text: "touch ran" }), /No command is running.*command/);
});

test("a long typed line arrives whole", async () => {
  const chat = await makeBox().open();
  await chat.run("stty -echo; read -r line; echo ${#line}");
  expect((await chat.shell({ send_text: "é".repeat(10_000) })).output).toBe("10000");
});

test("named keys and raw bytes arrive as a terminal sends them", async () => {
  const chat = await makeBox().open();
  const dump = (count) => `stty raw -echo; head -c ${count} | od -An -tx1 | tr -d ' \\n'`;
  await chat.run(dump(10));
  const keys = ["Key-up", "tab", "Ctrl-a", "PAGE_DOWN", "Enter"];
  expect((await chat.shell({ send_specials: keys })).output).toBe("1b5b4109011b5b367e0d");
  await chat.run(`printf '\\033[?1h'; ${dump(5)}`);
  await chat.shell({ send_ascii: [0, 255] });
  expect((await chat.shell({ send_specials: "Key-up" })).output).toBe("00ff1b4f41");
  refused(await chat.shell({ send_specials: ["Hyper-x"] }), /Hyper-x.*Ctrl-<letter>/);
});

test("a command that is quiet, or reads a pipe, is not waiting for input", async () => {
  const chat = await makeBox().open();
  for (const script of ["printf 'Go on? '; sleep 0.6", "sleep 0.6 | cat", "stty raw; sleep 0.6"]) {
    expect(status(await chat.run(script)), script).toBe("process exited");
  }
});

for (const [repl, sum, end] of [
  ["python3 -q", "6 * 7", "exit()"],
  ["node", "6 * 7", ".exit"],
]) {
  testWith(repl.split(" ")[0])(`${repl}, step by step`, async () => {
    const box = makeBox();
    box.env.PATH += `:${process.env.PATH}`;
    const chat = await box.open();
    expect(status(await chat.run(repl))).toBe(WAITING);
    const answer = await chat.shell({ send_text: sum });
    expect(status(answer)).toBe(WAITING);
    expect(answer.output).toMatch(/^42$/m);
    expect(exitCode(await chat.shell({ send_text: end }))).toBe(0);
  });
}

testWith("vim")("git rebase -i through vim, by screen and by picture", async () => {
  const box = makeBox();
  box.sh("git init -q; for n in 1 2 3; do echo $n >f$n; git add .; git commit -qm change$n; done");
  const chat = await box.open();
  const opened = await chat.run("GIT_EDITOR='vim -u NONE' git rebase -i HEAD~2");
  expect(status(opened), opened.text).toBe(WAITING);
  expect(opened.output).toMatch(/pick \w+ (# )?change2\npick \w+ (# )?change3/);
  await chat.shell({ send_text: "dd", submit: false });
  const screen = await chat.shell({ screen: true });
  expect(screen.output).toMatch(/^pick \w+ (# )?change3\n/);
  expect(screen.field("cursor")).toStartWith("row 1, column 1");
  const { image } = await chat.shell({ screenshot: true });
  expect((await new Bun.Image(Buffer.from(image.data, "base64")).metadata()).format).toBe("png");
  expect(exitCode(await chat.shell({ send_text: ":wq" }))).toBe(0);
  expect(box.sh("git log --format=%s")).toBe("change3\nchange1\n");
});

testWith("less", "top")("less and top give their screens", async () => {
  const box = makeBox();
  box.put(
    "long",
    numbered(500, (n) => `row ${n}`),
  );
  const chat = await box.open();
  expect((await chat.run("less long")).output).toStartWith("row 1\nrow 2\n");
  expect((await chat.shell({ send_specials: ["Page-down"] })).output).toStartWith("row 40\n");
  expect(exitCode(await chat.shell({ send_text: "q", submit: false }))).toBe(0);
  await chat.run("top", { wait_for: "PID" });
  expect((await chat.shell({ send_text: " ", submit: false })).output).toMatch(/load av[\s\S]*PID/i);
  await chat.shell({ kill: true });
  expect((await chat.run("echo back")).output).toBe("back");
});

forEachShell("Ctrl-C drops the rest of the script", async (flags) => {
  const box = makeBox();
  const chat = await box.open({}, flags);
  await chat.run("PROMPT_COMMAND='echo banner'; precmd() { echo banner; }");
  await chat.run("sleep 200\ntouch late", { wait_for_seconds: 0 });
  await until("it sleeps", () => box.runs("sleep 200"));
  refused(await chat.run("touch early", { wait_for_seconds: 0.1 }), /sleep 200.*status_check/);
  const reply = await chat.shell({ send_specials: ["Ctrl-c"] });
  expect([reply.output.trim(), exitCode(reply)]).toEqual(["^C", 130]);
  expect((await chat.run("ls; echo free")).output).toBe("free");
});

forEachShell(
  "kill ends all that the command started and nothing else",
  async (flags) => {
    const box = makeBox();
    const chat = await box.open({}, flags);
    await chat.run("KEPT=yes; sleep 300 &");
    for (const builtin of ["read x", "while :; do :; done", "sleep 304 & wait"]) {
      await started(chat, `echo ready; ${builtin}; touch late`);
      ok(await chat.shell({ kill: true }));
      expect([(await chat.run("echo $KEPT")).output.endsWith("yes"), box.has("late")], builtin).toEqual([true, false]);
    }
    const scripts = [
      "sleep 301 & (sleep 302 &); sh -c 'trap \"\" TERM; sleep 303'",
      "perl -MPOSIX -e 'fork and exit; setsid; exec qw(sleep 302)'; sleep 303",
      "trap 'echo trapped' INT; sleep 303",
      "trap '' INT; while :; do sleep 303; done",
    ];
    for (const script of scripts) {
      await chat.run(`${script}; touch late`, { wait_for_seconds: 0 });
      await until("it sleeps", () => box.runs("sleep 303"));
      expect(status(ok(await chat.shell({ kill: true }))), script).toBe("process exited");
      expect(
        [300, 301, 302, 303].filter((n) => box.runs(`sleep ${n}`)),
        script,
      ).toEqual([300]);
      expect((await chat.run("echo $KEPT")).output, script).toEndWith("yes");
      expect(box.has("late"), script).toBe(false);
    }
  },
  "perl",
);

forEachShell("kill ends a job that was brought back with fg", async (flags) => {
  const box = makeBox();
  const chat = await box.open({}, flags);
  await chat.run("KEPT=yes; cat");
  await chat.shell({ send_specials: ["Ctrl-z"] });
  expect(status(await chat.run("fg"))).toBe(WAITING);
  ok(await chat.shell({ kill: true }));
  expect([(await chat.run("echo $KEPT")).output, box.runs("cat")]).toEqual(["yes", false]);
});

test("kill gets past a command that is queued", async () => {
  const chat = await makeBox().open();
  await started(chat, "echo ready; sleep 200");
  const [queued, killed] = await Promise.all([chat.run("echo next"), chat.shell({ kill: true })]);
  expect([status(killed), queued.output]).toEqual(["process exited", "next"]);
});

testWith("zsh")("indented code reaches a line editor as a paste, so that its tabs complete nothing", async () => {
  const box = makeBox();
  const chat = await box.open();
  await chat.run("zsh -f");
  await chat.shell({ send_text: "cat >typed <<E; exit\nif x:\n\ty\n  z\nE" });
  await until("the text is written", () => box.has("typed") && box.get("typed"));
  expect(box.get("typed")).toBe("if x:\n\ty\n  z\n");
});

test("kill keeps a shell that was stopped", async () => {
  const chat = await makeBox().open();
  await started(chat, "kept=yes; echo ready; kill -STOP $$; sleep 300");
  await chat.shell({ kill: true });
  expect((await chat.run("echo $kept")).output).toBe("yes");
});

forEachShell("a script that kill cut short never reports success", async (flags) => {
  const chat = await makeBox().open({}, flags);
  await started(chat, `sh -c 'trap "exit 0" TERM; echo ready; while :; do sleep 0.02; done'; echo rest`);
  const reply = await chat.shell({ kill: true });
  expect(reply.output).not.toContain("rest");
  expect(exitCode(reply)).toBeGreaterThan(0);
});

forEachShell("a command ends even if its end mark is lost, as when Ctrl-C flushes it", async (flags, shell) => {
  const chat = await makeBox().open({}, flags);
  const copy =
    shell === "zsh"
      ? "functions[marks]=$functions[__belay_mark]"
      : 'd=$(declare -f __belay_mark); eval "marks${d#__belay_mark}"';
  await chat.run(`${copy}; __belay_mark() { [[ $1 == E ]] || marks "$@"; }; (exit 7)`, { wait_for_seconds: 0 });
  await until("it ends", async () => exitCode(await chat.shell({ status_check: true })) === 7);
});

forEachShell("kill keeps a shell that is in a loop of builtins, every time", async (flags) => {
  const chat = await makeBox().open({}, flags);
  await chat.run("kept=yes");
  for (let n = 0; n < 10; n++) {
    await started(chat, "echo ready; while :; do :; done");
    await chat.shell({ kill: true });
  }
  expect((await chat.run("echo $kept")).output).toBe("yes");
});

forEachShell("Ctrl-Z frees the shell, even while that is starting or ending a job", async (flags) => {
  const chat = await makeBox().open({}, [...flags, "--no-checkpoints"]);
  for (let round = 0; round < 60; round++) {
    await chat.run(`sleep 0.00${round % 7}${round % 2 ? " | cat" : ""}`, { wait_for_seconds: 0 });
    const reply = await chat.shell({ send_specials: ["Ctrl-z"] });
    if (!reply.isError) expect(status(reply)).toBe("process exited");
    expect((await chat.run("echo free")).output).toEndWith("free");
  }
});
