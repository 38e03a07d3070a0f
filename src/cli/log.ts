// `belay log`: what ran and what was edited.
import { closeSync, fstatSync, openSync, readSync, statSync, watch } from "node:fs";
import type { Command } from "commander";
import { type LogEntry, logFiles } from "../activity/log.ts";
import { codeOf } from "../runtime/refusal.ts";
import { privateDir, stateDir } from "../store/folders.ts";
import { visible } from "../text/wording.ts";
import { numberFrom } from "./flags/flag.ts";

interface Options {
  json?: boolean;
  follow?: boolean;
  thread?: string;
  lines?: number;
}

const USUAL_LINES = 100;

/** How far each file has been read, by inode, since a full file changes its name. */
type Progress = Map<number, number>;

function newLines(path: string, before: Progress, after: Progress): string[] {
  if (!statSync(path, { throwIfNoEntry: false })) return [];
  const fd = openSync(path, "r");
  const { ino, size } = fstatSync(fd);
  const known = after.get(ino) ?? before.get(ino) ?? 0;
  // A new file can get the inode of one that was dropped.
  const start = known > size ? 0 : known;
  const bytes = Buffer.alloc(size - start);
  const whole = bytes.subarray(0, readSync(fd, bytes, { position: start })).lastIndexOf("\n") + 1;
  closeSync(fd);
  after.set(ino, start + whole);
  return bytes.toString("utf8", 0, whole).split("\n");
}

/** A line that a full disk cut short is left out. */
function parsed(line: string): LogEntry[] {
  try {
    return [JSON.parse(line.slice(line.lastIndexOf('{"v":')))];
  } catch {
    return [];
  }
}

function forPeople({ time, thread, principal, kind, text, outcome, undoId }: LogEntry): string {
  // Swedish dates are written as ISO 8601 is, and this one is in local time.
  const head = [new Date(time).toLocaleString("sv"), thread || "-", principal, kind].join("  ");
  const result = `${outcome}${undoId ? `, undo_id = ${undoId}` : ""}`;
  return visible(`${head}  ${text.trimEnd()}  → ${result}`).replaceAll("\n", "\n    ");
}

function show(options: Options): void {
  let progress: Progress = new Map();
  const print = (most: number): number => {
    const next: Progress = new Map();
    const entries = logFiles()
      .flatMap((path) => newLines(path, progress, next).flatMap(parsed))
      .filter(({ thread }) => !options.thread || thread === options.thread);
    progress = next;
    const lines = entries.slice(-most).map((entry) => (options.json ? JSON.stringify(entry) : forPeople(entry)));
    if (lines.length) process.stdout.write(`${lines.join("\n")}\n`);
    return entries.length;
  };
  process.stdout.on("error", (error) => process.exit(codeOf(error) === "EPIPE" ? 0 : 1));
  // Watched first, so that nothing falls between the first reading and the watch.
  if (options.follow)
    watch(privateDir(stateDir()), (_, name) => name?.startsWith("activity") !== false && print(Infinity));
  const most = options.lines ?? (options.json ? Infinity : USUAL_LINES);
  const count = print(most);
  if (options.json || options.follow) return;
  if (count === 0) console.error("Nothing has been logged yet.");
  else if (count > most && !options.lines) console.error(`These are the last ${most} of ${count}; --lines shows more.`);
}

export function define(program: Command): void {
  program
    .command("log")
    .description("show what ran and what was edited, and how it ended")
    .option("--json", "one JSON object on each line")
    .option("-f, --follow", "keep printing new entries")
    .option("--thread <id>", "only this thread's entries")
    .option("-n, --lines <count>", `only the last entries (default: ${USUAL_LINES}; all with --json)`, numberFrom(1))
    .action(show);
}
