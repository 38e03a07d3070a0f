// The server's flags for undo.
import { InvalidArgumentError, type Option, type OptionValues } from "commander";
import type { Settings } from "../../runtime/settings.ts";
import { flag } from "./flag.ts";

const UNITS = ["k", "m", "g", "t"];

/** `64MiB`, `64M` and `64mb` all mean 64 × 2²⁰ bytes. */
function bytesFrom(text: string): number {
  const [, number = "", unit = ""] = /^(\d+(?:\.\d+)?) ?([kmgt])(?:i?b)?$/i.exec(text.trim()) ?? [];
  const bytes = Number(number) * 1024 ** (UNITS.indexOf(unit.toLowerCase()) + 1);
  if (bytes < 2 ** 20) throw new InvalidArgumentError("Give a size of 1MiB or more, such as 500MiB or 20GiB.");
  return Math.floor(bytes);
}

export function undoFlags(): Option[] {
  return [
    flag("--no-checkpoints", "do not record what commands change, so that they cannot be undone"),
    flag(
      "--undo-size <size>",
      "the most that undo may store, such as 20GiB (default: a tenth of the free disk)",
    ).argParser(bytesFrom),
  ];
}

export function undoSettings(options: OptionValues): Pick<Settings, "checkpoints" | "undoBytes"> {
  return { checkpoints: options.checkpoints, undoBytes: options.undoSize };
}
