/**
 * `text`, line for line, with one branch of each `#if`, never that of `#if 0`. Branches often hold rival halves of one
 * statement, which do not parse side by side.
 */
export function oneBranch(text: string, which: "first" | "last"): string {
  if (!text.includes("#")) return text;
  const lines = text.split("\n");
  const kept: number[] = [];
  /** For each open `#if`, where its rows start and end in `kept`, once a branch has been taken. */
  const open: { start: number; end?: number; dead: boolean }[] = [];
  for (const [row, line] of lines.entries()) {
    const [, word, never] = /^\s*#\s*(if|el|endif)(\s+(?:0|false)\b)?/.exec(line) ?? [];
    const current = open.at(-1);
    if (!word) kept.push(row);
    else if (word === "if") open.push({ start: kept.length, dead: Boolean(never) });
    else if (current) {
      if (current.dead || (which === "last" && word === "el")) kept.length = current.start;
      else kept.length = current.end ??= kept.length;
      current.dead = false;
      if (word === "endif") open.pop();
    }
  }
  const rows = new Set(kept);
  return lines.map((line, row) => (rows.has(row) ? line : "")).join("\n");
}
