// What `find` matches, removes and runs, and the paths that it and `grep -l` hand to the next command of a pipeline.
import { basename } from "node:path";
import { overwrite, type ProgramRule, type ProgramScope, remove } from "./changes.ts";
import { ANYTHING, globToRegExp, UNKNOWN, UNKNOWN_WORDS } from "./expand.ts";
import { contentOfCopy } from "./file-programs.ts";
import { parseOptions } from "./options.ts";

const FIND_RUNS = /^-(exec|execdir|ok|okdir)$/;

/** What a `find` command can match, as paths with markers, and the commands that it runs. */
export function readFind(
  args: string[],
  scope?: ProgramScope,
): { matches: string[]; commands: string[][]; tests: string[] } {
  const start = args.findIndex((arg) => !/^-([HLPEXdsx]|O\d)$/.test(arg));
  const rest = start < 0 ? [] : args.slice(start);
  const end = rest.findIndex((arg) => /^[-(!]/.test(arg));
  const roots = rest.splice(0, end < 0 ? rest.length : end);
  const [commands, tests] = [[] as string[][], [] as string[]];
  for (let at = 0; at < rest.length; at++) {
    tests.push(rest[at] as string);
    if (!FIND_RUNS.test(rest[at] as string)) continue;
    const from = at + 1;
    while (at < rest.length && rest[at] !== ";" && !(rest[at] === "+" && rest[at - 1] === "{}")) at++;
    commands.push(rest.slice(from, at));
  }
  const operandOf = (test: string): string | undefined =>
    tests.includes(test) ? tests[tests.indexOf(test) + 1] : undefined;
  const narrows = !tests.some((test) => /^(-o|-or|!|-not|,)$/.test(test));
  const acts = tests.findIndex((test) => test === "-delete" || FIND_RUNS.test(test));
  const applies = (test: string): boolean =>
    narrows && tests.includes(test) && (acts < 0 || tests.indexOf(test) < acts);
  const skipsRoot = (root: string): boolean =>
    Number(operandOf("-mindepth")) > 0 ||
    (applies("-type") && !operandOf("-type")?.includes("d")) ||
    (applies("-name") && globToRegExp(operandOf("-name") ?? "")?.test(basename(root)) === false);
  const follows = args.includes("-L") || tests.includes("-follow");
  // A computed test may match more than was meant, as `-name "$PREFIX*"` does when the variable is empty.
  const computed = tests.some((test) => test.includes(UNKNOWN));
  const matches = (roots.length ? roots : ["."]).flatMap((root) => {
    if (computed) return [`${root}/${UNKNOWN}`];
    const isFolder =
      scope?.isFolder(root) &&
      (/\/\.?$|^\.\.?$/.test(root) || follows || args.includes("-H") || contentOfCopy(root, scope) === "tree");
    if (!isFolder)
      return [
        root,
        ...(scope?.exists(`${root}/`) && contentOfCopy(root, scope) === "tree" ? [`${root}/${ANYTHING}`] : []),
      ];
    return [`${root}/${ANYTHING}`, ...(skipsRoot(root) || /(^|\/)\.\.?$/.test(root) ? [] : [root])];
  });
  return { matches: follows ? [...matches, UNKNOWN] : matches, commands, tests };
}

export const find: ProgramRule = {
  changes(_, scope, args) {
    if (!args.some((arg) => /^-(delete|fprint|fls)/.test(arg))) return [];
    const { matches, tests } = readFind(args, scope);
    const lists = tests.filter((_, index) => /^-(fprint[f0]?|fls)$/.test(tests[index - 1] ?? ""));
    return [...lists.map(overwrite), ...(tests.includes("-delete") ? matches.map(remove) : [])];
  },
};

/**
 * The paths that `find`, `grep -l` or `echo` prints. They are not `exact` if the reader may split a name at its blanks,
 * since the parts can name other files.
 */
export function linesPrintedBy(
  [program, ...args]: string[],
  splitsAtNul: boolean,
  scope: ProgramScope,
): { lines: string[]; exact: boolean } {
  if (program === "echo" && !splitsAtNul && args.every((arg) => /^[^-\s'"\\][^\s'"\\]*$/.test(arg)))
    return { lines: args, exact: true };
  if ((program === "grep" || program === "rg") && !args.some((arg) => arg.includes(UNKNOWN))) {
    const { has, operands } = parseOptions(args, { valued: "-g -t -e -f -m --include --exclude --exclude-dir" });
    const roots = operands.length > 1 ? operands.slice(1) : ["."];
    const lines = roots.map((root) => (scope.isFolder(root) ? `${root}/${ANYTHING}` : root));
    if (has("-l --files-with-matches") && !has("-e -f")) return { lines, exact: splitsAtNul && has("-Z -0 --null") };
  }
  const found = program === "find" ? readFind(args, scope) : undefined;
  if (!found || found.commands.length || found.tests.includes("-printf"))
    return { lines: [UNKNOWN_WORDS], exact: true };
  return { lines: found.matches, exact: splitsAtNul && found.tests.includes("-print0") };
}
