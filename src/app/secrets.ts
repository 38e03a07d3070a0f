// What a call hides from the model, and the check that keeps a placeholder from being written over the real value.
import { appendFileSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { dropOldest } from "../runtime/collections.ts";
import { Refusal } from "../runtime/refusal.ts";
import { resource } from "../runtime/resources.ts";
import type { Settings } from "../runtime/settings.ts";
import type { KnownValues } from "../secrets/known-values.ts";
import { createRedactor, NO_REDACTOR, PLACEHOLDER, placeholder, type Redactor } from "../secrets/redact.ts";
import { knownCellsOf } from "../secrets/tables.ts";
import { textByMark } from "../text/encoding.ts";
import { type Thread, threadDir } from "../threads/thread.ts";
import { startingPlace } from "../threads/variables.ts";
import { readPlainFile, readPlainText, stampOf, statsOf } from "../workspace/plain-file.ts";
import { MAY_SET_VARIABLES, secretsOfCommand } from "./command-secrets.ts";
import type { Context } from "./context.ts";
import { filesToMask } from "./hidden-files.ts";
import { addKnownSecrets, hiddenLinesOf, knownSecretsOf } from "./known-secrets.ts";
import { makeStatePrivate } from "./private-state.ts";

/**
 * Known values are looked up at each use of a redactor, since a command may have set one since the call began. Uses
 * with no wait for the outside world between them share one look.
 */
function oncePerTurn(look: () => KnownValues[]): () => KnownValues[] {
  let current: KnownValues[] | undefined;
  return () => {
    if (!current) {
      current = look();
      process.nextTick(() => {
        current = undefined;
      });
    }
    return current;
  };
}

const MAX_TABLE_BYTES = 8 << 20;
/** Of all threads together. The one that was named longest ago is forgotten first. */
const MOST_TABLES = 8;

const TABLE_NAME =
  /"([^"\n]{1,300}\.[ct]sv)"|'([^'\n]{1,300}\.[ct]sv)'|(?<![^\s<=])((?:[^\s"'<>|;&=\\]|\\.){1,300}\.[ct]sv)\b/gi;
const CHANGE_OF_FOLDER = /\bcd +([^\s;&|]{1,300})/;

const tables = resource(() => new Map<string, { thread: string; stamp: string; cells: KnownValues }>());

/**
 * `tail` and `grep` print a table's rows without the header that says which column is secret. So when a command names
 * a CSV file that has such a column, its values are hidden in that thread from then on.
 */
function learnNamedTables({ thread, settings, files }: Context, command: string): void {
  if (!settings.redact || !/\.[ct]sv/i.test(command)) return;
  const known = tables.get();
  const folders = new Set([thread.cwd, resolve(thread.cwd, CHANGE_OF_FOLDER.exec(command)?.[1] ?? "")]);
  for (const [, double, single, bare = ""] of command.matchAll(TABLE_NAME).take(MOST_TABLES)) {
    for (const folder of folders) {
      const path = resolve(folder, double ?? single ?? bare.replace(/\\(.)/g, "$1").replace(/^~/, homedir()));
      const [key, stamp] = [`${thread.id} ${path}`, stampOf(statsOf(path))];
      if (known.get(key)?.stamp === stamp || !files.mayRead(path)) continue;
      const cells = knownCellsOf(textByMark(readPlainFile(path, MAX_TABLE_BYTES)?.bytes));
      if (cells) known.set(key, { thread: thread.id, stamp, cells });
      dropOldest(known, MOST_TABLES);
    }
  }
}

/**
 * Called before a command runs, and again with its output: it may have written the file that it loads, or another
 * server may have begun it.
 */
export function learnVariables({ thread, settings, files }: Context, command: string): void {
  if (!settings.redact || !MAY_SET_VARIABLES.test(command)) return;
  addKnownSecrets(thread, secretsOfCommand(command, startingPlace(thread), files.mayRead));
}

const knownCellsOfThread = ({ id }: Thread): KnownValues[] =>
  [...tables.get().values()].filter(({ thread }) => thread === id).map(({ cells }) => cells);

/** `hiddenFiles` gives the files whose lines are masked too, for systems that cannot keep them from the shell. */
export function threadRedactor(thread: Thread, hiddenFiles?: () => string[]): Redactor {
  return createRedactor(
    oncePerTurn(() => [
      knownSecretsOf(thread),
      ...knownCellsOfThread(thread),
      ...(hiddenFiles ? [hiddenLinesOf(thread, hiddenFiles())] : []),
    ]),
  );
}

/** Masks the lines of hidden files and nothing else, since `--no-redact` does not lift `--hide`. */
function hiddenFilesRedactor(thread: Thread, hiddenFiles: () => string[]): Redactor {
  return createRedactor(
    oncePerTurn(() => [hiddenLinesOf(thread, hiddenFiles())]),
    false,
  );
}

/** Without a thread, only what is a secret by its shape or its name is hidden. */
export function redactorFor(settings: Settings, scope?: Pick<Context, "thread" | "permissions">): Redactor {
  // Every call comes through here before it stores anything.
  makeStatePrivate();
  if (!scope) return settings.redact ? createRedactor() : NO_REDACTOR;
  const hidden = (): string[] => filesToMask(scope.permissions);
  if (settings.redact) return threadRedactor(scope.thread, hidden);
  return scope.permissions.read.hidden ? hiddenFilesRedactor(scope.thread, hidden) : NO_REDACTOR;
}

/** Holds a line for each placeholder that the thread has been shown, by any server. */
const shownFile = (thread: Thread): string => threadDir(thread.id, "placeholders");

/** `<thread> <placeholder>` for those that this server has noted, and whether the file has it. */
const noted = resource(() => new Map<string, boolean>());
const MOST_NOTED = 4096;

const PLACEHOLDERS = new RegExp(PLACEHOLDER, "g");

/** Called with every reply's text as it is sent. */
export function noteShown({ thread, settings }: Pick<Context, "thread" | "settings">, text: string): void {
  if (!settings.redact || !text.includes("[REDACTED:")) return;
  const known = noted.get();
  if (known.size > MOST_NOTED) known.clear();
  const fresh = [...new Set(text.match(PLACEHOLDERS))].filter((shown) => !known.get(`${thread.id} ${shown}`));
  if (!fresh.length) return;
  let saved = true;
  try {
    appendFileSync(shownFile(thread), `${fresh.join("\n")}\n`, { mode: 0o600 });
  } catch {
    // On a full disk this server still knows, and the next reply that shows one tries again.
    saved = false;
  }
  for (const shown of fresh) known.set(`${thread.id} ${shown}`, saved);
}

/** A shell drops the backslash of `\]`, so that spelling writes a placeholder too. */
const IN_COMMAND = /\[REDACTED\\?:([a-z-]+)\\?\]/g;

/**
 * Called with every command and typed text before it reaches a shell. Learns the secrets that it may print, and throws a
 * `Refusal` if it holds a placeholder.
 */
export function checkShellInput(context: Context, text: string): void {
  const { thread } = context;
  learnNamedTables(context, text);
  learnVariables(context, text);
  if (!text.includes("[REDACTED")) return;
  const saved = new Set(readPlainText(shownFile(thread), 1 << 20)?.split("\n"));
  const held = Array.from(text.matchAll(IN_COMMAND), ([, kind = ""]) => placeholder(kind));
  const shown = held.find((one) => saved.has(one) || noted.get().has(`${thread.id} ${one}`));
  if (!shown) return;
  throw new Refusal(
    `${shown} only stands for a hidden value, and a shell would use or write it as it is. Nothing was run. ` +
      "To change a file that holds the value, use EditFiles, which keeps the real one. " +
      'To use or copy the value, let the shell get it: "$NAME", `. ./.env`, or `grep ^NAME= old >> new`.',
  );
}
