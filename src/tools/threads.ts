// Which thread a call belongs to.
import { realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { Refusal } from "../runtime/refusal.ts";
import { dataDir, privateDir } from "../store/folders.ts";
import { brief } from "../text/strings.ts";
import { allThreads, createThread, findThread, type Thread, updateThread } from "../threads/thread.ts";
import { resolvePath } from "../workspace/paths.ts";
import { admitThread } from "./guard-mode.ts";
import type { Call } from "./tool.ts";

/** `usedAt` is only as exact as this, which spares most calls a write. */
const TOUCH_MS = 1000;

/** The client's first Root, else `--workspace`, else the server's directory unless that is no project. */
export async function defaultWorkspace(call: Call): Promise<string> {
  const [root] = await call.roots();
  const rooted = root && resolvePath(root, "/");
  if (rooted && statSync(rooted, { throwIfNoEntry: false })?.isDirectory()) return realpathSync(rooted);
  if (call.settings.workspace) return realpathSync(call.settings.workspace);
  const here = process.cwd();
  return here === "/" || here === realpathSync(homedir()) ? realpathSync(privateDir(dataDir("playground"))) : here;
}

/** Makes `thread` the one that calls without an id go to. */
export function useThread(call: Call, thread: Thread): Thread {
  if (call.recent) call.recent.threadId = thread.id;
  return Date.now() - thread.usedAt > TOUCH_MS ? updateThread(thread, {}) : thread;
}

function namedThread(call: Call, id: string): Thread {
  const thread = findThread(id);
  if (thread?.principal === call.principal.name) return thread;
  throw new Refusal(`There is no thread ${brief(id)}. Call Initialize and use the thread_id that it returns.`);
}

function onlyThread(call: Call): Thread {
  const [thread, another] = allThreads().filter(({ principal }) => principal === call.principal.name);
  if (thread && !another) return thread;
  throw new Refusal("thread_id is needed. Use the one that Initialize gave this chat, or call Initialize now.");
}

async function storedThread(call: Call, id: string | undefined): Promise<Thread> {
  if (id) return namedThread(call, id);
  if (!call.recent) return onlyThread(call);
  const recent = (): Thread | undefined => findThread(call.recent?.threadId ?? "");
  const known = recent();
  if (known) return known;
  const workspace = await defaultWorkspace(call);
  // Looked up again: a call that arrived together with this one may have opened the thread meanwhile.
  return useThread(call, recent() ?? createThread(call.principal.name, workspace, call.principal.ceiling.mode));
}

/** The call's thread, with its mode no wider than this server allows. */
export async function threadFor(call: Call, id: string | undefined): Promise<Thread> {
  return useThread(call, await admitThread(call, await storedThread(call, id)));
}
