// What a shell needs beyond the server's own environment, which most chat clients cut down to a few variables.
import {
  existsSync,
  lstatSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { randomId } from "../../runtime/ids.ts";
import { lazy } from "../../runtime/resources.ts";
import { COMPILED, currentKeg, installedPath, selfArgv } from "../../runtime/self.ts";
import { privateDir, stateDir } from "../../store/folders.ts";
import { shellQuoted } from "../../text/shell-quote.ts";
import { INSPECT_FLAG, installedInspectors } from "../inspectors.ts";

/** How programs reach the SSH agent, the screen, the keyring and the person's own services. */
const SESSION_NAMES = [
  "SSH_AUTH_SOCK",
  "DISPLAY",
  "WAYLAND_DISPLAY",
  "XAUTHORITY",
  "DBUS_SESSION_BUS_ADDRESS",
  "XDG_RUNTIME_DIR",
  "XDG_SESSION_TYPE",
  "XDG_CURRENT_DESKTOP",
];
const ASK_MS = 1000;

type Variables = Record<string, string | undefined>;

/** What the program prints, or nothing if it is missing, fails or is slow. */
function outputOf([name = "", ...args]: string[], env: Variables): string {
  const program = Bun.which(name, { PATH: `${env.PATH ?? ""}:/usr/bin:/bin` });
  if (!program) return "";
  const { success, stdout } = Bun.spawnSync([program, ...args], { env, timeout: ASK_MS, stderr: "ignore" });
  return success ? stdout.toString().trim() : "";
}

function fromSystemd(env: Variables): Variables {
  const folder = env.XDG_RUNTIME_DIR || `/run/user/${process.getuid?.()}`;
  if (!existsSync(join(folder, "systemd"))) return {};
  const listing = outputOf(["systemctl", "--user", "show-environment"], { ...env, XDG_RUNTIME_DIR: folder });
  // A value with unusual characters is printed in shell quotes, and is left out.
  const pairs = [...listing.matchAll(/^(\w+)=(?!\$')(.+)$/gm)].map(([, name = "", value]) => [name, value] as const);
  return Object.fromEntries(pairs.filter(([name]) => SESSION_NAMES.includes(name)));
}

function fromLaunchd(env: Variables): Variables {
  const agent = (): string | undefined => {
    const service = outputOf(["launchctl", "print", `gui/${process.getuid?.()}/com.openssh.ssh-agent`], env);
    return /\bSSH_AUTH_SOCK => (.+)/.exec(service)?.[1];
  };
  return {
    TMPDIR: env.TMPDIR || outputOf(["getconf", "DARWIN_USER_TEMP_DIR"], env),
    SSH_AUTH_SOCK: env.SSH_AUTH_SOCK || outputOf(["launchctl", "getenv", "SSH_AUTH_SOCK"], env) || agent(),
  };
}

/** The variables of the person's login session that `env` lacks, from the service manager that a terminal gets them from. */
export function missingSessionVariables(env: Variables, platform: NodeJS.Platform): Record<string, string> {
  const found = Object.entries(platform === "darwin" ? fromLaunchd(env) : fromSystemd(env));
  return Object.fromEntries(
    found.flatMap(([name, value]) => (value && env[name] === undefined ? [[name, value]] : [])),
  );
}

export const sessionVariables: () => Record<string, string> = lazy(() =>
  missingSessionVariables(process.env, process.platform),
);

/** Puts a link or a script at `path`, unless it is there already. Shells that are running may be using the old one. */
function install(path: string, wanted: { link: string } | { script: string }): void {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  const found =
    stats && (stats.isSymbolicLink() ? { link: readlinkSync(path) } : { script: readFileSync(path, "utf8") });
  if (Bun.deepEquals(found, wanted)) return;
  const draft = join(privateDir(dirname(path)), `.${randomId(6)}`);
  try {
    if ("link" in wanted) symlinkSync(wanted.link, draft);
    else writeFileSync(draft, wanted.script, { mode: 0o700 });
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

const forwarding = (argv: string[]): { script: string } => ({
  script: `#!/bin/sh\nexec ${argv.map(shellQuoted).join(" ")} "$@"\n`,
});

/** The folders to add to a shell's PATH: `last` holds `belay`, and `first` the stand-ins for `lsof` and its like. */
export function addedPathFolders(inspectOutside: boolean): { first?: string; last?: string } {
  const [last, first, target] = [stateDir("bin"), stateDir("bin-inspect"), installedPath()];
  const inspectors = inspectOutside ? installedInspectors() : [];
  if (!target) return {};
  try {
    const belay = join(last, "belay");
    // Shells outlive `brew upgrade`, which removes the folder of this version.
    const link = [currentKeg(target)].find(existsSync) ?? target;
    install(belay, COMPILED ? { link } : forwarding(selfArgv()));
    for (const name of inspectors) install(join(first, name), forwarding([belay, "guardian", INSPECT_FLAG, name]));
    return { first: inspectors.length ? first : undefined, last };
  } catch {
    // A shell must start on a full disk too.
    return {};
  }
}
