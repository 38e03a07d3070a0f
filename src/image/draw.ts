// Draws an SVG in a child process. A worker is not enough, because ending one does not stop the WASM that it runs.
import { Refusal } from "../runtime/refusal.ts";
import { selfArgv } from "../runtime/self.ts";
import { MAX_DRAW_SECONDS } from "./limits.ts";
import type { Drawing } from "./render.ts";

/** Ends the drawing even if the server that would have done so is killed first. */
const WITH_CPU_LIMIT = ["/bin/sh", "-c", `ulimit -c 0; ulimit -t ${3 * MAX_DRAW_SECONDS}; exec "$@"`, "sh"];

export async function draw(svg: string, background: string, cancel?: AbortSignal): Promise<Drawing> {
  const late = AbortSignal.timeout(MAX_DRAW_SECONDS * 1000);
  const child = Bun.spawn([...WITH_CPU_LIMIT, ...selfArgv(), "draw", background], {
    cwd: "/",
    env: {},
    stdin: new Blob([svg]),
    stderr: "ignore",
    signal: cancel ? AbortSignal.any([late, cancel]) : late,
    killSignal: "SIGKILL",
  });
  const [output, code] = await Promise.all([child.stdout.text(), child.exited]);
  if (code !== 0) {
    const cause = late.aborted ? `took over ${MAX_DRAW_SECONDS} s and was stopped` : `ended with status ${code}`;
    throw new Refusal(`drawing it ${cause}`);
  }
  const answer: Drawing | { error: string } = JSON.parse(output);
  if ("error" in answer) throw new Refusal(answer.error.replace("SVG data parsing failed cause ", ""));
  return answer;
}

/** `text` as the content of an XML element. Characters that XML forbids become spaces. */
export const xmlText = (text: string): string =>
  Bun.escapeHTML(text.toWellFormed().replace(/[\0-\x1f\x7f-\x9f\ufffe\uffff]/g, " "));
