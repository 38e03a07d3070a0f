// Kills one of Belay's processes under a thread's call, and notes which threads may be cut short by that.
import { readFileSync } from "node:fs";
import { startUi } from "../../test/ui/browser.ts";

export const guardianOf = (box, { id }) => box.processes().find(({ command }) => command.includes(`/${id}.sock `));

function parentOf(pid) {
  try {
    return Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
  } catch {
    return 0;
  }
}

const descendsFrom = (pid, ancestor) =>
  pid > 1 && (parentOf(pid) === ancestor || descendsFrom(parentOf(pid), ancestor));

/** `belay ui`, with the sockets that an open page holds: one for news, and one for a thread's terminal. */
export async function openPage(box, watched) {
  const ui = await startUi(box);
  for (const path of ["/live", `/terminal?thread=${watched.id}`]) {
    const socket = new WebSocket(ui.origin.replace("http", "ws") + path, {
      protocols: ["belay", ui.key],
      headers: { origin: ui.origin },
    });
    socket.onerror = () => {};
  }
  return { ...ui, pid: ui.child.pid };
}

const helperOfServer =
  (pattern) =>
  async ({ box, threads }, { server }) => {
    const { pid } = await server.chat;
    const found = box.processes().find((one) => pattern.test(one.command) && descendsFrom(one.pid, pid));
    return found && { pid: found.pid, hit: threads.filter((thread) => thread.server === server) };
  };

/** For each kind: the process to kill, the threads that use it, and what a person then does. Nothing if there is none. */
const VICTIMS = {
  async server({ box, threads }, { server }) {
    const chat = await server.chat;
    function restart() {
      server.chat = chat.close().then(() => box.serve());
    }
    return { pid: chat.pid, hit: threads.filter((thread) => thread.server === server), restart };
  },
  guardian: ({ box }, thread) => ({ pid: guardianOf(box, thread)?.pid, hit: [thread] }),
  shell({ box }, thread) {
    const guardian = guardianOf(box, thread)?.pid;
    return {
      pid: box.processes().find(({ pid, command }) => /^\S*bash /.test(command) && parentOf(pid) === guardian)?.pid,
      hit: [thread],
    };
  },
  "language server": helperOfServer(/ --lsp/),
  converter: helperOfServer(/ convert \d+/),
  async page({ box, threads }, thread) {
    const { page } = thread;
    function restart() {
      page.ui = openPage(box, thread);
    }
    return { pid: (await page.ui).pid, hit: threads.filter((other) => other.page === page), restart };
  },
};

export const KINDS = Object.keys(VICTIMS);

/** Finds a process of this kind, and gives the function that kills it. */
export async function aimAt(kind, soak, thread) {
  const { pid, hit, restart } = (await VICTIMS[kind](soak, thread)) ?? {};
  return () => {
    // The id may be out of date, so it must still be that of a process in the scratch home.
    if (soak.killed.has(pid) || !soak.box.processes().some((one) => one.pid === pid)) return;
    soak.killed.add(pid);
    for (const one of hit) one.struck[kind] = Date.now();
    process.kill(pid, "SIGKILL");
    restart?.();
    soak.tally[`kills of a ${kind}`]++;
  };
}
