// Go imports a folder, so a file that moves to another one changes its package. If all of a package's files move
// together, its import path is mended. Otherwise the places that use the moved names are listed.
import { dirname, join, relative } from "node:path";
import { namesIn, readPlainText } from "../../workspace/plain-file.ts";
import type { SourceDocument } from "../servers/document.ts";
import { type BrokenImport, type FileMoves, importAt } from "./moves.ts";

interface MovedPackage {
  /** The folders. */
  from: string;
  to: string;
  /** The import paths of the two. */
  was?: string;
  now?: string;
  /** What importers call the package. */
  name: string;
  /** Every file but tests has moved, to a folder that held no other package. */
  isWhole: boolean;
  /** The names that are declared at the top of the files that move, and of those that stay. */
  moved: string[];
  stayed: string[];
}

const PACKAGE_CLAUSE = /^package\s+(\w+)/dm;

const textOf = (path: string): string => readPlainText(path, 16 << 20) ?? "";
const goFilesIn = (folder: string): string[] =>
  namesIn(folder).flatMap((name) => (name.endsWith(".go") ? [join(folder, name)] : []));
const isTest = (path: string): boolean => path.endsWith("_test.go");

function importPathOf(folder: string, top = folder): string | undefined {
  const module = /^\s*module\s+"?([^\s"]+)/m.exec(textOf(join(top, "go.mod")))?.[1];
  if (module) return join(module, relative(top, folder));
  return top === "/" ? undefined : importPathOf(folder, dirname(top));
}

/** Methods count too, since they must be in their type's package. */
function declaredIn(path: string): string[] {
  const text = textOf(path);
  const grouped = text.match(/^(?:var|const|type) \(.*?^\)/gms)?.join("\n") ?? "";
  const lists = [
    ...text.matchAll(/^(?:func(?: \([^)]*\))?|type|var|const) ([\p{L}\p{N}_]+(?:, [\p{L}\p{N}_]+)*)/gmu),
    ...grouped.matchAll(/^\t([\p{L}\p{N}_]+(?:, [\p{L}\p{N}_]+)*)/gmu),
  ];
  return lists.flatMap(([, names = ""]) => names.split(", ")).filter((name) => !/^(?:_|init|main)$/.test(name));
}

function movedPackages({ moves }: FileMoves): MovedPackage[] {
  const leaving = [...moves].filter(([from, to]) => from.endsWith(".go") && dirname(from) !== dirname(to));
  return Array.from(
    Map.groupBy(leaving, (pair) => pair.map(dirname).join("\0")),
    ([folders, pairs]) => {
      const [from = "", to = ""] = folders.split("\0");
      const paths = pairs.map(([path]) => path);
      const others = goFilesIn(from).filter((path) => !paths.includes(path));
      return {
        from,
        to,
        was: importPathOf(from),
        now: importPathOf(to),
        name: PACKAGE_CLAUSE.exec(textOf(paths.find((path) => !isTest(path)) ?? ""))?.[1] ?? "",
        isWhole: others.every(isTest) && !paths.every(isTest) && goFilesIn(to).every((path) => moves.has(path)),
        moved: paths.flatMap(declaredIn),
        stayed: others.flatMap(declaredIn),
      };
    },
  );
}

/** The lines that have one of the names after `prefix`, outside line comments. */
function usesOf(document: SourceDocument, prefix: string, names: string[]): BrokenImport[] {
  if (!names.length) return [];
  const pattern = new RegExp(`//.*|(?<![\\p{L}\\p{N}_.])${prefix}(${names.join("|")})(?![\\p{L}\\p{N}_])`, "dgu");
  return [...document.text.matchAll(pattern)].flatMap((match) => (match[1] ? importAt(document, match) : []));
}

function brokenBy(document: SourceDocument, { moves }: FileMoves, moved: MovedPackage): BrokenImport[] {
  const { path, text } = document;
  const clause = PACKAGE_CLAUSE.exec(text);
  const imports =
    moved.was &&
    new RegExp(`^[ \\t]*(?:import[ \\t(]*)?([\\w.]+[ \\t]+)?["\`](${RegExp.escape(moved.was)})["\`]`, "dm").exec(text);
  if (imports && moved.isWhole) return importAt(document, imports, moved.now, 2);
  if (imports) {
    const alias = imports[1]?.trim() ?? moved.name;
    return alias === "_"
      ? importAt(document, imports, undefined, 2)
      : usesOf(document, alias === "." ? "" : `${alias}\\.`, moved.moved);
  }
  if (dirname(path) !== moved.from) return [];
  if (dirname(moves.get(path) ?? path) !== moved.to) return usesOf(document, "", moved.moved);
  const neighbour = goFilesIn(moved.to).find((other) => !moves.has(other) && !isTest(other));
  const joined = neighbour && PACKAGE_CLAUSE.exec(textOf(neighbour))?.[1];
  const suffix = clause?.[1]?.endsWith("_test") ? "_test" : "";
  return [
    ...(clause && joined ? importAt(document, clause, joined + suffix) : []),
    ...usesOf(document, "", moved.stayed),
  ];
}

export function goImports(files: FileMoves): (document: SourceDocument) => BrokenImport[] {
  const packages = movedPackages(files);
  return (document) => packages.flatMap((moved) => brokenBy(document, files, moved));
}
