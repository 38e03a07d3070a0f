// Compares builds of Belay by processor time and idle memory, which a busy machine disturbs little, and by the time on
// the clock from the start to the list of tools. Linux only.
//   bun bench/builds/compare.ts <executable> <executable> ...
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { makeBox } from "../../test/support/box.ts";
import { numbered } from "../../test/support/checks.ts";
import { median, pssMb } from "../measure.ts";

const ROUNDS = 3;

const own = (box, executable) => box.processes().filter(({ command }) => command.startsWith(executable));

function cpuMs(processes) {
  const ofTask = (path) => {
    try {
      return Number.parseInt(readFileSync(`${path}/schedstat`, "utf8"), 10) / 1e6;
    } catch {
      return 0;
    }
  };
  const tasks = processes.flatMap(({ pid }) => readdirSync(`/proc/${pid}/task`).map((id) => `/proc/${pid}/task/${id}`));
  return tasks.reduce((sum, task) => sum + ofTask(task), 0);
}

async function session(executable) {
  const box = makeBox();
  const figures = {};
  async function measure(title, times, work) {
    const before = cpuMs(own(box, executable));
    for (let round = 0; round < times; round++) {
      const reply = await work(round);
      if (reply?.isError) throw new Error(`${title}: ${reply.text}`);
    }
    figures[`${title}, ms`] = (cpuMs(own(box, executable)) - before) / times;
  }
  try {
    box.put(
      "a.ts",
      numbered(1000, (line) => `export const value${line} = ${line};`),
    );
    let chat = {};
    await measure("start and tools/list", 1, async () => {
      const from = performance.now();
      chat = await box.serve([], { argv: [executable] });
      await chat.client.listTools();
      figures["start to the list of tools, ms on the clock"] = performance.now() - from;
    });
    await measure("first command", 1, () => chat.run("echo hi"));
    figures["idle server and guardian, MB"] = pssMb(own(box, executable));
    await measure("echo hi", 200, () => chat.run("echo hi"));
    await measure("read 1,000 lines", 50, () => chat.read("a.ts"));
    const edit = (n) => chat.edit({ file_path: "a.ts", search: `value${n + 1} =`, replace: `changed${n} =` });
    await measure("one-line edit", 50, edit);
    box.put(
      "long.py",
      numbered(9000, (line) => `value_${line} = compute(${line}, "text")`),
    );
    await measure("first read that counts tokens", 1, () => chat.read("long.py"));
    await measure("seq 1 2000000", 1, () => chat.run("seq 1 2000000"));
    cpSync(join(import.meta.dir, "../../src"), box.path("src"), { recursive: true });
    await measure("first map of Belay's source", 1, () => chat.call("CodeMap", { operation: "outline", path: "src" }));
    return figures;
  } finally {
    await box.close();
  }
}

const executables = process.argv.slice(2).map((path) => resolve(path));
const sessions = executables.map(() => []);
for (let round = 0; round < ROUNDS; round++) {
  for (const [index, executable] of executables.entries()) sessions[index].push(await session(executable));
}
const row = (title) => sessions.map((all) => Number(median(all.map((figures) => figures[title])).toFixed(2)));
console.log(executables.map((path, index) => `${index}: ${path}`).join("\n"));
console.table(Object.fromEntries(Object.keys(sessions[0][0]).map((title) => [title, row(title)])));
