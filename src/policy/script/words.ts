// Finds the commands that run inside a word. The grammar reads some substitutions as plain text, so each leaf of the
// tree is checked against a pattern for text in which the shell runs nothing.
import type { Node } from "web-tree-sitter";
import { ambiguous, evaluates, nodeStart, type ParseContext, textOf } from "./parse-context.ts";
import { allSteps, type ScriptStep } from "./steps.ts";

const ESCAPES = /\\./gs;
/** What opens a substitution or an expansion, zsh's `$~x` and `$x[i]` included. */
const OPENER = /\\.|`|\$[({[]|\$[~=^+#]*\w+\[(?!\d+\])|\$[=^]*~/gs;
const PARAMETER = /^\$\{#?(?:\w+(?:\[(?:[@*]|-?\d+)\])?|[@*#?$!-])(?:(?:: ?-?\d+){1,2}|(?::?[-+?]|[#%/^,])(.*))?\}$/s;
const MAX_CLOSERS_TRIED = 12;

/** Only arithmetic on numbers is safe. The shell evaluates a variable's value too, and a subscript there can run a command. */
export function arithmetic(text: string): ScriptStep[] {
  return /^\$?[([][\d\s+*/%()<>=!&|^~?:,;-]*[)\]]$/.test(text.replace(/\$[?#$]/g, "0")) ? [] : [evaluates(text)];
}

function parameter(text: string, context: ParseContext): ScriptStep[] {
  const match = PARAMETER.exec(text);
  const { steps, rest } = embedded(match ? (match[1] ?? "") : text.slice(2, -1), context);
  // With quotes or braces inside, the shell may end the expansion at another brace than the grammar did.
  const doubtful = /['{}]/.test(rest) || rest.split('"').length % 2 === 0;
  if (doubtful) return [ambiguous(text)];
  return match && !rest.includes("(") ? steps : [evaluates(text), ...steps];
}

/** The substitution or expansion at the start of `text`: up to the first closer with which it parses. */
function firstEmbedded(text: string, context: ParseContext): { length: number; steps: ScriptStep[] } | undefined {
  const closer = { "(": ")", "{": "}", "[": "]" }[text[1] as string];
  if (text[0] === "`") {
    const length = text.indexOf("`", 1) + 1;
    return length ? { length, steps: backticks(text.slice(0, length), context) } : undefined;
  }
  if (!closer) return { length: 1, steps: [evaluates(text.slice(0, 40))] };
  const simple = /^\$\{\w+\}/.exec(text);
  if (simple) return { length: simple[0].length, steps: [] };
  for (let [length, tries] = [text.indexOf(closer) + 1, 0]; length && tries < MAX_CLOSERS_TRIED; tries++) {
    // It is parsed as the value of an assignment, so that the word is not itself a command.
    const step = context.parse(`x=${text.slice(0, length)}`);
    if (![...allSteps(step)].some(({ kind }) => kind === "unparsed")) return { length, steps: [step] };
    length = text.indexOf(closer, length) + 1;
  }
  return undefined;
}

/** The steps in text where only `$` and backticks are special, and the text without them. */
export function embedded(text: string, context: ParseContext): { steps: ScriptStep[]; rest: string } {
  const opener = new RegExp(OPENER);
  const steps: ScriptStep[] = [];
  let [rest, at] = ["", 0];
  for (let hit = opener.exec(text); hit; hit = opener.exec(text)) {
    const from = text.slice(hit.index);
    const found = hit[0].startsWith("\\") ? { length: 2, steps: [] } : firstEmbedded(from, context);
    if (!found) return { steps: [...steps, ambiguous(from)], rest };
    steps.push(...found.steps);
    rest += text.slice(at, hit.index);
    at = opener.lastIndex = hit.index + found.length;
  }
  return { steps, rest: rest + text.slice(at) };
}

/** The grammar makes one substitution of two that stand side by side, so the text is split here. */
function backticks(text: string, context: ParseContext): ScriptStep[] {
  const parts = text.split("`");
  const between = parts.filter((_, index) => index % 2 === 0);
  if (/\\[`$\\"\n]/.test(text) || parts.length % 2 === 0 || between.some((part) => /[^ \t]/.test(part))) {
    return [{ kind: "unparsed", text, why: "backticks with escapes are read twice, which $(…) is not" }];
  }
  return parts.filter((_, index) => index % 2).map((part) => ({ kind: "subshell", steps: [context.parse(part)] }));
}

/** Substitutions are read by the grammar; the text between them is searched for any that it missed. */
function doubleQuoted(node: Node, context: ParseContext): ScriptStep[] {
  const steps: ScriptStep[] = [];
  let [plain, at] = ["", node.startIndex + 1];
  for (const child of node.namedChildren) {
    if (child.type === "string_content" || child.type === "simple_expansion") continue;
    plain += `${context.source.slice(at, nodeStart(child, context))}_ `;
    at = child.endIndex;
    steps.push(...wordSteps(child, context));
  }
  plain += context.source.slice(at, node.endIndex - 1);
  const { steps: missed, rest } = embedded(plain, context);
  const closed = /^"/.test(node.text) && !/["\\]/.test(rest) && !plain.includes("\\_ ");
  return closed ? [...steps, ...missed] : [ambiguous(node.text)];
}

function joined(node: Node, context: ParseContext): ScriptStep[] {
  const { children } = node;
  const apart = children.some((child, index) => index && nodeStart(child, context) !== children[index - 1]?.endIndex);
  return apart ? [ambiguous(node.text)] : children.flatMap((child) => wordSteps(child, context));
}

/** The steps that expanding one word takes. */
export function wordSteps(node: Node, context: ParseContext): ScriptStep[] {
  const text = textOf(node, context);
  const plainIf = (plain: boolean): ScriptStep[] => (plain ? [] : [ambiguous(text)]);
  switch (node.type) {
    case "command_name":
    case "concatenation":
    case "translated_string":
      return joined(node, context);
    case "string":
      return doubleQuoted(node, context);
    case "raw_string":
      // After `$`, a backslash can escape the closing quote.
      return plainIf(/^'[^']*'$/.test(text) && context.source[node.startIndex - 1] !== "$");
    case "ansi_c_string":
      return plainIf(/^\$'[^'\\]*'$/.test(text.replace(ESCAPES, "")));
    case "expansion":
      return parameter(text, context);
    case "arithmetic_expansion":
      return arithmetic(text);
    case "command_substitution":
    case "process_substitution":
      if (text.startsWith("$((")) return arithmetic(text);
      return text.endsWith("`") ? backticks(text.replace(/^\$/, ""), context) : [context.statement(node)];
    case "simple_expansion":
    case "$": {
      const after = context.source.slice(node.endIndex, node.endIndex + 12);
      if (text === "$" ? /^[~=^+({[]/.test(after) : /^\w*\[(?!\d+\])/.test(after)) return [evaluates(text + after)];
      return plainIf(/^\$(?:\w+|[@*#?$!-])?$/.test(text));
    }
    default: {
      const comment = text.startsWith("#") && /^[\s;&|()]?$/.test(context.source[nodeStart(node, context) - 1] ?? "");
      return plainIf(!comment && !/[ \t\n;&|<>()`'"\\]|\$[^\w/]/.test(text.replace(/\\[^\n]/g, "_")));
    }
  }
}
