// Parses a path spec of ReadFiles: a path, optionally followed by a line range or a symbol.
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
  symbol?: string;
}

/** `:A`, `:A-`, `:A-B`, `:-B` or `:A@C`. */
const RANGE = /:(?=-?\d)(\d+)?(?:-(\d+)?|@(\d+))?$/;
/** `:line:column`, as compilers print it. The column is ignored. */
const CITATION = /:(\d+):\d+:?$/;

/** `#L10-L40`, as in a link to GitHub. `#L10` alone could be a symbol. */
const LINK_RANGE = /[#:]L(\d+)-L?(\d+)$/;

const numberIn = (digits: string | undefined): number | undefined =>
  digits === undefined ? undefined : Math.max(1, Number(digits));

function withSymbol(spec: string, cwd: string): PathSpec | undefined {
  const splits = Array.from(spec.matchAll(/(?<=.)#(?=[^/]+$)/g), ({ index }) => ({
    path: resolvePath(spec.slice(0, index), cwd),
    symbol: spec.slice(index + 1),
  }));
  return splits.find(({ path }) => existsSync(path)) ?? splits[0];
}

function refuseBadRange(spec: string, cwd: string): void {
  const name = spec.slice(0, Math.max(0, spec.lastIndexOf(":")));
  if (!name || !statsOf(resolvePath(name, cwd))?.isFile()) return;
  throw new Refusal(`${brief(spec)} has no valid range. Give one for each path, as in ${name}:10-40, :10- or :-40.`);
}

/** If a file's real name ends like a range or a symbol, the whole spec is its path. */
export function parseSpec(spec: string, cwd: string): PathSpec {
  if (!spec.trim()) throw new Refusal("A path is empty. Give a file's path.");
  const path = resolvePath(spec, cwd);
  if (!/[:#]/.test(spec) || existsSync(path)) return { path };
  const ranges = [RANGE, CITATION, LINK_RANGE].flatMap((pattern) =>
    [pattern.exec(spec)].filter((found) => found !== null),
  );
  const pathBefore = ({ index }: RegExpExecArray): string => resolvePath(spec.slice(0, index), cwd);
  const range = ranges.find((found) => existsSync(pathBefore(found))) ?? ranges.at(-1);
  if (!range && !spec.includes("#")) refuseBadRange(spec, cwd);
  if (!range) return withSymbol(spec, cwd) ?? { path };
  const [first, last, column] = range.slice(1).map(numberIn);
  if (first && last && last < first) throw new Refusal(`${spec}: the range ends before it starts. Use :first-last.`);
  return { path: pathBefore(range), first, last, column };
}
