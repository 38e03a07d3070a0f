// Tests a `wait_for` pattern against output without ever blocking the guardian.
//
// A regular expression can backtrack for hours, and nothing interrupts one that is running, not even the end of its
// worker thread. So a pattern that can backtrack far runs in a child process, which is killed when it takes too long.
import { selfArgv } from "../../runtime/self.ts";

/** The argument after `guardian` that starts such a child. */
export const MATCH_FLAG = "--match";

/** After this long on one stretch of output, long lines are searched only at their ends. */
const WHOLE_LINES_MS = 500;
/** After this long even so, the stretch counts as no match, so that later output still gets its turn. */
const SHORT_LINES_MS = 2000;
const LINE_END_CHARACTERS = 500;

export interface PatternMatcher {
  /** One call at a time. */
  test(text: string): Promise<boolean>;
  close(): void;
}

/** Without repetition, and with few alternatives, a search takes time in proportion to the text. */
const isLinear = (pattern: string): boolean =>
  pattern.length <= 200 && !/[*+{]/.test(pattern) && pattern.split(/[?|]/).length <= 7;

function shortenLines(text: string): string {
  const shorten = (line: string): string =>
    line.length > 2 * LINE_END_CHARACTERS
      ? line.slice(0, LINE_END_CHARACTERS) + line.slice(-LINE_END_CHARACTERS)
      : line;
  return text.split("\n").map(shorten).join("\n");
}

/** The child's side. It prints one character when it is ready, and then 1 or 0 for each request. */
export async function serveMatches(): Promise<void> {
  process.stdout.write("+");
  for await (const line of console) {
    if (!line) continue;
    const [pattern, text] = JSON.parse(line) as [string, string];
    process.stdout.write(new RegExp(pattern, "m").test(text) ? "1" : "0");
  }
}

function startChild() {
  // The limit on processor time ends a child whose guardian was killed in the middle of a search.
  const argv = ["/bin/sh", "-c", 'ulimit -t 60; exec "$@"', "sh", ...selfArgv(), "guardian", MATCH_FLAG];
  const child = Bun.spawn(argv, { stdio: ["pipe", "pipe", "ignore"] });
  const reader = child.stdout.getReader();
  const next = async (): Promise<string | undefined> => {
    const { value } = await reader.read();
    return value && Buffer.from(value).toString();
  };
  return { process: child, next, ready: next() };
}

export function createMatcher(pattern: string): PatternMatcher {
  const expression = new RegExp(pattern, "m");
  if (isLinear(pattern)) return { test: async (text) => expression.test(text), close() {} };
  let child: ReturnType<typeof startChild> | undefined;
  let [closed, slow] = [false, false];

  /** Nothing if the child gave no answer in time. */
  async function ask(text: string, limitMs: number): Promise<boolean | undefined> {
    if (closed) return false;
    child ??= startChild();
    const { process, next, ready } = child;
    if (!(await ready) || closed) return false;
    const timer = setTimeout(() => process.kill("SIGKILL"), limitMs);
    // A write to a child that was killed fails, and the missing answer says the same.
    Promise.resolve(process.stdin.write(`${JSON.stringify([pattern, text])}\n`)).catch(() => {});
    const answer = await next();
    clearTimeout(timer);
    if (answer === undefined || process.killed) child = undefined;
    return answer === undefined ? undefined : answer === "1";
  }

  return {
    async test(text) {
      const whole = slow ? undefined : await ask(text, WHOLE_LINES_MS);
      slow = whole === undefined;
      return whole ?? (await ask(shortenLines(text), SHORT_LINES_MS)) ?? false;
    },
    close() {
      closed = true;
      child?.process.kill("SIGKILL");
    },
  };
}
