// Streamable HTTP on loopback, through the SDK's client.
import { serveHttp } from "../../test/http/remote.ts";
import { makeBox } from "../../test/support/box.ts";
import { comparison, figure, inTurn, percentile, pssMb } from "../measure.ts";

const THREADS = 64;
const COMMANDS = 200;

async function echo(chat, word = "hi") {
  const reply = await chat.run(`echo ${word}`);
  if (reply.output.trim() !== word || reply.field("exit code") !== "0") throw new Error(reply.text);
}

async function againstStdio(box, server) {
  const [remote, local] = [await server.open(), await box.open()];
  const samples = await inTurn({ HTTP: () => echo(remote), stdio: () => echo(local) }, { rounds: 1000 });
  return [comparison("`echo hi` over HTTP", samples, 2)];
}

async function besideFlood(_, server) {
  const [quiet, loud] = [await server.open(), await server.open()];
  await echo(quiet);
  let flooding = true;
  const flood = (async () => {
    let reply = await loud.run("yes 'a line of a very talkative build'", { wait_for_seconds: 1 });
    while (flooding) reply = await loud.shell({ status_check: true, wait_for_seconds: 1 });
    if (reply.field("status") !== "still running" || !reply.text.includes("talkative")) throw new Error(reply.text);
    await loud.shell({ kill: true });
  })();
  // Paced, so that the samples span many of the flood's own replies.
  const paced = async () => {
    await Bun.sleep(10);
    const start = performance.now();
    await echo(quiet);
    return performance.now() - start;
  };
  const samples = await inTurn({ paced }, { rounds: 500 });
  flooding = false;
  await flood;
  return [figure("`echo hi` beside a flooding thread, 99th percentile", percentile(samples.paced, 0.99), "ms", 50)];
}

async function manyThreads(box, server) {
  const chats = [];
  const grownTo = async (count) => {
    while (chats.length < count) {
      chats.push(await server.open());
      await echo(chats.at(-1));
    }
    await Bun.sleep(2000);
    return pssMb(box.processes());
  };
  const [withOne, withAll] = [await grownTo(1), await grownTo(THREADS)];
  let right = 0;
  const work = async (chat, thread) => {
    for (let round = 0; round < COMMANDS; round++) {
      await echo(chat, `${thread}-${round}`).then(() => right++, console.error);
    }
  };
  const start = performance.now();
  await Promise.all(chats.map(work));
  const seconds = (performance.now() - start) / 1000;
  const title = `${THREADS} threads run ${COMMANDS} commands each at once`;
  return [
    figure(
      "Memory of each further idle thread, with its guardian and shell",
      (withAll - withOne) / (THREADS - 1),
      "MB",
    ),
    figure(`${title}: replies wrong or lost`, THREADS * COMMANDS - right, "replies", 0),
    figure(`${title}: time`, seconds, "s"),
  ];
}

export async function* suite() {
  for (const measure of [againstStdio, besideFlood, manyThreads]) {
    const box = makeBox();
    yield* await measure(box, await serveHttp(box));
    await box.close();
  }
}
