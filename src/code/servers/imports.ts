// Finds the imports that moving files breaks, and what each should become. Paths and Python's module names follow
// fixed rules, so this needs no server, and can take several moves at once. An alias is found, but left to a server.
import { basename, dirname, join, relative, resolve } from "node:path";
import { isInside } from "../../workspace/paths.ts";
import type { SourceDocument, SourceRange } from "./document.ts";
import { extensionOf } from "./table.ts";

export interface BrokenImport extends SourceRange {
  /** What mends it, if that is certain. */
  text?: string;
}

export interface FileMoves {
  /** From each old path to the new one. */
  moves: Map<string, string>;
  /** Whether a file was there before the moves. */
  existed(path: string): boolean;
}

type ImportFinder = (document: SourceDocument, files: FileMoves) => BrokenImport[];

const SCRIPT_ENDINGS = [".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".json"];
const SCRIPT_ENDING = /(?:\.d)?\.(?:[cm]?[jt]sx?|json)$/;
const SCRIPT_IMPORT =
  /(?:\bfrom|\bimport|\bURL\((?=["'`][^"'`\n]+\.\w+["'`],\s*import\.meta\.url)|\b(?:require(?:\.resolve)?|mock|doMock|importActual|requireActual)\s*\(|\bimport\s*\(|<reference path=)\s*["'`]([^"'`\n?]+)/dg;

const withoutEnding = (path: string): string => path.replace(SCRIPT_ENDING, "");
const dotted = (path: string): string => (/^\.\.(?:\/|$)/.test(path) ? path : path ? `./${path}` : ".");

function importAt(document: SourceDocument, match: RegExpExecArray, text?: string, group = 1): BrokenImport[] {
  const [from, to] = match.indices?.[group] ?? [0, 0];
  return text === match[group] ? [] : [{ document, from, to, text }];
}

/** Where `named` leads after the moves, spelled as it was: with or without an ending, or as a folder. */
function scriptTarget(named: string, { moves, existed }: FileMoves): string {
  const compiled = /\.[cm]?jsx?$/.exec(named)?.[0];
  const spellings: [path: string, respell: (to: string) => string][] = [
    [named, (to) => to],
    ...SCRIPT_ENDINGS.map((ending): (typeof spellings)[number] =>
      compiled
        ? [
            withoutEnding(named) + ending,
            (to) =>
              withoutEnding(to) + (/\.([cm])[jt]s$/.exec(to)?.[0].replace("t", "j") ?? compiled.replace(/[cm]/, "")),
          ]
        : [named + ending, withoutEnding],
    ),
    ...SCRIPT_ENDINGS.map((ending): (typeof spellings)[number] => [
      join(named, `index${ending}`),
      (to) => withoutEnding(to).replace(/\/index$/, ""),
    ]),
  ];
  if (!spellings.some(([path]) => moves.has(path))) return named;
  const [path = "", respell] = spellings.find(([candidate]) => existed(candidate)) ?? [];
  const to = moves.get(path);
  return to && respell ? respell(to) : named;
}

const scriptImports: ImportFinder = (document, files) => {
  const [was, now] = [dirname(document.path), dirname(files.moves.get(document.path) ?? document.path)];
  const names = [...files.moves.keys()].flatMap((path) => [path, withoutEnding(path).replace(/\/index$/, "")]);
  return [...document.text.matchAll(SCRIPT_IMPORT)].flatMap((match) => {
    const specifier = match[1] as string;
    if (/^\.\.?(?:\/|$)/.test(specifier)) {
      const [named, target] = [resolve(was, specifier), scriptTarget(resolve(was, specifier), files)];
      return named === target && was === now ? [] : importAt(document, match, dotted(relative(now, target)));
    }
    // `@/lib/cart`, `#lib/cart` or `src/lib/cart`. A single word is taken for a package.
    const tail = /^[^/]*(\/.+)|^[#~](.+)/.exec(specifier.replace(/\.[cm]?js$/, ""));
    const isAlias = tail && names.some((name) => name.endsWith(tail[1] ?? `/${tail[2]}`));
    return isAlias ? importAt(document, match) : [];
  });
};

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

const modulePath = (file: string): string => file.replace(/(?:\/__init__)?\.pyi?$/, "");
const PYTHON_IMPORT =
  /(?:^|[:;])[ \t]*(from[ \t]+([\w.]+)(?:[ \t]|\\\r?\n)+import[ \t]*(\([^)]*\)|(?:\\\r?\n|[^\r\n#;])*\w|\*)|import[ \t]+((?:\\\r?\n|[^\r\n#;])*\w))/dgm;

const pythonImports: ImportFinder = (document, { moves, existed }) => {
  const [was, now] = [dirname(document.path), dirname(moves.get(document.path) ?? document.path)];
  const modules = [...moves].filter(([path]) => /\.pyi?$/.test(path)).map((pair) => pair.map(modulePath));

  function relativeName(path: string): string {
    const parts = relative(now, path).split("/");
    return (
      ".".repeat(1 + parts.filter((part) => part === "..").length) + parts.filter((part) => part !== "..").join(".")
    );
  }
  /** The same name if nothing changes, and nothing if the module has left the folders that Python searches. */
  function renamed(name: string): string | undefined {
    const [, dots = "", rest = ""] = /^(\.*)(.*)/.exec(name) ?? [];
    const path = rest.replaceAll(".", "/");
    if (dots) {
      const target = resolve(was, "../".repeat(dots.length - 1), path);
      const moved = modules.find(([from]) => from === target)?.[1];
      return moved || was !== now ? relativeName(moved ?? target) : name;
    }
    for (const [from = "", to = ""] of modules.filter(([from]) => from?.endsWith(`/${path}`))) {
      const searched = from.slice(0, -path.length - 1);
      // A package's own folder is not searched, and a lone name means a script's neighbour or a module at the top.
      const isPlausible = path.includes("/") || isInside(was, searched) || basename(searched) === "src";
      if (existed(join(searched, "__init__.py")) || !isPlausible) continue;
      return isInside(to, searched) ? relative(searched, to).replaceAll("/", ".") : undefined;
    }
    return name;
  }

  return [...document.text.matchAll(PYTHON_IMPORT)].flatMap((match) => {
    const [, , from, imported, plain] = match;
    const items = (imported ?? plain ?? "")
      .replace(/#.*|[()\\]/g, "")
      .split(",")
      .filter((item) => item.trim());
    const entries = items.map((item) => {
      const [name = "", alias] = item.trim().split(/\s+as\s+/);
      const full = from ? from + (from.endsWith(".") ? "" : ".") + name : name;
      return { name, alias, now: renamed(full), full };
    });
    const newFrom = from && renamed(from);
    const follows = ({ name, now: to, full }: (typeof entries)[number]): boolean =>
      to === full || (Boolean(from) && to === newFrom + (newFrom?.endsWith(".") ? "" : ".") + name);
    if (entries.every(follows)) return from ? importAt(document, match, newFrom, 2) : [];
    // The statement imports a moved module itself. The name that the file knows it by stays.
    const [{ name, alias = name, now: to }] = entries as [(typeof entries)[number]];
    if (entries.length > 1 || !to || alias.includes(".")) return importAt(document, match);
    const [, parent = "", last = ""] = /^(.*?)(\w+)$/.exec(to) ?? [];
    const source = parent ? `from ${parent.replace(/(?<=\w)\.$/, "")} ` : "";
    return importAt(document, match, `${source}import ${last}${last === alias ? "" : ` as ${alias}`}`);
  });
};

/** A module's full name in a string, as in `patch("shop.cart.total")`, or in a notebook's import. */
const pythonMentions: ImportFinder = (document, { moves, existed }) =>
  [...moves.keys().filter((path) => /\.pyi?$/.test(path))].flatMap((path) => {
    let top = dirname(modulePath(path));
    while (top !== "/" && existed(join(top, "__init__.py"))) top = dirname(top);
    const parts = relative(top, modulePath(path)).split("/").map(RegExp.escape);
    const [name, last] = [parts.join("\\."), parts.at(-1)];
    const isNotebook = extensionOf(document.path) === "ipynb";
    // A lone name in a string is seldom a module.
    if (!isNotebook && parts.length === 1) return [];
    const pattern = isNotebook ? `\\b(?:from|import) [\\w., ]*\\b(${last})\\b` : `["'](${name})["'.:]`;
    return [...document.text.matchAll(new RegExp(pattern, "dg"))].flatMap((match) => importAt(document, match));
  });

const rustModules: ImportFinder = (document, { moves }) => {
  const folder = /\/(?:mod|lib|main)\.rs$/.test(document.path) ? dirname(document.path) : document.path.slice(0, -3);
  return [...document.text.matchAll(/\bmod\s+(\w+)\s*;/dg)].flatMap((match) => {
    const places = [`${folder}/${match[1]}.rs`, `${folder}/${match[1]}/mod.rs`];
    const to = places.map((path) => moves.get(path)).find(Boolean);
    return to && !places.includes(to) ? importAt(document, match) : [];
  });
};

const FINDERS: [extensions: RegExp, moved: RegExp, ImportFinder][] = [
  [/^(?:[cm]?[jt]sx?|vue|svelte|astro|mdx)$/, /^(?:[cm]?[jt]sx?|vue|svelte|astro|mdx|json|s?css|svg)$/, scriptImports],
  [/^pyi?$/, /^pyi?$/, (document, files) => [...pythonImports(document, files), ...pythonMentions(document, files)]],
  [/^ipynb$/, /^pyi?$/, pythonMentions],
  [/^(?:[ch](?:pp|xx)?|cc|hh|inl|mm?)$/, /^(?:[ch](?:pp|xx)?|cc|hh|inl|mm?)$/, includes],
  [/^rs$/, /^rs$/, rustModules],
];

/** Gives the finder, by extension, for a file that could import one of the moved files, or be one. */
export function importFinders(moved: string[]): ((extension: string) => ImportFinder | undefined) | undefined {
  const finders = FINDERS.filter(([, movedKind]) => moved.some((path) => movedKind.test(extensionOf(path))));
  return finders.length ? (extension) => finders.find(([kind]) => kind.test(extension))?.[2] : undefined;
}
