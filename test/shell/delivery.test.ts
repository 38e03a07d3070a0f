import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { makeBox } from "../support/box.ts";
import { numbered, ok, refused, until } from "../support/checks.ts";
import { countTokens } from "../support/tokens.ts";
import { awaitFile, exitCode, forEachShell, started, status } from "./shells.ts";

test("calls that arrive together run in order, with or without a thread", async () => {
  const chat = await makeBox().serve();
  const replies = await Promise.all(Array.from({ length: 30 }, () => chat.run("echo $((++n))")));
  expect(replies.map((reply) => `${reply.output}\n`).join("")).toBe(numbered(30));
});

test("an earlier command's unread result comes first, with its own exit code", async () => {
  const box = makeBox();
  const chat = await box.open();
  await started(chat, `echo ready; ${awaitFile("../go")}; echo late; (exit 3)`);
  box.put("../go", "");
  const reply = await chat.run("echo next");
  expect(reply.output).toMatch(
    /^\[earlier command `echo ready.*\]\nlate\n(.*\n)?exit code = 3\n\[this command\]\nnext$/,
  );
  expect(exitCode(reply)).toBe(0);
  expect((await chat.shell({ status_check: true })).output).toBe("");
});

test("a cancelled call consumes nothing, and a cancelled command in the queue never runs", async () => {
  const box = makeBox();
  const chat = await box.open();
  const cancel = new AbortController();
  const options = { signal: cancel.signal };
  const calls = [
    chat.run(`echo one; touch begun; ${awaitFile("go")}; echo two`, {}, options),
    chat.run("touch queued", {}, options),
  ];
  await until("it has begun", () => box.has("begun"));
  cancel.abort();
  await Promise.allSettled(calls);
  await chat.client.ping();
  box.put("go", "");
  expect((await chat.shell({ status_check: true })).output).toBe("one\ntwo");
  expect((await chat.run("ls queued 2>/dev/null")).output).toBe("");
});

test("polls that overlap deliver each line once", async () => {
  const chat = await makeBox().open();
  let seen = "";
  const note = (reply) => {
    seen += `${reply.output}\n`;
    return status(reply);
  };
  note(await chat.run("for n in $(seq 300); do echo $n; sleep 0.002; done", { wait_for_seconds: 0 }));
  const poll = async () => {
    while (note(await chat.shell({ status_check: true, wait_for_seconds: 0.01 })) !== "process exited");
  };
  await Promise.all([poll(), poll(), poll()]);
  expect(`${seen.match(/\d+/g).join("\n")}\n`).toBe(numbered(300));
});

test("a character or a colour that is split between polls stays whole", async () => {
  const box = makeBox();
  const chat = await box.open();
  const first = await chat.run(
    `printf 'a\\342\\202'; ${awaitFile("1")}; printf '\\254b\\033[3'; ${awaitFile("2")}; printf '1mc'`,
    { wait_for: "a" },
  );
  box.put("1", "");
  const second = await chat.shell({ wait_for: "b" });
  box.put("2", "");
  expect([first.output, second.output, (await chat.shell({ status_check: true })).output]).toEqual(["a", "€b", "c"]);
});

test("long output keeps its head and tail, and names the lines between", async () => {
  const box = makeBox();
  const chat = await box.open();
  for (const count of [6000, 400_000]) {
    const reply = await chat.run(`seq ${count} | sed $'s/.*/\\033[32m&\\033[m/'`);
    const [note, first, last] = reply.output.match(/\[lines (\d+)-(\d+) of \d+ left out: ReadFiles .*\]\n/);
    const all = numbered(count).split("\n");
    expect(reply.output).toBe(`${all.slice(0, first - 1).join("\n")}\n${note}${all.slice(last, -1).join("\n")}`);
    expect(countTokens(reply.text)).toBeLessThan(8000);
    expect(box.get(reply.field("full output"))).toBe(numbered(count));
  }
});

test("every kind of flood fits the budget", async () => {
  const chat = await makeBox().open({}, ["--max-tokens", "1000"]);
  const floods = [
    "yes 😀漢 | tr -d '\\n' | head -c 700000",
    "head -c 90000 /dev/urandom | base64",
    "yes '<|endoftext|>' | head -9000",
    "printf '%0900000d' 0",
  ];
  for (const flood of floods) {
    const { text } = await chat.run(flood);
    expect([countTokens(text) <= 1000, text.isWellFormed(), text.includes("full output = ")], flood).toEqual([
      true,
      true,
      true,
    ]);
  }
});

test("past 64 MiB only the head and tail are kept", async () => {
  const chat = await makeBox().open();
  let reply = await chat.run(`echo FIRST; yes ${"x".repeat(2000)} | head -40000; echo LAST`);
  expect(reply.output).toStartWith("FIRST");
  while (status(reply) !== "process exited") reply = await chat.shell({ status_check: true });
  expect([reply.output.endsWith("LAST"), reply.text.includes("64 MiB")]).toEqual([true, true]);
  expect(statSync(reply.field("full output")).size).toBeLessThan(65 << 20);
});

forEachShell("a background command gets the main shell's directory and exports, and stays readable", async (flags) => {
  const box = makeBox();
  const chat = await box.open({}, flags);
  const script = `echo "$NAME $(basename $PWD)"; echo ready; read line; cd /; echo "got $line"; exit 6`;
  const [, first] = await Promise.all([
    chat.run("mkdir d; cd d; export NAME=alpha"),
    started(chat, script, { is_background: true }),
  ]);
  const bg_command_id = first.field("bg_command_id");
  expect(first.output).toBe("alpha d\nready");
  expect((await chat.run("pwd")).output).toBe(box.path("d"));
  const ended = await chat.shell({ bg_command_id, send_text: "this" });
  expect([ended.output, exitCode(ended)]).toEqual(["this\ngot this", 6]);
  expect(exitCode(await chat.shell({ bg_command_id, status_check: true }))).toBe(6);
  expect((await chat.shell({ bg_command_id, screen: true })).output).toContain("got this");
  refused(await chat.shell({ bg_command_id: "nope", kill: true }), new RegExp(bg_command_id));
});

test("a job that a background command leaves behind lives until it is killed", async () => {
  const box = makeBox();
  const chat = await box.open();
  const reply = await chat.run("sleep 200 &", { is_background: true });
  await chat.run("true");
  await until("the job runs", () => box.runs("sleep 200"));
  ok(await chat.shell({ bg_command_id: reply.field("bg_command_id"), kill: true }));
  expect(box.runs("sleep 200")).toBe(false);
});

test("a thread runs at most 32 background commands", async () => {
  const chat = await makeBox().open({}, ["--no-rc"]);
  const start = () => chat.run("sleep 200", { is_background: true, wait_for_seconds: 0 });
  const replies = await Promise.all(Array.from({ length: 32 }, start));
  refused(await start(), /32 background/);
  ok(await chat.shell({ bg_command_id: ok(replies[31]).field("bg_command_id"), kill: true }));
  ok(await start());
});

test("arguments are read as models send them, and unclear ones are refused", async () => {
  const chat = await makeBox().open();
  const filled = {
    status_check: false,
    send_text: "",
    send_specials: [],
    kill: "false",
    bg_command_id: "",
    wait_for: "",
  };
  expect((await chat.run("echo one", filled)).output).toBe("one");
  expect((await chat.shell({ action_json: '{"type":"COMMAND","command":"echo two"}' })).output).toBe("two");
  expect(status(ok(await chat.shell({ type: "wait_for_turn" })))).toBe("process exited");
  refused(await chat.run("true", { kill: true }), /command and kill/);
  refused(await chat.call("BashCommand", {}), /No action/);
  refused(await chat.run("true", { wait_for: "(" }), /wait_for/);
  refused(await chat.run("true", { wait_for_seconds: "soon" }), /wait_for_seconds/);
  refused(await chat.run(`: ${"é".repeat(600_000)}`), /1 MiB/);
});

test("a failed command brings the lines that it cites, and they count as read", async () => {
  const box = makeBox();
  box.put(
    "src/a.c",
    numbered(60, (n) => `int v${n};`),
  );
  const chat = await box.open();
  expect((await chat.run("echo 'src/a.c:30:5: fine'")).text).not.toContain("int v30");
  const failed = await chat.run("echo 'src/a.c:30:5: error'; echo '/etc/passwd:1: outside'; false");
  expect(failed.text).toMatch(/---\n[\s\S]*^30 int v30;$[\s\S]*status = /m);
  expect(failed.text).not.toContain("root");
  ok(await chat.edit({ file_path: "src/a.c", search: "int v30;", replace: "long v30;" }));
});

test("lines above a pinned progress bar arrive once each, without the bar", async () => {
  const box = makeBox();
  const chat = await box.open();
  const lines = (from, to) => String.raw`printf '%s\n\e7\e[40;0f\e[42mProgress: [###...]\e[m\e8' $(seq ${from} ${to})`;
  const setUp = String.raw`printf '\n\e7\e[0;39r\e8\e[1A'`;
  const first = await chat.run(`${setUp}; ${lines(1, 200)}; read -s; ${lines(201, 400)}`);
  const second = await chat.shell({ send_text: "" });
  expect(`${first.output}\n${second.output}\n`).toBe(numbered(400));
});

test("lines that scroll off a redrawn screen are not lost", async () => {
  const chat = await makeBox().open();
  const reply = await chat.run(String.raw`seq 100; printf '\e[40;1Hgo on?'; read`);
  expect(reply.output).toBe(`${numbered(100)}go on?`);
});

test("a program that dies on the alternate screen leaves its last words, once", async () => {
  const chat = await makeBox().open();
  const reply = await chat.run(String.raw`echo before; printf '\e[?1049h\e[H'; echo panic; false`);
  expect([reply.output, exitCode(reply)]).toEqual(["before\npanic", 1]);
  expect((await chat.shell({ status_check: true })).output).toBe("");
});

test("a screen that is over the budget names a file that holds it", async () => {
  const box = makeBox();
  const chat = await box.open({}, ["--max-tokens", "500"]);
  await chat.run("for n in $(seq 30); do echo row $n: $(seq 1000 1020); done");
  const reply = await chat.shell({ screen: true });
  expect(countTokens(reply.text)).toBeLessThanOrEqual(500);
  expect(box.get(reply.field("full output")).match(/^row \d+:/gm)).toHaveLength(30);
});

forEachShell("the first job that is left running with & brings word of where its output goes", async (flags) => {
  const chat = await makeBox().open({}, flags);
  const told = [];
  for (const script of ["true & wait", "sleep 300 &", "true", "sleep 300 &"]) {
    told.push((await chat.run(script)).text.includes("is_background"));
  }
  expect(told).toEqual([false, true, false, false]);
});
