// Reads a simple command: its assignments, words and redirects.
import type { Node } from "web-tree-sitter";
import { evaluates, gaps, misread, type Reading, sequence, startOf, textOf } from "./reading.ts";
import type { Run, Step } from "./steps.ts";
import { embedded, wordSteps } from "./words.ts";

const UNCLOSED = "its here-document needs a plain first line, and one line that is the delimiter alone";

function assignment(node: Node, reading: Reading): Step[] {
  const [name, operator, value, extra] = node.children;
  if (!name || extra || (value && value.startIndex !== operator?.endIndex)) return [misread(node.text)];
  const items = value?.type === "array" ? value.namedChildren : value ? [value] : [];
  const subscripts = [name, ...(value?.type === "array" ? items : [])].filter((part) =>
    /^\w*\[(?!\d+\])/.test(part.text),
  );
  return [
    { kind: "set", name: name.text.replace(/\[.*/s, "") },
    ...subscripts.map((part) => evaluates(part.text)),
    ...(value?.type === "array" ? gaps(value.children, reading, false) : []),
    ...items.flatMap((item) => (item.type === "comment" ? reading.statement(item) : wordSteps(item, reading))),
  ];
}

/** What a redirect does to its first word, `target`. */
function redirectSteps(text: string, descriptor: string, operator: string, target: string): Step[] {
  // zsh reads `>! file` and `>&p` as operators, and `{name}>` assigns.
  if (!/^\d*$/.test(descriptor) || /^!/.test(target)) return [misread(text)];
  if (operator.endsWith("-")) return [];
  // A file that is open for reading as descriptor 1 or 2 would be opened for writing by `> /dev/stdout`.
  if (operator.startsWith("<")) return /^0*[12]$/.test(descriptor) ? [evaluates(text)] : [];
  if (operator !== ">&" || !/^(\d+-?|-)$/.test(target)) return [{ kind: "write", target }];
  return /^[12-]$/.test(target) ? [] : [evaluates(text)];
}

/** `rest` is the further arguments, which the grammar puts inside the redirect. */
function redirect(node: Node, reading: Reading): { steps: Step[]; rest: Node[]; input?: string } {
  if (node.type === "heredoc_redirect")
    return { steps: [{ kind: "unparsed", text: node.text, why: UNCLOSED }], rest: [] };
  const { children } = node;
  const at = children.findIndex((child) => !child.isNamed);
  const operator = children[at]?.type ?? "";
  const rest = children.slice(at + 1);
  const target = operator.endsWith("&-") ? undefined : rest.shift();
  const steps = gaps(children, reading, true);
  if (!target) return { steps, rest };
  // The target has been cut in two.
  if (rest[0]?.startIndex === target.endIndex) steps.push(misread(node.text));
  const text = textOf(target, reading);
  steps.push(...wordSteps(target, reading));
  if (operator === "<<<") return { steps, rest, input: text.replace(/^(["'])(.*)\1$/s, "$2") };
  if (target.type === "process_substitution") return { steps, rest };
  steps.push(...redirectSteps(node.text, at ? (children[0]?.text ?? "") : "", operator, text));
  const document = operator === "<" ? reading.documents.get(text) : undefined;
  if (document) reading.documents.delete(text);
  if (document?.expands) steps.push(sequence(embedded(document.body, reading).steps));
  return { steps, rest, input: document?.body };
}

/** `parts` are in the order of the text. With a `body`, they are the redirects of that compound command. */
export function command(parts: Node[], reading: Reading, body?: Step): Step {
  const run: Run = { kind: "run", words: [] };
  const before: Step[] = [];
  let wordEnd = -1;

  function add(part: Node): void {
    if (part.type.endsWith("_redirect")) {
      // A descriptor such as `{name}` has been taken for a word.
      if (wordEnd === part.startIndex && run.words.at(-1)?.endsWith("}")) before.push(misread(part.text));
      const { steps, rest, input } = redirect(part, reading);
      before.push(...steps);
      run.input = input ?? run.input;
      for (const inner of rest) add(inner);
      return;
    }
    const assigns = part.type === "variable_assignment";
    before.push(...(assigns ? assignment(part, reading) : wordSteps(part, reading)));
    if (assigns && run.words.length === 0) return;
    const text = textOf(part, reading);
    run.words.push(startOf(part, reading) === wordEnd ? run.words.pop() + text : text);
    wordEnd = part.endIndex;
  }

  for (const part of parts) add(part);
  const own = run.words.length ? [body ? misread(run.words.join(" ")) : run] : [];
  return sequence([...before, ...own, ...(body ? [body] : [])]);
}
