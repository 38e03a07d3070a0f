// Search beside ripgrep. BELAY_BENCH_TREE names a folder of at least 10,000 real files; without it, this project's own
// node_modules is searched.
import assert from "node:assert/strict";
import { join } from "node:path";
import { makeBox } from "../../test/support/box.ts";
import { comparison, figure, inTurn, timed } from "../measure.ts";

const TREE = process.env.BELAY_BENCH_TREE ?? join(import.meta.dir, "../../node_modules");
const ROUNDS = Number(process.env.BELAY_BENCH_ROUNDS ?? 15);

const SEARCHES = [
  ["a rare literal", { pattern: "createConnection", literal: true }, ["-F"], 1],
  ["a common literal", { pattern: "function", literal: true }, ["-F"], 1],
  ["ignoring case", { pattern: "deprecated", ignore_case: true }, ["-i"], 1.5],
  ["a regular expression", { pattern: String.raw`\w+Error\(` }, [], 1.5],
  ["alternatives", { pattern: "TODO|FIXME|XXX" }, [], 1.5],
  ["a definition", { pattern: String.raw`^\s*(class|interface) \w+Manager\b` }, [], 1.5],
  ["no literal at all", { pattern: String.raw`\b[A-Z]{12,}\b` }, [], 1.5],
];

async function ripgrep(box, { pattern }, flags) {
  const argv = ["rg", "-n", "--hidden", "--crlf", "-g", "!.git", ...flags, "-e", pattern, "."];
  const child = Bun.spawn(argv, { cwd: TREE, env: box.env });
  assert((await child.stdout.bytes()).length > 0);
  await child.exited;
}

export async function* suite() {
  const box = makeBox();
  try {
    const open = () => box.open({ any_workspace_path: TREE }, ["--no-checkpoints"]);
    const chat = await open();
    const files = Number((await chat.call("Search", {})).field("files")).toLocaleString("en");
    const [, rare, rareFlags] = SEARCHES[0];
    async function inNewServer() {
      const fresh = await open();
      const [ms, reply] = await timed(() => fresh.call("Search", rare));
      assert(Number.parseInt(reply.field("matches"), 10) > 0, reply.text);
      await fresh.close();
      return ms;
    }
    const cold = await inTurn({ Belay: inNewServer, rg: () => ripgrep(box, rare, rareFlags) }, { rounds: 5 });
    yield comparison(`Search, a new server's first call, ${files} files`, cold);
    for (const [title, args, flags, goal] of SEARCHES) {
      const isComplete = async () => {
        const reply = await chat.call("Search", args);
        assert(Number.parseInt(reply.field("matches"), 10) > 0, reply.text);
        return !reply.field("skipped")?.includes("time limit");
      };
      // The first search of a file also looks for its secrets, which on a busy machine can take more than one call.
      const first = async () => {
        while (!(await isComplete()));
      };
      const ours = async () => assert(await isComplete());
      yield figure(`Search, ${title}, first time, ${files} files`, (await timed(first))[0], "ms");
      yield comparison(
        `Search, ${title}, ${files} files`,
        await inTurn({ Belay: ours, rg: () => ripgrep(box, args, flags) }, { rounds: ROUNDS }),
        goal,
      );
    }
  } finally {
    await box.close();
  }
}
