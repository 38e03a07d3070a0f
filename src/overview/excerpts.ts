// Fits several texts from files into one budget. Short ones stay whole, and a cut one names the call for its rest.
import { type Budget, share, spend, take } from "../text/budget.ts";

export interface Excerpt {
  heading: string;
  text: string;
  /** The line of the file on which `text` starts. */
  firstLine: number;
  /** A path at which ReadFiles finds the file. Asked for only after a cut. */
  readablePath(): string;
}

const note = (spec: string): string => `[Cut here. For the rest call ReadFiles with ${JSON.stringify(spec)}]`;

async function fit(excerpt: Excerpt, budget: Budget): Promise<{ text: string; left: Budget }> {
  const whole = `${excerpt.heading}\n${excerpt.text.trimEnd()}`;
  const all = await take(`${whole}\n\n`, budget);
  if (all.head.length > whole.length) return { text: whole, left: all.left };
  const path = excerpt.readablePath();
  const room = spend(budget, `${excerpt.heading}\n\n${note(`${path}:9999999@9999999`)}\n\n`);
  const { head, left } = await take(excerpt.text, room);
  const lineStart = head.lastIndexOf("\n") + 1;
  const line = excerpt.firstLine + head.split("\n").length - 1;
  const atLineEnd = lineStart >= head.length / 2;
  const range = atLineEnd ? `${line}-` : `${line}@${[...head.slice(lineStart)].length + 1}`;
  const shown = atLineEnd ? head.slice(0, lineStart) : `${head}\n`;
  return { text: `${excerpt.heading}\n${shown}${note(`${path}:${range}`)}`, left };
}

/** In the order given. Each may take an equal part of what the shorter ones left. */
export async function fitExcerpts(excerpts: Excerpt[], budget: Budget): Promise<string[]> {
  const fitted = new Map<Excerpt, string>();
  let { tokens, characters } = budget;
  for (const excerpt of excerpts.toSorted((a, b) => a.text.length - b.text.length)) {
    const part = share({ tokens, characters }, 1 / (excerpts.length - fitted.size));
    const { text, left } = await fit(excerpt, part);
    tokens -= part.tokens - left.tokens;
    characters -= part.characters - left.characters;
    fitted.set(excerpt, text);
  }
  return excerpts.map((excerpt) => fitted.get(excerpt) as string);
}
