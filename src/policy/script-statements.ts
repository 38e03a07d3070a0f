// Turns a syntax tree into steps. Whatever is not known here is reported, never passed over.
import type { Node } from "web-tree-sitter";
import { hereDocument, redirectSteps } from "./script-redirects.ts";
import { arithmetic, misread, type Reading, startOf, textOf, wordSteps } from "./script-words.ts";
import type { Grouping, Run, Step } from "./steps.ts";

const GROUPINGS: Record<string, Grouping> = {
  program: "sequence",
  compound_statement: "sequence",
  do_group: "sequence",
  pipeline: "pipeline",
  subshell: "subshell",
  command_substitution: "subshell",
  process_substitution: "subshell",
  negated_command: "branch",
  if_statement: "branch",
  elif_clause: "branch",
  else_clause: "branch",
  case_statement: "branch",
  case_item: "branch",
  list: "branch",
  while_statement: "loop",
  for_statement: "loop",
};
const SIMPLE = /^(command|declaration_command|unset_command|variable_assignments?|\w+_redirect)$/;
const OTHER_STATEMENTS = /^(redirected_statement|function_definition|test_command|c_style_for_statement|comment)$/;
/** The grammar hangs a redirect on all of `a && b`, where the shell gives it to `b`. */
const CHAINS = /^(list|pipeline|negated_command)$/;

const isStatement = ({ type }: Node): boolean => type in GROUPINGS || SIMPLE.test(type) || OTHER_STATEMENTS.test(type);
const sequence = (steps: Step[]): Step => ({ kind: "sequence", steps });
const inWord = (node: Node, reading: Reading): Step[] => wordSteps(node, reading, (inner) => statement(inner, reading));

/** Only blanks may lie between the parts of a node. In a simple command, a line end there is a missed end. */
function gaps(parts: Node[], reading: Reading, oneLine: boolean, [from, to] = [parts[0]?.endIndex, 0]): Step[] {
  // A comment ends its line, so a missed end lies before it.
  const comment = oneLine ? parts.findIndex((part) => part.type === "comment") : -1;
  if (comment > 0) {
    const known = reading.missedEnds.length;
    const steps = gaps(parts.slice(0, comment), reading, true);
    if (reading.missedEnds.length === known) reading.missedEnds.push(parts[comment - 1]?.endIndex ?? 0);
    return steps;
  }
  const edges = [...parts.map((part) => [startOf(part, reading), part.endIndex]), [to, to]];
  let at = from ?? 0;
  for (const [start = 0, end = 0] of edges) {
    const gap = reading.source.slice(at, Math.max(at, start));
    const blanks = gap.replaceAll("\\\n", "");
    if (/[^ \t\n]/.test(blanks) || (gap && !blanks)) {
      const text = reading.source.slice(Math.max(0, at - 30), start + 30);
      return [gap.includes("\r") ? { kind: "unparsed", text, why: "it has Windows line ends" } : misread(text)];
    }
    if (oneLine && blanks.includes("\n")) {
      reading.missedEnds.push(at);
      break;
    }
    at = Math.max(at, end);
  }
  return [];
}

function assignment(node: Node, reading: Reading): Step[] {
  const [name, operator, value, extra] = node.children;
  if (!name || extra || (value && value.startIndex !== operator?.endIndex)) return [misread(node.text)];
  const items = value?.type === "array" ? value.namedChildren : value ? [value] : [];
  const subscripts = [name, ...(value?.type === "array" ? items : [])].filter((part) =>
    /^\w*\[(?!\d+\])/.test(part.text),
  );
  return [
    { kind: "set", name: name.text.replace(/\[.*/s, "") },
    ...subscripts.map((part): Step => ({ kind: "evaluates", text: part.text })),
    ...(value?.type === "array" ? gaps(value.children, reading, false) : []),
    ...items.flatMap((item) => (item.type === "comment" ? statement(item, reading) : inWord(item, reading))),
  ];
}

/** A simple command, or with no words a list of assignments and redirects. `parts` are in the order of the text. */
function simpleCommand(parts: Node[], reading: Reading): { before: Step[]; run: Run; after: Step[] } {
  const run: Run = { kind: "run", words: [] };
  const before: Step[] = [];
  const after: Step[] = [];
  let wordEnd = -1;

  function word(part: Node): void {
    const text = textOf(part, reading);
    run.words.push(startOf(part, reading) === wordEnd ? run.words.pop() + text : text);
    wordEnd = part.endIndex;
  }

  function redirect(node: Node): void {
    const children = node.children.filter((child) => !/^heredoc_(body|end)$/.test(child.type));
    const at = children.findIndex((child) => !child.isNamed);
    const operator = children[at]?.type ?? "";
    const rest = children.slice(at + 1);
    const target = operator.endsWith("&-") ? undefined : rest.shift();
    before.push(...gaps(children, reading, true));
    // Either the descriptor or the target has been cut in two.
    const next = rest[0]?.isNamed && !isStatement(rest[0]) ? rest[0] : undefined;
    if (
      next?.startIndex === (target?.endIndex ?? -1) ||
      (wordEnd === node.startIndex && /\}$/.test(`${run.words.at(-1)}`))
    ) {
      before.push(misread(node.text));
    }
    if (node.type === "heredoc_redirect") {
      const { steps, body } = hereDocument(node, reading);
      before.push(...steps);
      run.input = body;
    } else if (target) {
      const text = textOf(target, reading);
      before.push(...inWord(target, reading));
      if (operator === "<<<") run.input = text.replace(/^(["'])(.*)\1$/s, "$2");
      else if (target.type !== "process_substitution") {
        before.push(...redirectSteps(node.text, at ? (children[0]?.text ?? "") : "", operator, text));
      }
    }
    // The grammar puts the rest of the line inside the redirect: more arguments, redirects, and `| b` or `&& b`.
    for (const part of rest) if (part.type !== "&&" && part.type !== "||") add(part);
  }

  function add(part: Node): void {
    if (part.type.endsWith("_redirect")) redirect(part);
    else if (part.type === "variable_assignment") {
      before.push(...assignment(part, reading));
      if (run.words.length) word(part);
    } else if (isStatement(part) && !part.type.endsWith("_substitution")) {
      after.push(part.type === "subshell" && parts.includes(part) ? misread(part.text) : statement(part, reading));
    } else {
      before.push(...inWord(part, reading));
      word(part);
    }
  }

  for (const part of parts) add(part);
  return { before, run, after };
}

/** `body` with `redirects` applied. With no body, the parts are the whole of a simple command. */
function withParts(parts: Node[], reading: Reading, body?: Step): Step {
  const { before, run, after } = simpleCommand(parts, reading);
  const own = run.words.length ? [body ? misread(run.words.join(" ")) : run] : [];
  const first = sequence([...before, ...own, ...(body ? [body] : [])]);
  // How the rest of a here-document's line binds is lost in the tree, so no order is assumed.
  return after.length ? { kind: "loop", steps: [{ kind: "pipeline", steps: [first, ...after] }] } : first;
}

/** In `[ … ]` the operators of the shell keep their meaning, which the grammar does not know. */
function test(node: Node, reading: Reading): Step {
  const double = node.firstChild?.type === "[[";
  const leavesOf = (part: Node): Node[] =>
    /^(binary|unary|parenthesized)_expression$/.test(part.type) ? part.children.flatMap(leavesOf) : [part];
  const leaves = node.children.flatMap(leavesOf);
  const words = leaves.map((leaf) => textOf(leaf, reading));
  const steps = leaves.flatMap((leaf, index): Step[] => {
    const text = words[index] as string;
    if (double && /^-(eq|ne|lt|le|gt|ge)$/.test(text)) {
      const operands = [words[index - 1], words[index + 1]].map((side) => side?.replaceAll('"', ""));
      return arithmetic(`(${operands.join(",")})`).length ? [{ kind: "evaluates", text: node.text }] : [];
    }
    if (
      double &&
      (/^(&&|\|\||[<>()])$/.test(text) ||
        (leaf.type === "regex" && /^[^\s`'";&<>]*$/.test(text) && !/\$[({[]|=\(/.test(text)))
    )
      return [];
    return index && index < leaves.length - 1 && /^\]\]$/.test(text) ? [misread(node.text)] : inWord(leaf, reading);
  });
  const spaced = /^\[\[?\s.*\s\]\]?$/s.test(node.text);
  return sequence([
    ...(spaced ? gaps(leaves, reading, !double) : [misread(node.text)]),
    ...steps,
    { kind: "run", words },
  ]);
}

function group(node: Node, kind: Grouping, reading: Reading, redirects: Node[]): Step {
  const { children } = node;
  const whole: [number, number] | undefined = node.type === "program" ? [0, reading.source.length] : undefined;
  const steps = children.flatMap((child, index): Step[] => {
    if (!child.isNamed) return child.type === "``" ? [misread(node.text)] : [];
    if (child.type === "variable_name") return [{ kind: "set", name: child.text }];
    if (!isStatement(child) || child.type.endsWith("_substitution")) return inWord(child, reading);
    const step = statement(child, reading, index === children.length - 1 ? redirects : []);
    return [children[index + 1]?.type === "&" ? { kind: "subshell", steps: [step] } : step];
  });
  const and = node.type === "list" && children.some((child) => child.type === "&&");
  return { kind: and ? "and" : kind, steps: [...gaps(children, reading, false, whole), ...steps] };
}

/** `redirects` follow the statement in the text, and belong to its last command. */
export function statement(node: Node, reading: Reading, redirects: Node[] = []): Step {
  const { type, children } = node;
  if (type === "redirected_statement") {
    const [body, ...own] = children;
    const inner = body && !body.type.endsWith("_redirect");
    const step = inner
      ? statement(body, reading, [...own, ...redirects])
      : withParts([...children, ...redirects], reading);
    return sequence([...gaps(children, reading, true), step]);
  }
  if (SIMPLE.test(type)) {
    const parts = /^variable_assignment$|_redirect$/.test(type) ? [node] : children;
    return sequence([...gaps(parts, reading, true), withParts([...parts, ...redirects], reading)]);
  }
  if (redirects.length && !CHAINS.test(type)) return withParts(redirects, reading, statement(node, reading));
  if (type === "comment") {
    const apart = /(?:^|[\n;&|(]|(?:^|[^\\])[ \t])$/.test(
      reading.source.slice(Math.max(0, node.startIndex - 2), node.startIndex),
    );
    return apart ? sequence([]) : misread(node.text);
  }
  if (type === "test_command") return test(node, reading);
  if (children[0]?.type === "((") return sequence(arithmetic(node.text));
  if (type === "c_style_for_statement") {
    const body = children.at(-1) as Node;
    const head = reading.source.slice(node.startIndex, body.startIndex);
    return { kind: "loop", steps: [{ kind: "evaluates", text: head }, statement(body, reading)] };
  }
  if (type === "function_definition") {
    const [name, body, ...own] = node.namedChildren;
    if (!name || !body) return misread(node.text);
    const steps = [...gaps(children, reading, false), ...inWord(name, reading), statement(body, reading, own)];
    return { kind: "function", name: name.text, steps };
  }
  const kind = GROUPINGS[type];
  return kind ? group(node, kind, reading, redirects) : misread(node.text);
}
