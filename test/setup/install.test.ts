import { describe, expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { executable, makeBox } from "../support/box.ts";
import { connect } from "../support/chat.ts";

const mac = process.platform === "darwin";
const applications = mac ? "Library/Application Support" : ".config";
const CURSOR = "../home/.cursor/mcp.json";
const CODEX = "../home/.codex/config.toml";
const self = fs.realpathSync(executable);
const launch = { command: self, args: ["--no-rc"] };

async function succeeds(box, ...args) {
  const result = await box.cli("install", ...args);
  expect(result.code, result.stderr).toBe(0);
  return result.stdout;
}

async function leftAlone(box, client, file, content, cause) {
  box.put(file, content);
  const result = await box.cli("install", client);
  expect(result.code).toBe(1);
  expect(result.stderr).toContain(box.path(file));
  expect(result.stderr).toMatch(cause);
  expect(fs.readFileSync(box.path(file))).toEqual(Buffer.from(content));
}

describe.each([
  ["claude-desktop", `${applications}/Claude/claude_desktop_config.json`, "mcpServers", launch],
  ["claude-code", ".claude.json", "mcpServers", { type: "stdio", ...launch }],
  ["cursor", ".cursor/mcp.json", "mcpServers", { type: "stdio", ...launch }],
  ["vscode", `${applications}/Code/User/mcp.json`, "servers", { type: "stdio", ...launch }],
  ["copilot", ".copilot/mcp-config.json", "mcpServers", { type: "stdio", ...launch }],
  [
    "codex",
    ".codex/config.toml",
    "mcp_servers",
    { ...launch, env_vars: expect.arrayContaining(["SSH_AUTH_SOCK", "DISPLAY"]) },
  ],
  ["gemini", ".gemini/settings.json", "mcpServers", launch],
  ["zed", ".config/zed/settings.json", "context_servers", launch],
  ["opencode", ".config/opencode/opencode.json", "mcp", { type: "local", command: [self, "--no-rc"] }],
])("%s", (client, place, key, entry) => {
  test("is printed, added once and removed", async () => {
    const box = makeBox();
    const file = join(box.home, place);
    const read = client === "codex" ? Bun.TOML.parse : JSON.parse;
    const printed = await succeeds(box, client, "--print", "--", "--no-rc");
    expect(read(printed)).toEqual({ [key]: { belay: entry } });
    expect(box.has(file)).toBe(false);
    expect(await succeeds(box, client, "--", "--no-rc")).toContain(`Added Belay to ${file}`);
    expect(box.get(file)).toBe(printed);
    expect(await succeeds(box, client, "--", "--no-rc")).toContain("already");
    expect(box.has(`${file}.belay.bak`)).toBe(false);
    await succeeds(box, client, "--remove");
    expect(box.get(file)).not.toContain("belay");
    expect(box.get(`${file}.belay.bak`)).toBe(printed);
    expect(await succeeds(box, client, "--remove")).toContain("is not in");
  });
});

test("the entry starts a server with a bare environment", async () => {
  const box = makeBox();
  await succeeds(box, "cursor", "--", "--tools", "wcgw");
  const { command, args } = JSON.parse(box.get(CURSOR)).mcpServers.belay;
  const chat = await connect({ argv: [command, ...args], cwd: "/", env: { ...box.env, PATH: "/nowhere" } });
  expect((await chat.client.listTools()).tools.map(({ name }) => name)).toContain("FileWriteOrEdit");
  await chat.close();
});

test.each([
  ["comments and a trailing comma", '// top\n{\n  "mcpServers": {\n    "a": {"command": "größe"}, // mine\n  },\n}\n'],
  ["a comment after the last entry", '{\n    "mcpServers": {\n        "a": {} // mine\n        /* more */\n    }\n}'],
  ["a BOM, CRLF and tabs", '\ufeff{\r\n\t"mcpServers": {\r\n\t\t"日本語": {}\r\n\t}\r\n}\r\n'],
  ["one line", '{"mcpServers":{"a":{"command":"x"}},"big":12345678901234567890}'],
  ["no servers yet", '{\n  "mcpServers": {}\n}\n'],
  ["only a comment among the servers", '{\n  "mcpServers": {\n    // "a": {}\n  }\n}\n'],
  ["the key twice", '{\n  "mcpServers": {"a": {}},\n  "mcpServers": {"b": {}}\n}\n'],
])("a config with %s gets its bytes back after a removal", async (_, original) => {
  const box = makeBox();
  box.put(CURSOR, original);
  await succeeds(box, "cursor");
  expect(parse(box.get(CURSOR).replace("\ufeff", "")).mcpServers.belay.command).toBe(self);
  expect(box.get(`${CURSOR}.belay.bak`)).toBe(original);
  await succeeds(box, "cursor", "--remove");
  expect(box.get(CURSOR)).toBe(original);
});

test.each(["", " \n", "// nothing yet", "{}", '{"mcpServers": null}'])("%j counts as no servers", async (original) => {
  const box = makeBox();
  box.put(CURSOR, original);
  await succeeds(box, "cursor");
  expect(parse(box.get(CURSOR)).mcpServers.belay.command).toBe(self);
});

test("a new entry follows the file's layout", async () => {
  const box = makeBox();
  box.put(CURSOR, '{\r\n\t"theme": "x" // dark\r\n}\r\n');
  await succeeds(box, "cursor", "--", "--tools", "wcgw");
  expect(box.get(CURSOR).split("\r\n")).toEqual([
    "{",
    '\t"theme": "x", // dark',
    '\t"mcpServers": {',
    '\t\t"belay": {',
    '\t\t\t"type": "stdio",',
    `\t\t\t"command": "${self}",`,
    '\t\t\t"args": ["--tools", "wcgw"]',
    "\t\t}",
    "\t}",
    "}",
    "",
  ]);
});

test("an update keeps what the person added to the entry, and shows the flags that it replaces", async () => {
  const box = makeBox();
  const entry = (command, args) =>
    `{"mcpServers": {"belay": {"type": "stdio", "command": "${command}", /* why */ "args": ${args}, "env": {"A": "1"}}}}`;
  box.put(CURSOR, entry("/old/belay", '["--no-rc"]'));
  expect(await succeeds(box, "cursor")).toContain("/old/belay --no-rc");
  expect(box.get(CURSOR)).toBe(entry(self, "[]"));
  box.put(CURSOR, '{"mcpServers": {"belay": {"url": "https://example.com/mcp"}}}');
  await succeeds(box, "cursor");
  expect(JSON.parse(box.get(CURSOR)).mcpServers.belay).toEqual({ type: "stdio", command: self, args: [] });
});

test("a config that does not parse is left alone, with the line at fault", async () => {
  const box = makeBox();
  await leftAlone(box, "cursor", CURSOR, '{\r\n"mcpServers": {\r\n"a" {}\r\n}}', /line 3: colon expected/);
  await leftAlone(box, "cursor", CURSOR, '{\n\n\n"mcpServers": []}', /line 4: an object was expected/);
  await leftAlone(box, "cursor", CURSOR, '{\n \u00a0"a": 1}', /line 2: .*column 2 \(U\+00A0\)/);
  await leftAlone(box, "cursor", CURSOR, "[]", /line 1: an object was expected/);
  await leftAlone(box, "cursor", CURSOR, Buffer.from("\ufeff{}", "utf16le"), /UTF-8/);
  await leftAlone(box, "cursor", CURSOR, Buffer.from("{\n// größe\n}", "latin1"), /line 2: .*UTF-8/);
  await leftAlone(box, "codex", CODEX, 'a = [\n1,\n]\n\nb = "open\nc = 1\n', /line 5: /);
  await leftAlone(box, "codex", CODEX, "[a]\nb = 1\n[a]\n", /line 3: /);
  await leftAlone(box, "codex", CODEX, 'mcp_servers = { a = { command = "x" } }\n', /--print/);
});

test("TOML keeps its comments, its strings and the entry's other settings", async () => {
  const box = makeBox();
  const original =
    '\ufeff# mine\r\nnote = """\r\n[mcp_servers.belay]\r\n"""\r\n\r\n[mcp_servers.a]\r\ncommand = "x"\r\n';
  box.put(CODEX, original);
  await succeeds(box, "codex");
  const settled = () => box.get(CODEX).replace(/^env_vars = .*\r?\n/m, "");
  expect(settled()).toBe(`${original}\r\n[mcp_servers.belay]\r\ncommand = "${self}"\r\nargs = []\r\n`);
  await succeeds(box, "codex", "--remove");
  expect(box.get(CODEX)).toBe(original);

  const [head, tail] = ['[ mcp_servers."belay" ] # ours\n', "# next\n[profile]\nargs = 1\n"];
  const settings = 'tool_timeout_sec = 90 # slow\n[mcp_servers.belay.env]\nA = "1"\n';
  box.put(CODEX, `${head}command = '/old'\nargs = [\n  "--no-rc", # ]\n]\n${settings}${tail}`);
  await succeeds(box, "codex");
  expect(settled()).toBe(`${head}command = "${self}"\nargs = []\n${settings}${tail}`);
  await succeeds(box, "codex", "--remove");
  expect(box.get(CODEX)).toBe(tail);
});

test("Codex's entry keeps the variables that the person listed, and names none twice", async () => {
  const box = makeBox();
  box.put(CODEX, '[mcp_servers.belay]\ncommand = "x"\nenv_vars = ["MINE", { name = "DISPLAY", source = "local" }]\n');
  await succeeds(box, "codex");
  const { env_vars } = Bun.TOML.parse(box.get(CODEX)).mcp_servers.belay;
  expect(env_vars.slice(0, 3)).toEqual(["MINE", { name: "DISPLAY", source: "local" }, "SSH_AUTH_SOCK"]);
  expect(env_vars).not.toContain("DISPLAY");
  expect(await succeeds(box, "codex")).toContain("already");
});

test.each([
  ["gemini", /trusted.*gemini mcp add/s],
  ["codex", /codex exec.*approve.*codex mcp add/s],
  ["copilot", /--allow-tool belay.*copilot mcp add/s],
])("install says what %s still needs, and that plan modes do not bind Belay", async (client, needs) => {
  const said = await succeeds(makeBox(), client);
  expect(said).toMatch(needs);
  expect(said).toMatch(/plan .*mode does not bind Belay/);
});

test.skipIf(mac)(
  "in WSL, VS Code's entry goes where a Remote-WSL window runs it, unless VS Code runs there",
  async () => {
    const box = makeBox();
    box.env.WSL_DISTRO_NAME = "Ubuntu";
    expect(await succeeds(box, "vscode")).toContain("--windows");
    expect(JSON.parse(box.get("../home/.vscode-server/data/User/mcp.json")).servers.belay.command).toBe(self);
    fs.rmSync(join(box.home, ".vscode-server"), { recursive: true });
    box.put("../home/.config/Code/User/settings.json", "{}");
    expect(await succeeds(box, "vscode")).toContain(join(box.home, ".config/Code/User/mcp.json"));
  },
);

test("a symlink and the file's permissions survive, also in the backup", async () => {
  const box = makeBox();
  const real = box.put("dotfiles/mcp.json", "{}");
  fs.chmodSync(real, 0o640);
  fs.mkdirSync(join(box.home, ".cursor"));
  fs.symlinkSync(real, box.path(CURSOR));
  await succeeds(box, "cursor");
  expect(fs.readlinkSync(box.path(CURSOR))).toBe(real);
  expect(box.get(real)).toContain("belay");
  expect(fs.readdirSync(box.path("dotfiles"))).toEqual(["mcp.json"]);
  for (const file of [real, box.path(`${CURSOR}.belay.bak`)]) expect(fs.statSync(file).mode & 0o777).toBe(0o640);
});

test("server flags are checked, and their paths made absolute", async () => {
  const box = makeBox();
  const folder = 'it\'s "a" \\ [ dir ]';
  fs.mkdirSync(box.path(folder));
  const argsFor = async (...flags) =>
    Bun.TOML.parse(await succeeds(box, "codex", "--print", "--", ...flags)).mcp_servers.belay.args;
  expect(await argsFor("--workspace", folder, "--shell", "bash")).toEqual([
    "--workspace",
    box.path(folder),
    "--shell",
    "bash",
  ]);
  expect(await argsFor("--workspace=.")).toEqual([`--workspace=${box.ws}`]);
  expect(await argsFor("--workspace", "${workspaceFolder}")).toEqual(["--workspace", "${workspaceFolder}"]);
  expect((await box.cli("install", "cursor", "--", "--ephemerl")).stderr).toContain("--ephemeral");
  expect((await box.cli("install", "cursor", "--", "--workspace", "absent")).stderr).toContain("No such folder");
  expect(await argsFor("--allow-path", "/tmp:.")).toEqual(["--allow-path", `/tmp:${box.ws}`]);
  expect((await box.cli("install", "cursor", "--", "--mode", "architcet")).stderr).toContain("architect");
  expect((await box.cli("install", "cursor", "--", "--http")).stderr).toContain("stdio");
  expect((await box.cli("install", "cursor", "--no-rc")).stderr).toContain("go after --");
  expect((await box.cli("install", "cursor", "--", "--shell", "/gone/zsh")).stderr).toContain("was not found");
  expect((await box.cli("install")).stderr).toContain("claude-desktop");
  expect((await box.cli("install", "curser")).stderr).toContain("cursor");
  expect(box.has(CURSOR)).toBe(false);
});

test("wcgw and Winx entries are pointed out, and nothing else", async () => {
  const box = makeBox();
  const mcpServers = {
    shell: { command: "uvx", args: ["--python", "3.12", "wcgw@latest"] },
    off: { command: "winx-code-agent", disabled: true },
    "belay-old-names": { command: "belay", args: ["--tools", "wcgw"] },
    twinx: { command: "/opt/twinx" },
  };
  const projects = { "/p": { mcpServers: { agent: { command: "/bin/winx-code-agent" } } } };
  box.put("../home/.claude.json", JSON.stringify({ mcpServers, projects }));
  expect((await succeeds(box, "claude-code")).match(/"[^"]+"(?= starts)/g)).toEqual(['"shell"', '"agent"']);
});

test("clients' variables move their configs, and the XDG folders reach the server", async () => {
  const box = makeBox();
  const state = box.path("state");
  Object.assign(box.env, { CODEX_HOME: box.ws, CLAUDE_CONFIG_DIR: box.ws, XDG_STATE_HOME: state });
  box.put("config.toml", '[mcp_servers.belay]\ncommand = "x"\n[mcp_servers.belay.env]\nA = "1"\n');
  await succeeds(box, "codex");
  await succeeds(box, "claude-code");
  expect(Bun.TOML.parse(box.get("config.toml")).mcp_servers.belay.env).toEqual({ A: "1", XDG_STATE_HOME: state });
  expect(JSON.parse(box.get(".claude.json")).mcpServers.belay.env).toEqual({ XDG_STATE_HOME: state });
});

test("OpenCode's commented file and nested servers are used where they exist", async () => {
  const box = makeBox();
  const file = box.put("../home/.config/opencode/opencode.jsonc", '{"mcp": {"servers": {"a": {"type": "local"}}}}');
  await succeeds(box, "opencode");
  expect(JSON.parse(box.get(file)).mcp.servers.belay.command).toEqual([self]);
});

test("under Homebrew the entry names no version", async () => {
  const box = makeBox();
  const keg = box.path("brew/Cellar/belay/1.2.3");
  fs.cpSync(self, join(keg, "bin/belay"));
  fs.mkdirSync(box.path("brew/opt"));
  fs.symlinkSync(keg, box.path("brew/opt/belay"));
  const { command } = JSON.parse(box.sh(`${keg}/bin/belay install cursor --print`)).mcpServers.belay;
  expect(command).toBe(box.path("brew/opt/belay/bin/belay"));
});
