// Hides the secrets in a command that a person is asked to allow. Nothing that the shell would run may be hidden.
import { placeholder, type Redactor } from "./redact.ts";

/** What ends a plain value, outside quotes and inside each kind of them. */
const SYNTAX: Record<string, RegExp> = { "": /[\s;|&<>`"']|\$\(/, '"': /["`]|\$\(/, "'": /'/ };

/** The quote that is open after `text`, if `open` was before it. */
function quoteAfter(text: string, open: string): string {
  for (let at = 0; at < text.length; at++) {
    const character = text[at] as string;
    if (character === "\\" && open !== "'") at++;
    else if (open ? character === open : character === '"' || character === "'") open = open ? "" : character;
  }
  return open;
}

/** In a .env file all of `PASSWORD=a rm b` is a value, but a shell would run the `rm`, so that is shown. */
export function redactScript(redactor: Redactor, script: string): string {
  let [shown, at, open] = ["", 0, ""];
  for (const { start, end, kind } of redactor.findSecrets(script)) {
    const before = script.slice(at, start);
    open = quoteAfter(before, open);
    const syntax = script.slice(start, end).search(SYNTAX[open] as RegExp);
    shown += before + placeholder(kind);
    at = syntax < 0 ? end : start + syntax;
  }
  return shown + script.slice(at);
}
