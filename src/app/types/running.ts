// The language servers that this process runs. An edit imports only this, to learn that there are none.
import type { LanguageServer } from "../../code/servers/server.ts";
import type { SourceTree } from "../../code/servers/sources.ts";
import type { Queue } from "../../runtime/queue.ts";
import { resource } from "../../runtime/resources.ts";

export interface RunningServer {
  server: LanguageServer;
  /** Equal for the calls that may share it. */
  audience: string;
  /** One job at a time, since each decides what the server sees. */
  queue: Queue;
  jobs: number;
  usedAt: number;
  /** The stamps of the project's settings and installed packages when it started. */
  projectStamp: string;
  /** Its progress when a call last ran out of time. */
  progressAtTimeout?: number;
}

export interface FollowedWorkspace {
  tree: SourceTree;
  /** Differs when the user's config adds or drops a language. */
  languagesKey: string;
  servers: Map<string, RunningServer>;
  usedAt: number;
  close(): void;
}

/** By the workspace's path. */
export const followedWorkspaces = resource(
  () => new Map<string, FollowedWorkspace>(),
  (all) => {
    for (const workspace of all.values()) workspace.close();
  },
);

export const serversIn = (workspace: string): RunningServer[] => [
  ...(followedWorkspaces.peek()?.get(workspace)?.servers.values() ?? []),
];
