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
const TOLERANCE = 1.1;

/** The scratch folder's random name costs twice what a project's path does, and not the same in each run. */
const withUsualPaths = (text, box) =>
  text.replaceAll(box.ws, "/home/user/projects/my-app").replaceAll(box.home, "/home/user");

/** Adds each call to `cost`. What a chat pays once, whatever its tasks, goes to `cost.opening`. */
function counted(chat, server, box, cost) {
  const { call } = chat;
  chat.call = async (tool, args) => {
    // Belay would work without, but its tools tell a model to open a thread and to name it in every call.
    if (server.name === "Belay" && !chat.thread && tool !== "Initialize") await chat.initialize();
    const sent = `${tool} ${JSON.stringify({ thread_id: chat.thread, ...args })}`;
    const reply = await call(tool, args);
    const tokens = countTokens(withUsualPaths(sent, box)) + countTokens(withUsualPaths(reply.text, box));
    if (tool === "Initialize" && !args.initial_files_to_read?.length) {
      cost.opening += tokens;
      return reply;
    }
    if (process.env.BELAY_BENCH_REPLIES) console.log(`>>> ${server.name}, ${tokens} tokens: ${sent}\n${reply.text}`);
    cost.calls++;
    cost.tokens += tokens;
    return reply;
  };
  return chat;
}

/** The route, with the tokens of each kind of step added to `cost.steps`. */
function tallied(route, cost) {
  const tally =
    (name, step) =>
    async (...args) => {
      const before = cost.tokens;
      const text = await step(...args);
      cost.steps[name] = (cost.steps[name] ?? 0) + cost.tokens - before;
      return text;
    };
  const entries = Object.entries(route);
  return Object.fromEntries(
    entries.map(([name, step]) => [name, typeof step === "function" ? tally(name, step) : step]),
  );
}

/** `byShell(name)` says whether a step is done by commands. One that the server has no tool for always is. */
async function perform(task, server, byShell) {
  const box = makeBox();
  // The tests' longer limit would spare Belay the sentence that it adds after a slow command.
  delete box.env.BELAY_UNSURE_MS;
  checkOut(box, task.repository);
  await task.prepare?.(box);
  const cost = { calls: 0, tokens: 0, opening: 0, steps: {} };
  const start = async () => counted(await server.start(box), server, box, cost);
  const { chat, ways } = await open({ ...server, start }, box);
  const commands = server.hasShell ? shellWays(ways) : {};
  const own = Object.entries(ways).filter(([name]) => !byShell(name));
  const editing = own.some(([name]) => name === "edit") ? { editsByShell: false } : { readsBeforeEditing: false };
  const route = tallied({ ...commands, ...Object.fromEntries(own), ...editing }, cost);
  const { failed } =
    task.needsStep && !route[task.needsStep] ? { failed: true } : ((await task.work(route, box)) ?? {});
  await chat.close();
  await box.close();
  const opening = cost.opening + countTokens(JSON.stringify({ tools: chat.tools }));
  const ownSteps = Object.keys(cost.steps).filter((name) => ways[name] && ways[name] !== commands[name]);
  return failed ? undefined : { ...cost, opening, ownSteps };
}

/**
 * The task is done with the server's tools, by shell, and then with the cheaper of the two for each step. Nothing if the
 * server cannot finish it.
 */
async function costsOf(task, server) {
  if (task.needsShell && !server.hasShell) return undefined;
  const byTools = await perform(task, server, () => false);
  if (!byTools) return undefined;
  const { ownSteps, steps } = byTools;
  const byShell = server.hasShell && ownSteps.length > 0 && (await perform(task, server, () => true));
  const dearer = byShell ? ownSteps.filter((name) => byShell.steps[name] < steps[name]) : [];
  const mixes = dearer.length > 0 && dearer.length < ownSteps.length;
  const mixed = mixes && (await perform(task, server, (name) => dearer.includes(name)));
  const [cheapest] = [byTools, byShell, mixed].filter(Boolean).sort((a, b) => a.tokens - b.tokens);
  return { name: server.name, byTools, cheapest };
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
