// Reads a script into steps. Most scripts are chains of simple commands, which are read here without loading the parser.
import type { ScriptStep, SimpleCommand } from "./steps.ts";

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

const grouped = (kind: "sequence" | "pipeline", steps: ScriptStep[]): ScriptStep =>
  steps.length === 1 ? (steps[0] as ScriptStep) : { kind, steps };

/** The steps of a script that holds only simple words and redirects, joined by `&&`, `||`, `|`, `;` or line ends. */
export function readSimpleScript(script: string): ScriptStep | undefined {
  if (script.length > LONGEST_SIMPLE) return undefined;
  const source = `${script}\n`;
  const lines: ScriptStep[] = [];
  let chain: { kind: "and" | "or"; left: ScriptStep } | undefined;
  let piped: ScriptStep[] = [];
  let before: ScriptStep[] = [];
  let run: SimpleCommand = { kind: "run", words: [] };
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
    const left: ScriptStep = chain ? { kind: chain.kind, steps: [chain.left, right] } : right;
    piped = [];
    chain = operator.length === 2 ? { kind: operator === "&&" ? "and" : "or", left } : undefined;
    if (!chain) lines.push(left);
  }
  return length === source.length && !chain && piped.length === 0 ? grouped("sequence", lines) : undefined;
}

/** Loads the parser, and returns a function that reads any script. */
export async function loadScriptReader(): Promise<(script: string) => ScriptStep> {
  const parse = await (await import("./parser.ts")).loadScriptParser();
  return (script) => readSimpleScript(script) ?? parse(script);
}

export async function readScript(script: string): Promise<ScriptStep> {
  return readSimpleScript(script) ?? (await loadScriptReader())(script);
}

/** A guess at the commands in text that does not parse: it is split at every operator and blank, quoted or not. */
export function readRoughly(text: string): ScriptStep {
  const command = (part: string): ScriptStep => {
    const redirects = [...part.matchAll(/\d?(>>?)\s*([^\s<>]+)/g)].map(
      ([, operator, target = ""]): ScriptStep => ({ kind: "write", target, appends: operator === ">>" }),
    );
    const rest = part.replace(/\d?[<>]+\s*[^\s<>]*/g, "").trim();
    const words = rest.replace(/^((do|then|else|if|[!{]|\w+=\S*)\s+)+/, "").split(/\s+/);
    return { kind: "sequence", steps: [...redirects, { kind: "run", words }] };
  };
  const pipeline = (line: string): ScriptStep => ({ kind: "pipeline", steps: line.split(/[|()`]/).map(command) });
  return { kind: "sequence", steps: text.split(/[;&\n]/).map(pipeline) };
}
