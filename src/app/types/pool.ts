// The lives of language servers: one starts on first need, is shared, and ends when it is idle, too large or stuck.
import { basename } from "node:path";
import { type LanguageServer, ServerFailure, ServerTimeout, syncServer } from "../../code/servers/server.ts";
import { type SourceTree, trackSources } from "../../code/servers/sources.ts";
import type { ServerConfig, ServerLanguage } from "../../code/servers/table.ts";
import { memoryOf } from "../../runtime/processes.ts";
import { createQueue, turnWithin } from "../../runtime/queue.ts";
import type { TimeLimit } from "../../runtime/yielding.ts";
import { startWatcher, watcherKind } from "../../undo/snapshot/watcher.ts";
import { stampOf, statsOf } from "../../workspace/plain-file.ts";
import type { Context } from "../context.ts";
import { audienceOf, type ServerChoice, startServer } from "./launch.ts";
import { type FollowedWorkspace, followedWorkspaces, type RunningServer } from "./running.ts";

const CHECK_MS = 5000;
const MOST_SERVERS = 8;

function endUnneeded(workspace: FollowedWorkspace, { idleMs, memoryBytes }: ServerConfig): void {
  const servers = [...workspace.servers.values()];
  const isIdle = (usedAt: number): boolean => performance.now() - usedAt > idleMs;
  const sizes = servers.length ? memoryOf(servers.map(({ server }) => server.process.pid)) : [];
  for (const [index, { server, jobs, usedAt }] of servers.entries()) {
    if ((sizes[index] ?? 0) > memoryBytes) server.process.stop(`was ended for using over ${memoryBytes / 2 ** 20} MB`);
    else if (!jobs && isIdle(usedAt)) server.process.stop("was idle");
  }
  if (!servers.length && isIdle(workspace.usedAt)) workspace.close();
}

function follow(root: string, config: ServerConfig): FollowedWorkspace {
  const all = followedWorkspaces.get();
  const languagesKey = JSON.stringify(config);
  const known = all.get(root);
  if (known?.languagesKey === languagesKey) return known;
  known?.close();
  const watcher = startWatcher(watcherKind(root));
  const timer = setInterval(
    () => {
      watcher.drain();
      endUnneeded(workspace, config);
    },
    Math.min(CHECK_MS, config.idleMs),
  ).unref();
  const workspace: FollowedWorkspace = {
    tree: trackSources(root, config.languages, watcher),
    languagesKey,
    servers: new Map(),
    usedAt: performance.now(),
    close() {
      all.delete(root);
      clearInterval(timer);
      watcher.close();
      for (const { server } of workspace.servers.values()) server.process.stop("was stopped");
    },
  };
  all.set(root, workspace);
  return workspace;
}

/** The workspace's source files as they are now. */
export async function currentTree({ thread }: Context, config: ServerConfig, limit: TimeLimit): Promise<SourceTree> {
  const workspace = follow(thread.workspace, config);
  workspace.usedAt = performance.now();
  await workspace.tree.refresh(limit);
  return workspace.tree;
}

/** Changes when the project's settings or its installed packages do, which no server follows reliably. */
export function projectStampOf({ files, packageFolders }: SourceTree, { manifests }: ServerLanguage): string {
  const paths = [...files.keys().filter((path) => manifests?.test(basename(path))), ...packageFolders];
  return paths
    .sort()
    .map((path) => path + stampOf(statsOf(path)))
    .join();
}

function makeRoom(): void {
  const all = [...followedWorkspaces.get().values()].flatMap(({ servers }) => [...servers.values()]);
  const oldest = all.filter(({ jobs }) => !jobs).sort((a, b) => a.usedAt - b.usedAt)[0];
  if (all.length >= MOST_SERVERS) oldest?.server.process.stop("made room for another");
}

function runningFor(context: Context, choice: ServerChoice, tree: SourceTree): RunningServer {
  const servers = followedWorkspaces.get().get(tree.root)?.servers;
  if (!servers) throw new ServerFailure("the language servers were stopped; call again");
  const [known, projectStamp] = [servers.get(choice.key), projectStampOf(tree, choice.language)];
  if (known?.projectStamp === projectStamp) return known;
  if (known) known.server.process.stop("was restarted, since the project's settings changed");
  else makeRoom();
  const server = startServer(context, choice, tree);
  const running = {
    server,
    audience: audienceOf(context),
    queue: createQueue(),
    jobs: 0,
    usedAt: performance.now(),
    projectStamp,
  };
  servers.set(choice.key, running);
  void server.process.ended.then(() => servers.get(choice.key) === running && servers.delete(choice.key));
  return running;
}

/** Runs `job` when the server is free. One that shows no progress between two timeouts is ended. */
export async function inTurn<Result>(
  running: RunningServer,
  limit: TimeLimit,
  job: () => Promise<Result>,
): Promise<Result> {
  const { server, queue } = running;
  const ticket = queue.join();
  running.jobs++;
  try {
    const isFree = await turnWithin(
      ticket,
      limit.deadline - performance.now(),
      limit.signal ?? new AbortController().signal,
    );
    if (!isFree) throw new ServerFailure(`${server.name} is busy with an earlier call; call again`);
    return await job();
  } catch (error) {
    if (!(error instanceof ServerTimeout)) throw error;
    // A Rust project's first load builds its macros, which can take minutes.
    const { progress, quiescent } = server.channel.reports;
    const isStuck = running.progressAtTimeout === progress && quiescent !== false;
    running.progressAtTimeout = progress;
    if (isStuck) server.process.stop("did not answer");
    throw new ServerTimeout(`${error.message}${isStuck ? " and was ended" : ", and may still be loading"}; call again`);
  } finally {
    ticket.leave();
    running.jobs--;
    running.usedAt = performance.now();
  }
}

/** Runs `job` with a server that knows the files as `tree` has them. */
export function withServer<Result>(
  context: Context,
  { choice, tree, limit }: { choice: ServerChoice; tree: SourceTree; limit: TimeLimit },
  job: (server: LanguageServer) => Promise<Result>,
): Promise<Result> {
  const running = runningFor(context, choice, tree);
  return inTurn(running, limit, async () => {
    await syncServer(running.server, limit);
    return job(running.server);
  });
}
