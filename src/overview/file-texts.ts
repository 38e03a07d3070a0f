// Fits several texts from files into one budget. Short ones stay whole, and a cut one names the call for its rest.
import { type Budget, share, spend, take } from "../text/budget.ts";

export interface FileText {
  heading: string;
  text: string;
  /** The line of the file on which `text` starts. */
  firstLine: number;
  /** A path at which ReadFiles finds the file. Asked for only after a cut. */
  readablePath(): string;
}

const note = (spec: string): string => `[Cut here. For the rest call ReadFiles with ${JSON.stringify(spec)}]`;

async function fit(file: FileText, budget: Budget): Promise<string> {
  const whole = `${file.heading}\n${file.text.trimEnd()}`;
  const all = await take(`${whole}\n\n`, budget);
  if (all.head.length > whole.length) return whole;
  const path = file.readablePath();
  const room = spend(budget, `${file.heading}\n\n${note(`${path}:9999999@9999999`)}\n\n`);
  const { head } = await take(file.text, room);
  const lineStart = head.lastIndexOf("\n") + 1;
  const line = file.firstLine + head.split("\n").length - 1;
  const atLineEnd = lineStart >= head.length / 2;
  const range = atLineEnd ? `${line}-` : `${line}@${[...head.slice(lineStart)].length + 1}`;
  const shown = atLineEnd ? head.slice(0, lineStart) : `${head}\n`;
  return `${file.heading}\n${shown}${note(`${path}:${range}`)}`;
}

/** In the order given. Each may take an equal part of what the shorter ones left. */
export async function fitTexts(files: FileText[], budget: Budget): Promise<string[]> {
  const fitted = new Map<FileText, string>();
  let left = budget;
  for (const file of files.toSorted((a, b) => a.text.length - b.text.length)) {
    const text = await fit(file, share(left, 1 / (files.length - fitted.size)));
    left = (
      await take(
        `${text}

`,
        left,
      )
    ).left;
    fitted.set(file, text);
  }
  return files.map((file) => fitted.get(file) as string);
}
