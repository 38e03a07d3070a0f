// The system that a client runs on: this one, or under WSL the Windows around it.
import { homedir } from "node:os";
import { join } from "node:path";
import { MAC } from "../runtime/platform.ts";
import { Refusal } from "../runtime/refusal.ts";
import { configHome } from "../store/folders.ts";
import { currentWsl } from "../workspace/windows-paths.ts";

/** Where clients keep their configs on one system. Every path is one that this process can open. */
export interface Host {
  system: "darwin" | "linux" | "windows";
  home: string;
  /** Where programs that follow the XDG rules keep their settings. */
  config: string;
  /** Where desktop applications keep theirs. */
  applications: string;
  /** On Windows, where packaged applications keep theirs. */
  packages?: string;
  /** Whether this is a WSL distribution. */
  wsl?: boolean;
  /** The variables that can move a client's config. */
  env: Record<string, string | undefined>;
}

const CMD_TIMEOUT_MS = 10_000;

export const wslDistribution = (): string | undefined => currentWsl()?.distribution;

export function localHost(): Host {
  const [home, config] = [homedir(), configHome()];
  const system = MAC ? "darwin" : "linux";
  const applications = system === "darwin" ? join(home, "Library/Application Support") : config;
  return { system, home, config, applications, wsl: Boolean(currentWsl()), env: process.env };
}

function outputOf(argv: string[]): Buffer {
  try {
    const { success, stdout } = Bun.spawnSync(argv, { timeout: CMD_TIMEOUT_MS });
    if (success) return stdout;
  } catch {
    // A missing program gets the same advice as one that fails.
  }
  throw new Refusal(
    `Could not find the Windows user's folders, because ${argv[0]} did not run. Turn on [interop] in /etc/wsl.conf, ` +
      "or use --print and paste the entry yourself, or use --no-windows for a client that runs inside WSL.",
  );
}

const linuxPath = (path: string): string => outputOf(["wslpath", "-u", path]).toString().replace(/\n$/, "");

export function windowsHost(): Host {
  const cmd = Bun.which("cmd.exe") ?? linuxPath("C:\\Windows\\System32\\cmd.exe");
  // `/u` asks for UTF-16. The console's code page would garble a user name such as Jörg.
  const variables = outputOf([cmd, "/d", "/u", "/c", "set"]).toString("utf16le");
  const folder = (name: string): string => {
    const path = variables.match(new RegExp(`^${name}=(.+)$`, "im"))?.[1];
    if (!path) throw new Refusal(`Windows has no %${name}%. Use --print and paste the entry yourself.`);
    return linuxPath(path);
  };
  const home = folder("USERPROFILE");
  return {
    system: "windows",
    home,
    config: join(home, ".config"),
    applications: folder("APPDATA"),
    packages: join(folder("LOCALAPPDATA"), "Packages"),
    env: {},
  };
}
