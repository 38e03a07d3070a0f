// How a client starts this copy of Belay.
import { existsSync, realpathSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { COMPILED, currentKeg, selfArgv } from "../runtime/self.ts";
import type { ServerCommand } from "./clients.ts";

/** Under Homebrew and its like the executable's real path holds its version, so prefer a link that an upgrade keeps. */
function lastingPath(executable: string): string {
  const [, prefix, inside] = executable.match(/^(.*)\/Cellar\/[^/]+\/[^/]+\/(.+)$/) ?? [];
  const brewed = prefix === undefined ? [] : [currentKeg(executable), `${prefix}/${inside}`];
  const links = [...brewed, Bun.which("belay") ?? ""].filter((path) => path.startsWith("/") && existsSync(path));
  return links.find((path) => realpathSync(path) === executable) ?? executable;
}

/** Clients pass on few variables. Without these, the server's state would not be where `belay undo` looks for it. */
const FOLDERS = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"];

export function localLaunch(flags: string[]): ServerCommand {
  const [program = "", ...args] = selfArgv();
  const folders = FOLDERS.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []));
  return {
    command: COMPILED ? lastingPath(realpathSync(program)) : program,
    args: [...args, ...flags],
    ...(folders.length > 0 && { env: Object.fromEntries(folders) }),
  };
}

/**
 * `--exec` keeps a shell from reading the arguments. Without `--cd` the server would start in the client's own
 * folder, such as System32, and take that for a workspace.
 */
export function launchThroughWsl(distribution: string, { command, args, env }: ServerCommand): ServerCommand {
  const variables = env ? ["/usr/bin/env", ...Object.entries(env).map((pair) => pair.join("="))] : [];
  const where = ["-d", distribution, "-u", userInfo().username, "--cd", homedir()];
  return { command: "wsl.exe", args: [...where, "--exec", ...variables, command, ...args] };
}
