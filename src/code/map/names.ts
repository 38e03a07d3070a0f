// Names as code and callers write them: `a::B<T>::c`, `M.f`, `Cart#total`, `(*callback)`, `"quoted"`.

export interface QualifiedName {
  owners: string[];
  name: string;
}

const PLAIN = /^[\w$]+$/;
const QUOTED = /^(["'`])(.*)\1$/s;
/** What comes before the name in a type or a declarator. */
const SIGILS = /^(?:[(*&\\:\s]|'\w+\s|(?:mut|dyn|const)\s)+(?=[\p{L}_])/u;
const OWNER = /^([\p{L}\p{N}\p{M}_$]+)(?:<.*?>|\[.*?\])?\s*(?:::|->|[.:#\\])\s*(?=.)/su;
/** Type arguments or parameters after a name. `operator<` and `operator()` have none. */
const SUFFIX = /^(?!operator\b)([~#]?[\p{L}\p{N}\p{M}_$]+[?!]?)\s*[<[()].*/su;
/** Parts of a path that say nothing about whose member it is. */
const NO_OWNER = new Set(["prototype", "this", "self"]);
const MAX_LENGTH = 300;

export function splitName(written: string): QualifiedName {
  if (PLAIN.test(written)) return { owners: [], name: written };
  const text = written.slice(0, MAX_LENGTH);
  const quoted = QUOTED.exec(text);
  if (quoted) return { owners: [], name: quoted[2] as string };
  const owners: string[] = [];
  let rest = text.replace(SIGILS, "");
  for (let owner = OWNER.exec(rest); owner; owner = OWNER.exec(rest)) {
    if (!NO_OWNER.has(owner[1] as string)) owners.push(owner[1] as string);
    rest = rest.slice(owner[0].length);
  }
  return { owners, name: rest.replace(SUFFIX, "$1").replace(/\s+/g, " ") };
}

export const joinName = ({ owners, name }: QualifiedName): string => [...owners, name].join(".");

/** Whether `asked` names `found`. It may leave out any of the owners. */
export function isNamed(found: QualifiedName, asked: QualifiedName): boolean {
  if (found.name !== asked.name && found.name !== `#${asked.name}`) return false;
  let matched = 0;
  for (const owner of found.owners) if (owner === asked.owners[matched]) matched++;
  return matched === asked.owners.length;
}
