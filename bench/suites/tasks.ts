// Calls and reply tokens on ten ordinary tasks. BELAY_BENCH_REPLIES=1 prints every call and reply.
import { makeBox } from "../../test/support/box.ts";
import { countTokens } from "../../test/support/tokens.ts";
import { figure } from "../measure.ts";
import { open, servers } from "../peers.ts";
import { checkOut } from "../tasks/repository.ts";
import { TASKS } from "../tasks/tasks.ts";
import { shellWays } from "../ways.ts";

const SHELL_TOOLS = ["BashCommand", "start_process", "interact_with_process"];

/** With `preferShell`, files are read and changed by commands. Otherwise, only where the server has no tool for it. */
async function perform(task, server, preferShell) {
  const box = makeBox();
  checkOut(box, task.repository);
  task.prepare?.(box);
  const cost = { calls: 0, tokens: 0, usedFileTools: false };
  const counted = (chat) => {
    const { call } = chat;
    chat.call = async (tool, args) => {
      const reply = await call(tool, args);
      cost.calls++;
      cost.tokens += countTokens(reply.text);
      cost.usedFileTools ||= !SHELL_TOOLS.includes(tool);
      if (process.env.BELAY_BENCH_REPLIES) console.log(`>>> ${server.name}: ${tool}`, args, `\n${reply.text}`);
      return reply;
    };
    return chat;
  };
  const { chat, ways } = await open({ ...server, start: async () => counted(await server.start(box)) }, box);
  const byShell = server.hasShell && shellWays(ways);
  await task.work(preferShell ? { ...ways, ...byShell } : { ...byShell, ...ways }, box);
  await chat.close();
  await box.close();
  return { ...cost, listing: countTokens(JSON.stringify({ tools: chat.tools })) };
}

async function costsOf(task, server) {
  if (task.needsShell && !server.hasShell) return undefined;
  const byTools = await perform(task, server, false);
  const byShell = server.hasShell && byTools.usedFileTools ? await perform(task, server, true) : byTools;
  const [shortest] = [byTools, byShell].sort((a, b) => a.calls - b.calls || a.tokens - b.tokens);
  return { name: server.name, byTools, shortest };
}

/** Belay's tokens over those of the peer that needs fewest. */
function row(title, costs, goal) {
  const sides = costs.map(({ name, calls, tokens }) => ({ name, median: tokens, note: `${calls}` }));
  const ratio = sides[0].median / Math.min(...sides.slice(1).map(({ median }) => median));
  return { title, unit: "", sides, ratio, goal, met: goal === undefined ? undefined : ratio <= goal };
}

/** For the servers that did every one of the tasks. */
function totals(results, route, withListing = false) {
  return results[0].flatMap(({ name, shortest }) => {
    const costs = results.map((result) => result.find((cost) => cost.name === name)?.[route]);
    const sum = (field) => costs.reduce((total, cost) => total + cost[field], 0);
    if (costs.includes(undefined)) return [];
    return { name, calls: sum("calls"), tokens: sum("tokens") + (withListing ? shortest.listing : 0) };
  });
}

export async function* suite() {
  const results = [];
  for (const task of TASKS) {
    const costs = [];
    for (const server of servers()) costs.push(await costsOf(task, server));
    const done = costs.filter(Boolean);
    results.push(done);
    yield row(
      `${task.title} (${task.repository})`,
      done.map(({ name, shortest }) => ({ name, ...shortest })),
    );
  }
  yield row("**All ten**", totals(results, "shortest"), 0.5);
  yield row("All ten, with file tools wherever a server has them", totals(results, "byTools"));
  yield row("All ten, and the list of tools once", totals(results, "shortest", true));
  const lost = results.filter(([ours, ...theirs]) => theirs.some((peer) => peer.shortest.calls < ours.shortest.calls));
  yield figure("Tasks on which a peer needs fewer calls", lost.length, "", 0);
}
