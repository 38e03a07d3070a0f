// Python's imports, and the other places that name a module.
import { basename, dirname, join, relative, resolve } from "node:path";
import { isInside } from "../../workspace/paths.ts";
import type { SourceDocument } from "../servers/document.ts";
import { extensionOf } from "../servers/table.ts";
import { type BrokenImport, type ImportFinder, importAt } from "./moves.ts";

const modulePath = (file: string): string => file.replace(/(?:\/__init__)?\.pyi?$/, "");
const PYTHON_IMPORT =
  /(?:^|[:;])[ \t]*(from[ \t]+([\w.]+)(?:[ \t]|\\\r?\n)+import[ \t]*(\([^)]*\)|(?:\\\r?\n|[^\r\n#;])*\w|\*)|import[ \t]+((?:\\\r?\n|[^\r\n#;])*\w))/dgm;

interface ImportedName {
  /** As the statement has it. */
  name: string;
  alias?: string;
  /** With the statement's `from`, before and after the moves. */
  full: string;
  now?: string;
}

const withAlias = (name: string, alias?: string): string => (alias && alias !== name ? `${name} as ${alias}` : name);

/** A statement that imports a moved module. The file keeps its name for the module, unless that is the full one. */
function importOfMoved({ name, alias = name, now = "" }: ImportedName): string {
  if (alias.includes(".")) return `import ${now}`;
  const [, parent = "", last = ""] = /^(.*?)(\w+)$/.exec(now) ?? [];
  return `${parent ? `from ${parent.replace(/(?<=\w)\.$/, "")} ` : ""}import ${withAlias(last, alias)}`;
}

/** Where code spells out a name that starts with `name`, outside import statements. */
function dottedUses(document: SourceDocument, name: string, text?: string): BrokenImport[] {
  const statements = Array.from(document.text.matchAll(PYTHON_IMPORT), (match) => [match.index, match[0].length]);
  return [...document.text.matchAll(new RegExp(`(?<![\\w."'/])(${RegExp.escape(name)})(?!\\w)`, "dg"))]
    .filter(({ index }) => !statements.some(([start = 0, length = 0]) => start <= index && index < start + length))
    .flatMap((match) => importAt(document, match, text));
}

const topOf = (name: string): string => name.replace(/\..*/, "");

/** For a file with `import shop` and `shop.cart.total`, these are `shop.cart` and `shop.cart.total`. */
function dottedNames({ text }: SourceDocument): string[] {
  const packages = new Set(text.matchAll(/^[ \t]*import[ \t]+(\w+)/gm).map(([, name]) => name));
  const written = packages.size
    ? text.match(new RegExp(`(?<![\\w.])(?:${[...packages].join("|")})(?:\\.\\w+)+`, "g"))
    : [];
  const prefixes = [...new Set(written)].flatMap((name) => {
    const parts = name.split(".");
    return parts.slice(1).map((_, index) => parts.slice(0, index + 2).join("."));
  });
  return [...new Set(prefixes)];
}

export const pythonImports: ImportFinder = (document, { moves, existed }) => {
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

  const spelledOut = new Map<string, string>();
  const found = [...document.text.matchAll(PYTHON_IMPORT)].flatMap((match) => {
    const [, , from, imported, plain] = match;
    const items = (imported ?? plain ?? "")
      .replace(/#.*|[()\\]/g, "")
      .split(",")
      .filter((item) => item.trim());
    const entries = items.map((item): ImportedName => {
      const [name = "", alias] = item.trim().split(/\s+as\s+/);
      const full = from ? from + (from.endsWith(".") ? "" : ".") + name : name;
      return { name, alias, now: renamed(full), full };
    });
    const newFrom = from && renamed(from);
    const follows = ({ name, now: to, full }: ImportedName): boolean =>
      to === full || (Boolean(from) && to === newFrom + (newFrom?.endsWith(".") ? "" : ".") + name);
    if (entries.every(follows)) return from ? importAt(document, match, newFrom, 2) : [];
    // The statement imports a moved module itself, which gets a statement of its own.
    const [kept, moved] = [entries.filter(follows), entries.filter((entry) => !follows(entry))];
    if (moved.some(({ now: to }) => !to) || (from && !newFrom) || match[0].includes("#"))
      return importAt(document, match);
    for (const { name, alias, now: to = "" } of moved) if (!alias && name.includes(".")) spelledOut.set(name, to);
    const rest = `${from ? `from ${newFrom} ` : ""}import ${kept.map(({ name, alias }) => withAlias(name, alias)).join(", ")}`;
    const indent = /^[ \t]*(?=[fi])/.exec(match[0])?.[0];
    const statements = [...(kept.length ? [rest] : []), ...moved.map(importOfMoved)];
    return importAt(document, match, statements.join(indent === undefined ? "; " : `\n${indent}`));
  });
  for (const [name, to] of spelledOut) found.push(...dottedUses(document, name, to));
  // After `import shop`, `shop.cart` works if any other file has imported that module.
  const doubtful = dottedNames(document).filter((name) => !spelledOut.has(name) && renamed(name) !== name);
  // `import shop.cart` also gave the file the name `shop`, which it loses if the module leaves that package.
  for (const [name, to] of spelledOut) if (topOf(name) !== topOf(to)) doubtful.push(topOf(name));
  const mended = new Set(found.map(({ from }) => from));
  return [...found, ...doubtful.flatMap((name) => dottedUses(document, name)).filter(({ from }) => !mended.has(from))];
};

/** A module's full name in a string, as in `patch("shop.cart.total")`, or in a notebook's import. */
export const pythonMentions: ImportFinder = (document, { moves, existed }) =>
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
