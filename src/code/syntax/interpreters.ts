// Python and shell, by the parsers of the system's own python3 and bash.
import type { Checker, Fault } from "./fault.ts";
import { resident } from "./resident.ts";

/** PATH is never searched: it may lead into the workspace, through a virtual environment or a version manager. */
const SYSTEM_FOLDERS = [
  "/opt/homebrew/bin",
  "/usr/local/bin",
  // On macOS /usr/bin/python3 may be a stub that opens an installer.
  process.platform === "darwin" ? "/Library/Developer/CommandLineTools/usr/bin" : "/usr/bin",
  "/bin",
  "/run/current-system/sw/bin",
];

/** Each script answers with the interpreter's version, as 311 for 3.11, and below it any complaint. */
interface Interpreter {
  program: string;
  args: string[];
  faults(complaint: string): Fault[];
  /** Syntax, with the version that brought it. An older interpreter's complaint about such a line is no fault. */
  novelties: [version: number, syntax: RegExp][];
}

// Compiling runs nothing, and finds what `ast.parse` lets through, such as a `return` outside a function.
const PYTHON_LOOP = `
import sys
source, out = sys.stdin.buffer, sys.stdout.buffer
TOP_LEVEL_AWAIT = 0x2000 if sys.version_info >= (3, 8) else 0
for size in source:
    answer = "%d%02d\\n" % sys.version_info[:2]
    try:
        compile(source.read(int(size)).decode(), "", "exec", TOP_LEVEL_AWAIT, True)
    except SyntaxError as error:
        answer += "line %d: %s" % (error.lineno or 1, error.msg)
    except (RecursionError, MemoryError, ValueError):
        pass
    out.write(answer.encode(errors="replace") + b"\\0")
    out.flush()
`;

// After `set -n` bash reads commands and runs none, `set +n` included. The second `read` is for bash 3.2.
// It is all on one line because bash numbers the lines of an `eval` from the line that it is on.
const BASH_LOOP = [
  "while read -r size; do text=",
  `[ "$size" = 0 ] || IFS= read -r -N "$size" text || IFS= read -r -d '' -n "$size" text`,
  'printf "%d%02d\\n" "${BASH_VERSINFO[0]}" "${BASH_VERSINFO[1]}"',
  `(eval $'set -n\\n'"$text") 2>&1`,
  "printf '\\0'; done",
].join("; ");

const python: Interpreter = {
  program: "python3",
  args: ["-I", "-S", "-B", "-c", PYTHON_LOOP],
  faults(complaint) {
    const [, line, message] = /^line (\d+): (.*)/.exec(complaint) ?? [];
    return message ? [{ line: Number(line), message }] : [];
  },
  novelties: [
    [308, /:=|[(,]\s*\/\s*[,)]/],
    [310, /^\s*(match\s.*:|with\s*\()|\sas\s+\w+,?\s*$/],
    [311, /^\s*except\s*\*|\[[^[\]]*\*\w|:\s*\*\w/],
    [312, /^\s*(type\s+\w+\s*[=[]|(async\s+)?(def|class)\s+\w+\[)|\b(rf|fr?)["'].*\{|^\s*\}.*["']/i],
    [313, /^\s*(type|(async\s+)?def|class)\s+\w+\[/],
    [314, /\b(rt|tr?)["']|^\s*except\*?\s+[\w.]+\s*,(?!.*\sas\s)/i],
    [315, /^\s*lazy\s+(import|from)\s|[[({]\s*\*.*\sfor\s/],
  ],
};

const bash: Interpreter = {
  program: "bash",
  // Restricted, and with no PATH, it could start no program and write no file even if it did run something.
  args: ["--noprofile", "--norc", "-r", "-O", "extglob", "-c", BASH_LOOP, "bash"],
  faults(complaint) {
    const [, line, message] = /line (\d+): (?:warning: )?(.*)/.exec(complaint) ?? [];
    if (!message) return [];
    const start = /(here-document at|command on) line (\d+)/.exec(message)?.[2];
    const words = message.replace(/^syntax error:? (near )?| (at|on) line \d+/g, "");
    return [{ line: Number(start ?? line) - 1, message: words }];
  },
  novelties: [
    [400, /;;?&|\|&|&>>|\bcoproc\b|;;|\$\(/],
    [402, /\[\[.*-v\s|\{\w+\}[<>]/],
  ],
};

/** Undefined where the program is not installed. `fallback` judges what is too new for it. */
function checkerOf(interpreter: Interpreter, fallback: Checker, deadlineMs: number): Checker | undefined {
  const path = Bun.which(interpreter.program, { PATH: SYSTEM_FOLDERS.join(":") });
  if (!path) return undefined;
  const ask = resident([path, ...interpreter.args], deadlineMs);

  async function judge(text: string, answer: string): Promise<Fault[]> {
    const faults = interpreter.faults(answer.slice(answer.indexOf("\n") + 1));
    const line = faults[0] && text.split("\n")[faults[0].line - 1]?.slice(0, 500);
    const version = Number.parseInt(answer, 10);
    const tooNew = line && interpreter.novelties.some(([since, syntax]) => version < since && syntax.test(line));
    if (!tooNew) return faults;
    const [second = []] = await fallback([text]);
    return second.some((fault) => fault.line === faults[0]?.line) ? faults : second;
  }

  return async (texts) => {
    // Neither can hold a NUL, and bash would not count it.
    const answers = await ask(texts.map((text) => text.replaceAll("\0", " ")));
    return Promise.all(texts.map((text, index) => judge(text, answers[index] ?? "")));
  };
}

const INTERPRETERS: Record<string, Interpreter> = { python, bash };
const checkers = new Map<string, Checker | undefined>();

export function interpreterFor(format: string, fallback: Checker, deadlineMs: number): Checker | undefined {
  const interpreter = INTERPRETERS[format];
  if (interpreter && !checkers.has(format)) checkers.set(format, checkerOf(interpreter, fallback, deadlineMs));
  return checkers.get(format);
}
