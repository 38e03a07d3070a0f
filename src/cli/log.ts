import type { Command } from "commander";
import { numberFrom } from "./flags/flag.ts";
import type { LogArguments } from "./reports/log.ts";

export function define(program: Command): void {
  program
    .command("log")
    .description("show what ran and what was edited, how it ended, and which files it changed")
    .option("--here", "only the entries of the project in this folder")
    .option("--since <when>", "from an age such as 1h, a date and time, or an undo_id on")
    .option("--thread <id>", "only this thread's entries")
    .option("-n, --lines <count>", "only the last entries (default: 100; all with --since or --json)", numberFrom(1))
    .option("--full", "whole commands and outcomes, on as many lines as they take")
    .option("--json", "one JSON object on each line")
    .option("-f, --follow", "keep printing new entries")
    .action(async (options: LogArguments) => (await import("./reports/log.ts")).showLog(options));
}
