// The terms in which the program tables say what a command does to files.
import type { PathContent } from "./disk.ts";
import { ANYTHING, UNKNOWN } from "./expand.ts";
import { type OptionSyntax, type ParsedArguments, parseOptions } from "./options.ts";

export type FileAction = "remove" | "overwrite" | "modify" | "create";

export interface PathChange {
  /** As the program is given it, so it may be relative or hold markers. */
  path: string;
  action: FileAction;
  /** The program removes, renames or replaces the path itself, or a temporary file beside it. */
  needsParent?: boolean;
  /** If the path is a symlink, the program changes what it points to. */
  follows?: boolean;
  leaves?: PathContent;
  /** The command names only a folder to work in. If that is the home folder or one above it, the target is unknown. */
  implied?: boolean;
  /**
   * The program changes little of a folder at this path. A large one is then no target, since saving it would cost far more
   * than the command does. The sandbox still stops the program from replacing what is in it.
   */
  onlyIfSmall?: boolean;
  /** It sets the file's size after opening it, which a sandbox forbids even for a file that the program has just made. */
  resizes?: boolean;
  /** If the program succeeds, the path is a folder. */
  makesFolder?: boolean;
  /** The program also works if an empty folder is there already. */
  acceptsFolder?: boolean;
}

/** What a program's table entry may ask about its surroundings. */
export interface ProgramScope {
  variable(name: string): string | undefined;
  /** True only if it is sure to be a folder, or a symlink to one. */
  isFolder(path: string): boolean;
  exists(path: string): boolean;
  list(folder: string): string[] | undefined;
  /** The physical path, if it can be told. */
  resolve(path: string): string | undefined;
}

export interface ProgramRule extends OptionSyntax {
  /** With one of these options it changes nothing. */
  harmless?: string;
  /** With one of these options it may change more than is listed. */
  opaque?: string;
  /** The options whose value is a file that it writes. They need not be repeated in `valued`. */
  outputs?: string;
  /** An argument that is computed is taken for an operand, not for an option. */
  trustsArguments?: boolean;
  /** The options that name a folder to work in. They need not be repeated in `valued`. */
  enters?: string;
  /** Rewrites arguments that getopt would not understand. */
  normalize?(args: string[]): string[];
  changes?(parsed: ParsedArguments, scope: ProgramScope, args: string[]): PathChange[];
}

export type ProgramTable = Record<string, ProgramRule>;

/** Says that the program may change files besides those listed. */
export const OTHER_FILES: PathChange = { path: UNKNOWN, action: "modify" };

export const remove = (path: string): PathChange => ({ path, action: "remove", needsParent: true, leaves: "gone" });
/** Truncates the file and writes it again. */
export const overwrite = (path: string): PathChange => ({ path, action: "overwrite", follows: true, leaves: "file" });
/** Appends, writes in place, or changes attributes. */
export const modify = (path: string): PathChange => ({ path, action: "modify", follows: true, leaves: "file" });
/** Puts something new in the path's place. */
export const replace = (path: string, leaves: PathContent = "file"): PathChange => ({
  path,
  action: "overwrite",
  needsParent: true,
  leaves,
});
/** Edits a file by writing a temporary one beside it and renaming that. */
export const rewrite = (path: string, follows = true): PathChange => ({ ...modify(path), needsParent: true, follows });
export const makeFolder = (path: string, acceptsFolder = true): PathChange => ({
  path,
  action: "create",
  follows: true,
  leaves: "folder",
  makesFolder: true,
  acceptsFolder,
});
/** Changes files in a folder that the command does not name one by one. */
export const within = (folder: string, action: FileAction): PathChange => ({
  path: `${folder}/${ANYTHING}`,
  action,
  implied: true,
});
/** Makes a folder if it is missing, and fills it. */
export const populate = (folder: string, scope: ProgramScope, action: FileAction = "modify"): PathChange =>
  scope.isFolder(folder)
    ? { ...within(folder, action), leaves: "tree" }
    : { ...makeFolder(folder), needsParent: true, leaves: "tree" };

/** Adds files to a folder, and may replace some. */
export const unpackInto = (folder: string, scope: ProgramScope): PathChange => ({
  ...populate(folder, scope, "overwrite"),
  onlyIfSmall: true,
});
export const changeSize = (path: string): PathChange => ({ ...overwrite(path), resizes: true });

/** A path in the home folder. */
export const atHome = (scope: ProgramScope, name: string): string => `${scope.variable("HOME") || UNKNOWN}/${name}`;

/** `path` as a program reads it after it has moved to `folder`. */
export const under = (folder: string | undefined, path: string): string =>
  !folder || path.startsWith("/") ? path : `${folder}/${path}`;

/** Gives several programs, named as in `"chown chgrp"`, one rule. */
export const each = (names: string, rule: ProgramRule): ProgramTable =>
  Object.fromEntries(names.split(" ").map((name) => [name, rule]));

const parsedBy = (rule: ProgramRule, args: string[]): ParsedArguments =>
  parseOptions(rule.normalize?.(args) ?? args, {
    ...rule,
    valued: [rule.valued, rule.outputs, rule.enters].join(" "),
  });

/** The folder that the program is told to work in, if any. */
export function folderEnteredBy(rule: ProgramRule, args: string[]): string | undefined {
  const folders = rule.enters ? parsedBy(rule, args).values(rule.enters) : [];
  return folders.length ? folders.reduce(under) : undefined;
}

export function changesBy(rule: ProgramRule, args: string[], scope: ProgramScope): PathChange[] {
  const parsed = parsedBy(rule, args);
  if (parsed.has(rule.harmless ?? "") || /^--(help|version)$/.test(args.join(" "))) return [];
  const outputs = parsed.values(rule.outputs ?? "").filter((path) => path !== "-");
  const couldBeOption = (arg: string): boolean => arg.startsWith(UNKNOWN) || arg.includes(UNKNOWN + UNKNOWN);
  const opaque = parsed.has(rule.opaque ?? "") || (!rule.trustsArguments && args.some(couldBeOption));
  return [...outputs.map(overwrite), ...(rule.changes?.(parsed, scope, args) ?? []), ...(opaque ? [OTHER_FILES] : [])];
}
