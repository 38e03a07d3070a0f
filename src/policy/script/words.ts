// Finds what runs inside a word. The grammar passes over some substitutions as plain text, so no leaf is taken on
// trust: each is matched against what the shell, too, would take as inert.
import type { Node } from "web-tree-sitter";
import { evaluates, misread, type Reading, startOf, textOf } from "./reading.ts";
import { allSteps, type Step } from "./steps.ts";

const ESCAPES = /\\./gs;
/** What opens a substitution or an expansion, zsh's `$~x` and `$x[i]` included. */
const OPENER = /\\.|`|\$[({[]|\$[~=^+#]*\w+\[(?!\d+\])|\$[=^]*~/gs;
const PARAMETER = /^\$\{#?(?:\w+(?:\[(?:[@*]|-?\d+)\])?|[@*#?$!-])(?:(?:: ?-?\d+){1,2}|(?::?[-+?]|[#%/^,])(.*))?\}$/s;
const MOST_CLOSERS_TRIED = 12;

/** A name in arithmetic is evaluated in turn, and a subscript in its value can hold a command. */
export function arithmetic(text: string): Step[] {
  return /^\$?[([][\d\s+*/%()<>=!&|^~?:,;-]*[)\]]$/.test(text.replace(/\$[?#$]/g, "0")) ? [] : [evaluates(text)];
}

function parameter(text: string, reading: Reading): Step[] {
  const match = PARAMETER.exec(text);
  const { steps, rest } = embedded(match ? (match[1] ?? "") : text.slice(2, -1), reading);
  // With these in it, the shell may end it at another brace than the grammar did.
  const doubtful = /['{}]/.test(rest) || rest.split('"').length % 2 === 0;
  if (doubtful) return [misread(text)];
  return match && !rest.includes("(") ? steps : [evaluates(text), ...steps];
}

/** The substitution or expansion at the start of `text`: up to the first closer with which it parses. */
function firstEmbedded(text: string, reading: Reading): { length: number; steps: Step[] } | undefined {
  const closer = { "(": ")", "{": "}", "[": "]" }[text[1] as string];
  if (text[0] === "`") {
    const length = text.indexOf("`", 1) + 1;
    return length ? { length, steps: backticks(text.slice(0, length), reading) } : undefined;
  }
  if (!closer) return { length: 1, steps: [evaluates(text.slice(0, 40))] };
  const simple = /^\$\{\w+\}/.exec(text);
  if (simple) return { length: simple[0].length, steps: [] };
  for (let [length, tries] = [text.indexOf(closer) + 1, 0]; length && tries < MOST_CLOSERS_TRIED; tries++) {
    // As the value of an assignment, so that the word is not itself a command.
    const step = reading.parse(`x=${text.slice(0, length)}`);
    if (![...allSteps(step)].some(({ kind }) => kind === "unparsed")) return { length, steps: [step] };
    length = text.indexOf(closer, length) + 1;
  }
  return undefined;
}

/** The steps in text where only `$` and backticks are special, and the text without them. */
export function embedded(text: string, reading: Reading): { steps: Step[]; rest: string } {
  const opener = new RegExp(OPENER);
  const steps: Step[] = [];
  let [rest, at] = ["", 0];
  for (let hit = opener.exec(text); hit; hit = opener.exec(text)) {
    const from = text.slice(hit.index);
    const found = hit[0].startsWith("\\") ? { length: 2, steps: [] } : firstEmbedded(from, reading);
    if (!found) return { steps: [...steps, misread(from)], rest };
    steps.push(...found.steps);
    rest += text.slice(at, hit.index);
    at = opener.lastIndex = hit.index + found.length;
  }
  return { steps, rest: rest + text.slice(at) };
}

/** The grammar makes one substitution of two that stand side by side, so the text is split here. */
function backticks(text: string, reading: Reading): Step[] {
  const parts = text.split("`");
  const between = parts.filter((_, index) => index % 2 === 0);
  if (/\\[`$\\"\n]/.test(text) || parts.length % 2 === 0 || between.some((part) => /[^ \t]/.test(part))) {
    return [{ kind: "unparsed", text, why: "backticks with escapes are read twice, which $(…) is not" }];
  }
  return parts.filter((_, index) => index % 2).map((part) => ({ kind: "subshell", steps: [reading.parse(part)] }));
}

/** Substitutions are read by the grammar; all that lies between them must be inert. */
function doubleQuoted(node: Node, reading: Reading): Step[] {
  const steps: Step[] = [];
  let [plain, at] = ["", node.startIndex + 1];
  for (const child of node.namedChildren) {
    if (child.type === "string_content" || child.type === "simple_expansion") continue;
    plain += `${reading.source.slice(at, startOf(child, reading))}_ `;
    at = child.endIndex;
    steps.push(...wordSteps(child, reading));
  }
  plain += reading.source.slice(at, node.endIndex - 1);
  const { steps: missed, rest } = embedded(plain, reading);
  const closed = /^"/.test(node.text) && !/["\\]/.test(rest) && !plain.includes("\\_ ");
  return closed ? [...steps, ...missed] : [misread(node.text)];
}

function joined(node: Node, reading: Reading): Step[] {
  const { children } = node;
  const apart = children.some((child, index) => index && startOf(child, reading) !== children[index - 1]?.endIndex);
  return apart ? [misread(node.text)] : children.flatMap((child) => wordSteps(child, reading));
}

/** The steps that expanding one word takes. */
export function wordSteps(node: Node, reading: Reading): Step[] {
  const text = textOf(node, reading);
  const inertIf = (inert: boolean): Step[] => (inert ? [] : [misread(text)]);
  switch (node.type) {
    case "command_name":
    case "concatenation":
    case "translated_string":
      return joined(node, reading);
    case "string":
      return doubleQuoted(node, reading);
    case "raw_string":
      // After `$`, a backslash can escape the closing quote.
      return inertIf(/^'[^']*'$/.test(text) && reading.source[node.startIndex - 1] !== "$");
    case "ansi_c_string":
      return inertIf(/^\$'[^'\\]*'$/.test(text.replace(ESCAPES, "")));
    case "expansion":
      return parameter(text, reading);
    case "arithmetic_expansion":
      return arithmetic(text);
    case "command_substitution":
    case "process_substitution":
      if (text.startsWith("$((")) return arithmetic(text);
      return text.endsWith("`") ? backticks(text.replace(/^\$/, ""), reading) : [reading.statement(node)];
    case "simple_expansion":
    case "$": {
      const after = reading.source.slice(node.endIndex, node.endIndex + 12);
      if (text === "$" ? /^[~=^+({[]/.test(after) : /^\w*\[(?!\d+\])/.test(after)) return [evaluates(text + after)];
      return inertIf(/^\$(?:\w+|[@*#?$!-])?$/.test(text));
    }
    default: {
      const comment = text.startsWith("#") && /^[\s;&|()]?$/.test(reading.source[startOf(node, reading) - 1] ?? "");
      return inertIf(!comment && !/[ \t\n;&|<>()`'"\\]|\$[^\w/]/.test(text.replace(/\\[^\n]/g, "_")));
    }
  }
}
