// What this program knows about itself.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { version } from "../../package.json";
import { LINUX } from "./platform.ts";

export const VERSION: string = version;

/** False when Bun runs the source. */
export const COMPILED: boolean = Bun.main.startsWith("/$bunfs/");

/** Read at the start: once the file has been replaced, the system reports another name. */
const EXECUTABLE = process.execPath;

/** Homebrew keeps each version in `Cellar/<name>/<version>`, and points `opt/<name>` at the current one. */
export const currentKeg = (path: string): string => path.replace(/\/Cellar\/([^/]+)\/[^/]+\//, "/opt/$1/");

/** The path of the executable that was started from `path`, or of its successor if an upgrade has removed it. */
export function installedPath(path: string = EXECUTABLE): string | undefined {
  return [path, currentKeg(path)].find(existsSync) ?? Bun.which(basename(path)) ?? undefined;
}

/** The argv that starts this program again, to which a subcommand is appended. */
export function selfArgv(): string[] {
  // Linux can start the copy that is running even after its file was removed.
  const running = LINUX && !existsSync(EXECUTABLE) ? `/proc/${process.pid}/exe` : undefined;
  const program = running ?? installedPath() ?? EXECUTABLE;
  return COMPILED ? [program] : [program, "--no-env-file", "--config=/dev/null", Bun.main];
}
