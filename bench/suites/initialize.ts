// Initialize beside `git status`, in committed repositories of 10,000 and 100,000 source files.
import { makeBox } from "../../test/support/box.ts";
import { comparison, figure, inTurn, median, pssMb } from "../measure.ts";

/** Rules of the usual kinds, about as many as a language's stock ignore file has. */
const RULES = Array.from({ length: 30 }, (_, n) => `*.out${n}\ncache${n}/\n/build${n}\nlogs${n}/*.txt\n`).join("");

function repository(files) {
  const box = makeBox();
  box.put(".gitignore", RULES);
  box.put("AGENTS.md", "Run the tests before you commit.\n");
  for (let n = 0; n < files; n++) {
    box.put(
      `packages/p${Math.floor(n / 500)}/src/m${Math.floor(n / 20) % 25}/file${n}.ts`,
      `export const v = ${n % 99};\n`,
    );
  }
  // Git compares the content of files that are as new as its index, which would flatter us.
  box.sh("git init -q; git config gc.auto 0; sleep 1; git add -A; git commit -qm first");
  box.put("packages/p7/src/m7/changed.ts", "");
  return box;
}

function sides(box, initialize) {
  return {
    belay: initialize,
    async "git status"() {
      const { stdout } = Bun.spawn(["git", "status"], { cwd: box.ws, env: box.env });
      if (!(await stdout.text()).includes("changed.ts")) throw new Error("git status missed the change");
    },
  };
}

async function timedInitialize(box, chat) {
  const start = performance.now();
  const { text } = await chat.initialize({ any_workspace_path: box.ws });
  const elapsed = performance.now() - start;
  if (!/\?\? \S+changed\.ts.*# Tree.*m7\/.* changed\.ts.*Run the tests/s.test(text)) throw new Error(text);
  // Initialize leaves a shell and a snapshot starting. A command waits for both, so they slow neither side.
  await chat.run("true");
  return elapsed;
}

async function measure(files, rounds) {
  const box = repository(files);
  const chat = await box.serve(["--ephemeral"]);
  const again = await inTurn(
    sides(box, () => timedInitialize(box, chat)),
    { rounds },
  );
  await chat.close();
  const first = await inTurn(
    sides(box, async () => {
      const fresh = await box.serve(["--ephemeral"]);
      await fresh.client.listTools();
      const elapsed = await timedInitialize(box, fresh);
      await fresh.close();
      return elapsed;
    }),
    { rounds: Math.ceil(rounds / 2), warmUp: 0 },
  );
  const alone = await box.open({}, ["--no-checkpoints"]);
  const memory = pssMb([alone]);
  await box.close();
  return { again, first, memory };
}

export async function* suite() {
  const small = await measure(10_000, 12);
  yield comparison("Initialize, 10,000 files", small.again, 5);
  yield comparison("Initialize as a server's first call, 10,000 files", small.first, 5);
  const large = await measure(100_000, 3);
  yield comparison("Initialize, 100,000 files", large.again, 5);
  yield figure(
    "Initialize, time at ten times the files",
    median(large.again.belay) / median(small.again.belay),
    "×",
    10,
  );
  yield figure("Initialize, memory at ten times the files", large.memory / small.memory, "×", 10);
}
