// From what was asked for to a mode, and from two modes to one that is within both.
import { Refusal } from "../runtime/refusal.ts";
import { brief } from "../text/strings.ts";
import { checkGlob } from "./globs.ts";
import { MODE_NAMES, type Mode, type ModeName } from "./mode.ts";

export interface AskedMode {
  name?: string;
  globs?: string[];
  commands?: string[];
}

const WIDEST_FIRST: ModeName[] = ["wcgw", "code_writer", "architect"];

function modeName(text: string): ModeName {
  const name = MODE_NAMES.find((known) => known === text.toLowerCase().replaceAll("-", "_"));
  if (!name) throw new Refusal(`There is no mode "${brief(text)}". The modes are ${MODE_NAMES.join(", ")}.`);
  return name;
}

/** An entry is the words that a command starts with, so a last `*` adds nothing. */
function checkEntry(entry: string): string {
  const words = entry
    .trim()
    .replace(/(?<=\S)[\s:]\*$/, "")
    .replace(/\s+/g, " ");
  if (words && !/[;&|<>()`$'"\\*]/.test(words)) return words;
  throw new Refusal(
    `"${brief(entry)}" cannot be an allowed command. An entry is the plain words that one command starts with, ` +
      'such as "npm test"; list each command of a chain by itself, or give "all".',
  );
}

function listOf(field: string, items: string[] | undefined, check: (item: string) => string): string[] | undefined {
  if (items?.length === 0) throw new Refusal(`${field} is empty. List what is allowed, or give "all".`);
  if (!items || items.some((item) => item.trim().toLowerCase() === "all")) return undefined;
  return [...new Set(items.map(check))];
}

/** Lists with no mode mean `code_writer`: a restriction is never dropped for want of a name. */
export function modeFrom(asked: AskedMode): Mode {
  const listed = [...(asked.globs ?? []), ...(asked.commands ?? [])].some((item) => item !== "all");
  const name = modeName(asked.name ?? (listed ? "code_writer" : "wcgw"));
  if (name !== "code_writer") return { name };
  return {
    name,
    globs: listOf("allowed_globs", asked.globs, checkGlob),
    commands: listOf("allowed_commands", asked.commands, checkEntry),
  };
}

const extendsEntry = (longer: string, shorter: string): boolean => `${longer} `.startsWith(`${shorter} `);

function commonCommands(ours?: string[], theirs?: string[]): string[] | undefined {
  if (!ours || !theirs) return ours ?? theirs;
  const within = (some: string[], others: string[]): string[] =>
    some.filter((entry) => others.some((other) => extendsEntry(entry, other)));
  return [...new Set([...within(ours, theirs), ...within(theirs, ours)])];
}

/** Two lists of globs cannot be made one, so the ceiling's are not in the result: `path-rules.ts` applies both. */
export function narrowed(mode: Mode, ceiling: Mode): Mode {
  const rank = Math.max(WIDEST_FIRST.indexOf(mode.name), WIDEST_FIRST.indexOf(ceiling.name));
  const name = WIDEST_FIRST[rank] ?? "architect";
  if (name !== "code_writer") return { name };
  return { name, globs: mode.globs, commands: commonCommands(mode.commands, ceiling.commands) };
}
