// Reads a script into steps. The parser is loaded only for a script that is more than plain words.
import type { Step } from "./steps.ts";

const PLAIN_COMMAND = /^ *[\w./-]+(?: +[\w./:,@%+-][\w./:,@%+=-]*)* *\n?$/;
const LONGEST_PLAIN = 1000;

export async function readScript(script: string): Promise<Step> {
  if (script.length <= LONGEST_PLAIN && PLAIN_COMMAND.test(script)) {
    return { kind: "run", words: script.trim().split(/ +/) };
  }
  return (await import("./parser.ts")).parseScript(script);
}
