/**
 * `text`, line for line, with one branch of each `#if`: the first, unless that is `#if 0`. Branches often hold rival
 * halves of one statement, which do not parse side by side.
 */
export function firstBranches(text: string): string {
  if (!text.includes("#")) return text;
  const open: ("taking" | "waiting" | "done")[] = [];
  const kept = text.split("\n").map((line) => {
    const [, word, never] = /^\s*#\s*(if|el|endif)(\s+(?:0|false)\b)?/.exec(line) ?? [];
    const taking = (open.at(-1) ?? "taking") === "taking";
    if (word === "if") open.push(!taking ? "done" : never ? "waiting" : "taking");
    else if (word === "el" && open.length) open.push(open.pop() === "waiting" ? "taking" : "done");
    else if (word === "endif") open.pop();
    return taking && !word ? line : "";
  });
  return kept.join("\n");
}
