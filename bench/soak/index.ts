// Mixed calls on 16 threads of 4 servers, while servers and guardians are killed at random. Linux only.
import { makeBox } from "../../test/support/box.ts";
import { figure } from "../measure.ts";
import { anyJob } from "./jobs.ts";
import { attempt, openThread } from "./thread.ts";
import { sampleUsage, usageRows } from "./usage.ts";

const MINUTES = Number(process.env.BELAY_SOAK_MINUTES ?? 30);
const SERVERS = 4;
const THREADS = 16;
/** The mean pause between two jobs of a thread, which keeps the soak to a part of one core. */
const PAUSE_MS = 1500;
/** One job in this many is struck, somewhere in its first milliseconds. */
const KILL_ODDS = Number(process.env.BELAY_SOAK_ODDS ?? 40);
const KILL_WITHIN_MS = 30;
const SAMPLES = 150;

const guardianOf = (box, { id }) => box.processes().find(({ command }) => command.includes(`/${id}.sock `));

/** Half of the threads have a workspace each. The others share one in pairs, across two servers. */
function placeOf(index) {
  const alone = index < THREADS / 2;
  return { alone, name: `thread${index}`, workspace: `project${alone ? index : index - (index % 2)}` };
}

async function killServer({ box, threads, tally }, { server }) {
  const chat = await server.chat;
  if (chat.killed) return;
  chat.killed = true;
  process.kill(chat.pid, "SIGKILL");
  server.chat = chat.close().then(() => box.serve());
  for (const thread of threads) if (thread.server === server) thread.struck = true;
  tally["servers killed"]++;
}

function killGuardian({ tally }, thread, guardian) {
  process.kill(guardian.pid, "SIGKILL");
  thread.struck = true;
  tally["guardians killed"]++;
}

async function strike(soak, thread) {
  const guardian = Math.random() < 0.5 && guardianOf(soak.box, thread);
  await Bun.sleep(Math.random() * KILL_WITHIN_MS);
  if (guardian) killGuardian(soak, thread, guardian);
  else await killServer(soak, thread);
  return Boolean(guardian);
}

async function converse(soak, thread, isSpared) {
  while (Date.now() < soak.end) {
    await Bun.sleep(2 * PAUSE_MS * Math.random());
    const striking = !isSpared && Math.random() < 1 / KILL_ODDS && strike(soak, thread);
    for (const [kind, detail] of await attempt(thread, anyJob(), soak.box)) {
      soak.tally[kind]++;
      console.error(`${kind}, thread ${thread.id}: ${detail.slice(0, 1500)}`);
    }
    // A shell's variables outlive a server, but not a guardian.
    if (await striking) thread.variable = undefined;
  }
}

export async function* suite() {
  const box = makeBox();
  const tally = {
    calls: 0,
    "servers killed": 0,
    "guardians killed": 0,
    "searches that ran out of time": 0,
    "wrong replies": 0,
    "damaged files": 0,
  };
  const servers = Array.from({ length: SERVERS }, () => ({ chat: box.serve() }));
  const threads = [];
  for (let n = 0; n < THREADS; n++) threads.push(await openThread(box, servers[n % SERVERS], tally, placeOf(n)));
  const isSpared = ({ server }) => server === servers[0];
  const spared = {
    server: await servers[0].chat,
    guardians: threads.filter(isSpared).map((thread) => guardianOf(box, thread)),
  };
  const soak = { box, threads, tally, end: Date.now() + MINUTES * 60_000 };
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
  await Bun.sleep(2000);
  const left = box.processes();
  for (const { command } of left) console.error(`left running: ${command}`);
  yield figure("Processes left after `belay kill --all`", left.length, "", 0);
}
