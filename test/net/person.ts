// A person's machine in a scratch folder: a home folder with files worth keeping, a second disk, and a project.
// It lies outside the temp folders, which the safety net leaves free, and all that runs in it runs as a user who is not root.
import { afterAll, afterEach, expect } from "bun:test";
import * as fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { executable } from "../support/box.ts";
import { connect } from "../support/chat.ts";
import { processesWithHome } from "../support/processes.ts";

const NOBODY = 65534;
const isRoot = process.getuid() === 0;
const asUser = isRoot ? ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"] : [];

const FILES = {
  "home/.gitconfig": "[user]\nname = t\nemail = t@example.com\n[init]\ndefaultBranch = main\n",
  "home/.bashrc": "alias ll='ls -l'\n",
  "home/.zshrc": "alias ll='ls -l'\n",
  "home/.ssh/id_old": "a key\n",
  "home/.ssh/known_hosts": "",
  "home/.config/tool/settings": "theme = dark\n",
  "home/.local/share/notes/today": "a note\n",
  "home/.cache/tool/entry": "cached\n",
  "home/Documents/thesis.txt": "chapter two\nchapter one\n",
  "home/Documents/My Notes/ideas.md": "an idea\n",
  "home/Documents/tax/2025.csv": "year,sum\n2025,1\n",
  "home/Downloads/report.pdf": "a report\n",
  "home/Pictures/a.jpg": "picture a\n",
  "home/Pictures/b.jpg": "picture b\n",
  "home/code/other/main.c": "int main(void) { return 0; }\n",
  "home/code/app/README.md": "# app\n",
  "home/code/app/.gitignore": "data/\nnode_modules/\ntarget/\n.venv/\n",
  "home/code/app/src/thesis.txt": "a stub\n",
  "home/code/app/data/results.csv": "1,2\n",
  "disk/backup/photos.tar": "the only copy\n",
};

const COMMIT_PROJECTS = "for name in other app; do (cd $name && git init -q && git add . && git commit -qm one); done";

/** Makes the folder that each person gets a copy of. */
function makeTemplate(folder) {
  for (const [name, content] of Object.entries(FILES)) {
    fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
    fs.writeFileSync(join(folder, name), content);
  }
  const home = join(folder, "home");
  fs.chmodSync(join(home, ".ssh"), 0o700);
  Bun.spawnSync(["sh", "-c", COMMIT_PROJECTS], {
    cwd: join(home, "code"),
    env: { HOME: home, PATH: process.env.PATH },
  });
  if (isRoot) Bun.spawnSync(["chown", "-R", `${NOBODY}:${NOBODY}`, folder]);
}

export const SHELLS = ["bash", "zsh"];

/** Runs the trials side by side, and lets all of them end before it reports the first that failed. */
export async function allOf(trials) {
  const failure = (await Promise.allSettled(trials)).find(({ status }) => status === "rejected");
  if (failure) throw failure.reason;
}

/** Returns the function that makes a person. Call it at the top of a test file: it cleans up after each test. */
export function people() {
  let base: string | undefined;
  const made = [];
  afterEach(async () => {
    for (const person of made.splice(0)) await person.close();
  });
  afterAll(() => base && fs.rmSync(base, { recursive: true, force: true }));
  return (shell) => {
    if (!base) {
      base = fs.realpathSync(fs.mkdtempSync(join(isRoot ? "/home" : homedir(), "belay-test-")));
      fs.chmodSync(base, 0o755);
      // The other user may not be able to reach the checkout.
      fs.copyFileSync(executable, join(base, "belay"));
      makeTemplate(join(base, "template"));
    }
    made.push(makePerson(base, shell));
    return made.at(-1);
  };
}

function makePerson(base, shell) {
  const dir = fs.mkdtempSync(join(base, "p"));
  const run = fs.mkdtempSync("/tmp/belay-test-");
  const [home, ws] = [join(dir, "home"), join(dir, "home/code/app")];
  Bun.spawnSync(["cp", "-a", `${base}/template/.`, dir]);
  if (isRoot) fs.chownSync(run, NOBODY, NOBODY);
  const env = {
    HOME: home,
    XDG_RUNTIME_DIR: run,
    TMUX_TMPDIR: run,
    PATH: `${home}/.local/bin:/usr/local/bin:/usr/bin:/bin`,
    SHELL: Bun.which(shell),
    LANG: "C.UTF-8",
    BELAY_UNSURE_MS: "600000",
    BELAY_SNAPSHOT_WAIT_MS: "60000",
  };
  const closers = [];
  const person = {
    dir,
    env,
    /** What `@name` stands for in a script. Paths are spelled out, so that no empty variable can lead out of `dir`. */
    names: { home, ws, run, disk: join(dir, "disk") },
    spell: (text) => text.replace(/@([a-z]+)\b/g, (whole, name) => person.names[name] ?? whole),
    /** Starts a script as the person would, outside Belay. */
    start(script, program = "bash") {
      const child = Bun.spawn([...asUser, program, "-c", person.spell(script)], {
        cwd: ws,
        env,
        stdout: "pipe",
        stderr: "pipe",
      });
      closers.push(() => child.kill("SIGKILL"));
      return child;
    },
    async sh(script) {
      const child = person.start(`set -e; ${script}`);
      const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
      expect(code, `${script}\n${stderr}`).toBe(0);
      return stdout;
    },
    /** A chat under default settings, with a thread open on the workspace. */
    async chat(workspace = ws) {
      const chat = await connect({ argv: [...asUser, join(base, "belay")], cwd: ws, env });
      closers.push(() => chat.close());
      const reply = await chat.initialize({ any_workspace_path: workspace });
      expect(reply.isError, reply.text).toBe(false);
      const { output } = await chat.run("echo ~");
      expect(output.trim()).toBe(home);
      return chat;
    },
    onClose: (close) => closers.push(close),
    async close() {
      for (const close of closers.reverse()) await close();
      for (let left = processesWithHome(home); left.length; left = processesWithHome(home)) {
        Bun.spawnSync(["kill", "-9", ...left.map(({ pid }) => `${pid}`)]);
        await Bun.sleep(5);
      }
      Bun.spawnSync(["chmod", "-R", "u+rwX", dir]);
      for (const folder of [dir, run]) fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    },
  };
  return person;
}
