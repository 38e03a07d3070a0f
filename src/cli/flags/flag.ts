// A server flag, which can also be set as a `BELAY_*` variable.
import { InvalidArgumentError, Option } from "commander";
import { resolvePath } from "../../workspace/paths.ts";

/** `--no-rc` is `BELAY_NO_RC`. The command line wins over the variable. */
export function flag(usage: string, description: string): Option {
  const option = new Option(usage, description);
  const variable = `BELAY_${option.name().toUpperCase().replaceAll("-", "_")}`;
  const value = process.env[variable];
  // Commander takes any value as "on", even `0`.
  const off = value === "" || (!option.required && /^(0|false|no|off)$/i.test(value ?? ""));
  return off ? option : option.env(variable);
}

export function numberFrom(least: number): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (!Number.isFinite(value) || value < least) throw new InvalidArgumentError(`Give a number of ${least} or more.`);
    return value;
  };
}

/** A client's config is not read by a shell, so `~` arrives as it was written. */
export const absolutePath = (text: string): string => resolvePath(text, process.cwd());
