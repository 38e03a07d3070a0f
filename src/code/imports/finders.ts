// Finds the imports that moving files breaks, and what each should become. Paths and the names of modules follow fixed
// rules, so this needs no server, and can take several moves at once.
import { basename, dirname, extname, relative, resolve } from "node:path";
import { isInside } from "../../workspace/paths.ts";
import type { SourceDocument } from "../servers/document.ts";
import { extensionOf } from "../servers/table.ts";
import { languageOf } from "../syntax/languages.ts";
import { goImports } from "./go.ts";
import { type BrokenImport, type FileMoves, type ImportFinder, importAt } from "./moves.ts";
import { pythonImports, pythonMentions } from "./python.ts";
import { scriptImports } from "./scripts.ts";

type DocumentSearch = (document: SourceDocument) => BrokenImport[];

const includes: ImportFinder = (document, { moves, existed }) => {
  const [was, now] = [dirname(document.path), dirname(moves.get(document.path) ?? document.path)];
  return [...document.text.matchAll(/^[ \t]*#\s*include\s*["<]([^">\n]+)/dgm)].flatMap((match) => {
    const named = match[1] as string;
    const beside = resolve(was, named);
    if (match[0].includes('"') && existed(beside))
      return importAt(document, match, relative(now, moves.get(beside) ?? beside));
    const [from, to = ""] = moves.entries().find(([path]) => path.endsWith(`/${named}`)) ?? [];
    const searched = from?.slice(0, -named.length - 1) ?? "";
    return from ? importAt(document, match, isInside(to, searched) ? relative(searched, to) : undefined) : [];
  });
};

const rustModules: ImportFinder = (document, { moves }) => {
  const folder = /\/(?:mod|lib|main)\.rs$/.test(document.path) ? dirname(document.path) : document.path.slice(0, -3);
  return [...document.text.matchAll(/\bmod\s+(\w+)\s*;/dg)].flatMap((match) => {
    const places = [`${folder}/${match[1]}.rs`, `${folder}/${match[1]}/mod.rs`];
    const to = places.map((path) => moves.get(path)).find(Boolean);
    return to && !places.includes(to) ? importAt(document, match) : [];
  });
};

/** For a language whose rules Belay does not know: the statements that load something of the moved file's name. */
const namesakes: ImportFinder = (document, { moves }) => {
  const language = languageOf(document.path);
  const moved = [...moves.keys()].filter((path) => !language || languageOf(path) === language);
  const stems = moved.map((path) => RegExp.escape(basename(path, extname(path))));
  const loads = String.raw`(?:\b(?:import|require\w*|include\w*|use|using|source|load|autoload|dofile)\b|^\s*\.\s)`;
  // A moved file's own relative paths no longer hold either.
  const isElsewhere = dirname(moves.get(document.path) ?? document.path) !== dirname(document.path);
  const patterns = [
    ...(stems.length ? [String.raw`${loads}.*\b(?:${stems.join("|")})\b`] : []),
    ...(isElsewhere ? [String.raw`^package\s|\brequire_relative\b|${loads}.*(?:__DIR__|dirname|\.\.?/|\.zig")`] : []),
  ];
  const matches = patterns.length ? [...document.text.matchAll(new RegExp(`(${patterns.join("|")})`, "dgm"))] : [];
  return matches.flatMap((match) => importAt(document, match));
};

const withMoves =
  (...finders: ImportFinder[]) =>
  (files: FileMoves): DocumentSearch =>
  (document) =>
    finders.flatMap((find) => find(document, files));

const C_FILE = /^(?:[ch](?:pp|xx)?|cc|hh|inl|mm?)$/;
const OTHER_FILE = /^(?:java|kts?|scala|rb|php|lua|zig|(?:ba)?sh)$/;

/** C# and Elixir have no finder, since their imports do not depend on where a file lies. */
const FINDERS: [importer: RegExp, moved: RegExp, (files: FileMoves) => DocumentSearch][] = [
  [
    /^(?:[cm]?[jt]sx?|vue|svelte|astro|mdx)$/,
    /^(?:[cm]?[jt]sx?|vue|svelte|astro|mdx|json|s?css|svg)$/,
    withMoves(scriptImports),
  ],
  [/^pyi?$/, /^pyi?$/, withMoves(pythonImports, pythonMentions)],
  [/^ipynb$/, /^pyi?$/, withMoves(pythonMentions)],
  [C_FILE, C_FILE, withMoves(includes)],
  [/^rs$/, /^rs$/, withMoves(rustModules)],
  [/^go$/, /^go$/, goImports],
  [OTHER_FILE, OTHER_FILE, withMoves(namesakes)],
];

export const isImportable = (path: string): boolean => FINDERS.some(([, moved]) => moved.test(extensionOf(path)));

/** Gives the finder, by extension, for a file that could import one of the moved files, or be one. */
export function importFinders(files: FileMoves): (extension: string) => DocumentSearch | undefined {
  const finders = FINDERS.filter(([, moved]) => files.moves.keys().some((path) => moved.test(extensionOf(path)))).map(
    ([importer, , finder]) => ({ importer, find: finder(files) }),
  );
  return (extension) => finders.find(({ importer }) => importer.test(extension))?.find;
}
