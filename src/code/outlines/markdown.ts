// Finds the headings of a Markdown text, with their lines, which Bun's Markdown parser does not report.
import type { Heading } from "./sections.ts";

const FENCE = /^\s*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}(?=[^`]*$)|~{3,})/;
const MARKED = /^ {0,3}(#{1,6})(?:[ \t]+(.*))?$/;
const UNDERLINE = /^ {0,3}(=+|-+)[ \t]*$/;
/** A list, a quote, a table, HTML, indented code or a rule, under which a line of dashes makes no heading. */
const NOT_A_PARAGRAPH = /^(?: {4}|\t|\s*(?:[-*+]\s|\d+[.)]\s|[>|<]|[-*_ ]+$))/;
const LONGEST_TITLE = 1000;

const plainTitle = (title: string): string =>
  title
    .slice(0, LONGEST_TITLE)
    .trim()
    .replace(/(?:^|\s)#+$|\s\{#[^}]*\}$/, "")
    .replace(/!?\[([^\]]*)\]\([^)]*\)/g, "$1")
    .trim();

/** The number of lines that YAML or TOML front matter takes. */
function frontMatter(lines: string[]): number {
  const opener = lines[0]?.trimEnd();
  if (opener !== "---" && opener !== "+++") return 0;
  return lines.findIndex((line, index) => index > 0 && [opener, "..."].includes(line.trimEnd())) + 1;
}

export function markdownHeadings(lines: string[]): Heading[] {
  const headings: Heading[] = [];
  /** What ends the code block or comment that is open. */
  let closer: RegExp | undefined;
  /** The index at which the current paragraph began, or "other" inside another kind of block. */
  let paragraph: number | "other" | undefined;
  for (let index = frontMatter(lines); index < lines.length; index++) {
    const line = lines[index] as string;
    if (closer) {
      if (closer.test(line)) closer = undefined;
      continue;
    }
    const [fence, marked, underline] = [FENCE.exec(line)?.[1], MARKED.exec(line), UNDERLINE.exec(line)?.[1]];
    if (fence) closer = new RegExp(`^\\s*${fence}+\\s*$`);
    else if (/^ {0,3}<!--/.test(line) && !line.includes("-->")) closer = /-->/;
    else if (marked)
      headings.push({ title: plainTitle(marked[2] ?? ""), level: marked[1]?.length ?? 1, line: index + 1 });
    else if (underline && typeof paragraph === "number") {
      const title = plainTitle(lines.slice(paragraph, index).join(" "));
      headings.push({ title, level: underline.startsWith("=") ? 1 : 2, line: paragraph + 1 });
    } else if (line.trim() && !underline) {
      paragraph = NOT_A_PARAGRAPH.test(line) ? "other" : (paragraph ?? index);
      continue;
    }
    paragraph = undefined;
  }
  return headings.filter(({ title }) => title);
}
