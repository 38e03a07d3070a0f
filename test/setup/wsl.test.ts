// The Windows side is a stand-in: a folder for drive C, and scripts for cmd.exe, wslpath and wsl.exe.
import { expect, test } from "bun:test";
import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { detectWsl, fromWindowsPath } from "../../src/workspace/windows-paths.ts";
import { makeBox } from "../support/box.ts";
import { connect } from "../support/chat.ts";

const PROFILE = "c/Users/Jörg 李";

function wslBox() {
  const box = makeBox();
  const program = (name, script) => chmodSync(box.put(`bin/${name}`, `#!/bin/bash\n${script}\n`), 0o755);
  const profile = "C:\\Users\\Jörg 李";
  const variables = `APPDATA=${profile}\\AppData\\Roaming\r\nLOCALAPPDATA=${profile}\\AppData\\Local\r\nUSERPROFILE=${profile}\r\n`;
  program("cmd.exe", `[ "$*" = "/d /u /c set" ] && cat ${box.put("set", Buffer.from(variables, "utf16le"))}`);
  program("wslpath", `path=\${2//\\\\//}; echo "${box.ws}/c\${path#C:}"`);
  program("wsl.exe", '[ "$1 $2 $3 $5 $7" = "-d Debian-12 -u --cd --exec" ] && cd "$6" && exec "${@:8}"');
  Object.assign(box.env, { WSL_DISTRO_NAME: "Debian-12", PATH: `${box.path("bin")}:${box.env.PATH}` });
  return box;
}

test("a Windows client gets an entry that starts the server through wsl.exe", async () => {
  const box = wslBox();
  box.env.XDG_STATE_HOME = box.path("state");
  expect((await box.cli("install", "claude-desktop", "--", "--tools", "wcgw")).code).toBe(0);
  const config = box.get(`${PROFILE}/AppData/Roaming/Claude/claude_desktop_config.json`);
  const { command, args } = JSON.parse(config).mcpServers.belay;
  expect(command).toBe("wsl.exe");
  expect(args).toContain(`XDG_STATE_HOME=${box.path("state")}`);
  const chat = await connect({ argv: [command, ...args], cwd: "/", env: box.env });
  expect((await chat.client.listTools()).tools.map(({ name }) => name)).toContain("FileWriteOrEdit");
  await chat.close();
});

test("each client's Windows config is found, the packaged Claude Desktop's too", async () => {
  const box = wslBox();
  const packaged = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude";
  mkdirSync(box.path(`${PROFILE}/${packaged}`), { recursive: true });
  for (const [file, ...args] of [
    [`${packaged}/claude_desktop_config.json`, "claude-desktop"],
    [".cursor/mcp.json", "cursor"],
    ["AppData/Roaming/Code/User/mcp.json", "vscode", "--windows"],
    ["AppData/Roaming/Zed/settings.json", "zed"],
    [".codex/config.toml", "codex", "--windows"],
  ]) {
    await box.cli("install", ...args);
    expect(box.get(`${PROFILE}/${file}`)).toContain("wsl.exe");
  }
});

test("a terminal client stays inside the distribution, and so does any with --no-windows", async () => {
  const box = wslBox();
  await box.cli("install", "claude-code");
  await box.cli("install", "cursor", "--no-windows");
  for (const file of [".claude.json", ".cursor/mcp.json"]) expect(box.get(`../home/${file}`)).not.toContain("wsl.exe");
  expect(box.has("c")).toBe(false);
});

test("without interop the refusal names the way out, and --print still works", async () => {
  const box = wslBox();
  box.put("bin/cmd.exe", "#!/bin/sh\nexit 1\n");
  expect((await box.cli("install", "cursor")).stderr).toMatch(/interop.*--print/);
  expect((await box.cli("install", "cursor", "--print")).stdout).toContain("wsl.exe");
});

test("doctor follows a Windows config into the distribution", async () => {
  const box = wslBox();
  await box.cli("install", "cursor", "--", "--no-rc");
  expect((await box.cli("doctor")).stdout).toMatch(/^ok +clients .*Jörg 李.* starts \/.*belay$/m);
  const entry = (distribution) => ({ command: "wsl.exe", args: ["-d", distribution, "--exec", "/gone/belay"] });
  box.put(`${PROFILE}/.cursor/mcp.json`, JSON.stringify({ mcpServers: { belay: entry("Debian-12") } }));
  expect((await box.cli("doctor")).stdout).toMatch(/^problem +clients .*\/gone\/belay/m);
  box.put(`${PROFILE}/.cursor/mcp.json`, JSON.stringify({ mcpServers: { belay: entry("Ubuntu") } }));
  expect((await box.cli("doctor")).stdout).toMatch(/^ok +clients .*cannot be checked/m);
});

/** As in WSL, `wslpath` is a link to `init`. */
function standInWslpath(script) {
  const box = makeBox();
  chmodSync(box.put("init", `#!/bin/sh\n${script}\n`), 0o755);
  symlinkSync(box.path("init"), box.path("wslpath"));
  return box.path("wslpath");
}

test.each(["wsl.localhost", "wsl$"])("without WSL_DISTRO_NAME, wslpath gives the name under %s", (host) => {
  const wslpath = standInWslpath(`[ "$*" = "-w /" ] && printf '%s\\n' '\\\\${host}\\Debian-12\\'`);
  for (const variable of [undefined, ""]) {
    const wsl = detectWsl(variable, wslpath);
    expect(wsl.distribution).toBe("Debian-12");
    expect(fromWindowsPath("\\\\wsl$\\debian-12\\home\\me", wsl)).toBe("/home/me");
    expect(() => fromWindowsPath("\\\\wsl$\\Ubuntu\\home\\me", wsl)).toThrow(/Belay runs in Debian-12/);
  }
});

test("if wslpath fails, drives still work, and no distribution is assumed", () => {
  const wsl = detectWsl(undefined, standInWslpath("exit 1"));
  expect(fromWindowsPath("Q:\\a\\b.txt", wsl)).toBe("/mnt/q/a/b.txt");
  expect(() => fromWindowsPath("\\\\wsl$\\Ubuntu\\home", wsl)).toThrow(/name is unknown. Give the Linux path/);
});

test("a wslpath that is missing, or is not WSL's own, is no sign of WSL and is not run", () => {
  const box = makeBox();
  chmodSync(box.put("wslpath", `#!/bin/sh\necho >${box.path("ran")}\n`), 0o755);
  expect([detectWsl(undefined, box.path("wslpath")), detectWsl(undefined, box.path("none"))]).toEqual([
    undefined,
    undefined,
  ]);
  expect(box.has("ran")).toBe(false);
});
