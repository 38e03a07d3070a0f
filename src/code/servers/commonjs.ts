// In CommonJS an export is a property, so TypeScript renames a function and keeps the name that it is exported by. It
// also misspells `const { total } = require(…)` when the export is renamed. Here both follow, as in an ES module.
import type { TimeLimit } from "../../runtime/yielding.ts";
import { keyOfRange, type Refactoring, type Replacement, type SourceRange } from "./document.ts";
import type { LanguageServer } from "./server.ts";
import { meaningsOf, placesNamed } from "./uses.ts";

const FROM_MODULE = String.raw`(?:(?:require\([^()]*\)|[\w$]+)\.)?`;

const before = ({ document, from }: SourceRange, reach = 200): string =>
  document.text.slice(Math.max(0, from - reach), from);
const after = ({ document, to }: SourceRange, reach = 200): string => document.text.slice(to, to + reach);

/** Whether this stands directly in the braces of `module.exports = { … }`. */
function isInExportedObject({ document: { text }, from }: SourceRange): boolean {
  const start = text.lastIndexOf("module.exports", from);
  const inside =
    start < 0 ? undefined : /^module\.exports\s*=\s*(?:exports\s*=\s*)?\{(.*)/s.exec(text.slice(start, from));
  let depth = 0;
  for (const [bracket] of inside?.[1]?.matchAll(/[{}]/g) ?? []) {
    depth += bracket === "{" ? 1 : -1;
    if (depth < 0) return false;
  }
  return Boolean(inside) && depth === 0;
}

/** The key that exports the value here under its own name: `exports.total = total`, `{ total: total }` or `{ total }`. */
function exportKeyOf(value: Replacement, name: string): SourceRange | undefined {
  if (value.text.startsWith(`${name}: `)) return isInExportedObject(value) ? value : undefined;
  if (!/^[ \t]*(?:[,;}\r\n]|\/\/|$)/.test(after(value))) return undefined;
  const key = RegExp.escape(name);
  const assigned = new RegExp(`(?<=\\bexports\\.)${key}\\s*=\\s*${FROM_MODULE}$`).exec(before(value));
  const listed = new RegExp(`(?<![\\w$.])${key}\\s*:\\s*${FROM_MODULE}$`).exec(before(value));
  const length = (assigned ?? (listed && isInExportedObject(value) ? listed : undefined))?.[0].length;
  return length
    ? { document: value.document, from: value.from - length, to: value.from - length + name.length }
    : undefined;
}

const isRequiredKey = (at: SourceRange): boolean => /^[^{};]*\}\s*=\s*require\(/.test(after(at, 4000));

/** Whether the name is taken from a module here, as in `require("./cart").total` or `cart.total`. */
function isModuleMember(at: SourceRange): boolean {
  const [member, holder] = /(?:\brequire\([^()]*\)|\bexports|(?<![\w$.])([\w$]+))\s*\??\.$/.exec(before(at)) ?? [];
  if (!holder) return Boolean(member);
  const own = RegExp.escape(holder);
  return new RegExp(`(?<![\\w$])${own}\\s*=\\s*require\\(|\\bimport (?:\\* as )?${own}\\b`).test(at.document.text);
}

/** Gives the server's replacements, mended and with those that they lack. */
export async function followExports(
  server: LanguageServer,
  given: Replacement[],
  { name, newName }: { name: string; newName: string },
  limit: TimeLimit,
): Promise<Refactoring> {
  if (!server.language.ids.js || !given.some(({ document }) => /\bmodule\.exports\b|\bexports\./.test(document.text)))
    return { replacements: given, unchecked: [] };
  const chosen = new Map(given.map((one) => [keyOfRange(one), one]));
  /** Whether it renamed any. */
  function renameExportKeys(): boolean {
    const keys = [...chosen.values()].flatMap((value) => exportKeyOf(value, name) ?? []);
    const fresh = keys.filter((key) => !isRenamed(keyOfRange(key)));
    for (const key of fresh) chosen.set(keyOfRange(key), { ...key, text: newName });
    return fresh.length > 0;
  }
  const isRenamed = (key: string): boolean => chosen.get(key)?.text === newName;

  /** What the name becomes among the keys that are taken from `require`. */
  function requiredKey(at: SourceRange): string {
    const isLocalRenamed =
      chosen.get(keyOfRange(at))?.text === `${name}: ${newName}` ||
      given.some((one) => one.document === at.document && !isRequiredKey(one) && !before(one).endsWith("."));
    return isLocalRenamed || /^\s*:/.test(after(at)) ? newName : `${newName}: ${name}`;
  }

  const isExport = (one: Replacement): boolean => before(one).endsWith("exports.") || isInExportedObject(one);
  if (!renameExportKeys() && !given.some(isExport)) return { replacements: given, unchecked: [] };
  const { places } = await placesNamed(server, name, limit);
  const related = new Set<SourceRange>();
  // A module may export again what it has just been given a new name for.
  do {
    for (const at of places.filter((place) => !isRenamed(keyOfRange(place)))) {
      const meanings = await meaningsOf(server, at, limit);
      if (!meanings.some(isRenamed)) continue;
      related.add(at);
      const isKey = isRequiredKey(at) && !/:\s*$/.test(before(at));
      if (meanings.every(isRenamed) && (isKey || isModuleMember(at)))
        chosen.set(keyOfRange(at), { ...at, text: isKey ? requiredKey(at) : newName });
    }
  } while (renameExportKeys());
  return { replacements: [...chosen.values()], unchecked: [...related].filter((at) => !chosen.has(keyOfRange(at))) };
}
