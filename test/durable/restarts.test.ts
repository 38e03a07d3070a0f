import { expect, test } from "bun:test";
import { copyFileSync, rmSync } from "node:fs";
import { awaitFile, exitCode, started, status } from "../shell/shells.ts";
import { executable, makeBox } from "../support/box.ts";
import { numbered, ok, refused, until } from "../support/checks.ts";
import { listed } from "./person.ts";

/** Kills the server, and gives a new one that is in the same conversation. */
async function restart(box, chat, flags) {
  process.kill(chat.pid, "SIGKILL");
  await chat.close();
  return Object.assign(await box.serve(flags), { thread: chat.thread });
}

test("a new server takes up the shells, unread output, mode and read records", async () => {
  const box = makeBox();
  box.put("src/a.txt", "old\n");
  let chat = await box.open({ mode_name: "code_writer", allowed_globs: ["src/*"] });
  await chat.read("src/a.txt");
  const job = await started(chat, `echo ready; ${awaitFile("go")}; echo beside`, { is_background: true });
  await started(chat, `kept=yes; echo ready; ${awaitFile("go")}; echo unread; (exit 4)`);
  chat = await restart(box, chat);
  box.put("go", "");
  const reply = await chat.shell({ status_check: true });
  expect([reply.output, exitCode(reply)]).toEqual(["unread", 4]);
  expect((await chat.shell({ bg_command_id: job.field("bg_command_id") })).output).toBe("beside");
  expect((await chat.run("echo $kept")).output).toBe("yes");
  ok(await chat.edit({ file_path: "src/a.txt", content: "new\n" }));
  refused(await chat.edit({ file_path: "outside.txt", content: "x" }), /src\/\*/);
});

const PRINTER = `n=0; until [ -e stop ]; do n=$((n+1)); echo "line $n"; sleep 0.004; done; echo "$n" >count`;

test("every line arrives once and in order through 100 kills between polls", async () => {
  const box = makeBox();
  let chat = await box.open();
  let text = "";
  const keep = (reply) => {
    text += reply.output && `${reply.output}\n`;
    return reply;
  };
  keep(await chat.run(PRINTER, { wait_for: "line" }));
  for (let kills = 0; kills < 100; kills++) {
    chat = await restart(box, chat);
    keep(await chat.shell({ status_check: true, wait_for_seconds: 0 }));
  }
  box.put("stop", "");
  expect(exitCode(keep(await chat.shell({ status_check: true })))).toBe(0);
  expect(text).toBe(numbered(Number(box.get("count")), (n) => `line ${n}`));
});

/** On a slow machine more lines pile up than one reply holds. */
function uncut(box, reply) {
  const file = reply?.field("full output");
  return file ? box.get(file) : (reply?.output ?? "");
}

test("a kill in the middle of a poll loses no line", async () => {
  const box = makeBox();
  let chat = await box.open();
  const outputs = [(await chat.run(PRINTER, { wait_for: "line" })).output];
  for (let kills = 0; kills < 20; kills++) {
    await chat.shell({ screen: true });
    const poll = chat.shell({ status_check: true, wait_for_seconds: 0.01 }).catch(() => undefined);
    // Spreads the kills over the poll; no result depends on it.
    await Bun.sleep(kills);
    chat = await restart(box, chat);
    outputs.push(uncut(box, await poll));
  }
  box.put("stop", "");
  outputs.push(uncut(box, await chat.shell({ status_check: true })));
  const lines = [...new Set(outputs.join("\n").split("\n"))].filter(Boolean);
  expect(`${lines.join("\n")}\n`).toBe(numbered(Number(box.get("count")), (n) => `line ${n}`));
});

test("a dead guardian is replaced in the last directory, and the reply says so", async () => {
  const box = makeBox();
  box.put("sub/file", "");
  const chat = await box.open();
  await chat.run("cd sub");
  const waiting = chat.run("sleep 7301");
  await until("the sleep", () => box.runs("sleep 7301"));
  process.kill((await listed(box))[0].guardian_pid, "SIGKILL");
  refused(await waiting, /result is unknown/);
  expect(await listed(box)).toEqual([]);
  const reply = ok(await chat.run("pwd"));
  expect(reply.output).toBe(box.path("sub"));
  expect(reply.text).toContain("new shell in the last directory");
  await until("the sleep's end", () => !box.runs("sleep 7301"));
});

test("a guardian goes on when its executable is gone, and serves the one that replaced it", async () => {
  const box = makeBox();
  const old = `${box.dir}/old-belay`;
  copyFileSync(executable, old);
  let chat = await box.open({}, [], { argv: [old] });
  await chat.run("export KEPT=yes");
  rmSync(old);
  expect((await chat.run("printf 'x\\ry\\n'")).output).toBe("y");
  chat = await restart(box, chat);
  expect((await chat.shell({ screen: true })).output).toContain("export KEPT=yes");
  const job = await chat.run("echo $KEPT", { is_background: true });
  expect([job.output, status(job)]).toEqual(["yes", "process exited"]);
});

test("a server whose executable was replaced still starts shells", async () => {
  const box = makeBox();
  const path = `${box.dir}/belay`;
  copyFileSync(executable, path);
  const chat = await box.serve([], { argv: [path] });
  rmSync(path);
  await chat.initialize({ mode_name: "architect" });
  expect((await chat.run("echo hi")).output).toBe("hi");
});

test("two servers that take up one thread at once share one shell", async () => {
  const box = makeBox();
  const first = await box.open();
  await first.run("true");
  await box.cli("kill", "--all");
  const chats = await Promise.all(
    [1, 2, 3].map(async () => Object.assign(await box.serve(), { thread: first.thread })),
  );
  const replies = await Promise.all(chats.map((chat, index) => chat.run(`echo ${index} $$`)));
  const shell = (await first.run("echo $$")).output;
  expect(replies.map(({ output }) => output)).toEqual([0, 1, 2].map((index) => `${index} ${shell}`));
});
