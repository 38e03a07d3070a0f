// What the common file utilities change, in their GNU and BSD spellings.
import { basename, dirname } from "node:path";
import { MAC } from "../../runtime/platform.ts";
import {
  changeSize,
  each,
  makeFolder,
  modify,
  OTHER_FILES,
  overwrite,
  type PathChange,
  type ProgramRule,
  type ProgramScope,
  type ProgramTable,
  remove,
  replace,
  rewrite,
} from "./changes.ts";
import { ANYTHING, TEMP_FILE, UNKNOWN } from "./expand.ts";
import type { ParsedArguments } from "./options.ts";

const MAX_LISTED = 1000;
const TARGET_FOLDER = "-t --target-directory";

/** The paths that copying the content of `source` writes in `folder`. */
export function contentsIn(source: string, folder: string, scope: ProgramScope): string[] {
  const names = scope.isFolder(folder) ? (scope.list(source) ?? [UNKNOWN]) : undefined;
  return names ? (names.length > MAX_LISTED ? [ANYTHING] : names).map((name) => `${folder}/${name}`) : [folder];
}

/** Pairs each source of cp, mv, ln or install with the path that it gets. */
export function transfers(
  parsed: ParsedArguments,
  scope: ProgramScope,
  asFile = false,
): [source: string, destination: string][] {
  const folder = parsed.value(TARGET_FOLDER);
  const sources = folder === undefined ? parsed.operands.slice(0, -1) : parsed.operands;
  const last = folder ?? parsed.operands.at(-1) ?? "";
  const mayBeFolder = !asFile && !parsed.has("-T --no-target-directory");
  const inFolder = mayBeFolder && (folder !== undefined || sources.length > 1 || scope.isFolder(last));
  const nameOf = (source: string): string => (/[\0\x02]/.test(source) ? UNKNOWN : basename(source));
  return last ? sources.map((source) => [source, inFolder ? `${last}/${nameOf(source)}` : last]) : [];
}

/** What a copy of `source` is. A symlink that is moved or copied as such may point anywhere from its new place. */
export function contentOfCopy(source: string, scope: ProgramScope): PathChange["leaves"] {
  const [resolved, parent] = [scope.resolve(source), scope.resolve(dirname(source))];
  if (source === TEMP_FILE) return "file";
  if (/\/\.?$/.test(source)) return "tree";
  if (!resolved || resolved !== `${parent === "/" ? "" : parent}/${basename(source)}`) return "link";
  return scope.exists(source) && !scope.exists(`${source}/`) ? "file" : "tree";
}

const copy: ProgramRule = {
  valued: `${TARGET_FOLDER} -S --suffix`,
  opaque: "-b --backup -S --suffix --parents -l --link -s --symbolic-link",
  changes: (parsed, scope) =>
    transfers(parsed, scope).flatMap(([source, destination]): PathChange[] => {
      const needsParent = parsed.has("--remove-destination");
      const asIs = parsed.has("-r -R -a -d -P --recursive --archive --no-dereference");
      const leaves = asIs ? contentOfCopy(source, scope) : "file";
      if (leaves === "link" || needsParent)
        return [replace(destination, leaves), ...(needsParent ? [] : [OTHER_FILES])];
      // BSD's cp also copies the content when the source ends in a slash.
      const spills = source.endsWith("/.") || source === "." || (MAC && source.endsWith("/"));
      const paths =
        asIs && spills
          ? contentsIn(source, parsed.value(TARGET_FOLDER) ?? parsed.operands.at(-1) ?? "", scope)
          : [destination];
      return paths.map((path) => ({ ...overwrite(path), leaves: asIs && spills ? "tree" : leaves }));
    }),
};

const link: ProgramRule = {
  valued: `${TARGET_FOLDER} -S --suffix`,
  opaque: "-b --backup -S --suffix",
  changes(parsed, scope) {
    const operands =
      parsed.operands.length === 1 && !parsed.has(TARGET_FOLDER) ? [...parsed.operands, "."] : parsed.operands;
    const last = operands.at(-1) ?? "";
    const asFile = parsed.has("-n -h --no-dereference") && contentOfCopy(last, scope) === "link";
    return transfers({ ...parsed, operands }, scope, asFile).map(([, path]) =>
      parsed.has("-f --force") ? replace(path, "link") : { path, action: "create", leaves: "link" },
    );
  },
};

/** chmod and its like: the first operand is the mode or owner, unless `--reference` gives it. */
const attributes = (skipsFirst: (parsed: ParsedArguments) => boolean): ProgramRule => ({
  valued: "--reference --from",
  opaque: "-L",
  changes: (parsed) =>
    parsed.operands.slice(skipsFirst(parsed) && !parsed.has("--reference") ? 1 : 0).map((path) => ({
      path,
      action: "modify",
      follows: !parsed.has("-h --no-dereference"),
      onlyIfSmall: !parsed.has("-R --recursive"),
    })),
});

const operandsAre = (change: (path: string) => PathChange, valued = ""): ProgramRule => ({
  valued,
  changes: ({ operands }) => operands.map((path) => change(path)),
});

export const FILE_PROGRAMS: ProgramTable = {
  ...each("rm unlink rimraf", operandsAre(remove)),
  ...each("trash trash-put", { changes: ({ operands }) => [...operands.map(remove), OTHER_FILES] }),
  rmdir: {
    changes: (parsed) =>
      parsed.operands.flatMap((path) => [remove(path), ...(parsed.has("-p --parents") ? [OTHER_FILES] : [])]),
  },
  mv: {
    valued: `${TARGET_FOLDER} -S --suffix`,
    opaque: "-b --backup -S --suffix -h",
    changes: (parsed, scope) =>
      transfers(parsed, scope).flatMap(([source, destination]) => [
        replace(destination, contentOfCopy(source, scope)),
        remove(source),
      ]),
  },
  cp: copy,
  ln: link,
  install: {
    valued: `${TARGET_FOLDER} -m --mode -o --owner -g --group -S --suffix`,
    opaque: "-b --backup -S --suffix --strip-program",
    changes: (parsed, scope) =>
      parsed.has("-d --directory")
        ? parsed.operands.map((path) => (scope.isFolder(path) ? modify(path) : makeFolder(path)))
        : transfers(parsed, scope).map(([, path]) =>
            scope.exists(path) ? replace(path) : { ...replace(path), needsParent: false },
          ),
  },
  mkdir: {
    valued: "-m --mode",
    changes: ({ operands, has }) => operands.map((path) => makeFolder(path, has("-p --parents"))),
  },
  mkfifo: operandsAre((path) => ({ path, action: "create", leaves: "file" }), "-m --mode"),
  touch: {
    ...operandsAre((path) => ({ ...modify(path), onlyIfSmall: true }), "-d --date -t -r --reference -A"),
    opaque: "-h --no-dereference",
  },
  mktemp: { opaque: "-p --tmpdir", changes: ({ operands }) => (operands.length ? [OTHER_FILES] : []) },
  tee: { changes: (parsed) => parsed.operands.map(parsed.has("-a --append") ? modify : overwrite) },
  sponge: operandsAre(rewrite),
  truncate: operandsAre(changeSize, "-s --size -r --reference"),
  fallocate: operandsAre(overwrite, "-l --length -o --offset"),
  dd: {
    changes: ({ operands }) => operands.filter((arg) => arg.startsWith("of=")).map((arg) => overwrite(arg.slice(3))),
  },
  shred: {
    valued: "-n --iterations -s --size --random-source",
    changes: (parsed) =>
      parsed.operands.flatMap((path) => [overwrite(path), ...(parsed.has("-u --remove") ? [remove(path)] : [])]),
  },
  // A mode such as `-x` looks like an option.
  chmod: attributes((parsed) => !parsed.has("-r -w -x -X -s -t -N")),
  ...each(
    "chown chgrp chflags",
    attributes(() => true),
  ),
  ...each("dos2unix unix2dos", { ...operandsAre((path) => rewrite(path, false), "-c"), opaque: "-n --newfile -F" }),
};
