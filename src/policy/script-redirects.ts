// Reads redirects and here-documents.
import type { Node } from "web-tree-sitter";
import { embedded, misread, type Reading, textOf } from "./script-words.ts";
import type { Step } from "./steps.ts";

/** What a redirect does to its first word, `target`. */
export function redirectSteps(text: string, descriptor: string, operator: string, target: string): Step[] {
  // zsh reads `>! file` and `>&p` as operators, and `{name}>` assigns.
  if (!/^\d*$/.test(descriptor) || /^!/.test(target)) return [misread(text)];
  if (operator.endsWith("-")) return [];
  // A file that is open for reading as descriptor 1 or 2 would be opened for writing by `> /dev/stdout`.
  if (operator.startsWith("<")) return /^0*[12]$/.test(descriptor) ? [{ kind: "evaluates", text }] : [];
  if (operator !== ">&" || !/^(\d+-?|-)$/.test(target)) return [{ kind: "write", target }];
  return /^[12-]$/.test(target) ? [] : [{ kind: "evaluates", text }];
}

/** The body is found by the shell's rules, and the grammar must agree with them on where it ends. */
export function hereDocument(node: Node, reading: Reading): { steps: Step[]; body: string } {
  const { source } = reading;
  const { children } = node;
  const start = children.find((child) => child.type === "heredoc_start");
  const word = start ? textOf(start, reading) : "";
  const [, single, double, bare] = /^(?:'([^'\n]+)'|"([^"\\$`\n]+)"|\\?([\w.-]+))$/.exec(word) ?? [];
  const delimiter = single ?? double ?? bare;
  const expands = word === bare;
  const lineEnd = source.indexOf("\n", start?.endIndex);
  const lines = source.slice(lineEnd + 1, node.endIndex).split("\n");
  const stripsTabs = children.some((child) => child.type === "<<-");
  const unindented = (line: string): string => (stripsTabs ? line.replace(/^\t+/, "") : line);
  const last = unindented(lines.pop() ?? "");
  const written = lines.map((line) => `${line}\n`).join("");
  const body = expands ? written.replace(/\\./gs, (pair) => (pair === "\\\n" ? "" : pair)) : written;
  // Inside `$(…)`, bash also ends the body at a line that starts with the delimiter and holds a `)`.
  const ends = (line: string): boolean => line === delimiter || (line.startsWith(`${delimiter}`) && line.includes(")"));
  const agreed =
    lineEnd >= 0 &&
    last === delimiter &&
    /^(\n|$)/.test(source.slice(node.endIndex, node.endIndex + 1)) &&
    /(^|\n)$/.test(body.slice(-1)) &&
    !body.split("\n").map(unindented).some(ends) &&
    source[lineEnd - 1] !== "\\" &&
    children.every((child) => /^heredoc_(body|end)$/.test(child.type) || child.endIndex <= lineEnd);
  if (!agreed)
    return {
      steps: [
        {
          kind: "unparsed",
          text: node.text,
          why: "its here-document needs one closing line, and no other line that starts like it",
        },
      ],
      body,
    };
  return { steps: expands ? embedded(body, reading).steps : [], body };
}
