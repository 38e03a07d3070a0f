// The chat clients that `belay install` knows: where each keeps its servers, and what an entry looks like there.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { isRecord } from "../runtime/collections.ts";
import { type ConfigData, dataAt } from "./config-format.ts";
import type { Host } from "./host.ts";

export interface ServerCommand {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

export interface ChatClient {
  title: string;
  /** Whether, under WSL, it starts its servers from the Windows side, as most applications with a window do. */
  desktop: boolean;
  file(host: Host): string;
  /** The keys that lead to the table of servers. */
  servers(config: ConfigData): string[];
  /** Further tables of servers in the same file, which are only read. */
  others?(config: ConfigData): unknown[];
  /** The fields that Belay sets. `earlier` is the entry as it stands. */
  entry(launch: ServerCommand, earlier: ConfigData): ConfigData;
  /** What the person must still do or know, which no entry can settle. */
  needs?(host: Host): string[];
  /** How to connect it to a running `belay serve --http`: a command, or else an entry. */
  overHttp?: string;
}

const HTTP_URL = "http://127.0.0.1:8000/mcp";
const BEARER = "Bearer $(cat ~/.config/belay/token)";
const WITH_HEADER = `belay ${HTTP_URL} --header "Authorization: ${BEARER}"`;
const HTTP_FIELDS = `"url": "${HTTP_URL}", "headers": { "Authorization": "Bearer <token>" }`;

/**
 * Codex gives a server only a few variables, and those that `env_vars` names. These come from the login session, so no
 * rc file would set them again: the SSH agent, the display, the session's bus, WSL's link to Windows, and proxies.
 */
const SESSION_VARIABLES = [
  ...["SSH_AUTH_SOCK", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"],
  ...["XDG_CURRENT_DESKTOP", "XDG_DATA_DIRS", "WSL_DISTRO_NAME", "WSL_INTEROP", "WSLENV"],
  ...["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"],
];

function codexEntry(launch: ServerCommand, earlier: ConfigData): ConfigData {
  // A Codex on Windows has none of these, and wsl.exe would not pass them on.
  if (launch.command === "wsl.exe") return { ...launch };
  const own: unknown[] = Array.isArray(earlier.env_vars) ? earlier.env_vars : [];
  const named = own.map((variable) => (isRecord(variable) ? variable.name : variable));
  return { ...launch, env_vars: [...own, ...SESSION_VARIABLES.filter((name) => !named.includes(name))] };
}

/**
 * A Remote-WSL window gives its folders as Roots only to the servers in its remote config, which run inside the
 * distribution. The exception is a VS Code for Linux that runs there itself.
 */
function vscodeFile({ wsl, home, applications }: Host): string {
  const [own, remote] = [join(applications, "Code"), join(home, ".vscode-server")];
  return join(wsl && (existsSync(remote) || !existsSync(own)) ? join(remote, "data") : own, "User/mcp.json");
}

const plain = (launch: ServerCommand): ConfigData => ({ ...launch });
const stdio = (launch: ServerCommand): ConfigData => ({ type: "stdio", ...launch });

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
    overHttp: `claude mcp add --scope user --transport http ${WITH_HEADER}`,
  },
  cursor: {
    title: "Cursor",
    desktop: true,
    file: ({ home }) => join(home, ".cursor/mcp.json"),
    servers: () => ["mcpServers"],
    entry: stdio,
    overHttp: `{ ${HTTP_FIELDS} }`,
  },
  vscode: {
    title: "VS Code",
    desktop: false,
    file: vscodeFile,
    servers: () => ["servers"],
    entry: stdio,
    needs: ({ wsl }) =>
      wsl ? ["This entry serves Remote-WSL windows. For a window on Windows, run this again with --windows."] : [],
    overHttp: `{ "type": "http", ${HTTP_FIELDS} }`,
  },
  copilot: {
    title: "GitHub Copilot",
    desktop: false,
    file: ({ env, home }) => join(env.COPILOT_HOME || join(home, ".copilot"), "mcp-config.json"),
    servers: () => ["mcpServers"],
    entry: stdio,
    needs: () => [
      "`copilot -p` needs `--allow-tool belay`.",
      "Its model sees Belay's instructions only with `--allow-all-mcp-server-instructions`.",
    ],
    overHttp: `copilot mcp add --transport http ${WITH_HEADER}`,
  },
  codex: {
    title: "Codex",
    desktop: false,
    file: ({ env, home }) => join(env.CODEX_HOME || join(home, ".codex"), "config.toml"),
    servers: () => ["mcp_servers"],
    entry: codexEntry,
    needs: () => [
      '`codex exec` cannot ask before a call, so it needs default_tools_approval_mode = "approve" in this entry.',
      "Codex passes on only the variables in the entry's env_vars. Add any others that your commands need.",
    ],
    overHttp: `codex mcp add belay --url ${HTTP_URL} --bearer-token-env-var BELAY_TOKEN`,
  },
  gemini: {
    title: "Gemini CLI",
    desktop: false,
    file: ({ env, home }) => join(env.GEMINI_CLI_HOME || home, ".gemini/settings.json"),
    servers: () => ["mcpServers"],
    entry: plain,
    needs: () => [
      'Gemini starts servers only in a folder that you have trusted. `gemini -p` also needs "trust": true in this entry.',
      'It withholds the SSH agent, unless security.environmentVariableRedaction.allowed lists "SSH_AUTH_SOCK".',
    ],
    overHttp: `gemini mcp add --scope user --transport http ${WITH_HEADER}`,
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
    overHttp: `{ ${HTTP_FIELDS} }`,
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
      return nested && Object.values(nested).every(isRecord) ? ["mcp", "servers"] : ["mcp"];
    },
    entry: ({ command, args, env }) => ({
      type: "local",
      command: [command, ...args],
      ...(env && { environment: env }),
    }),
    overHttp: `opencode mcp add belay --url ${HTTP_URL} --header "Authorization=${BEARER}"`,
  },
} satisfies Record<string, ChatClient>;

export type ClientName = keyof typeof CLIENTS;

/** The name of Belay's entry in every client. */
export const ENTRY = "belay";

/** What an entry of any client runs; nothing for a remote server. */
export function argvOf(entry: unknown): string[] {
  if (!isRecord(entry)) return [];
  // Zed once nested the command.
  if (isRecord(entry.command)) return argvOf({ ...entry.command, command: entry.command.path });
  return entry.command ? [entry.command, entry.args].flat().filter((word) => typeof word === "string") : [];
}

/** Every server of a config that is not switched off. */
export function enabledServers(client: ChatClient, config: ConfigData): [name: string, entry: ConfigData][] {
  return [dataAt(config, client.servers(config)), ...(client.others?.(config) ?? [])]
    .flatMap((table) => Object.entries(table ?? {}))
    .filter(([, entry]) => isRecord(entry) && entry.enabled !== false && entry.disabled !== true);
}

const RIVAL = /(^|\/)(wcgw(_mcp)?|winx(-code-agent)?)(\.exe|\.git|[@=:].*)?$/i;

/** The names of the entries that start wcgw or Winx, whose tools are named as Belay's are. */
export function rivalsIn(client: ChatClient, config: ConfigData): string[] {
  const startsRival = (argv: string[]): boolean =>
    argv.some((word, index) => RIVAL.test(word) && !/^--(tools|mode|workspace)$/.test(argv[index - 1] ?? ""));
  const names = enabledServers(client, config)
    .filter(([name, entry]) => name !== ENTRY && (RIVAL.test(name) || startsRival(argvOf(entry))))
    .map(([name]) => name);
  return [...new Set(names)];
}
