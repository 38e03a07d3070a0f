// Mixed calls on 16 threads of 4 servers, with two open pages, while processes of every kind are killed at random. Linux only.
// BELAY_SOAK_MINUTES sets its length, and BELAY_SOAK_ODDS how seldom a job is struck.
import { mkdirSync, symlinkSync } from "node:fs";
import { makeBox } from "../../test/support/box.ts";
import { TYPESCRIPT, tsconfig } from "../../test/types/servers.ts";
import { figure } from "../measure.ts";
import * as jobs from "./jobs.ts";
import { aimAt, guardianOf, KINDS, openPage } from "./kills.ts";
import * as services from "./services.ts";
import { attempt, openThread } from "./thread.ts";
import { filesLeft, sampleUsage, usageRows } from "./usage.ts";

const MINUTES = Number(process.env.BELAY_SOAK_MINUTES ?? 30);
const SERVERS = 4;
const THREADS = 16;
/** The mean pause between two jobs of a thread, which keeps the soak to a part of one core. */
const PAUSE_MS = 1500;
/** One job in this many is struck, somewhere in its first milliseconds. */
const KILL_ODDS = Number(process.env.BELAY_SOAK_ODDS ?? 20);
const KILL_WITHIN_MS = 30;
const SAMPLES = 150;

/** Half of the threads have a workspace each. The others share one in pairs, across two servers. One thread of each server has a language server. */
function placeOf(index) {
  const alone = index < THREADS / 2;
  return {
    alone,
    typed: index < SERVERS,
    name: `thread${index}`,
    workspace: `project${alone ? index : index - (index % 2)}`,
  };
}

function makeProject(box, { workspace, typed }) {
  box.put(`${workspace}/.env`, "DB_PASSWORD=summer-Garden-42\n");
  if (!typed) return;
  box.put(`${workspace}/tsconfig.json`, tsconfig());
  mkdirSync(box.path(`${workspace}/node_modules`));
  symlinkSync(TYPESCRIPT[7], box.path(`${workspace}/node_modules/typescript`));
}

function anyJob({ typed }) {
  const weights = [...jobs.WEIGHTS, ...services.WEIGHTS, ...(typed ? services.TYPED_WEIGHTS : [])];
  return jobs.pick(weights.flatMap(([weight, ...some]) => some.flatMap((job) => Array(weight).fill(job))));
}

/** Few jobs need a helper, so those are struck more often. */
function kindToKill(job) {
  const helper = services.HELPER_OF.get(job);
  if (helper && Math.random() < 4 / KILL_ODDS) return helper;
  return Math.random() < 1 / KILL_ODDS ? jobs.pick(["server", "guardian", "shell"]) : undefined;
}

async function converse(soak, thread, isSpared) {
  while (Date.now() < soak.end) {
    await Bun.sleep(2 * PAUSE_MS * Math.random());
    const job = anyJob(thread);
    const kind = !isSpared && kindToKill(job);
    const kill = kind && (await aimAt(kind, soak, thread));
    const striking = kill && Bun.sleep(Math.random() * KILL_WITHIN_MS).then(kill);
    for (const [fault, detail] of await attempt(thread, job, soak.box)) {
      soak.tally[fault]++;
      console.error(`${fault}, thread ${thread.id}: ${detail.slice(0, 1500)}`);
    }
    await striking;
    // A shell's variables outlive a server, but not the shell.
    if (kind === "guardian" || kind === "shell") thread.variable = undefined;
  }
}

export async function* suite() {
  const box = makeBox();
  const tally = {
    calls: 0,
    ...Object.fromEntries(KINDS.map((kind) => [`kills of a ${kind}`, 0])),
    "searches that ran out of time": 0,
    "wrong replies": 0,
    "damaged files": 0,
  };
  const servers = Array.from({ length: SERVERS }, () => ({ chat: box.serve() }));
  const threads = [];
  const isSpared = ({ server }) => server === servers[0];
  const pages = [{}, {}];
  for (let n = 0; n < THREADS; n++) {
    const [server, page] = [servers[n % SERVERS], pages[n % SERVERS ? 1 : 0]];
    makeProject(box, placeOf(n));
    threads.push(await openThread(box, { server, page }, tally, placeOf(n)));
    page.ui ??= openPage(box, threads[n]);
  }
  const spared = {
    server: await servers[0].chat,
    page: await pages[0].ui,
    guardians: threads.filter(isSpared).map((thread) => guardianOf(box, thread)),
  };
  const soak = { box, threads, tally, killed: new Set(), end: Date.now() + MINUTES * 60_000 };
  const samples = [];
  const sampler = setInterval(() => samples.push(sampleUsage(box, threads, spared)), (MINUTES * 60_000) / SAMPLES);
  await Promise.all(threads.map((thread) => converse(soak, thread, isSpared(thread))));
  clearInterval(sampler);

  yield figure("Length", MINUTES, "minutes");
  for (const [name, count] of Object.entries(tally)) {
    yield figure(name[0].toUpperCase() + name.slice(1), count, "", /wrong|damaged/.test(name) ? 0 : undefined);
  }
  yield* usageRows(samples);
  await box.cli("kill", "--all");
  for (const server of servers) await (await server.chat).close();
  for (const page of pages) await (await page.ui).stop();
  for (let waited = 0; waited < 100 && box.processes().length; waited++) await Bun.sleep(100);
  const left = box.processes();
  for (const { command } of left) console.error(`left running: ${command}`);
  yield figure("Processes left after `belay kill --all`", left.length, "", 0);
  const files = filesLeft(box, threads);
  for (const path of files) console.error(`left on disk: ${path}`);
  yield figure("Sockets and stray files left", files.length, "", 0);
}
