// Jobs at their usual size and at ten times that. The suites of CodeMap, Initialize and the shell do the same for them.
import assert from "node:assert/strict";
import { noise, png } from "../../test/image/pictures.ts";
import { makeBox } from "../../test/support/box.ts";
import { peakMb } from "../../test/support/processes.ts";
import { comparison, inTurn } from "../measure.ts";
import { source } from "../source.ts";

const ROUNDS = 15;

async function succeeded(pending, pattern = /./) {
  const reply = await pending;
  assert(!reply.isError && pattern.test(reply.text), reply.text);
  return reply;
}

function sources(box, count) {
  return Array.from({ length: count }, (_, n) => box.put(`f${n}.ts`, `// file ${n}\n${source(100)}`));
}

/** `ready` sets a job of the given size up, and gives one checked round of it. */
const JOBS = [
  {
    title: "Read the end of 1,000 lines",
    usual: 1000,
    ready(box, chat, lines) {
      box.put("a.ts", source(lines));
      return () => succeeded(chat.read(`a.ts:${lines - 99}-`), new RegExp(`total${lines / 10 - 1}\\(`));
    },
  },
  {
    title: "Edit one line of 1,000",
    usual: 1000,
    async ready(box, chat, lines) {
      await chat.read(`${box.put("a.ts", source(lines))}:1-1`);
      let value = 0;
      return async () => {
        const [search, replace] = [value, --value].map((term) => `Math.round(sum) + ${term};`);
        await succeeded(chat.edit({ file_path: "a.ts", search, replace }), /undo_id/);
      };
    },
  },
  {
    title: "Edit 20 files and undo it",
    usual: 20,
    async ready(box, chat, count) {
      const paths = sources(box, count);
      for (const path of paths) await chat.read(`${path}:1-1`);
      const entries = paths.map((file_path) => ({ file_path, search: "// file", replace: "// changed" }));
      return async () => {
        const undo_id = (await succeeded(chat.edit(...entries))).field("undo_id");
        assert(box.get(paths.at(-1)).startsWith("// changed"));
        await succeeded(chat.call("EditFiles", { undo_id }));
      };
    },
  },
  {
    title: "Delete 100 files by a command and undo it",
    usual: 100,
    ready(box, chat, count) {
      const last = sources(box, count).at(-1);
      return async () => {
        const undo_id = (await succeeded(chat.run("rm *.ts"), /deleted/)).field("undo_id");
        await succeeded(chat.call("EditFiles", { undo_id }));
        assert(box.has(last));
      };
    },
  },
  {
    title: "Run a script of 1,000 lines",
    usual: 1000,
    ready(_, chat, lines) {
      const script = `n=0\n${"n=$((n + 1))\n".repeat(lines)}echo $n`;
      return () => succeeded(chat.run(script), new RegExp(`^${lines}\n`));
    },
  },
  {
    title: "Read an image of 0.25 megapixels",
    usual: 250,
    ready(box, chat, height) {
      const file_path = box.put("a.png", png(1000, height, noise));
      return async () => assert((await chat.call("ReadImage", { file_path })).image);
    },
  },
  {
    title: "Save a task with 20 files",
    usual: 20,
    ready(box, chat, count) {
      sources(box, count);
      const args = { id: "task", description: "growth", relevant_file_globs: ["*.ts"] };
      return () => succeeded(chat.call("ContextSave", args), new RegExp(`${count} files`));
    },
  },
];

export async function* suite() {
  for (const { title, usual, ready } of JOBS) {
    const [boxes, rounds, pids] = [[], {}, {}];
    for (const [name, size] of Object.entries({ "ten times": 10 * usual, usual })) {
      const box = makeBox();
      const chat = await box.open();
      boxes.push(box);
      [rounds[name], pids[name]] = [await ready(box, chat, size), chat.pid];
    }
    yield comparison(`${title}: time`, await inTurn(rounds, { rounds: ROUNDS }), 10);
    if (process.platform === "linux") {
      const peaks = Object.fromEntries(Object.entries(pids).map(([name, pid]) => [name, [peakMb(pid)]]));
      yield comparison(`${title}: peak memory`, peaks, 10, "MB");
    }
    for (const box of boxes) await box.close();
  }
}
