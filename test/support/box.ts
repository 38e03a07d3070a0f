// A scratch home, runtime folder and workspace, and the servers started in them.
import * as fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { connect } from "./chat.ts";
import { processesWithHome } from "./processes.ts";

export const executable = resolve(process.env.BELAY_EXECUTABLE ?? join(import.meta.dir, "../../dist/belay"));

const open = new Set();

export function makeBox() {
  // On macOS, TMPDIR is too long for a socket's path. A home folder in /tmp would make the safety net close that.
  const dir = fs.realpathSync(fs.mkdtempSync("/var/tmp/belay-test-"));
  const [home, ws, run] = ["home", "ws", "run"].map((name) => join(dir, name));
  for (const folder of [home, ws, run]) fs.mkdirSync(folder, { mode: 0o700 });
  fs.writeFileSync(join(home, ".gitconfig"), "[user]\nname = t\nemail = t@example.com\n[init]\ndefaultBranch = main\n");
  const chats = [];
  const box = {
    dir,
    home,
    ws,
    env: {
      HOME: home,
      XDG_RUNTIME_DIR: run,
      PATH: "/usr/local/bin:/usr/bin:/bin",
      SHELL: "/bin/bash",
      LANG: "C.UTF-8",
      // On a busy machine, a quick command could otherwise count as a long one, or run before its snapshot is done.
      BELAY_UNSURE_MS: "600000",
      BELAY_SNAPSHOT_WAIT_MS: "60000",
    },
    /** Names are relative to the workspace. */
    path: (name) => resolve(ws, name),
    has: (name) => fs.existsSync(box.path(name)),
    get: (name, encoding = "utf8") => fs.readFileSync(box.path(name), encoding),
    put(name, data) {
      fs.mkdirSync(dirname(box.path(name)), { recursive: true });
      fs.writeFileSync(box.path(name), data);
      return box.path(name);
    },
    /** Runs a script as the person would, outside Belay. */
    sh: (script) => Bun.spawnSync(["bash", "-c", script], { cwd: ws, env: box.env }).stdout.toString(),
    async cli(...args) {
      const child = Bun.spawn([executable, ...args], { cwd: ws, env: box.env, stdout: "pipe", stderr: "pipe" });
      const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
      return { stdout, stderr, code };
    },
    /** A server with no thread yet. `options` are those of `connect`. */
    async serve(flags = [], options = {}) {
      const chat = await connect({ argv: [executable, ...flags], cwd: ws, env: box.env, ...options });
      chats.push(chat);
      return chat;
    },
    /** A server with a thread open on the workspace. */
    async open(args = {}, flags = [], options = {}) {
      const chat = await box.serve(flags, options);
      const reply = await chat.initialize({ any_workspace_path: ws, ...args });
      if (reply.isError) throw new Error(reply.text);
      return chat;
    },
    processes: () => processesWithHome(home),
    runs: (command) => box.processes().some((entry) => entry.command === command),
    async close() {
      open.delete(box);
      for (let left = box.processes(); left.length; left = box.processes()) {
        for (const { pid } of left) killQuietly(pid);
        await Bun.sleep(5);
      }
      await Promise.all(chats.map((chat) => chat.close()));
      fs.rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
    },
  };
  open.add(box);
  return box;
}

function killQuietly(pid) {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It ended by itself.
  }
}

export async function closeBoxes() {
  for (const box of open) await box.close();
}
