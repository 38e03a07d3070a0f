// Fixed weights for kinds of definitions and files, which do not depend on the reference graph or the query.
import type { Grammar } from "../../syntax/languages.ts";
import { type Definition, type DefinitionKind, isFunctionLike, ownsName } from "../definitions.ts";
import { isCompound } from "../names.ts";

export const KIND_WEIGHT: Record<DefinitionKind, number> = {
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

export const MAX_SPECIFICITY = 128;

/** A name's key in the reference graph. It includes the language family, so Python's `load` is not linked to Go's. */
export const graphName = (grammar: Grammar, name: string): string => `${grammar.family ?? grammar.id} ${name}`;

/** Whether the definition is inside a function or a module of tests, where other files cannot use it. */
export const isInternal = ({ owners, name }: Definition, parent: Definition | undefined): boolean =>
  (parent !== undefined && isFunctionLike(parent)) || name === "tests" || owners.includes("tests");

/**
 * How likely it is that a use of this name in another file refers to this definition, from 0 to `MAX_SPECIFICITY`.
 * `settleInvoice` and `Invoice` are distinctive, whereas `get` and `value` could be anything.
 */
export function specificityOf(grammar: Grammar, definition: Definition, parent: Definition | undefined): number {
  const { kind, name, signature } = definition;
  if (!ownsName(definition) || isInternal(definition, parent)) return 0;
  if ((grammar.hidden ?? /\bprivate\b/).test(signature)) return 0;
  const distinctive = isCompound(name) ? 1 : /^[A-Z]../.test(name) ? 0.5 : name.length > 2 ? 0.12 : 0;
  const specificity = MAX_SPECIFICITY * KIND_WEIGHT[kind] * distinctive;
  return specificity < 1 ? 0 : specificity;
}

const TEST_FOLDER = /(?:^|\/)(?:__)?(?:tests?|specs?|testdata|fixtures?|mocks?|e2e)(?:__)?\//i;
const TEST_NAME = /(?:^|\/)(?:test[_-]|conftest\.)|[._-](?:tests?|spec)\.\w+$|[a-z]Tests?[./]/;
const SIDE_FOLDER = /(?:^|\/)(?:vendor|third[_-]?party|deps|examples?|samples?|docs?|bench(?:marks?|es)?|dist)\//i;

/** Tests, examples and vendored code rank below a project's own source. */
export function pathWeight(path: string): number {
  return TEST_FOLDER.test(path) || TEST_NAME.test(path) || SIDE_FOLDER.test(path) ? 0.25 : 1;
}
