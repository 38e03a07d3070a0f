// What goes wrong around a guardian: it is stopped, its files are cleaned away, the disk fills up.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { awaitFile, exitCode, forEachShell, started, status } from "../shell/shells.ts";
import { executable, makeBox } from "../support/box.ts";
import { ok, refused, until } from "../support/checks.ts";
import { listed } from "./person.ts";

const guardians = (box) => box.processes().filter(({ command }) => command.includes(" guardian /"));
const allEnded = (box) => until("the end of every process", () => !box.processes().length);

test.each([
  ["head -c 300000 /dev/urandom | base64 | tr -d '\\n'", "\\S+ ready"],
  ["for n in $(seq 2000); do echo aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa; done", "^(a+)+b"],
  ["head -c 400000 /dev/zero | tr '\\0' x", ".*.*.*y"],
  ["printf 'a\\033[999999999b\\033[999999999S\\033[999999999L\\033[999999999I\\n'", "never"],
  [
    "printf '\\tx\\r'; head -c 600000 /dev/zero | tr '\\0' x; printf '\\tx'; head -c 600000 /dev/zero | tr '\\0' y",
    "never",
  ],
])("%s holds up neither a wait for %s nor a kill", async (command, wait_for) => {
  const box = makeBox();
  const chat = await box.open();
  expect(status(ok(await chat.run(`${command}; sleep 7601`, { wait_for, wait_for_seconds: 1 })))).toBe("still running");
  expect(status(ok(await chat.shell({ kill: true })))).toBe("process exited");
  await until("the end of the search", () => !box.processes().some(({ command }) => command.endsWith("--match")));
});

test("a match is found behind a line that is too slow to search", async () => {
  // A search that missed the match would wait past the test's own time limit.
  const chat = await makeBox().open({}, ["--max-wait", "3000"]);
  const script = "head -c 900000 /dev/urandom | base64 | tr -d '\\n'; echo; echo server ready; sleep 7602";
  const waited = chat.run(script, { wait_for: "\\S+ ready", wait_for_seconds: 3000 });
  expect((await waited).text).toContain("server ready");
});

test("a stopped guardian gives a refusal, runs nothing late, and can be ended", async () => {
  const box = makeBox();
  const chat = await box.open();
  await chat.run("(setsid sleep 7611 >/dev/null 2>&1 &); sleep 7612 &");
  const [{ pid }] = guardians(box);
  process.kill(pid, "SIGSTOP");
  refused(await chat.run("touch late"), new RegExp(`does not answer.*belay kill ${chat.thread}`));
  process.kill(pid, "SIGCONT");
  expect((await chat.run("ls")).output).toBe("");
  process.kill(pid, "SIGSTOP");
  expect((await box.cli("doctor")).stdout).toContain(`${chat.thread} is stopped or stuck`);
  expect((await box.cli("kill", chat.thread)).code).toBe(0);
  expect(box.processes().map((entry) => entry.pid)).toEqual([chat.pid]);
  expect((await chat.run("echo again")).output).toBe("again");
});

test("a background command gives its place back when the jobs that it left have ended", async () => {
  const box = makeBox();
  const chat = await box.open({}, ["--no-rc"]);
  box.sh("mkfifo gate");
  for (let n = 0; n < 32; n++) ok(await chat.run("cat gate &", { is_background: true, wait_for_seconds: 50 }));
  refused(await chat.run("true", { is_background: true }), /at most 32/);
  const jobs = () => box.processes().filter(({ command }) => command === "cat gate");
  await until("every job's start", () => jobs().length === 32);
  for (const { pid } of jobs()) process.kill(pid);
  await until("every job's end", () => !jobs().length);
  ok(await chat.run("true", { is_background: true }));
  await until("the end of their shells", () => box.processes().length === 3);
});

test.each([
  ["emptied", (run) => `find '${run}' -type f -delete; find '${run}/belay' -mindepth 1 -type d -empty -delete`],
  ["removed", (run) => `rm -r '${run}/belay'`],
  ["removed with its parent", (run) => `rm -r '${run}'`],
])("the shell lasts, and is found, when the runtime folder is %s", async (_, clean) => {
  const box = makeBox();
  const chat = await box.open();
  await chat.run("kept=yes");
  box.sh(clean(box.env.XDG_RUNTIME_DIR));
  expect((await chat.run("echo $kept")).output).toBe("yes");
  await chat.close();
  box.sh(clean(box.env.XDG_RUNTIME_DIR));
  const next = await box.serve();
  expect((await next.run("echo $kept", { thread_id: chat.thread })).output).toBe("yes");
  expect(guardians(box)).toHaveLength(1);
  await next.close();
  box.sh(clean(box.env.XDG_RUNTIME_DIR));
  await box.cli("kill", "--all");
  await allEnded(box);
});

test("a home folder sees its own shells under any runtime folder, and no other's", async () => {
  const [box, other] = [makeBox(), makeBox()];
  const chat = await box.open();
  await chat.run("kept=yes");
  other.env.XDG_RUNTIME_DIR = box.env.XDG_RUNTIME_DIR;
  expect((await other.cli("kill", "--all")).stdout).toContain("No thread");
  box.env.XDG_RUNTIME_DIR = join(box.dir, "elsewhere");
  expect(await listed(box)).toHaveLength(1);
  expect((await (await box.serve()).run("echo $kept", { thread_id: chat.thread })).output).toBe("yes");
});

test("shells outlive the end of the server's whole process tree", async () => {
  const box = makeBox();
  const chat = await box.open();
  await started(chat, `echo ready; ${awaitFile("go")}; echo finished`);
  const tree = (pid) => [pid, ...box.sh(`pgrep -P ${pid}`).split("\n").filter(Boolean).map(Number).flatMap(tree)];
  for (const pid of tree(chat.pid)) process.kill(pid, "SIGKILL");
  box.put("go", "");
  expect((await (await box.serve()).shell({ status_check: true, thread_id: chat.thread })).output).toBe("finished");
});

test("a guardian keeps its own errors, privately", async () => {
  const box = makeBox();
  const chat = await box.open();
  await chat.run("true");
  // Putting its socket back fails while the folder is open to others.
  const runtime = join(box.env.XDG_RUNTIME_DIR, "belay");
  fs.rmSync(join(runtime, `${chat.thread}.sock`));
  fs.chmodSync(runtime, 0o755);
  process.kill(guardians(box)[0].pid, "SIGURG");
  const log = join(box.home, ".local/state/belay/errors.jsonl");
  await until("the entry", () => fs.existsSync(log));
  fs.chmodSync(runtime, 0o700);
  expect(fs.statSync(log).mode & 0o777).toBe(0o600);
  expect((await box.cli("doctor")).stdout).toMatch(new RegExp(`guardian of ${chat.thread}.*must be a real folder`));
  expect((await chat.run("echo alive")).output).toBe("alive");
});

test("the log of errors stays small, and keeps the latest", () => {
  const box = makeBox();
  const source = JSON.stringify(join(import.meta.dir, "../../src/store/error-log.ts"));
  const script = `import { logError, loggedErrors } from ${source};
    for (let n = 1; n <= 500; n++) logError("server", \`\${n} \${"x".repeat(9000)}\`);
    console.log(loggedErrors().at(-1).text.split(" ")[0]);`;
  expect(Bun.spawnSync([process.execPath, "-e", script], { env: box.env }).stdout.toString()).toBe("500\n");
  expect(Number(box.sh("cat ~/.local/state/belay/errors* | wc -c"))).toBeWithin(100_000, 300_000);
});

/** A server in a mount namespace in which `folders` lie on one small disk. `filled` is what that has run out of from the start. */
async function onSmallDisk(box, flags, folders, filled) {
  const disk = join(box.dir, "disk");
  fs.mkdirSync(disk);
  const fill = {
    blocks: `cat /dev/zero >'${disk}/fill'`,
    inodes: `n=0; while true >'${disk}/fill'$((n += 1)); do :; done`,
    nothing: ":",
  }[filled];
  // The folders that Belay falls back on are scratch ones too. The box and the executable may lie in one of
  // them, so they are mounted again.
  const dist = dirname(executable);
  const script = `mount -t tmpfs tmpfs /dev/shm && mkdir /dev/shm/box && mount --bind '${box.dir}' /dev/shm/box &&
    mkdir /dev/shm/dist && mount --bind '${dist}' /dev/shm/dist &&
    mount -t tmpfs tmpfs /var/tmp && mkdir -p '${box.dir}' '${dist}' && mount --bind /dev/shm/dist '${dist}' &&
    mount --bind /dev/shm/box '${box.dir}' && cd '${box.ws}' &&
    mount -t tmpfs -o size=1m,nr_inodes=64 tmpfs '${disk}' || exit
    mkdir -m 700 '${disk}/state' '${disk}/run'; { ${fill}; } 2>/dev/null; exec "$@"`;
  const paths = { XDG_STATE_HOME: join(disk, "state"), XDG_RUNTIME_DIR: join(disk, "run") };
  const env = { ...box.env, ...Object.fromEntries(folders.map((name) => [name, paths[name]])) };
  const argv = ["unshare", "-rm", "bash", "-c", script, "bash", executable, "--ephemeral", ...flags];
  const chat = await box.serve([], { argv, env });
  ok(await chat.initialize({ any_workspace_path: box.ws }));
  return { chat, disk };
}

if (process.platform === "linux") {
  for (const filled of ["blocks", "inodes"]) {
    for (const folders of [["XDG_STATE_HOME"], ["XDG_RUNTIME_DIR"], ["XDG_STATE_HOME", "XDG_RUNTIME_DIR"]]) {
      forEachShell(
        `a command runs when ${folders.join(" and ")} have no ${filled} left`,
        async (flags, shell) => {
          const box = makeBox();
          box.put(`../home/.${shell}rc`, "loaded=yes\n");
          const { chat, disk } = await onSmallDisk(box, flags, folders, filled);
          const long = `é'"!\t${"x".repeat(6000)}`;
          const reply = ok(await chat.run(`echo $loaded; cat <<'END' | wc -c | tr -d ' '\n${long}\nEND\n(exit 3)`));
          expect([reply.output, exitCode(reply)]).toEqual([`yes\n${Buffer.byteLength(long) + 1}`, 3]);
          expect((await chat.run("echo beside", { is_background: true, wait_for_seconds: 50 })).output).toBe("beside");
          expect(exitCode(await chat.run(`rm '${disk}'/fill* && echo room >'${disk}/new'`))).toBe(0);
        },
        "unshare",
      );
    }
  }

  forEachShell(
    "a command runs after an earlier one has filled the disk",
    async (flags) => {
      const box = makeBox();
      const { chat, disk } = await onSmallDisk(box, flags, ["XDG_STATE_HOME", "XDG_RUNTIME_DIR"], "nothing");
      ok(await chat.run(`kept=yes; cat /dev/zero >'${disk}/fill'`));
      expect((await chat.run(`echo $kept # ${"x".repeat(9000)}`)).output).toBe("yes");
    },
    "unshare",
  );
}
