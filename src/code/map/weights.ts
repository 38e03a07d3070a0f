// What kinds of definitions and files are worth, before any link or query is looked at.
import type { Grammar } from "../syntax/languages.ts";
import { type Definition, hasCode, type Kind, ownsName } from "./definitions.ts";
import { isCompound } from "./words.ts";

export const KIND_WORTH: Record<Kind, number> = {
  type: 1,
  function: 1,
  declaration: 0.6,
  prototype: 0.6,
  macro: 0.6,
  module: 0.3,
  variable: 0.25,
  field: 0.1,
  test: 0.1,
  extension: 0,
};

export const STRONGEST_CLAIM = 128;

/** A name links only the languages of one family. */
export const graphName = (grammar: Grammar, name: string): string => `${grammar.family ?? grammar.id} ${name}`;

/** Inside a function, or in a module of tests. */
export const isIncidental = ({ owners, name }: Definition, parent: Definition | undefined): boolean =>
  (parent !== undefined && hasCode(parent)) || name === "tests" || owners.includes("tests");

/**
 * How likely it is that this definition is meant where another file has its name, from 0 to `STRONGEST_CLAIM`.
 * `settleInvoice` and `Invoice` are telling; `get` and `value` could be anything.
 */
export function claimOf(grammar: Grammar, definition: Definition, parent: Definition | undefined): number {
  const { kind, name, signature } = definition;
  if (!ownsName(definition) || isIncidental(definition, parent)) return 0;
  if ((grammar.hidden ?? /\bprivate\b/).test(signature)) return 0;
  const telling = isCompound(name) ? 1 : /^[A-Z]../.test(name) ? 0.5 : name.length > 2 ? 0.12 : 0;
  const claim = STRONGEST_CLAIM * KIND_WORTH[kind] * telling;
  return claim < 1 ? 0 : claim;
}

const TEST_FOLDER = /(?:^|\/)(?:__)?(?:tests?|specs?|testdata|fixtures?|mocks?|e2e)(?:__)?\//i;
const TEST_NAME = /(?:^|\/)(?:test[_-]|conftest\.)|[._-](?:tests?|spec)\.\w+$|[a-z]Tests?[./]/;
const SIDE_FOLDER = /(?:^|\/)(?:vendor|third[_-]?party|deps|examples?|samples?|docs?|bench(?:marks?|es)?|dist)\//i;

/** Tests, examples and others' code say less about a project than its own source does. */
export function pathWorth(path: string): number {
  return TEST_FOLDER.test(path) || TEST_NAME.test(path) || SIDE_FOLDER.test(path) ? 0.25 : 1;
}
