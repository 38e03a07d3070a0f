// What `architect` may run where there is no sandbox: programs that only read, without the options that make them write.
import { literal } from "./script/literal.ts";

/** No argument makes these write or start another program. */
export const ALWAYS_READ_ONLY: string[] = (
  "[ [[ basename cat cd cmp comm cut df diff dirname du echo false fold grep head id jq ls md5sum nl od paste printf " +
  "ps pwd readlink realpath rev seq sha256sum sleep stat tac tail test tr true type uname wc which whoami"
).split(" ");

const GIT_READERS =
  /^(status|log|diff|show|blame|grep|ls-files|ls-tree|rev-parse|rev-list|cat-file|shortlog|merge-base)$/;
const GIT_LISTING = /^(-[arlv]+|--(list|all|remotes|show-current|verbose))$/;

function git(args: string[]): boolean {
  const [verb = "", ...rest] = args[0] === "--no-pager" ? args.slice(1) : args;
  if (/^(branch|tag|remote)$/.test(verb)) return rest.every((arg) => GIT_LISTING.test(arg));
  // Git accepts any unambiguous abbreviation of a long option.
  return GIT_READERS.test(verb) && !rest.some((arg) => /^(--(ou|op|ext-|textc|fil|help)|-\w*O)/.test(arg));
}

const without = (writes: RegExp) => (args: string[]) => !args.some((arg) => writes.test(arg));

/** Each tells whether a program only reads with these arguments. */
const READ_ONLY_IF: Record<string, (args: string[]) => boolean> = {
  git,
  find: without(/^-(delete|exec|ok|fprint|fls)/),
  rg: without(/^--(pre(=|$)|hostname-bin)/),
  sort: without(/^(-[a-zA-Z]*[oT]|--(o|co|te))/),
  tree: without(/^-[a-zA-Z]*[oR]/),
  file: without(/^(-[a-zA-Z]*[Cp]|--(co|pres))/),
  // uniq writes to its second file, if it is given one.
  uniq: (args) => !args.includes("--") && args.slice(0, -1).every((arg) => /^-./.test(arg)),
  sed: ([flag, script = "", ...files]) => flag === "-n" && /^[\d$,]+p$/.test(script) && without(/^-/)(files),
};

export const READ_ONLY_NAMES: string[] = [...ALWAYS_READ_ONLY.slice(2), ...Object.keys(READ_ONLY_IF)].sort();

export function onlyReads([program = "", ...words]: string[]): boolean {
  const name = literal(program) ?? "";
  if (ALWAYS_READ_ONLY.includes(name)) return true;
  // An argument that is not known could be any option.
  const args = words.map((word) => literal(word));
  return (
    Object.hasOwn(READ_ONLY_IF, name) && args.every((arg) => arg !== undefined) && Boolean(READ_ONLY_IF[name]?.(args))
  );
}
