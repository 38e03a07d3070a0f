import { Database } from "bun:sqlite";
import { expect } from "bun:test";
import { makeBox } from "../support/box.ts";
import { ok, until } from "../support/checks.ts";
import { treeOf } from "./tree.ts";

export const undo = (chat, reply, more = {}) => chat.call("EditFiles", { undo_id: reply.field("undo_id"), ...more });

/** For a change that is unsure. */
export const undoAll = (chat, reply) => undo(chat, reply, { undo_paths: ["."] });

export const stateOf = (box) => `${box.home}/.local/state/belay`;

export function sql(box, query) {
  using database = new Database(`${stateOf(box)}/undo.db`);
  database.run("PRAGMA busy_timeout = 5000");
  return database.query(query).values()?.flat();
}

/** A script that Belay cannot read, so that none of its paths is named. */
export const opaque = (box, script) => `bash ${box.put(`${box.dir}/script${Math.random()}`, script)}`;

/** Starts a program of the person's, and gives it once it has printed something. */
export async function startProgram(box, ...argv) {
  const child = Bun.spawn(argv, { cwd: box.ws, env: box.env, stdin: "pipe" });
  await child.stdout.getReader().read();
  return child;
}

export async function killServer(box, chat) {
  process.kill(chat.pid, "SIGKILL");
  await until("the server's end", () => !box.processes().some(({ pid }) => pid === chat.pid));
}

/** Runs `command` after `setUp`, undoes it, and expects the tree from before it. Gives both replies. */
export async function roundTrip(setUp, command, env = {}) {
  const box = makeBox();
  Object.assign(box.env, env);
  box.sh(setUp);
  const before = treeOf(box.ws);
  const chat = await box.open();
  const done = ok(await chat.run(command));
  expect(treeOf(box.ws)).not.toEqual(before);
  const undone = ok(await undo(chat, done));
  expect(treeOf(box.ws)).toEqual(before);
  return { box, chat, done, undone };
}

/**
 * Starts a call and stops its server (SIGSTOP) as soon as the file at `path` begins with `text`. A shell does the
 * watching, since this process would be too slow. False if the call ended first.
 */
export async function interrupt(chat, path, text, call) {
  const script =
    'echo ready; until { read -r line <"$1"; } 2>/dev/null; [[ $line == "$2"* ]]; do :; done; kill -STOP "$3"';
  const watcher = Bun.spawn(["bash", "-c", script, "-", path, text, String(chat.pid)], { timeout: 60_000 });
  await watcher.stdout.getReader().read();
  const answered = call().then(
    (reply) => reply.isError && Promise.reject(new Error(reply.text)),
    () => false,
  );
  try {
    return await Promise.race([answered, watcher.exited.then(() => true)]);
  } finally {
    watcher.kill();
    await watcher.exited;
  }
}

/** Starts a background command that runs each of `scripts` when `next` is called, and ends after the last. */
export async function stepwise(box, chat, ...scripts) {
  const gate = `${box.dir}/gate${Math.random()}`;
  const steps = scripts.map(
    (script, n) => `until [ -e ${gate}.go${n} ]; do sleep 0.02; done; ${script}; : >${gate}.did${n}`,
  );
  const started = await chat.shell({ command: steps.join("\n"), is_background: true, wait_for_seconds: undefined });
  let step = 0;
  return {
    async next() {
      box.put(`${gate}.go${step}`, "");
      await until("the background step", () => box.has(`${gate}.did${step}`));
      step++;
    },
    result: (through = chat) =>
      through.shell({ thread_id: chat.thread, status_check: true, bg_command_id: started.field("bg_command_id") }),
  };
}
