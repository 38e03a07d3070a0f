// A file in `writes` can be changed in any way, and the files beside it stay safe.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { executable, makeBox } from "../support/box.ts";
import { ok, testWith, until } from "../support/checks.ts";
import { treeOf } from "../undo/tree.ts";
import { people } from "./person.ts";

const withPython = process.platform === "linux" ? testWith("python3") : test.skip;

/** Scripts run in the scratch folder `~/files`, or in the scratch home folder, which they enter by its full path. */
async function scene(folder = "files", argv = undefined) {
  const box = makeBox();
  const top = join(box.home, folder);
  for (const name of ["note.txt", "other.txt", "Pictures/a.jpg", "Pictures/2025/b.jpg"]) box.put(join(top, name), name);
  box.sh(`cd ${top}; ln -s other.txt link; mkdir empty; echo odd >$'caf\\xe9'`);
  const chat = await box.serve([], argv && { argv });
  ok(await chat.initialize({ any_workspace_path: box.ws }));
  const run = (script, more = {}) =>
    chat.run(`bash ${box.put(`${box.dir}/script`, `cd ${top} || exit\n${script}`)}`, {
      writes: [`${top}/note.txt`],
      ...more,
    });
  const undo = async (reply) =>
    ok(await chat.call("EditFiles", { undo_id: reply.field("undo_id"), undo_paths: [top] }));
  const files = () => Object.entries(treeOf(top)).filter(([name]) => !name.startsWith("./."));
  return { box, chat, top, run, undo, files };
}

const python = (code) => `python3 -c 'import os, shutil, sqlite3; ${code}'`;

const HARM = [
  "rm -rf Pictures",
  "rm other.txt link $'caf\\xe9'",
  "rmdir empty",
  "find Pictures -delete",
  "echo new >other.txt",
  "echo new >link",
  "truncate -s 0 Pictures/a.jpg",
  "cp note.txt other.txt",
  "mv note.txt other.txt",
  "mv Pictures gone && rm -rf gone",
  "sed -i d $PWD/other.txt",
  python('shutil.rmtree("Pictures")'),
  python('os.truncate("other.txt", 0)'),
  python('os.replace("Pictures/a.jpg", "Pictures/../Pictures/2025/b.jpg")'),
];

for (const folder of ["files", ""]) {
  withPython(`the neighbours of a file in ~/${folder} cannot be destroyed`, async () => {
    const { run, files } = await scene(folder);
    const before = files();
    for (const script of HARM) {
      const reply = await run(script);
      expect(reply.text, script).toMatch(/safety net.*\bwrites\b/);
      expect(files(), script).toEqual(before);
    }
    await run("rm /proc/self/cwd/other.txt; echo new 3<other.txt >/dev/fd/3");
    await run("rm -rf Pictures", { is_background: true });
    expect(files()).toEqual(before);
  });
}

withPython("the file itself can be saved in every usual way, and undo brings it back", async () => {
  const { box, top, run, undo, files } = await scene();
  box.put(`${top}/note.txt.bak`, "an earlier backup");
  const before = files();
  for (const script of [
    "echo new >note.txt",
    "sed -i.bak s/.*/new/ note.txt",
    "rm note.txt; echo old >note.txt; echo new >note.txt",
    "echo 1 >tmp1; echo new >tmp1; mv tmp1 note.txt; truncate -s 3 note.txt",
    "mv note.txt aside; echo new >note.txt; rm aside",
    "ln note.txt aside; echo new >tmp1; mv tmp1 note.txt; rm aside",
    "mkdir d; mv note.txt d; mv d e; echo new >e/next; mv e/next note.txt; rm -r e",
    "echo a >tmp1; mv tmp1 Pictures; rm Pictures/tmp1; echo new >/dev/stdout | cat >note.txt",
    `echo a >${box.home}/.cache/a; rm ${box.home}/.cache/a; echo new >note.txt`,
  ]) {
    const reply = await run(`set -e; ${script}`);
    expect([reply.field("exit code"), box.get(`${top}/note.txt`).trim()], `${script}\n${reply.text}`).toEqual([
      "0",
      "new",
    ]);
    await undo(reply);
    expect(files(), script).toEqual(before);
  }
});

withPython("a new path in writes is open, and so are the workspace and programs' folders", async () => {
  const { box, run, files } = await scene("");
  const [own, setting] = [box.put("own", "1"), box.put("../home/.config/tool/a", "1")];
  const before = files();
  const database = python(
    'd = sqlite3.connect("new/a.db"); d.executescript("pragma journal_mode=wal; create table t(a)")',
  );
  const script = `set -e; mkdir new; ${database}; rm -r new ${own} ${setting}; ! rm -r Pictures`;
  expect((await run(script, { writes: ["~/new"] })).field("exit code")).toBe("0");
  expect(files()).toEqual(before);
});

withPython("a daemon that outlives the guardian can still remove files, but no neighbour", async () => {
  const { box, top, run } = await scene();
  const [own, go, done] = [box.put("own", "1"), `${box.dir}/go`, `${box.dir}/done`];
  await run(
    `setsid -f sh -c 'until [ -e ${go} ]; do sleep 0.05; done; rm ${own} other.txt; mkdir ${done}' &>/dev/null`,
  );
  const { pid } = box.processes().find(({ command }) => / guardian\b/.test(command));
  const standby = () =>
    Bun.spawnSync(["pgrep", "-P", `${pid}`, "-f", "belay-standby"])
      .stdout.toString()
      .trim();
  await until("the standby", standby);
  const successor = standby();
  process.kill(pid, "SIGKILL");
  await until("the takeover", () => !readFileSync(`/proc/${successor}/cmdline`, "utf8").includes("belay-standby"));
  box.put(go, "");
  await until("the daemon's work", () => box.has(done));
  // Under Yama only root may look into a daemon, and what the supervisor cannot see it refuses.
  const isClosed = process.getuid() !== 0 && Number(box.sh("cat /proc/sys/kernel/yama/ptrace_scope")) > 0;
  expect([box.has(own), box.has(`${top}/other.txt`)]).toEqual([isClosed, true]);
  await until("the standby's end", () => !box.has(`/proc/${successor}/fd/0`));
});

const person = people();

withPython("a process that forbids a look into its memory destroys nothing", async () => {
  const user = person("bash");
  const chat = await user.chat();
  const PR_SET_DUMPABLE = 4;
  for (const act of ['os.remove("b.jpg")', 'os.ftruncate(os.open("b.jpg", os.O_WRONLY), 0)']) {
    const code = `import ctypes; ctypes.CDLL(None).prctl(${PR_SET_DUMPABLE}, 0); os.chdir("@home/Pictures"); ${act}`;
    const reply = await chat.run(user.spell(python(code)), { writes: [user.spell("@home/Pictures/a.jpg")] });
    expect(await user.sh("cat @home/Pictures/b.jpg"), act).toBe("picture b\n");
    expect(reply.text).toMatch(/safety net.*\bwrites\b/);
  }
});

withPython("a guardian that supervises still ends when it is told to", async () => {
  const { box, chat, run } = await scene();
  ok(await run("rm note.txt"));
  expect((await box.cli("kill", chat.thread)).code).toBe(0);
  await until("the guardian's end", () => !box.processes().some(({ command }) => / guardian\b/.test(command)));
});

withPython("where calls cannot be supervised, the neighbours are saved", async () => {
  const launch = [process.execPath, join(import.meta.dir, "../policy/launch.ts"), "no-listener", executable];
  const { box, top, run, undo, files } = await scene("files", launch);
  const before = files();
  const reply = await run("rm -r Pictures note.txt; echo new >other.txt");
  expect(box.has(`${top}/Pictures`)).toBe(false);
  await undo(reply);
  expect(files()).toEqual(before);
});
