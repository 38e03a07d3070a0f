// What this program knows about itself.
import { version } from "../../package.json";

export const VERSION: string = version;

/** False when Bun runs the source. */
export const COMPILED: boolean = Bun.main.startsWith("/$bunfs/");

/** The argv that starts this program again, to which a subcommand is appended. */
export function selfArgv(): string[] {
  return COMPILED ? [process.execPath] : [process.execPath, "--no-env-file", "--config=/dev/null", Bun.main];
}
