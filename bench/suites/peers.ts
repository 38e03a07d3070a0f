// Belay beside its peers, each with its default settings, through one client and in turn.
import assert from "node:assert/strict";
import { executable, makeBox } from "../../test/support/box.ts";
import { countTokens } from "../../test/support/tokens.ts";
import { comparison, figure, inTurn, pssMb, timed } from "../measure.ts";
import { open, servers } from "../peers.ts";
import { source } from "../source.ts";

const STARTS = 10;
const TURNS = 20;
const CALLS_A_TURN = 10;
const PAUSE_MS = 50;
const IDLE_MS = 2000;

const byName = (all, value) => Object.fromEntries(all.map((entry) => [entry.name, value(entry)]));
const withShell = (all) => all.filter(({ hasShell }) => hasShell);

/**
 * The results of each side's steps. A turn is a pause and then several steps, so that what a server goes on doing after
 * a reply slows its own next call and not another server's.
 */
async function inBursts(all, stepOf, turns, length) {
  const results = byName(all, () => []);
  const turnOf = (side) => {
    const step = stepOf(side);
    return async (round) => {
      await Bun.sleep(PAUSE_MS);
      for (let n = 0; n < length; n++) {
        const result = await step();
        if (round >= 0) results[side.name].push(result);
      }
    };
  };
  await inTurn(byName(all, turnOf), turns);
  return results;
}

/** Desktop Commander now and then replies before it has read the output. Such a reply does not count. */
async function echo({ ways }) {
  for (let tries = 0; ; tries++) {
    const [ms, text] = await timed(() => ways.run("echo hi"));
    if (/^hi$/m.test(text)) return ms;
    assert(tries < 3 && text.endsWith("Initial output:\n"), text);
  }
}

async function leave(box, chat) {
  await chat.close();
  assert(!box.has(`${box.home}/refused-connections`), "a peer tried to reach the network");
  await box.close();
}

/** One start in a new home folder, as a client makes it: `initialize`, `tools/list`, then a command. */
async function start(server) {
  const box = makeBox();
  const from = performance.now();
  const session = await open(server, box);
  const listed = performance.now() - from;
  assert(session.chat.tools.length, "the server lists no tools");
  const ran = server.hasShell && listed + (await echo(session));
  await leave(box, session.chat);
  return { listed, ran };
}

async function* starts(all) {
  const runs = await inBursts(all, (server) => () => start(server), { rounds: STARTS, warmUp: 1 }, 1);
  const of = (some, moment) => byName(some, ({ name }) => runs[name].map((run) => run[moment]));
  yield comparison("Start to the list of tools", of(all, "listed"), 0.15);
  yield comparison("Start to the first command's result", of(withShell(all), "ran"), 0.1);
}

const reader =
  ({ ways }) =>
  async () => {
    const [ms, text] = await timed(() => ways.read("orders.ts"));
    assert(text.includes("total0(") && text.includes("Math.round(sum) + 99;"), text);
    return ms;
  };

function editor({ ways, box }) {
  let [search, count] = ["  return Math.round(sum) + 50;", 0];
  return async () => {
    const replace = `  return Math.round(sum) + 50 + ${++count};`;
    const expected = box.get("orders.ts").replace(search, replace);
    const [ms] = await timed(() => ways.edit([{ path: "orders.ts", search, replace }]));
    assert.equal(box.get("orders.ts"), expected);
    search = replace;
    return ms;
  };
}

async function* calls(all) {
  const sessions = [];
  for (const server of all) {
    const box = makeBox();
    box.put("orders.ts", source(1000));
    sessions.push({ ...server, box, ...(await open(server, box)) });
  }
  const inRounds = (some, side) => inBursts(some, side, { rounds: TURNS }, CALLS_A_TURN);
  yield comparison("`echo hi`", await inRounds(withShell(sessions), (session) => () => echo(session)), 0.1);
  yield comparison("Read 1,000 lines", await inRounds(sessions, reader), 0.8);
  yield comparison("Edit one line (Belay: with syntax check and undo)", await inRounds(sessions, editor), 0.8);

  const listings = byName(sessions, ({ chat }) => [countTokens(JSON.stringify({ tools: chat.tools }))]);
  yield comparison("The list of tools", listings, undefined, "tokens");
  yield figure("The list of tools, against its budget", listings.Belay[0], "tokens", 2200);
  for (const { box, chat } of sessions) await leave(box, chat);
}

/** One server at a time, or those that run the same program would share its pages. */
async function* idleMemory(all) {
  const samples = {};
  for (const server of withShell(all)) {
    const box = makeBox();
    const session = await open(server, box);
    await echo(session);
    await Bun.sleep(IDLE_MS);
    samples[server.name] = [pssMb(box.processes())];
    await leave(box, session.chat);
  }
  yield comparison("Idle memory of all its processes (PSS)", samples, undefined, "MB");
  yield figure("Idle memory, against its budget", samples.Belay[0], "MB", 50);
}

export async function* suite() {
  const all = servers();
  yield* starts(all);
  yield* calls(all);
  if (process.platform === "linux") yield* idleMemory(all);
  yield figure("The executable", Bun.file(executable).size / 1e6, "MB", 115);
}
