// What this program knows about itself.
import { existsSync } from "node:fs";
import { version } from "../../package.json";

export const VERSION: string = version;

/** False when Bun runs the source. */
export const COMPILED: boolean = Bun.main.startsWith("/$bunfs/");

/** Read at the start: once the file has been replaced, the system reports another name. */
const EXECUTABLE = process.execPath;

/** The argv that starts this program again, to which a subcommand is appended. */
export function selfArgv(): string[] {
  // An upgrade may have removed the file. Linux can still start the copy that is running.
  const program = existsSync(EXECUTABLE) || process.platform !== "linux" ? EXECUTABLE : `/proc/${process.pid}/exe`;
  return COMPILED ? [program] : [program, "--no-env-file", "--config=/dev/null", Bun.main];
}
