// From spawning a server to its `initialize` reply, to its list of tools, and to the first command's result.
import { makeBox } from "../../test/support/box.ts";
import { comparison, figure, inTurn, median } from "../measure.ts";
import { filesystemPackage, filesystemServer } from "../peers.ts";

/** A side that starts a server in a new box and does `work`. Making the box and ending the server do not count. */
const started = (start, work) => async () => {
  const box = makeBox();
  const from = performance.now();
  const chat = await start(box);
  await work(chat);
  const ms = performance.now() - from;
  await chat.close();
  await box.close();
  return ms;
};

const belay = (box) => box.serve();

function greeted({ client }) {
  if (!client.getServerCapabilities()?.tools) throw new Error("the server offers no tools");
}

async function listed({ client }) {
  if (!(await client.listTools()).tools.length) throw new Error("the server lists no tools");
}

async function echoed(chat) {
  const reply = await chat.run("echo hi");
  if (reply.output.trim() !== "hi") throw new Error(reply.text);
}

export async function* suite() {
  // Installed before anything is timed.
  filesystemPackage();
  const beside = (work) => ({ Belay: started(belay, work), "server-filesystem": started(filesystemServer, work) });
  yield comparison("Start to the `initialize` reply", await inTurn(beside(greeted), { rounds: 20 }), 0.1);
  yield comparison("Start to the list of tools", await inTurn(beside(listed), { rounds: 20 }));
  const { first } = await inTurn({ first: started(belay, echoed) }, { rounds: 20 });
  yield figure("Start to the first command's result", median(first), "ms");
}
