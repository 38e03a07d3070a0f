// CodeMap beside git on 10,000 source files, and how it grows to 100,000.
import assert from "node:assert/strict";
import { makeBox } from "../../test/support/box.ts";
import { RARE_NAME, writeCorpus } from "../codemap/corpus.ts";
import { comparison, figure, inTurn, median, pssMb, timed } from "../measure.ts";

const FILES = Number(process.env.BELAY_BENCH_FILES ?? 10_000);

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
  yield comparison(`references, later calls, ${title}`, later, 2);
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

export async function* suite() {
  yield* measure(FILES, "ts", 10, 7);
  yield* measure(FILES, "py", 10, 7);
  // Growth is measured on small files, or parsing the larger repository would take minutes.
  const usual = yield* measure(FILES, "py", 1, 7);
  const tenfold = yield* measure(10 * FILES, "py", 1, 3);
  for (const name of Object.keys(usual)) {
    yield figure(`CodeMap at ten times the files: ${name}`, tenfold[name] / usual[name], "×", 10);
  }
}
