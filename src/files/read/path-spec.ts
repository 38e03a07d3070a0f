// Parses a path spec of ReadFiles: a path, optionally followed by a line range or a name.
import { existsSync } from "node:fs";
import { Refusal } from "../../runtime/refusal.ts";
import { brief } from "../../text/strings.ts";
import { resolvePath } from "../../workspace/paths.ts";
import { statsOf } from "../../workspace/plain-file.ts";

export interface PathSpec {
  path: string;
  first?: number;
  last?: number;
  column?: number;
  /** The number of lines to read from the end. */
  tail?: number;
  /** What follows `#`: a definition, a heading, a key, a sheet, or the numbers of pages. */
  symbol?: string;
}

/** `:A`, `:A-`, `:A-B`, `:-B` or `:A@C`. */
const RANGE = /:(?=-?\d)(\d+)?(?:-(\d+)?|@(\d+))?$/;
/** `:line:column`, as compilers print it. The column is ignored. */
const CITATION = /:(\d+):\d+:?$/;

const TAIL = /:(?:last|tail)[ =]?(\d+)$/i;

/** `#L10-L40`, as in a link to GitHub. `#L10` alone could be a symbol. */
const LINK_RANGE = /[#:]L(\d+)-L?(\d+)$/;

const numberIn = (digits: string | undefined): number | undefined =>
  digits === undefined ? undefined : Math.max(1, Number(digits));

/** A name may hold a slash, as the key `/users` does, but only after the path of a file that exists. */
export function splitAtName(spec: string, cwd: string): Pick<PathSpec, "path" | "symbol"> {
  const path = resolvePath(spec, cwd);
  if (!spec.includes("#") || existsSync(path)) return { path };
  const splits = Array.from(spec.matchAll(/(?<=.)#(?=.)/g), ({ index }) => ({
    path: resolvePath(spec.slice(0, index), cwd),
    symbol: spec.slice(index + 1),
  }));
  const plain = splits.filter(({ symbol }) => !symbol.includes("/"));
  const existing =
    splits.find((split) => statsOf(split.path)?.isFile()) ?? plain.find((split) => existsSync(split.path));
  return existing ?? plain[0] ?? { path };
}

function refuseBadRange(spec: string, cwd: string): void {
  const name = spec.slice(0, Math.max(0, spec.lastIndexOf(":")));
  if (!name || !statsOf(resolvePath(name, cwd))?.isFile()) return;
  throw new Refusal(
    `${brief(spec)} has no valid range. Give one for each path, as in ${name}:10-40, :10-, :-40 or :last20.`,
  );
}

/** If a file's real name ends like a range or a symbol, the whole spec is its path. */
export function parseSpec(spec: string, cwd: string): PathSpec {
  if (!spec.trim()) throw new Refusal("A path is empty. Give a file's path.");
  const path = resolvePath(spec, cwd);
  if (!/[:#]/.test(spec) || existsSync(path)) return { path };
  const tail = TAIL.exec(spec);
  if (tail) return { path: resolvePath(spec.slice(0, tail.index), cwd), tail: numberIn(tail[1]) };
  const ranges = [RANGE, CITATION, LINK_RANGE].flatMap((pattern) =>
    [pattern.exec(spec)].filter((found) => found !== null),
  );
  const pathBefore = ({ index }: RegExpExecArray): string => resolvePath(spec.slice(0, index), cwd);
  const range = ranges.find((found) => existsSync(pathBefore(found))) ?? ranges.at(-1);
  if (!range && !spec.includes("#")) refuseBadRange(spec, cwd);
  if (!range) return splitAtName(spec, cwd);
  // A heading or a key may end like a range, as in `#ports.8080:80`.
  const named = existsSync(pathBefore(range)) ? undefined : splitAtName(spec, cwd);
  if (named?.symbol && existsSync(named.path)) return named;
  const [first, last, column] = range.slice(1).map(numberIn);
  if (first && last && last < first) throw new Refusal(`${spec}: the range ends before it starts. Use :first-last.`);
  return { path: pathBefore(range), first, last, column };
}
