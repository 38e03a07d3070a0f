// CodeMap beside git on 10,000 generated source files, and how it grows to 100,000. With either of two variables, real
// files are measured instead: BELAY_BENCH_TREE names a git repository of at least 10,000, and BELAY_BENCH_LARGE_TREE a
// folder of at least 50,000 source files. repositories.txt lists what they were made of.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { makeBox } from "../../test/support/box.ts";
import { RARE_NAME, writeCorpus } from "../codemap/corpus.ts";
import { comparison, figure, inTurn, median, pssMb, timed } from "../measure.ts";

const FILES = Number(process.env.BELAY_BENCH_FILES ?? 10_000);
const { BELAY_BENCH_TREE: TREE, BELAY_BENCH_LARGE_TREE: LARGE_TREE } = process.env;
const ROUNDS = Number(process.env.BELAY_BENCH_ROUNDS ?? 15);

async function git(box, ...args) {
  const child = Bun.spawn(["git", ...args], { cwd: box.ws, env: box.env });
  const [text, code] = await Promise.all([child.stdout.text(), child.exited]);
  assert.equal(code, 0);
  return text;
}

async function references(chat) {
  const { text } = await chat.call("CodeMap", { operation: "references", name: RARE_NAME });
  assert.equal(text.match(/^\S+:\d+: /gm)?.length, 4, text);
}

/** The first call to a new server: no worker is running and no grammar is loaded. */
async function firstReferences(box) {
  const chat = await box.serve();
  await chat.client.listTools();
  const [ms] = await timed(() => references(chat));
  await chat.close();
  return ms;
}

async function outline(chat, args = {}) {
  const reply = await chat.call("CodeMap", { operation: "outline", ...args });
  assert(!reply.isError && /^\d+-\d+ /m.test(reply.text), reply.text);
  return reply;
}

async function* searching(box, title, rounds) {
  const grep = async () => assert.equal((await git(box, "grep", "-nw", RARE_NAME)).trim().split("\n").length, 4);
  const first = await inTurn({ Belay: () => firstReferences(box), "git grep -nw": grep }, { rounds });
  yield comparison(`references, a new server's first call, ${title}`, first, 2);
  const chat = await box.serve();
  const later = await inTurn({ Belay: () => references(chat), "git grep -nw": grep }, { rounds });
  await chat.close();
  yield comparison(`references, later calls, ${title}`, later, 1);
  return median(first.Belay);
}

async function* outlining(box, title, rounds) {
  const chat = await box.serve();
  const [cold] = await timed(async () => {
    while ((await outline(chat)).field("pending"));
  });
  yield figure(`first folder outline, ${title}`, cold, "ms");
  const status = async () => assert.equal(await git(box, "status", "--short"), "");
  const again = await inTurn({ Belay: () => outline(chat), "git status": status }, { rounds, warmUp: 0 });
  yield comparison(`folder outline again, ${title}`, again, 3);
  const query = (round) => outline(chat, { query: `settle the ledger ${100 + round}` });
  const asked = await inTurn({ Belay: query, "git status": status }, { rounds, warmUp: 0 });
  yield comparison(`folder outline again with a new query, ${title}`, asked, 3);
  const memory = pssMb([chat]);
  await chat.close();
  const restarted = await box.serve();
  yield figure(`folder outline from the cache on disk, ${title}`, (await timed(() => outline(restarted)))[0], "ms");
  return { "first outline": cold, "outline again": median(again.Belay), memory };
}

async function* measure(count, extension, functions, rounds) {
  const box = makeBox();
  try {
    writeCorpus(box, count, extension, functions);
    const title = `${count.toLocaleString("en")} .${extension} files of ${(0.4 * functions).toFixed(1)} KB`;
    const references = yield* searching(box, title, rounds);
    return { references, ...(extension === "py" && (yield* outlining(box, title, rounds))) };
  } finally {
    await box.close();
  }
}

/** Functions from files that are spread evenly over the tree, so of each language by its share, with up to 50 uses. */
async function namesIn(box, count) {
  const paths = (await git(box, "-C", TREE, "ls-files", "-z"))
    .split("\0")
    .filter((path) => /\.(?:[cm]?[jt]s|py|go|rs|c|java|php|rb)$/.test(path));
  const names = [];
  for (let at = 0; names.length < count && at < paths.length; at++) {
    const text = readFileSync(`${TREE}/${paths[at]}`, "utf8");
    const name = /\b(?:function|def|fn|func|void|int) (\w{12,})\(/.exec(text)?.[1];
    if (!name || names.includes(name) || (await git(box, "-C", TREE, "grep", "-nw", name)).split("\n").length > 50)
      continue;
    names.push(name);
    at = Math.max(at, Math.floor((names.length * paths.length) / (count + 1)));
  }
  return names;
}

/** No name is asked for twice in one server. */
async function* searchingRealFiles(box) {
  const names = await namesIn(box, ROUNDS + 3);
  const open = () => box.open({ any_workspace_path: TREE }, ["--no-checkpoints"]);
  const nameOf = (round) => names.at(round);
  const grep = (round) => git(box, "-C", TREE, "grep", "-nw", nameOf(round));
  async function ask(chat, round) {
    const reply = await chat.call("CodeMap", { operation: "references", name: nameOf(round) });
    assert(!reply.isError && !reply.field("pending") && reply.text.includes(nameOf(round)), reply.text);
  }
  async function first(round) {
    const chat = await open();
    const [ms] = await timed(() => ask(chat, round));
    await chat.close();
    return ms;
  }
  const title = `${((await git(box, "-C", TREE, "ls-files")).split("\n").length - 1).toLocaleString("en")} real files`;
  const cold = await inTurn({ Belay: first, "git grep -nw": grep }, { rounds: ROUNDS, warmUp: 0 });
  yield comparison(`references, a new server's first call, ${title}`, cold, 2);
  const chat = await open();
  const warm = await inTurn(
    { Belay: (round) => ask(chat, round), "git grep -nw": grep },
    { rounds: ROUNDS, warmUp: 3 },
  );
  await chat.close();
  yield comparison(`references, later calls, ${title}`, warm, 1);
}

const cpuTicks = ({ pid }) => {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return Number(fields[11]) + Number(fields[12]);
};

/** Asking for the outline again would do the parsing in that call, so the end is seen by the process going idle. */
async function* outliningRealFiles(box) {
  const chat = await box.open({ any_workspace_path: LARGE_TREE }, ["--no-checkpoints"]);
  yield figure("memory before the first CodeMap call", pssMb([chat]), "MB", 50);
  const start = performance.now();
  const [firstMs, first] = await timed(() => outline(chat));
  const [, pending, total] =
    /^(\d+) of (\d+)/.exec(first.field("pending") ?? "") ?? assert.fail("the folder is too small");
  const title = `${Number(total).toLocaleString("en")} real files`;
  yield figure(
    `first outline, with ${(total - pending).toLocaleString("en")} parsed, ${title}`,
    firstMs / 1000,
    "s",
    3,
  );
  const path = /^\S+\.\w+$/m.exec(first.text)[0];
  const waits = [];
  let busyUntil = performance.now();
  while (performance.now() - busyUntil < 2000) {
    waits.push((await timed(() => outline(chat, { path })))[0]);
    const ticks = cpuTicks(chat);
    await Bun.sleep(1000);
    if (cpuTicks(chat) - ticks > 5) busyUntil = performance.now();
  }
  const [wholeMs, whole] = await timed(() => outline(chat));
  assert.equal(whole.field("pending"), undefined);
  yield figure(`all parsed in the background, ${title}`, (busyUntil - start) / 1000, "s", 60);
  yield figure(`processor time for that, ${title}`, cpuTicks(chat) / 100, "s");
  yield figure(`one file's outline meanwhile, median, ${title}`, median(waits), "ms");
  yield figure(`the whole outline after that, ${title}`, wholeMs, "ms");
}

async function* onRealFiles() {
  const box = makeBox();
  try {
    if (TREE) yield* searchingRealFiles(box);
    if (LARGE_TREE) yield* outliningRealFiles(box);
  } finally {
    await box.close();
  }
}

export async function* suite() {
  if (TREE || LARGE_TREE) return yield* onRealFiles();
  yield* measure(FILES, "ts", 10, 7);
  yield* measure(FILES, "py", 10, 7);
  // Growth is measured on small files, or parsing the larger repository would take minutes.
  const usual = yield* measure(FILES, "py", 1, 7);
  const tenfold = yield* measure(10 * FILES, "py", 1, 3);
  for (const name of Object.keys(usual)) {
    yield figure(`CodeMap at ten times the files: ${name}`, tenfold[name] / usual[name], "×", 10);
  }
}
