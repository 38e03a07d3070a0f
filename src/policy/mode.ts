// A mode is the name, with its lists, by which a chat or an operator asks for a set of permissions. This file reads and
// combines modes; `permissions.ts` says what each allows. No other file compares a mode's name.
import { Refusal } from "../runtime/refusal.ts";
import { brief } from "../text/strings.ts";
import { checkGlob } from "./globs.ts";

export const MODE_NAMES = ["wcgw", "architect", "code_writer"] as const;
export type ModeName = (typeof MODE_NAMES)[number];

/** The lists apply in `code_writer` only. An absent list allows everything. */
export interface Mode {
  name: ModeName;
  globs?: string[];
  commands?: string[];
}

/** A mode as it was typed or sent, before any check. */
export interface AskedMode {
  name?: string;
  globs?: string[];
  commands?: string[];
}

export const UNRESTRICTED: Mode = { name: "wcgw" };
const READ_ONLY: Mode = { name: "architect" };

const WIDEST_FIRST: ModeName[] = ["wcgw", "code_writer", "architect"];

export const isDefaultMode = ({ name }: Mode): boolean => name === UNRESTRICTED.name;
export const isReadOnly = ({ name }: Mode): boolean => name === READ_ONLY.name;
export const takesLists = (name: ModeName): boolean => name === "code_writer";

function modeName(text: string): ModeName {
  const name = MODE_NAMES.find((known) => known === text.toLowerCase().replaceAll("-", "_"));
  if (!name) throw new Refusal(`There is no mode "${brief(text)}". The modes are ${MODE_NAMES.join(", ")}.`);
  return name;
}

/** An entry is the words that a command starts with, so a last `*` adds nothing. */
function checkCommandEntry(entry: string): string {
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

/** Lists without a mode's name mean `code_writer`, so that a restriction is never dropped because the name is missing. */
export function modeFrom(asked: AskedMode): Mode {
  const listed = [...(asked.globs ?? []), ...(asked.commands ?? [])].some((item) => item !== "all");
  const name = modeName(asked.name ?? (listed ? "code_writer" : "wcgw"));
  if (!takesLists(name)) return { name };
  return {
    name,
    globs: listOf("allowed_globs", asked.globs, checkGlob),
    commands: listOf("allowed_commands", asked.commands, checkCommandEntry),
  };
}

const extendsEntry = (longer: string, shorter: string): boolean => `${longer} `.startsWith(`${shorter} `);

function commonCommands(ours?: string[], theirs?: string[]): string[] | undefined {
  if (!ours || !theirs) return ours ?? theirs;
  const within = (some: string[], others: string[]): string[] =>
    some.filter((entry) => others.some((other) => extendsEntry(entry, other)));
  return [...new Set([...within(ours, theirs), ...within(theirs, ours)])];
}

/**
 * The widest mode that is within both. Two lists of globs cannot be merged into one, so the result has only those of
 * `mode`, and the permissions hold a path to the ceiling's as well.
 */
export function narrowed(mode: Mode, ceiling: Mode): Mode {
  const rank = Math.max(WIDEST_FIRST.indexOf(mode.name), WIDEST_FIRST.indexOf(ceiling.name));
  const name = WIDEST_FIRST[rank] ?? READ_ONLY.name;
  if (!takesLists(name)) return { name };
  return { name, globs: mode.globs, commands: commonCommands(mode.commands, ceiling.commands) };
}
