// Lets git sign in a restricted mode, where gpg may use its keys but must not write to their folder.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { homeFolder } from "../policy/net.ts";
import { shellQuoted } from "../text/shell-quote.ts";
import { statsOf } from "../workspace/plain-file.ts";

/** gpg fails when it cannot make a lock file, though signing writes nothing. The user's own choice of program still counts. */
const SIGNER = `#!/bin/sh
unset GIT_CONFIG_PARAMETERS
exec "$(git config gpg.openpgp.program || git config gpg.program || echo gpg)" --lock-never "$@"
`;

const hasKeys = (): boolean =>
  Boolean(statsOf(join(process.env.GNUPGHOME ?? join(homeFolder(), ".gnupg"), "private-keys-v1.d")));

/** Starts gpg's agent, which a sandboxed gpg could not, and gives the sockets through which it signs. */
export function gpgSockets(): string[] {
  const gpgconf = hasKeys() && Bun.which("gpgconf", { PATH: "/usr/bin:/opt/homebrew/bin:/usr/local/bin" });
  if (!gpgconf) return [];
  const options = { cwd: "/", stdin: "ignore", stderr: "ignore", timeout: 5000 } as const;
  for (const daemon of ["gpg-agent", "keyboxd"]) {
    Bun.spawnSync([gpgconf, "--launch", daemon], { ...options, stdout: "ignore" });
  }
  const folder = Bun.spawnSync([gpgconf, "--list-dirs", "socketdir"], options).stdout.toString().trim();
  return ["S.gpg-agent", "S.keyboxd"].map((name) => join(folder, name));
}

/** The variable that makes git sign through a script in `tempDir`. */
export function gpgVariables(tempDir: string): Record<string, string> {
  if (!hasKeys()) return {};
  const script = join(tempDir, ".gpg");
  try {
    // Exclusive, since a sandboxed command could have put a link at this name.
    rmSync(script, { force: true });
    writeFileSync(script, SIGNER, { flag: "wx", mode: 0o700 });
  } catch {
    return {};
  }
  return { GIT_CONFIG_PARAMETERS: shellQuoted(`gpg.program=${script}`) };
}
