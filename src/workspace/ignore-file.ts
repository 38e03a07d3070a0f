// The rules of one ignore file, made quick to ask about many paths.
import ignore from "ignore";

/**
 * A rule as the `ignore` package compiles it. The package's own `test` will not do for a walk: it keeps every path
 * that it is asked about, and lets a file's verdict on a parent folder stand where a deeper file overrules it.
 */
interface Rule {
  pattern: string;
  regex: RegExp;
  negative: boolean;
  /** The rule has no slash but a last one, so the name alone decides. */
  _basenameOnly: boolean;
}

/** True: ignored. False: brought back by a `!` rule. `path` is relative to the file's folder; a folder's ends in "/". */
export type Verdict = (path: string, name: string) => boolean | undefined;

/** One expression holds at most this many rules, far below the engine's limit on size. */
const RULES_PER_EXPRESSION = 200;

function unite(rules: Rule[], start: string, flags: string): RegExp[] {
  return Array.from({ length: Math.ceil(rules.length / RULES_PER_EXPRESSION) }, (_, index) => {
    const part = rules.slice(index * RULES_PER_EXPRESSION, (index + 1) * RULES_PER_EXPRESSION);
    return new RegExp(`${start}(?:${part.map((rule) => rule.regex.source).join("|")})`, flags);
  });
}

function anyMatches(expressions: RegExp[], text: string): boolean {
  for (const expression of expressions) if (expression.test(text)) return true;
  return false;
}

export function compileIgnoreFile(text: string, ignoreCase: boolean): Verdict {
  const rules = (ignore({ ignoreCase }).add(text) as unknown as { _rules: { _rules: Rule[] } })._rules._rules;
  const flags = ignoreCase ? "i" : "";
  // A rule for names matches from a name's start, except `**/`.
  const kindOf = (rule: Rule): string => (rule._basenameOnly && !rule.pattern.includes("**/") ? "byName" : "byPath");
  const { byName = [], byPath = [] } = Object.groupBy(rules, kindOf);
  const [names, paths] = [unite(byName, "^", flags), unite(byPath, "", flags)];
  // Most paths match no rule at all, which the united expressions show in one step.
  return (path, name) => {
    if (!anyMatches(names, name) && !anyMatches(paths, path)) return undefined;
    const last = rules.findLast((rule) => rule.regex.test(rule._basenameOnly ? name : path));
    return last && !last.negative;
  };
}
