// The imports of JavaScript and TypeScript. An alias is found, but left to a server.
import { dirname, join, relative, resolve } from "node:path";
import { type FileMoves, type ImportFinder, importAt } from "./moves.ts";

const SCRIPT_ENDINGS = [".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".json"];
const SCRIPT_ENDING = /(?:\.d)?\.(?:[cm]?[jt]sx?|json)$/;
const SCRIPT_IMPORT =
  /(?:\bfrom|\bimport|\bURL\((?=["'`][^"'`\n]+\.\w+["'`],\s*import\.meta\.url)|\b(?:require(?:\.resolve)?|mock|doMock|importActual|requireActual)\s*\(|\bimport\s*\(|<reference path=)\s*["'`]([^"'`\n?]+)/dg;

const withoutEnding = (path: string): string => path.replace(SCRIPT_ENDING, "");
const dotted = (path: string): string => (/^\.\.(?:\/|$)/.test(path) ? path : path ? `./${path}` : ".");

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

export const scriptImports: ImportFinder = (document, files) => {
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
