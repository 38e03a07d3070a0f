// The places in one parsed file that use, call or are called by a name.
import { countUpTo } from "../../runtime/collections.ts";
import { isFunctionLike, type LocatedDefinition, ownsName, type ParsedFile } from "./definitions.ts";
import { isNamed, type QualifiedName, splitName, wholeWords } from "./names.ts";
import type { SourceSpan } from "./signature.ts";
import type { SourceLines } from "./source.ts";

export type MentionKind = "references" | "callers" | "callees";

export interface Mention {
  line: number;
  source: string;
  /** For a line with a string, the text above it, where the redactor may find a secret's name. */
  before?: string;
  mark?: "definition" | "declaration";
  /** The function around it, with its owner. */
  within?: string;
}

export interface Mentions {
  rows: Mention[];
  /** Whether the file defines the name. */
  defines: boolean;
}

const REDACTION_CONTEXT = 300;

/** Where the name stands as code. `inTree` is false where the parser did not take it apart, as in a macro's body. */
function identifiers({ grammar, root, text, prepared }: ParsedFile, name: string): { at: number; inTree: boolean }[] {
  const found = [];
  let code: string | undefined;
  for (const at of wholeWords(text, name)) {
    const node = root.namedDescendantForIndex(at, at + name.length);
    if (!node) continue;
    if (grammar.identifiers.includes(node.type)) {
      const whole = text.slice(node.startIndex, node.endIndex);
      // Some names hold a sigil or a path: `@total`, `:total`, `Shop.Cart`.
      if (whole === name || whole.split(/[.:#@]/).includes(name)) found.push({ at, inTree: true });
    } else if (grammar.unparsed?.includes(node.type) || prepared[at] !== text[at]) {
      code ??= grammar.onlyCode?.(text) ?? text;
      if (code.startsWith(name, at)) found.push({ at, inTree: false });
    }
  }
  return found;
}

/** The innermost function around a place, else the innermost definition. */
export function enclosing(located: LocatedDefinition[]): (at: number) => LocatedDefinition | undefined {
  const starts = located.map(({ from }) => from);
  return (at) => {
    let innermost: LocatedDefinition | undefined;
    for (let outer = located[countUpTo(starts, at) - 1]; outer; outer = located[outer.definition.parent]) {
      if (outer.to <= at) continue;
      if (isFunctionLike(outer.definition)) return outer;
      innermost ??= outer;
    }
    return innermost;
  };
}

/** Finds the one of some spans, none inside another, that holds a place. */
function spanFinder<T extends SourceSpan>(spans: T[]): (at: number) => T | undefined {
  const sorted = spans.toSorted((a, b) => a.from - b.from);
  const starts = sorted.map(({ from }) => from);
  return (at) => {
    const span = sorted[countUpTo(starts, at) - 1];
    return span && at < span.to ? span : undefined;
  };
}

export function calls({ matches, text }: ParsedFile, located: LocatedDefinition[]): { at: number; name: string }[] {
  const captures = Map.groupBy(
    matches.flatMap((match) => match.captures),
    ({ name }) => name,
  );
  const spans = (role: string): SourceSpan[] => captures.get(role) ?? [];
  const around = enclosing(located);
  const scoped = ({ from, to }: SourceSpan): string => `${around(from)?.from} ${text.slice(from, to)}`;
  const locals = new Set(spans("local").map(scoped));
  const [isName, isNoCall] = [spanFinder(located.map(({ name }) => name)), spanFinder(spans("notCall"))];
  return [...spans("call"), ...spans("bare").filter((span) => !locals.has(scoped(span)))]
    .filter(({ from }) => !isName(from) && !isNoCall(from))
    .map(({ from, to }) => ({ at: from, name: splitName(text.slice(from, to)).name }));
}

export function findMentions(
  parsed: ParsedFile,
  located: LocatedDefinition[],
  lines: SourceLines,
  question: MentionKind,
  asked: QualifiedName,
): Mentions {
  const { name } = asked;
  const named = located.filter(({ definition }) => ownsName(definition) && isNamed(definition, asked));
  const rows = new Map<number, Mention>();
  const add = (at: number, details: Partial<Mention>): void => {
    const line = lines.at(at);
    if (rows.has(line)) return;
    const source = lines.text(line);
    const before = /["'`]/.test(source) ? lines.before(line, REDACTION_CONTEXT) : undefined;
    rows.set(line, { line, source, before, ...details });
  };
  if (question === "references") {
    for (const { name: span, definition } of named) {
      const isDeclaration = definition.kind === "declaration" || definition.kind === "prototype";
      add(span.from, { mark: isDeclaration ? "declaration" : "definition" });
    }
    for (const { at } of identifiers(parsed, name)) add(at, {});
  } else {
    const around = enclosing(located);
    const addCall = (at: number): void => {
      const outer = around(at)?.definition;
      add(at, { within: outer && [...outer.owners.slice(-1), outer.name].join(".") });
    };
    const inNamed = spanFinder(named.filter((outer, index) => outer.to > (named[index - 1]?.to ?? 0)));
    // Some grammars count a definition's decorators as part of it.
    const isInBody = (at: number): boolean => lines.at(at) >= (inNamed(at)?.definition.start ?? Infinity);
    for (const call of calls(parsed, located)) {
      if (question === "callees" ? isInBody(call.at) : call.name === name || call.name === `#${name}`) addCall(call.at);
    }
    for (const { at, inTree } of question === "callers" && parsed.grammar.onlyCode ? identifiers(parsed, name) : []) {
      if (!inTree && parsed.text[at + name.length] === "(") addCall(at);
    }
  }
  return { rows: [...rows.values()].sort((a, b) => a.line - b.line), defines: named.length > 0 };
}
