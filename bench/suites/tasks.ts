// The tokens, of calls and replies, and the calls that scripted tasks cost a model.
// BELAY_BENCH_TASK is a pattern that picks tasks by title. BELAY_BENCH_REPLIES=1 prints every call and reply.
import assert from "node:assert/strict";
import { makeBox } from "../../test/support/box.ts";
import { countTokens } from "../../test/support/tokens.ts";
import { figure } from "../measure.ts";
import { open, servers } from "../peers.ts";
import { CODE } from "../tasks/code.ts";
import { DOCUMENTS } from "../tasks/documents.ts";
import { EVERYDAY } from "../tasks/everyday.ts";
import { RECOVERY } from "../tasks/recovery.ts";
import { checkOut } from "../tasks/repository.ts";
import { shellWays } from "../ways.ts";

const PICKED = new RegExp(process.env.BELAY_BENCH_TASK ?? "");
const TASKS = [...EVERYDAY, ...CODE, ...DOCUMENTS, ...RECOVERY].filter(({ title }) => PICKED.test(title));
const SHELL_TOOLS = ["BashCommand", "start_process", "interact_with_process", "read_process_output"];
const TOLERANCE = 1.1;

/** Adds each call to `cost`. What a chat pays once, whatever its tasks, goes to `cost.opening`. */
function counted(chat, server, cost) {
  const { call } = chat;
  chat.call = async (tool, args) => {
    // Belay would work without, but its tools tell a model to open a thread and to name it in every call.
    if (server.name === "Belay" && !chat.thread && tool !== "Initialize") await chat.initialize();
    const sent = `${tool} ${JSON.stringify({ thread_id: chat.thread, ...args })}`;
    const reply = await call(tool, args);
    const tokens = countTokens(sent) + countTokens(reply.text);
    if (tool === "Initialize" && !args.initial_files_to_read?.length) {
      cost.opening += tokens;
      return reply;
    }
    if (process.env.BELAY_BENCH_REPLIES) console.log(`>>> ${server.name}, ${tokens} tokens: ${sent}\n${reply.text}`);
    cost.calls++;
    cost.tokens += tokens;
    cost.usedOwnTools ||= !SHELL_TOOLS.includes(tool);
    return reply;
  };
  return chat;
}

/** With `byShell` everything is done by commands; otherwise only what the server has no tool for. */
async function perform(task, server, byShell) {
  const box = makeBox();
  // The tests' longer limit would spare Belay the sentence that it adds after a slow command.
  delete box.env.BELAY_UNSURE_MS;
  checkOut(box, task.repository);
  await task.prepare?.(box);
  const cost = { calls: 0, tokens: 0, opening: 0, usedOwnTools: false };
  const start = async () => counted(await server.start(box), server, cost);
  const { chat, ways } = await open({ ...server, start }, box);
  const commands = server.hasShell && shellWays(ways);
  const route = byShell ? commands : { ...commands, isShell: false, ...ways };
  const { failed } =
    task.needsStep && !route[task.needsStep] ? { failed: true } : ((await task.work(route, box)) ?? {});
  await chat.close();
  await box.close();
  const opening = cost.opening + countTokens(JSON.stringify({ tools: chat.tools }));
  return failed ? undefined : { ...cost, opening };
}

/** Nothing if the server cannot finish the task. */
async function costsOf(task, server) {
  if (task.needsShell && !server.hasShell) return undefined;
  const byTools = await perform(task, server, false);
  if (!byTools) return undefined;
  const byShell = server.hasShell && byTools.usedOwnTools && (await perform(task, server, true));
  return { name: server.name, byTools, cheapest: byShell && byShell.tokens < byTools.tokens ? byShell : byTools };
}

/** Belay's figure over the lowest of its peers'. */
function ratioOf([ours, ...peers], measure) {
  return measure(ours) / Math.min(...peers.map(measure));
}

function middle(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

const tokens = ({ cheapest }) => cheapest.tokens;

function taskRow({ title }, costs) {
  if (costs.length === 1) {
    const [{ cheapest }] = costs;
    return figure(`${title} (no peer can; ${cheapest.calls} calls, not counted below)`, cheapest.tokens, "");
  }
  const sides = costs.map(({ name, cheapest }) => ({ name, median: cheapest.tokens, note: `${cheapest.calls}` }));
  return { title, unit: "", sides, ratio: ratioOf(costs, tokens) };
}

export async function* suite() {
  const results = [];
  for (const task of TASKS) {
    const tried = [];
    for (const server of servers()) tried.push(await costsOf(task, server));
    assert(tried[0], `Belay did not finish: ${task.title}`);
    const costs = tried.filter(Boolean);
    if (costs.length > 1) results.push(costs);
    yield taskRow(task, costs);
  }
  const ratios = (measure) => results.map((costs) => ratioOf(costs, measure));
  const median = (title, measure, goal) => figure(title, middle(ratios(measure)), "×", goal);
  const lowest = (costs) => Math.min(...costs.slice(1).map(tokens));
  const sum = (measure) => results.reduce((total, costs) => total + measure(costs), 0);
  const excess = Math.max(...results.map((costs) => tokens(costs[0]) - lowest(costs)));

  yield median(`**Tokens** at the median of ${results.length} tasks, over the best peer's`, tokens, 0.5);
  yield median("**Calls** at the median task, over the best peer's", ({ cheapest }) => cheapest.calls, 0.5);
  yield figure(
    "**Tasks that cost over 10% more** than with the best peer",
    ratios(tokens).filter((ratio) => ratio > TOLERANCE).length,
    "",
    0,
  );
  yield figure("The most that a task costs over the best peer", excess, "tokens");
  yield figure(
    "Tasks on which a peer needs fewer calls",
    ratios(({ cheapest }) => cheapest.calls).filter((ratio) => ratio > 1).length,
    "",
    0,
  );
  yield figure(
    "Tokens of all tasks together, over the best peer's at each",
    sum(([ours]) => tokens(ours)) / sum(lowest),
    "×",
  );
  yield median(
    "Tokens at the median task, with each server's own tools wherever it has them",
    ({ byTools }) => byTools.tokens,
  );
  yield median(
    "**As a chat of its own**: the median task, the list of tools and `Initialize`",
    ({ cheapest }) => cheapest.tokens + cheapest.opening,
  );
}
