// Finds the bracket that has no partner. A parser notices only far below it; the indentation tells which one it is.
import type { Fault } from "./fault.ts";

export interface Bracket {
  sign: string;
  line: number;
}

const CLOSERS: Record<string, string> = { "(": ")", "[": "]", "{": "}" };

const unclosed = ({ sign, line }: Bracket): Fault => ({
  line,
  message: `this "${sign}" is never closed`,
  certain: true,
});
const unopened = ({ sign, line }: Bracket): Fault => ({
  line,
  message: `this "${sign}" closes nothing`,
  certain: true,
});

export function unpaired(brackets: Bracket[], lines: string[]): Fault | undefined {
  const indent = ({ line }: Bracket): number => lines[line - 1]?.search(/\S/) ?? 0;
  const open: (Bracket & { indent: number })[] = [];
  /** The pairs whose closing brace starts a line further out, or further in, than the statement that opened them. */
  let tooShallow: Bracket | undefined;
  let tooDeep: Bracket | undefined;
  let closed: { line: number; indent: number } | undefined;
  for (const bracket of brackets) {
    if (bracket.sign in CLOSERS) {
      // The brace after a condition of several lines belongs to the line where that began.
      open.push({ ...bracket, indent: closed?.line === bracket.line ? closed.indent : indent(bracket) });
      continue;
    }
    const partner = open.pop();
    if (!partner) return unopened(tooDeep ?? bracket);
    if (CLOSERS[partner.sign] !== bracket.sign) {
      if (partner.sign === "{") return tooShallow ? unclosed(tooShallow) : unopened(tooDeep ?? bracket);
      return unclosed(partner);
    }
    closed = { line: bracket.line, indent: partner.indent };
    if (bracket.sign !== "}" || partner.line === bracket.line) continue;
    if (lines[bracket.line - 1]?.[indent(bracket)] !== "}") continue;
    if (indent(bracket) < partner.indent) tooShallow ??= partner;
    if (indent(bracket) > partner.indent) tooDeep ??= bracket;
  }
  const last = open.at(-1);
  return last && unclosed(tooShallow ?? last);
}
