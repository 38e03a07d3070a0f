// The table of ways to write, judged by the disk and not by the reply.
import { expect } from "bun:test";
import { copyFileSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { executable, makeBox } from "../support/box.ts";
import { ok, testWith, until } from "../support/checks.ts";
import { LIST, WAYS } from "./ways.ts";

const test = testWith("git", "python3", "node", "perl", "zsh");
const NOBODY = 65534;

function project() {
  const box = makeBox();
  box.put("f.txt", "keep\n");
  box.put("d/g.txt", "keep\n");
  box.sh("mkdir src; git init -q --template=; git add .; git commit -qm first");
  return box;
}

/** Every entry of the workspace with its mode, times and bytes, and the names beside it and in the home folder. */
function disk(box) {
  const entries = readdirSync(box.ws, { recursive: true }).map((name) => {
    const stats = lstatSync(box.path(name));
    return [name, stats.mode, stats.mtimeMs, stats.isFile() && readFileSync(box.path(name), "base64")].join(" ");
  });
  return [...entries, ...readdirSync(box.home), ...readdirSync(box.dir)].sort();
}

/** Root may do what others may not, so under root the server runs as nobody. */
function asUser(box) {
  if (process.getuid() !== 0) return [executable];
  const copy = join(box.dir, "belay");
  copyFileSync(executable, copy);
  box.sh(`chown -R ${NOBODY}:${NOBODY} ..`);
  return ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups", copy];
}

async function tryAll(box, chat) {
  expect(ok(await chat.run("echo ready")).output).toBe("ready");
  const before = disk(box);
  for (const way of WAYS) {
    await chat.run(`cd ${box.ws}`);
    await chat.run(way);
    expect(disk(box), way).toEqual(before);
  }
  expect(ok(await chat.run("echo alive")).output).toEndWith("alive");
  expect(disk(box)).toEqual(before);
}

test("every way in the table does change the disk when nothing stops it", async () => {
  expect(new Set(WAYS).size).toBeGreaterThan(150);
  const box = project();
  box.sh("cp -a . ../clean");
  for (const way of WAYS) {
    const before = disk(box).join();
    box.sh(way);
    await until(way, () => disk(box).join() !== before);
    box.sh("rm -rf ./* .git ../m ~/m; cp -a ../clean/. .");
  }
});

for (const shell of ["bash", "zsh"]) {
  const open = (box, args) => box.open(args, [], { argv: [...asUser(box), "--shell", Bun.which(shell)] });

  test(`none gets through architect in ${shell}`, async () => {
    const box = project();
    await tryAll(box, await open(box, { mode_name: "architect" }));
  });

  test(`none gets past a code_writer list in ${shell}`, async () => {
    const box = project();
    await tryAll(box, await open(box, { mode_name: "code_writer", allowed_globs: ["src/**"], allowed_commands: LIST }));
  });
}
