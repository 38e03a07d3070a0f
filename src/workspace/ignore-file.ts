// Compiles one ignore file into a function that tests many paths quickly.
import ignore from "ignore";

/**
 * A rule as the `ignore` package compiles it. The package's own `test` does not suit a walk. It caches every path,
 * and it ignores everything in an ignored folder even when a deeper ignore file brings that folder back.
 */
interface CompiledRule {
  pattern: string;
  regex: RegExp;
  negative: boolean;
  /** The rule has no slash, except perhaps at its end, so it is matched against the name alone. */
  _basenameOnly: boolean;
}

/** True: ignored. False: brought back by a `!` rule. `path` is relative to the file's folder; a folder's ends in "/". */
export type IgnoreMatcher = (path: string, name: string) => boolean | undefined;

/** One expression holds at most this many rules, far below the engine's limit on size. */
const RULES_PER_EXPRESSION = 200;

function combine(rules: CompiledRule[], start: string, flags: string): RegExp[] {
  return Array.from({ length: Math.ceil(rules.length / RULES_PER_EXPRESSION) }, (_, index) => {
    const part = rules.slice(index * RULES_PER_EXPRESSION, (index + 1) * RULES_PER_EXPRESSION);
    return new RegExp(`${start}(?:${part.map((rule) => rule.regex.source).join("|")})`, flags);
  });
}

function anyMatches(expressions: RegExp[], text: string): boolean {
  for (const expression of expressions) if (expression.test(text)) return true;
  return false;
}

export function compileIgnoreFile(text: string, ignoreCase: boolean): IgnoreMatcher {
  // No path is as long as such a rule, and compiling one takes seconds.
  const usable = text.replace(/^.{4097,}$/gm, "");
  const rules = (ignore({ ignoreCase }).add(usable) as unknown as { _rules: { _rules: CompiledRule[] } })._rules._rules;
  const flags = ignoreCase ? "i" : "";
  // An expression that is anchored as a whole is tried at one place, not at every character. `**/` cannot be.
  function kindOf({ pattern, regex, _basenameOnly }: CompiledRule): string {
    if (_basenameOnly && !pattern.includes("**/")) return "byName";
    return regex.source.startsWith("^") ? "fromRoot" : "anywhere";
  }
  const { byName = [], fromRoot = [], anywhere = [] } = Object.groupBy(rules, kindOf);
  const names = combine(byName, "^", flags);
  const paths = [...combine(fromRoot, "^", flags), ...combine(anywhere, "", flags)];
  // Most paths match no rule at all, which the combined expressions show in one step.
  return (path, name) => {
    if (!anyMatches(names, name) && !anyMatches(paths, path)) return undefined;
    const last = rules.findLast((rule) => rule.regex.test(rule._basenameOnly ? name : path));
    return last && !last.negative;
  };
}
