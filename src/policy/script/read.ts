// Reads a script into steps. Most scripts are chains of simple commands, which are read here without loading the parser.
import type { Run, Step } from "./steps.ts";

const LONGEST_SIMPLE = 2000;
/** zsh reads `$name[` as a subscript. */
const VARIABLE = String.raw`\$[A-Za-z_]\w*(?![\w[])|\$\{[A-Za-z_]\w*\}|\$\?(?!\[)`;
const WORD = String.raw`(?!=)(?:[\w./:,@%+=~*?-]|'[^']*'|"(?:[^"\\$\x60]|\\[^\n]|${VARIABLE})*"|${VARIABLE})+`;
/** The groups are an operator, a redirect's operator, and a word. `2>&1` and `>&2` match with none of them. */
const TOKEN = new RegExp(
  String.raw`[ \t]*(?:(&&|\|\||[|;\n])|(?:2>&1|1?>&2|(?:([12]?>>?|<) *)?(${WORD}))(?=[ \t\n;&|]|$))`,
  "gy",
);
/** These words change how the rest of the command is parsed, in bash or zsh. */
const KEYWORDS =
  /^(if|then|elif|else|fi|for|foreach|select|while|until|repeat|do|done|end|case|esac|in|function|coproc|export|declare|typeset|local|readonly|unset|unsetenv)$/;

const grouped = (kind: "sequence" | "pipeline", steps: Step[]): Step =>
  steps.length === 1 ? (steps[0] as Step) : { kind, steps };

/** The steps of a script that holds only simple words and redirects, joined by `&&`, `||`, `|`, `;` or line ends. */
export function readSimpleScript(script: string): Step | undefined {
  if (script.length > LONGEST_SIMPLE) return undefined;
  const source = `${script}\n`;
  const lines: Step[] = [];
  let chain: { kind: "and" | "or"; left: Step } | undefined;
  let piped: Step[] = [];
  let before: Step[] = [];
  let run: Run = { kind: "run", words: [] };
  let [length, started] = [0, false];
  for (const [text, operator, redirect, word] of source.matchAll(TOKEN)) {
    length += text.length;
    if (!operator) {
      started = true;
      if (!word) continue;
      const assigned = run.words.length ? null : /^([A-Za-z_]\w*)=(.*)$/s.exec(word);
      if (redirect === "<") before.push({ kind: "read", source: word });
      else if (redirect) before.push({ kind: "write", target: word, appends: redirect.endsWith(">>") });
      else if (assigned) {
        before.push({ kind: "set", name: assigned[1] as string, value: assigned[2], inCommand: true });
        run.assignments = [...(run.assignments ?? []), word];
      } else if (run.words.length === 0 && (KEYWORDS.test(word) || word.includes("="))) return undefined;
      else run.words.push(word);
      continue;
    }
    if (!started && operator === "\n") continue;
    if (run.words.length === 0) return undefined;
    piped.push(grouped("sequence", [...before, run]));
    [before, run, started] = [[], { kind: "run", words: [] }, false];
    if (operator === "|") continue;
    const right = grouped("pipeline", piped);
    const left: Step = chain ? { kind: chain.kind, steps: [chain.left, right] } : right;
    piped = [];
    chain = operator.length === 2 ? { kind: operator === "&&" ? "and" : "or", left } : undefined;
    if (!chain) lines.push(left);
  }
  return length === source.length && !chain && piped.length === 0 ? grouped("sequence", lines) : undefined;
}

/** Loads the parser, and returns a function that reads any script. */
export async function loadScriptReader(): Promise<(script: string) => Step> {
  const parse = await (await import("./parser.ts")).loadScriptParser();
  return (script) => readSimpleScript(script) ?? parse(script);
}

export async function readScript(script: string): Promise<Step> {
  return readSimpleScript(script) ?? (await loadScriptReader())(script);
}

/** A guess at the commands in text that does not parse: it is split at every operator and blank, quoted or not. */
export function readRoughly(text: string): Step {
  const command = (part: string): Step => {
    const redirects = [...part.matchAll(/\d?(>>?)\s*([^\s<>]+)/g)].map(
      ([, operator, target = ""]): Step => ({ kind: "write", target, appends: operator === ">>" }),
    );
    const rest = part.replace(/\d?[<>]+\s*[^\s<>]*/g, "").trim();
    const words = rest.replace(/^((do|then|else|if|[!{]|\w+=\S*)\s+)+/, "").split(/\s+/);
    return { kind: "sequence", steps: [...redirects, { kind: "run", words }] };
  };
  const pipeline = (line: string): Step => ({ kind: "pipeline", steps: line.split(/[|()`]/).map(command) });
  return { kind: "sequence", steps: text.split(/[;&\n]/).map(pipeline) };
}
