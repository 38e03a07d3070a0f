// Turns a syntax tree into steps. A node that is not known here becomes an `unparsed` step, so none is skipped.
import type { Node } from "web-tree-sitter";
import { ambiguous, checkGaps, evaluates, nodeStart, type ParseContext, sequence, textOf } from "./parse-context.ts";
import type { ScriptStep, SimpleCommand, StepGrouping } from "./steps.ts";
import { arithmetic, embedded, wordSteps } from "./words.ts";

const GROUPINGS: Record<string, StepGrouping> = {
  program: "sequence",
  compound_statement: "sequence",
  do_group: "sequence",
  pipeline: "pipeline",
  subshell: "subshell",
  command_substitution: "subshell",
  process_substitution: "subshell",
  negated_command: "not",
  if_statement: "if",
  else_clause: "sequence",
  case_statement: "branch",
  case_item: "sequence",
  list: "or",
  while_statement: "loop",
  for_statement: "loop",
};
const SIMPLE = /^(command|declaration_command|unset_command|variable_assignments?|\w+_redirect)$/;
const OTHER_STATEMENTS = /^(redirected_statement|function_definition|test_command|c_style_for_statement|comment)$/;
/** The grammar attaches a redirect to all of `a && b`, but the shell applies it to `b` alone. */
const CHAINS = /^(list|pipeline|negated_command)$/;

const isStatement = ({ type }: Node): boolean => type in GROUPINGS || SIMPLE.test(type) || OTHER_STATEMENTS.test(type);

const UNCLOSED = "its here-document needs a plain first line, and one line that is the delimiter alone";

function assignment(node: Node, context: ParseContext, inCommand: boolean): ScriptStep[] {
  const [name, operator, value, extra] = node.children;
  if (!name || extra || (value && value.startIndex !== operator?.endIndex)) return [ambiguous(node.text)];
  const items = value?.type === "array" ? value.namedChildren : value ? [value] : [];
  const subscripts = [name, ...(value?.type === "array" ? items : [])].filter((part) =>
    /^\w*\[(?!\d+\])/.test(part.text),
  );
  const whole = operator?.type === "=" && value?.type !== "array" && name.type === "variable_name";
  return [
    { kind: "set", name: name.text.replace(/\[.*/s, ""), value: whole ? (value?.text ?? "") : undefined, inCommand },
    ...subscripts.map((part) => evaluates(part.text)),
    ...(value?.type === "array" ? checkGaps(value.children, context, false) : []),
    ...items.flatMap((item) => (item.type === "comment" ? context.statement(item) : wordSteps(item, context))),
  ];
}

/** What a redirect does to its first word, `target`. */
function redirectSteps(text: string, descriptor: string, operator: string, target: string): ScriptStep[] {
  // zsh reads `>! file` and `>&p` as operators, and `{name}>` assigns.
  if (!/^\d*$/.test(descriptor) || /^!/.test(target)) return [ambiguous(text)];
  if (operator.endsWith("-")) return [];
  // A file that is open for reading as descriptor 1 or 2 would be opened for writing by `> /dev/stdout`.
  if (operator.startsWith("<"))
    return [/^0*[12]$/.test(descriptor) ? evaluates(text) : { kind: "read", source: target }];
  if (operator !== ">&" || !/^(\d+-?|-)$/.test(target))
    return [{ kind: "write", target, appends: operator.endsWith(">>") }];
  return /^[12-]$/.test(target) ? [] : [evaluates(text)];
}

/** `rest` is the further arguments, which the grammar puts inside the redirect. */
function redirect(node: Node, context: ParseContext): { steps: ScriptStep[]; rest: Node[]; input?: string } {
  if (node.type === "heredoc_redirect")
    return { steps: [{ kind: "unparsed", text: node.text, why: UNCLOSED }], rest: [] };
  const { children } = node;
  const at = children.findIndex((child) => !child.isNamed);
  const operator = children[at]?.type ?? "";
  const rest = children.slice(at + 1);
  const target = operator.endsWith("&-") ? undefined : rest.shift();
  const steps = checkGaps(children, context, true);
  if (!target) return { steps, rest };
  // The grammar has split one word into two nodes.
  if (rest[0]?.startIndex === target.endIndex) steps.push(ambiguous(node.text));
  const text = textOf(target, context);
  steps.push(...wordSteps(target, context));
  if (operator === "<<<") return { steps, rest, input: text.replace(/^(["'])(.*)\1$/s, "$2") };
  if (target.type === "process_substitution") return { steps, rest };
  steps.push(...redirectSteps(node.text, at ? (children[0]?.text ?? "") : "", operator, text));
  const document = operator === "<" ? context.documents.get(text) : undefined;
  if (document) context.documents.delete(text);
  if (document?.expands) steps.push(sequence(embedded(document.body, context).steps));
  return { steps, rest, input: document?.body };
}

/** `parts` are in the order of the text. With a `body`, they are the redirects of that compound command. */
function command(parts: Node[], context: ParseContext, body?: ScriptStep): ScriptStep {
  const run: SimpleCommand = { kind: "run", words: [] };
  const before: ScriptStep[] = [];
  const hasProgram = parts.some(({ type }) => type !== "variable_assignment" && !type.endsWith("_redirect"));
  let wordEnd = -1;

  function add(part: Node): void {
    if (part.type.endsWith("_redirect")) {
      // A descriptor such as `{name}` has been taken for a word.
      if (wordEnd === part.startIndex && run.words.at(-1)?.endsWith("}")) before.push(ambiguous(part.text));
      const { steps, rest, input } = redirect(part, context);
      before.push(...steps);
      run.input = input ?? run.input;
      for (const inner of rest) add(inner);
      return;
    }
    const assigns = part.type === "variable_assignment";
    before.push(...(assigns ? assignment(part, context, hasProgram) : wordSteps(part, context)));
    const text = textOf(part, context);
    if (assigns && run.words.length === 0) {
      run.assignments = [...(run.assignments ?? []), text];
      return;
    }
    run.words.push(nodeStart(part, context) === wordEnd ? run.words.pop() + text : text);
    wordEnd = part.endIndex;
  }

  for (const part of parts) add(part);
  const own = run.words.length ? [body ? ambiguous(run.words.join(" ")) : run] : [];
  return sequence([...before, ...own, ...(body ? [body] : [])]);
}

/** In `[ … ]` the operators of the shell keep their meaning, which the grammar does not know. */
function testCommand(node: Node, context: ParseContext): ScriptStep {
  const double = node.firstChild?.type === "[[";
  const leavesOf = (part: Node): Node[] =>
    /^(binary|unary|parenthesized)_expression$/.test(part.type) ? part.children.flatMap(leavesOf) : [part];
  const leaves = node.children.flatMap(leavesOf);
  const words = leaves.map((leaf) => textOf(leaf, context));
  const steps = leaves.flatMap((leaf, index): ScriptStep[] => {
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
    return index && index < leaves.length - 1 && /^\]\]$/.test(text)
      ? [ambiguous(node.text)]
      : wordSteps(leaf, context);
  });
  const spaced = /^\[\[?\s.*\s\]\]?$/s.test(node.text);
  return sequence([
    ...(spaced ? checkGaps(leaves, context, !double) : [ambiguous(node.text)]),
    ...steps,
    { kind: "run", words },
  ]);
}

/** The steps of an `if` or `elif`: its condition, its body, and what follows. Each `elif` goes inside the one before. */
function conditional(children: Node[], stepsOf: (nodes: Node[]) => ScriptStep[]): ScriptStep {
  const then = children.findIndex(({ type }) => type === "then");
  const isClause = ({ type }: Node): boolean => type.endsWith("_clause");
  const condition = sequence(stepsOf(children.slice(0, then)));
  const body = sequence(stepsOf(children.slice(then).filter((child) => !isClause(child))));
  const [next, ...later] = children.filter(isClause);
  const otherwise =
    next?.type === "elif_clause" ? [conditional([...next.children, ...later], stepsOf)] : stepsOf(next ? [next] : []);
  return { kind: "if", steps: [condition, body, sequence(otherwise)] };
}

/** The grammar reads `a && b > f | c` as `(a && b > f) | c`. This moves the pipe to `b`, where the shell has it. */
function pipeline([first, ...later]: ScriptStep[]): ScriptStep {
  const list = first?.kind === "sequence" && first.steps.length === 1 ? first.steps[0] : first;
  if (list?.kind === "pipeline") return { kind: "pipeline", steps: [...list.steps, ...later] };
  if (list?.kind !== "and" && list?.kind !== "or") return { kind: "pipeline", steps: first ? [first, ...later] : [] };
  return { kind: list.kind, steps: [...list.steps.slice(0, -1), pipeline([...list.steps.slice(-1), ...later])] };
}

function group(node: Node, kind: StepGrouping, context: ParseContext, redirects: Node[]): ScriptStep {
  const { children } = node;
  const whole: [number, number] | undefined = node.type === "program" ? [0, context.source.length] : undefined;
  const clauses = children.filter(({ type }) => type === "elif_clause");
  const skipped = [node, ...clauses].flatMap((part) => checkGaps(part.children, context, false, whole));
  const stepsOf = (nodes: Node[]): ScriptStep[] =>
    nodes.flatMap((child, index): ScriptStep[] => {
      if (!child.isNamed) return child.type === "``" ? [ambiguous(node.text)] : [];
      if (child.type === "variable_name") return [{ kind: "set", name: child.text }];
      if (!isStatement(child) || child.type.endsWith("_substitution")) return wordSteps(child, context);
      const step = statement(child, context, index === nodes.length - 1 ? redirects : []);
      return [nodes[index + 1]?.type === "&" ? { kind: "subshell", steps: [step], isJob: true } : step];
    });
  if (kind === "if") return sequence([...skipped, conditional(children, stepsOf)]);
  const steps = [...skipped, ...stepsOf(children)];
  if (kind === "pipeline") return pipeline(steps);
  if (kind === "or" && children.some(({ type }) => type === "&&")) return { kind: "and", steps };
  if (children[0]?.type !== "for" || children[2]?.type !== "in") return { kind, steps };
  const words = node.childrenForFieldName("value").map((word) => textOf(word, context));
  return { kind: "loop", steps, each: { name: children[1]?.text ?? "", words } };
}

/** `redirects` follow the statement in the text, and belong to its last command. */
export function statement(node: Node, context: ParseContext, redirects: Node[] = []): ScriptStep {
  const { type, children } = node;
  if (type === "redirected_statement") {
    const [body, ...own] = children;
    const inner = body && !body.type.endsWith("_redirect");
    const step = inner
      ? statement(body, context, [...own, ...redirects])
      : command([...children, ...redirects], context);
    return sequence([...checkGaps(children, context, true), step]);
  }
  if (SIMPLE.test(type)) {
    const parts = /^variable_assignment$|_redirect$/.test(type) ? [node] : children;
    return sequence([...checkGaps(parts, context, true), command([...parts, ...redirects], context)]);
  }
  if (redirects.length && !CHAINS.test(type)) return command(redirects, context, statement(node, context));
  if (type === "comment") {
    const apart = /(?:^|[\n;&|(]|(?:^|[^\\])[ \t])$/.test(
      context.source.slice(Math.max(0, node.startIndex - 2), node.startIndex),
    );
    return apart ? sequence([]) : ambiguous(node.text);
  }
  if (type === "test_command") return testCommand(node, context);
  if (children[0]?.type === "((") return sequence(arithmetic(node.text));
  if (type === "c_style_for_statement") {
    const body = children.at(-1) as Node;
    const head = context.source.slice(node.startIndex, body.startIndex);
    return { kind: "loop", steps: [evaluates(head), statement(body, context)] };
  }
  if (type === "function_definition") {
    const [name, body, ...own] = node.namedChildren;
    if (!name || !body) return ambiguous(node.text);
    const steps = [...checkGaps(children, context, false), ...wordSteps(name, context), statement(body, context, own)];
    return { kind: "function", name: name.text, steps };
  }
  const kind = GROUPINGS[type];
  return kind ? group(node, kind, context, redirects) : ambiguous(node.text);
}
