// The chat clients that `belay install` knows: where each keeps its servers, and what an entry looks like there.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { type Data, dataAt, isData } from "./config-format.ts";
import type { Host } from "./host.ts";

export interface Launch {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

export interface Client {
  title: string;
  /** Under WSL, an application with a window runs on the Windows side. */
  desktop: boolean;
  file(host: Host): string;
  /** The keys that lead to the table of servers. */
  servers(config: Data): string[];
  /** Further tables of servers in the same file, which are only read. */
  others?(config: Data): unknown[];
  entry(launch: Launch): Data;
}

const plain = (launch: Launch): Data => ({ ...launch });
const stdio = (launch: Launch): Data => ({ type: "stdio", ...launch });

/** The packaged (MSIX) application reads a private copy of its roaming folder, where it has one. */
function claudeFolder({ applications, packages }: Host): string {
  const names = packages && existsSync(packages) ? readdirSync(packages) : [];
  const packaged = names
    .filter((name) => name.startsWith("Claude_"))
    .map((name) => join(packages ?? "", name, "LocalCache/Roaming/Claude"));
  return packaged.find((folder) => existsSync(folder)) ?? join(applications, "Claude");
}

export const CLIENTS = {
  "claude-desktop": {
    title: "Claude Desktop",
    desktop: true,
    file: (host) => join(claudeFolder(host), "claude_desktop_config.json"),
    servers: () => ["mcpServers"],
    entry: plain,
  },
  "claude-code": {
    title: "Claude Code",
    desktop: false,
    file: ({ env, home }) => join(env.CLAUDE_CONFIG_DIR || home, ".claude.json"),
    servers: () => ["mcpServers"],
    others: ({ projects }) => Object.values(projects ?? {}).map((project) => dataAt(project, ["mcpServers"])),
    entry: stdio,
  },
  cursor: {
    title: "Cursor",
    desktop: true,
    file: ({ home }) => join(home, ".cursor/mcp.json"),
    servers: () => ["mcpServers"],
    entry: stdio,
  },
  vscode: {
    title: "VS Code",
    desktop: true,
    file: ({ applications }) => join(applications, "Code/User/mcp.json"),
    servers: () => ["servers"],
    entry: stdio,
  },
  copilot: {
    title: "GitHub Copilot",
    desktop: false,
    file: ({ env, home }) => join(env.COPILOT_HOME || join(home, ".copilot"), "mcp-config.json"),
    servers: () => ["mcpServers"],
    entry: stdio,
  },
  codex: {
    title: "Codex",
    desktop: false,
    file: ({ env, home }) => join(env.CODEX_HOME || join(home, ".codex"), "config.toml"),
    servers: () => ["mcp_servers"],
    entry: plain,
  },
  gemini: {
    title: "Gemini CLI",
    desktop: false,
    file: ({ env, home }) => join(env.GEMINI_CLI_HOME || home, ".gemini/settings.json"),
    servers: () => ["mcpServers"],
    entry: plain,
  },
  zed: {
    title: "Zed",
    desktop: true,
    file: ({ system, home, config, applications }) =>
      ({
        darwin: join(home, ".config/zed/settings.json"),
        linux: join(config, "zed/settings.json"),
        windows: join(applications, "Zed/settings.json"),
      })[system],
    servers: () => ["context_servers"],
    entry: plain,
  },
  opencode: {
    title: "OpenCode",
    desktop: false,
    file({ config }) {
      const commented = join(config, "opencode/opencode.jsonc");
      return existsSync(commented) ? commented : join(config, "opencode/opencode.json");
    },
    // Version 2 nests its servers, and also reads the flat form of version 1.
    servers(config) {
      const nested = dataAt(config, ["mcp", "servers"]);
      return nested && Object.values(nested).every(isData) ? ["mcp", "servers"] : ["mcp"];
    },
    entry: ({ command, args, env }) => ({
      type: "local",
      command: [command, ...args],
      ...(env && { environment: env }),
    }),
  },
} satisfies Record<string, Client>;

export type ClientName = keyof typeof CLIENTS;

/** The name of Belay's entry in every client. */
export const ENTRY = "belay";

/** What an entry of any client runs; nothing for a remote server. */
export function argvOf(entry: unknown): string[] {
  if (!isData(entry)) return [];
  // Zed once nested the command.
  if (isData(entry.command)) return argvOf({ ...entry.command, command: entry.command.path });
  return entry.command ? [entry.command, entry.args].flat().filter((word) => typeof word === "string") : [];
}

/** Every server of a config that is not switched off. */
export function enabledServers(client: Client, config: Data): [name: string, entry: Data][] {
  return [dataAt(config, client.servers(config)), ...(client.others?.(config) ?? [])]
    .flatMap((table) => Object.entries(table ?? {}))
    .filter(([, entry]) => isData(entry) && entry.enabled !== false && entry.disabled !== true);
}

const RIVAL = /(^|\/)(wcgw(_mcp)?|winx(-code-agent)?)(\.exe|\.git|[@=:].*)?$/i;

/** The names of the entries that start wcgw or Winx, whose tools are named as Belay's are. */
export function rivalsIn(client: Client, config: Data): string[] {
  const startsRival = (argv: string[]): boolean =>
    argv.some((word, index) => RIVAL.test(word) && !/^--(tools|mode|workspace)$/.test(argv[index - 1] ?? ""));
  const names = enabledServers(client, config)
    .filter(([name, entry]) => name !== ENTRY && (RIVAL.test(name) || startsRival(argvOf(entry))))
    .map(([name]) => name);
  return [...new Set(names)];
}
