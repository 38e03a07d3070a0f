// What undo for commands costs on real repositories, beside what git takes to look at the same files.
// They are cloned from GitHub, or from the folder BELAY_BENCH_REPOSITORIES, where each has its own last name.
import assert from "node:assert/strict";
import { appendFileSync, cpSync, readdirSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { makeBox } from "../../test/support/box.ts";
import { peakMb } from "../../test/support/processes.ts";
import { comparison, figure, inTurn, median, timed } from "../measure.ts";

const REPOSITORIES = ["git/git", "redis/redis", "typeorm/typeorm", "expressjs/express"];
const PARTS = process.env.BELAY_BENCH_PARTS?.split(",");

function sh(box, script) {
  const options = { cwd: box.ws, env: box.env, maxBuffer: 2 ** 28 };
  const { success, stdout, stderr } = Bun.spawnSync(["bash", "-ec", script], options);
  assert(success, stderr.toString());
  return stdout.toString().trim();
}

function sourceOf(repository) {
  const folder = process.env.BELAY_BENCH_REPOSITORIES;
  return folder ? `${folder}/${basename(repository)}` : `https://github.com/${repository}`;
}

/** One repository that has the histories of all, and the files of each in a folder. */
async function joinedRepository(repositories) {
  const box = makeBox();
  sh(box, "git init -q; git config gc.auto 0; git config maintenance.auto false");
  for (const repository of repositories) {
    const name = basename(repository);
    sh(
      box,
      `git clone -q --bare --no-hardlinks '${sourceOf(repository)}' ../clone; cp -Rn ../clone/objects/. .git/objects
       git branch ${name} $(git -C ../clone rev-parse HEAD); rm -rf ../clone; git read-tree -u --prefix=${name}/ ${name}`,
    );
  }
  sh(box, "git commit -qm joined");
  // Git and Belay both read a file again that is as new as their record of it.
  await Bun.sleep(2500);
  sh(box, "git status");
  return box;
}

/** Repeats a command that writes, which waits for the first snapshot, until everything is saved. */
async function untilSaved(chat) {
  for (const deadline = Date.now() + 1_800_000; ; await Bun.sleep(250)) {
    const reply = await chat.run("echo x >>probe");
    if (reply.field("undo_id") && !/does not cover/.test(reply.text)) return;
    assert(Date.now() < deadline, reply.text);
  }
}

async function finished(chat, command) {
  let reply = await chat.run(command);
  while (reply.field("status") === "still running") reply = await chat.shell({ status_check: true });
  return reply;
}

function unchanging(chat, command) {
  return async () => {
    const reply = await chat.run(command);
    assert.equal(reply.field("exit code"), "0");
    assert.doesNotMatch(reply.text, /undo/i);
  };
}

async function* idleCommands(box, files) {
  const [chat, plain] = [await box.open(), await box.open({}, ["--no-checkpoints"])];
  await untilSaved(chat);
  // Belay cannot tell what a function will do, so it takes no shortcut for it.
  for (const one of [chat, plain]) await one.run("nothing() { :; }");
  const status = async () => assert.match(sh(box, "exec git status"), /probe/);
  const shell = async () => sh(box, ":");
  const sides = { with: unchanging(chat, "nothing"), without: unchanging(plain, "nothing"), status, shell };
  const times = await inTurn(sides, { rounds: 200 });
  const less = (a, b) => a.map((value) => value - median(b));
  const git = { "git status": less(times.status, times.shell) };
  yield comparison(
    `What checkpoints add to a command that changes nothing, ${files}`,
    { Belay: less(times.with, times.without), ...git },
    0.1,
  );
  yield comparison("That whole command, with its shell and protocol", { Belay: times.with, ...git });
  const write = async () => assert((await chat.run("echo x >>probe")).field("undo_id"));
  yield comparison(
    "A command that changes one file",
    await inTurn({ Belay: write, "git status": status }, { rounds: 100 }),
  );
  await Promise.all([chat.close(), plain.close()]);
}

/** Belay's side also opens the thread, starts the shell and runs a command. */
async function* firstSnapshot(box, files) {
  sh(
    box,
    "echo /data/ >>.git/info/exclude; mkdir data; for n in $(seq 10); do head -c 500000000 /dev/urandom >data/$n.bin; done; sync",
  );
  const megabytes = (...paths) => Number.parseInt(sh(box, `du -skc ${paths.join(" ")} | tail -1`), 10) / 1024;
  const [own, history, state] = [megabytes("."), megabytes(".git"), `${box.dir}/state`];
  let added = 0;
  const sides = {
    async Belay() {
      const chat = await box.serve(["--ephemeral"], { env: { ...box.env, XDG_STATE_HOME: state } });
      const [ms] = await timed(() => untilSaved(chat));
      await chat.close();
      added = megabytes(".", state) - own;
      rmSync(state, { recursive: true });
      return ms;
    },
    async "git add -A"() {
      sh(box, "git init -q --bare ../fresh; echo /data/ >../fresh/info/exclude");
      const [ms] = await timed(async () => sh(box, "git --git-dir=../fresh --work-tree=. add -A"));
      sh(box, "rm -rf ../fresh");
      return ms;
    },
  };
  const title = `First snapshot of ${files}, ${Math.round(history)} MB of history and ten data files of 500 MB`;
  yield comparison(title, await inTurn(sides, { rounds: 3, warmUp: 0 }), 1);
  yield figure("The disk space that it adds", (100 * added) / own, "%", 10);
  sh(box, "rm -r data");
}

async function* manyFiles(box) {
  const big = makeBox();
  let count = 0;
  for (let copy = 0; count < 200_000; copy++) {
    const target = big.path(`copy${copy}`);
    cpSync(box.ws, target, { recursive: true, filter: (path) => !path.endsWith("/.git") });
    for (const entry of readdirSync(target, { recursive: true, withFileTypes: true })) {
      // A line of its own keeps the store from sharing content between the copies.
      if (entry.isFile() && ++count) appendFileSync(`${entry.parentPath}/${entry.name}`, `\n#${copy}\n`);
    }
  }
  const chat = await big.open();
  const [ms] = await timed(() => untilSaved(chat));
  const removal = await chat.run("rm -r copy0");
  assert(!(await chat.call("EditFiles", { undo_id: removal.field("undo_id") })).isError);
  const files = `${count.toLocaleString("en")} files`;
  yield figure(
    `The server's peak memory after a first snapshot of ${files}, rm -r and its undo`,
    peakMb(chat.pid),
    "MB",
    300,
  );
  yield figure("That first snapshot", ms / 1000, "s");
  await big.close();
}

async function* build(title, repository, clean, command) {
  const box = makeBox();
  for (const name of ["NODE_EXTRA_CA_CERTS", "npm_config_registry"])
    if (process.env[name]) box.env[name] = process.env[name];
  sh(box, `git clone -q --no-hardlinks '${sourceOf(repository)}' .; ${command}`);
  const chats = { with: await box.open(), without: await box.open({}, ["--no-checkpoints"]) };
  const [shares, sides] = [[], {}];
  for (const [name, chat] of Object.entries(chats)) {
    sides[`${name} checkpoints`] = async () => {
      await chats.with.run(clean);
      const [ms, reply] = await timed(() => finished(chat, `TIMEFORMAT=took=%R; time { ${command}; } >/dev/null 2>&1`));
      assert.equal(reply.field("exit code"), "0", reply.text);
      if (name === "with") shares.push(100 * (ms / (1000 * Number(reply.field("took"))) - 1));
      return ms;
    };
  }
  yield comparison(title, await inTurn(sides, { rounds: 3, warmUp: 0 }), 1.05);
  yield figure("What its reply takes beyond the command's own time", median(shares), "%", 5);
  await box.close();
}

export async function* suite() {
  const wants = (part) => PARTS?.includes(part) ?? true;
  if (["idle", "first", "memory"].some(wants)) {
    const box = await joinedRepository(REPOSITORIES);
    const files = `${Number(sh(box, "git ls-files | wc -l")).toLocaleString("en")} files`;
    if (wants("idle")) yield* idleCommands(box, files);
    if (wants("first")) yield* firstSnapshot(box, files);
    if (wants("memory")) yield* manyFiles(box);
    await box.close();
  }
  if (!wants("builds")) return;
  yield* build(
    "npm install in Express",
    "expressjs/express",
    "rm -rf node_modules",
    "npm install --prefer-offline --ignore-scripts --no-audit",
  );
  yield* build("make of Lua in Redis", "redis/redis", "make -C deps/lua clean", "make -C deps/lua generic");
}
