// Turns a syntax tree into steps. Whatever is not known here is reported, never passed over.
import type { Node } from "web-tree-sitter";
import { command } from "./commands.ts";
import { evaluates, gaps, misread, type Reading, sequence, textOf } from "./reading.ts";
import type { Grouping, Step } from "./steps.ts";
import { arithmetic, wordSteps } from "./words.ts";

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
      return arithmetic(`(${operands.join(",")})`).length ? [evaluates(node.text)] : [];
    }
    if (
      double &&
      (/^(&&|\|\||[<>()])$/.test(text) ||
        (leaf.type === "regex" && /^[^\s`'";&<>]*$/.test(text) && !/\$[({[]|=\(/.test(text)))
    )
      return [];
    return index && index < leaves.length - 1 && /^\]\]$/.test(text) ? [misread(node.text)] : wordSteps(leaf, reading);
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
    if (!isStatement(child) || child.type.endsWith("_substitution")) return wordSteps(child, reading);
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
      : command([...children, ...redirects], reading);
    return sequence([...gaps(children, reading, true), step]);
  }
  if (SIMPLE.test(type)) {
    const parts = /^variable_assignment$|_redirect$/.test(type) ? [node] : children;
    return sequence([...gaps(parts, reading, true), command([...parts, ...redirects], reading)]);
  }
  if (redirects.length && !CHAINS.test(type)) return command(redirects, reading, statement(node, reading));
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
    return { kind: "loop", steps: [evaluates(head), statement(body, reading)] };
  }
  if (type === "function_definition") {
    const [name, body, ...own] = node.namedChildren;
    if (!name || !body) return misread(node.text);
    const steps = [...gaps(children, reading, false), ...wordSteps(name, reading), statement(body, reading, own)];
    return { kind: "function", name: name.text, steps };
  }
  const kind = GROUPINGS[type];
  return kind ? group(node, kind, reading, redirects) : misread(node.text);
}
