// The safety net's own rules. The tables of accidents and of ordinary work are in test/net.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { personalMounts } from "../../src/policy/net.ts";
import { executable, makeBox } from "../support/box.ts";
import { ok, refused, testWith } from "../support/checks.ts";

const linux = test.if(process.platform === "linux");
const withPython = process.platform === "linux" ? testWith("python3", "git") : test.skip;

function homeBox() {
  const box = makeBox();
  box.put("../home/Documents/a.txt", "thesis\n");
  box.put("../home/Documents/tax/b.txt", "1\n");
  return box;
}

/** Removes a path in a way that no reading of the script shows. */
const unnamed = (path) => `python3 -c 'import os; os.remove("${path}")'`;
const undo = async (chat, reply) => ok(await chat.call("EditFiles", { undo_id: reply.field("undo_id") }));

function succeeded(reply) {
  expect(ok(reply).field("exit code"), reply.text).toBe("0");
  return reply;
}

withPython("every kind of shell is inside the net, and its reply names writes", async () => {
  const box = homeBox();
  const chat = await box.open();
  const remove = unnamed(`${box.home}/Documents/a.txt`);
  const replies = [
    await chat.run(remove),
    await chat.run(remove, { is_background: true }),
    await chat.run("exit").then(() => chat.run(remove)),
    await chat.call("EditFiles", { files: [{ file_path: "a", content: "a" }], verify_command: remove }),
  ];
  for (const { text } of replies) expect(text).toMatch(/safety net.*\bwrites\b/);
  expect(box.get("../home/Documents/a.txt")).toBe("thesis\n");
});

withPython("writes opens a path for one command, in the background too, and undo covers it", async () => {
  const box = homeBox();
  const chat = await box.open();
  const [a, b] = [`${box.home}/Documents/a.txt`, `${box.home}/Documents/tax/b.txt`];
  await chat.run("plain=kept; greet() { echo hello; }");
  const reply = succeeded(await chat.run(`${unnamed(a)}; greet $plain; export LATER=$plain`, { writes: [a] }));
  expect([reply.output, box.has(a), (await chat.run("echo $LATER")).output]).toEqual(["hello", false, "kept"]);
  expect((await chat.run(unnamed(b))).field("exit code")).toBe("1");
  await undo(chat, reply);
  expect(box.get(a)).toBe("thesis\n");
  succeeded(await chat.run(unnamed(b), { writes: ["~/Documents/tax"], is_background: true }));
  expect(box.has(b)).toBe(false);
});

withPython("a named file is not opened together with its neighbours for a script that runs anything else", async () => {
  const box = homeBox();
  const chat = await box.open();
  const documents = `${box.home}/Documents`;
  refused(await chat.run(`rm ${documents}/a.txt; ${unnamed(`${documents}/tax/b.txt`)}`), /alone/);
  // A folder can be opened by itself, and so can a file that is only overwritten.
  await chat.run(`rm -r ${documents}/tax; echo new >${documents}/a.txt; ${unnamed(`${documents}/a.txt`)}`);
  expect([box.has(`${documents}/tax`), box.get(`${documents}/a.txt`)]).toEqual([false, "new\n"]);
});

withPython("a folder that the thread made, and a repository that it enters, are covered", async () => {
  const box = homeBox();
  box.sh(`git init -q ${box.home}/other; echo old >${box.home}/other/f`);
  const chat = await box.open();
  succeeded(await chat.run(`mkdir -p ${box.home}/made && cd ${box.home}/made && touch f g && ${unnamed("g")}`));
  await undo(chat, succeeded(await chat.run(unnamed("f"))));
  await undo(chat, succeeded(await chat.run(`cd ${box.home}/other && ${unnamed("f")}`)));
  expect([box.has("../home/made/f"), box.get("../home/other/f")]).toEqual([true, "old\n"]);
  await chat.run(`cd ${box.ws}`);
  expect((await chat.run(unnamed(`${box.home}/other/f`))).field("exit code")).toBe("1");
});

withPython("git works in a worktree, and in a workspace that is part of a repository", async () => {
  const box = homeBox();
  box.sh(`cd ${box.home}; git init -q mono; cd mono; mkdir part; echo 1 >top; echo 1 >part/f; git add .; git commit -qm one
    git worktree add -q ${box.home}/tree`);
  for (const workspace of ["tree", "mono/part"]) {
    const chat = await box.open({ any_workspace_path: join(box.home, workspace) });
    box.put(`../home/${workspace.replace("/part", "")}/top`, "2\n");
    succeeded(await chat.run("sh -c 'g=git; $g commit -qam two && $g checkout -q HEAD~'"));
  }
  expect([box.get("../home/mono/top"), box.get("../home/tree/top")]).toEqual(["1\n", "1\n"]);
});

withPython(
  "a new hidden folder, and a workspace that was deleted and restored, are open to later commands",
  async () => {
    const box = homeBox();
    box.put("f", "1");
    const chat = await box.open();
    await chat.run("true");
    box.put("../home/.newtool/state", "1");
    succeeded(await chat.run(unnamed(`${box.home}/.newtool/state`)));
    await undo(chat, succeeded(await chat.run(`cd /; rm -r ${box.ws}`)));
    succeeded(await chat.run(unnamed(`${box.ws}/f`)));
  },
);

linux("the home folder is held, and a script that an empty variable would aim at it is refused", async () => {
  const box = homeBox();
  const chat = await box.open();
  refused(await chat.run(`rm -rf tests/ ${box.home}/`), /home folder.*approval_id/s);
  refused(await chat.run("true", { writes: [box.dir] }), /approval_id/);
  refused(await chat.run(`rm -rf ${box.home}/$NOT_SET`), /variable is empty/);
  expect(box.has("../home/Documents/a.txt")).toBe(true);
});

withPython("an approval for the thread covers the same reason, and no other", async () => {
  const box = homeBox();
  const chat = await box.open();
  const held = refused(await chat.run("true", { unprotected: true }), /safety net/);
  expect((await box.cli("approve", held.field("approval_id"), "--thread")).code).toBe(0);
  succeeded(await chat.run(unnamed(`${box.home}/Documents/a.txt`), { unprotected: true }));
  refused(await chat.run("npm publish --registry http://127.0.0.1:9"), /publishing/);
  refused(await (await box.open()).run("true", { unprotected: true }), /approval_id/);
});

linux("a yes that comes late lets the same call through, with no second question", async () => {
  const box = makeBox();
  const answer = Promise.withResolvers();
  let asked = 0;
  const handlers = [[ElicitRequestSchema, () => ++asked && answer.promise]];
  const chat = await box.open({}, ["--max-wait", "1"], { capabilities: { elicitation: { form: {} } }, handlers });
  refused(await chat.run("touch made", { unprotected: true }), /not answered.*approval_id/s);
  answer.resolve({ action: "accept", content: { allow: "once" } });
  while (!(await box.cli("log")).stdout.includes("approved as")) await Bun.sleep(10);
  succeeded(await chat.run("touch made", { unprotected: true }));
  expect([asked, box.has("made")]).toEqual([1, true]);
});

linux("belay approve knows the net without a variable or a parent to go by", async () => {
  const box = makeBox();
  const chat = await box.open();
  const id = refused(await chat.run("true", { unprotected: true }), /approval_id/).field("approval_id");
  const approve = `env -i HOME=${box.home} setsid -f sh -c 'sleep 0.2; ${executable} approve ${id} 2>&1' | cat`;
  expect((await chat.run(approve)).output).toMatch(/does not work from a Belay shell/);
  refused(await chat.run("true", { unprotected: true }), /approval_id/);
});

withPython("with no sandbox, what cannot be told is held, and Initialize says so", async () => {
  const box = homeBox();
  const launch = [process.execPath, join(import.meta.dir, "launch.ts"), "none", executable];
  const chat = await box.serve([], { argv: launch });
  expect(ok(await chat.initialize({ any_workspace_path: box.ws })).text).toMatch(/no sandbox/);
  box.put("list", `${box.home}/Documents/a.txt`);
  refused(await chat.run('rm "$(cat list)"'), /cannot be told.*approval_id/s);
  await undo(chat, succeeded(await chat.run(`rm ${box.home}/Documents/a.txt`)));
  expect(box.get("../home/Documents/a.txt")).toBe("thesis\n");
});

withPython("--unprotected has no net and no holds, and still saves what is named", async () => {
  const box = homeBox();
  const chat = await box.open({}, ["--unprotected"]);
  succeeded(await chat.run(unnamed(`${box.home}/Documents/a.txt`), { unprotected: true }));
  await undo(chat, succeeded(await chat.run(`rm -r ${box.home}/Documents/tax`)));
  expect([box.has("../home/Documents/a.txt"), box.has("../home/Documents/tax/b.txt")]).toEqual([false, true]);
});

linux("an ordinary permission error is not blamed on the net", async () => {
  const chat = await makeBox().open();
  for (const command of ["touch f; ./f", "echo 'git@host: Permission denied (publickey).'; false"]) {
    expect((await chat.run(command)).text).not.toMatch(/safety net/);
  }
});

test("a person's disks among the system's folders are told from the system's own", () => {
  const table = [
    "/dev/sda2 /var ext4 rw,relatime 0 0",
    "/dev/sdb1 /run/media/ann/USB\\040DISK vfat rw,nosuid 0 0",
    "nas:/photos /opt/photos nfs4 rw 0 0",
    "tmpfs /run/user/1000 tmpfs rw 0 0",
    "/dev/sdc1 /var/lib/docker xfs rw 0 0",
    "/dev/loop0 /opt/image squashfs ro 0 0",
  ];
  expect(personalMounts(table.join("\n"))).toEqual(["/run/media/ann/USB DISK", "/opt/photos"]);
});

linux("an & job may not destroy what is outside after its command has ended", async () => {
  const box = homeBox();
  const chat = await box.open();
  const [a, tax] = [`${box.home}/Documents/a.txt`, `${box.home}/Documents/tax`];
  refused(await chat.run(`(sleep 1; rm -r ${tax}) &`), /is_background/);
  for (const command of [`nohup rm -r ${tax} >/dev/null &`, `rm -r ${tax} &!`, `setsid rm -r ${tax}`])
    refused(await chat.run(command), /is_background/);
  await undo(chat, succeeded(await chat.run(`rm -r ${tax} & wait`)));
  succeeded(await chat.run(`true >${a} &`));
  expect(box.get(`${tax}/b.txt`)).toBe("1\n");
});

withPython("what is opened beside a path in writes is saved if an empty variable can reach it", async () => {
  const box = homeBox();
  const chat = await box.open();
  const note = box.put("../home/note", "old");
  await undo(chat, await chat.run(`echo new >${note}; rm -rf "${box.home}/Documents/$NOT_SET"`, { writes: [note] }));
  expect([box.get(note), box.get("../home/Documents/a.txt")]).toEqual(["old", "thesis\n"]);
});

withPython("a folder that the script makes is open to the rest of it, and its neighbours are not", async () => {
  const box = homeBox();
  const chat = await box.open();
  for (const [name, listed] of [["one"], ["two", true]]) {
    const out = `${box.home}/${name}`;
    const script = `mkdir -p ${out} && touch ${out}/f && ${unnamed(`${out}/f`)}; ${unnamed(`${box.home}/Documents/a.txt`)}`;
    await chat.run(script, { writes: listed && [out] });
    expect([box.has(out), box.has(`${out}/f`), box.has("../home/Documents/a.txt")]).toEqual([true, false, true]);
  }
});

linux("a folder is saved if a script that mentions it writes in place to what cannot be told", async () => {
  const box = homeBox();
  const chat = await box.open();
  await undo(chat, succeeded(await chat.run(`ls ${box.home}/Documents/*.txt | xargs shred -n 1`)));
  expect(box.get("../home/Documents/a.txt")).toBe("thesis\n");
});

linux("a hidden file's lines stay masked after it is changed or moved", async () => {
  const box = makeBox();
  box.put("private/plan", "the merger closes on Friday\nthe merger is with Acme\n");
  box.sh("git init -q; git add .; git commit -qm one");
  const chat = await box.open({}, ["--hide", "private/**"]);
  for (const command of ["sed -i 1d private/plan; git diff | cat", "mv private/plan plan; cat plan"]) {
    const { text } = await chat.run(command);
    expect([text.includes("merger"), text.includes("[REDACTED:hidden-file]")]).toEqual([false, true]);
  }
});

linux("a hidden folder is saved if a script that mentions it removes what cannot be told", async () => {
  const box = makeBox();
  const settings = box.put("../home/.config/tool/settings", "dark");
  const chat = await box.open();
  const config = `${box.home}/.config`;
  for (const command of [
    `ls -d ${config}/* | xargs rm -r`,
    `for name in $(ls ${config}); do rm ${config}/$name/settings; done`,
    `cd ${config} && rm -r $(ls | grep tool)`,
  ]) {
    const reply = succeeded(await chat.run(command));
    expect(box.has(settings)).toBe(false);
    await undo(chat, reply);
    expect(box.get(settings)).toBe("dark");
  }
});

withPython("text about permissions, and a closed network, are not blamed on the net", async () => {
  const box = makeBox();
  box.put("a.js", 'if (error.code === "EACCES") fail("Permission denied");\n');
  const chat = await box.open({}, ["--no-network"]);
  for (const command of ["cat a.js", "grep -rn EACCES . | head -5", "git diff --no-index /dev/null a.js | cat"]) {
    expect((await chat.run(command)).text).not.toMatch(/safety net/);
  }
  expect((await chat.run("python3 -c 'import socket; socket.socket()'")).text).toMatch(/no network/);
});

withPython("git works where the home folder, and so its settings, are hidden", async () => {
  const box = makeBox();
  box.sh("git init -q; touch new");
  const chat = await box.open({}, [], { env: { ...box.env, WINX_SANDBOX: "1" } });
  expect(succeeded(await chat.run("git status --porcelain")).output).toBe("?? new");
});
