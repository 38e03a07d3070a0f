// Checks Python and shell with the parsers of the system's own python3 and bash. An interpreter stays running between
// edits, because starting one takes longer than the edit.
import type { Subprocess } from "bun";
import { createQueue } from "../../runtime/queue.ts";
import { resource } from "../../runtime/resources.ts";
import { MAX_PARSE_MS } from "./languages.ts";
import type { ParseError, SyntaxChecker } from "./parse-error.ts";

/** PATH is never searched: it may lead into the workspace, through a virtual environment or a version manager. */
const SYSTEM_FOLDERS = [
  "/opt/homebrew/bin",
  "/usr/local/bin",
  // On macOS /usr/bin/python3 may be a stub that opens an installer.
  MAC ? "/Library/Developer/CommandLineTools/usr/bin" : "/usr/bin",
  "/bin",
  "/run/current-system/sw/bin",
];

/** Each script answers with the interpreter's version, as 311 for 3.11, and below it any complaint. */
interface Interpreter {
  program: string;
  args: string[];
  errors(complaint: string): ParseError[];
  /** Syntax, with the version that introduced it. An older interpreter's complaint about such a line is not trusted. */
  newerSyntax: [version: number, syntax: RegExp][];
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

import { MAC } from "../../runtime/platform.ts";
import { signal } from "../../runtime/processes.ts";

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
  errors(complaint) {
    const [, line, message] = /^line (\d+): (.*)/.exec(complaint) ?? [];
    return message ? [{ line: Number(line), message }] : [];
  },
  newerSyntax: [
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
  errors(complaint) {
    const [, line, message] = /line (\d+): (?:warning: )?(.*)/.exec(complaint) ?? [];
    if (!message) return [];
    const start = /(here-document at|command on) line (\d+)/.exec(message)?.[2];
    const words = message.replace(/^syntax error:? (near )?| (at|on) line \d+/g, "");
    return [{ line: Number(start ?? line) - 1, message: words }];
  },
  newerSyntax: [
    [400, /;;?&|\|&|&>>|\bcoproc\b|;;|\$\(/],
    [402, /\[\[.*-v\s|\{\w+\}[<>]/],
  ],
};

/** Undefined where the program is not installed. `fallback` checks syntax that is too new for it. */
function checkerOf(interpreter: Interpreter, fallback: SyntaxChecker): SyntaxChecker | undefined {
  const path = Bun.which(interpreter.program, { PATH: SYSTEM_FOLDERS.join(":") });
  if (!path) return undefined;
  const ask = keepRunning([path, ...interpreter.args], MAX_PARSE_MS);

  async function interpret(text: string, answer: string): Promise<ParseError[]> {
    const errors = interpreter.errors(answer.slice(answer.indexOf("\n") + 1));
    const line = errors[0] && text.split("\n")[errors[0].line - 1]?.slice(0, 500);
    const version = Number.parseInt(answer, 10);
    const tooNew = line && interpreter.newerSyntax.some(([since, syntax]) => version < since && syntax.test(line));
    if (!tooNew) return errors;
    const [second = []] = await fallback([text]);
    return second.some((error) => error.line === errors[0]?.line) ? errors : second;
  }

  return async (texts) => {
    // Neither language allows a NUL, and bash's `read` would drop it without counting it.
    const answers = await ask(texts.map((text) => text.replaceAll("\0", " ")));
    return Promise.all(texts.map((text, index) => interpret(text, answers[index] ?? "")));
  };
}

const INTERPRETERS: Record<string, Interpreter> = { python, bash };
const checkers = resource(() => new Map<string, SyntaxChecker | undefined>());

export function interpreterFor(syntax: string, fallback: SyntaxChecker): SyntaxChecker | undefined {
  const [interpreter, known] = [INTERPRETERS[syntax], checkers.get()];
  if (interpreter && !known.has(syntax)) known.set(syntax, checkerOf(interpreter, fallback));
  return known.get(syntax);
}

const IDLE_MS = 30_000;

interface InterpreterProcess {
  child: Subprocess<"pipe", "pipe", "ignore">;
  output: ReadableStreamDefaultReader<Uint8Array>;
  timer?: Timer;
}

function start(argv: string[]): InterpreterProcess {
  // It gets none of the user's variables (BASH_ENV, PYTHONPATH), and no project folder to load code from.
  const env = { PATH: "/dev/null", LC_ALL: "C" };
  const child = Bun.spawn(argv, { cwd: "/", env, stdin: "pipe", stdout: "pipe", stderr: "ignore", detached: true });
  child.unref();
  return { child, output: child.stdout.getReader() as InterpreterProcess["output"] };
}

function stop({ child, timer }: InterpreterProcess): void {
  clearTimeout(timer);
  if (child.exitCode !== null || child.signalCode) return;
  // The whole group, since bash parses in a subshell.
  signal(-child.pid, "SIGKILL");
}

/**
 * Gives a function that sends texts to a long-lived program and returns its answer to each. That rejects if the program
 * dies or is too slow, and the next call starts another. The program reads a line with a number and then that many
 * bytes, and ends each answer with a NUL. It exits when its input closes, so it never outlives the server.
 */
export function keepRunning(argv: string[], deadlineMs: number): (texts: string[]) => Promise<string[]> {
  const queue = createQueue();
  const running = resource(() => start(argv), stop);

  async function ask(texts: string[]): Promise<string[]> {
    if (running.peek()?.child.killed) running.close();
    const current = running.get();
    const { child, output } = current;
    clearTimeout(current.timer);
    current.timer = setTimeout(running.close, deadlineMs);
    try {
      const request = texts.map((text) => `${Buffer.byteLength(text)}\n${text}`).join("");
      await Promise.all([child.stdin.write(request), child.stdin.flush()]);
      let received = Buffer.alloc(0);
      while (received.toString().split("\0").length <= texts.length) {
        const { value } = await output.read();
        if (!value) throw new Error(`${argv[0]} gave no answer`);
        received = Buffer.concat([received, value]);
      }
      clearTimeout(current.timer);
      current.timer = setTimeout(running.close, IDLE_MS).unref();
      return received.toString().split("\0").slice(0, -1);
    } catch (error) {
      running.close();
      throw error;
    }
  }

  return (texts) => queue.run(() => ask(texts));
}
