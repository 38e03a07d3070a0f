// A saved task as text that a person can read and amend: a header, a free body, and the files' fingerprints.
import * as z from "zod";
import { MODE_NAMES, type Mode } from "../policy/mode.ts";
import { Refusal } from "../runtime/refusal.ts";

export interface TaskHeader {
  id: string;
  /** Absolute. Only other programs' tasks can lack it. */
  root?: string;
  /** In ISO form. */
  savedAt: string;
  mode?: Mode;
  globs: string[];
  /** Given only if every file that differed from this commit has a fingerprint. */
  commit?: string;
}

export interface Task extends TaskHeader {
  body: string;
  /** The line of the file on which the body starts. */
  bodyLine: number;
  /** By path, relative to the root where inside it. */
  fingerprints: Map<string, string>;
}

const VERSION = 1;
const FINGERPRINTS = "\n# Fingerprints\n";
const END = "# End of task";

const headerSchema = z.object({
  id: z.string(),
  root: z.string().startsWith("/"),
  savedAt: z.iso.datetime(),
  mode: z.object({
    name: z.enum(MODE_NAMES),
    globs: z.array(z.string()).optional(),
    commands: z.array(z.string()).optional(),
  }),
  globs: z.array(z.string()),
  commit: z
    .string()
    .regex(/^[0-9a-f]{40,64}$/)
    .optional(),
});

export function formatTask(
  header: Required<Omit<TaskHeader, "commit">> & TaskHeader,
  body: string,
  fingerprints: Task["fingerprints"],
): string {
  const fields = Object.entries(header).filter(([, value]) => value !== undefined);
  const head = [`Belay task, format ${VERSION}`, ...fields.map(([name, value]) => `${name}: ${JSON.stringify(value)}`)];
  const rows = [...fingerprints].map(([path, fingerprint]) => `${fingerprint} ${JSON.stringify(path)}\n`);
  return `${head.join("\n")}\n\n${body}\n${FINGERPRINTS}${rows.join("")}${END}\n`;
}

/** The value after each line's first space, by the word before it. */
function labelled(lines: string[], part: string): [string, unknown][] {
  try {
    return lines.map((line) => [line.slice(0, line.indexOf(" ")), JSON.parse(line.slice(line.indexOf(" ")))]);
  } catch {
    throw new Refusal(`is damaged: a line of its ${part} cannot be read`);
  }
}

/** Needs only the start of the file. A Refusal's message is worded to follow the task's name. */
export function parseHeader(text: string): TaskHeader & { bodyLine: number; bodyStart: number } {
  const end = text.search(/\n[ \t]*\n/);
  const [first = "", ...lines] = text.slice(0, Math.max(0, end)).split("\n");
  const version = /^Belay task, format (\d+)/.exec(text)?.[1];
  if (Number(version) > VERSION) throw new Refusal(`is in format ${version}, which needs a newer Belay: upgrade`);
  if (!version || !first) throw new Refusal("is damaged: its header is missing");
  const fields = labelled(lines, "header").map(([label, value]) => [label.slice(0, -1), value]);
  const header = headerSchema.safeParse(Object.fromEntries(fields));
  if (!header.success)
    throw new Refusal(`is damaged: ${String(header.error.issues[0]?.path[0])} in its header is wrong`);
  return { ...header.data, bodyLine: lines.length + 3, bodyStart: text.indexOf("\n", end + 1) + 1 };
}

export function parseTask(text: string): Task {
  const { bodyStart, ...header } = parseHeader(text);
  const bodyEnd = text.lastIndexOf(FINGERPRINTS.trimEnd());
  const rows = bodyEnd < 0 ? [] : text.slice(bodyEnd).trim().split("\n").slice(1);
  if (rows.pop() !== END) throw new Refusal("is damaged: its end is missing");
  const prints = labelled(rows, "fingerprints").map(([fingerprint, path]) => [String(path), fingerprint] as const);
  return { ...header, body: text.slice(bodyStart, bodyEnd - 1), fingerprints: new Map(prints) };
}
