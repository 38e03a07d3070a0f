// Valid syntax that a grammar does not know yet, and the older form that it is shown instead.
import { oneBranch } from "./preprocessor.ts";

/** No rewrite adds or removes a line end, a quote or half a pair of brackets. */
const GAPS: Record<string, [valid: RegExp, instead: string][]> = {
  python: [[/(?<=^[ \t]*(?:class|def|async def|type) \w+\[[^[\]()\n]{1,200}) = /gm, " | "]],
  go: [[/\bnew\((?![*[]|(?:map|chan|func|struct|interface)\b)/g, "newer("]],
  rust: [
    [/\b(try|str)!/g, "$1_!"],
    [/\bunsafe (?=extern( "[^"\n]*")? \{)|\b(?:safe (?=fn|static)|unsafe (?=static))/g, ""],
    [/&raw\b(?! (?:const|mut)\b)/g, "&value"],
    [/(?<=[{,]\s{1,100})#\[cfg\([^\]\n]*\)\]/g, ""],
    [/(?<=\s)~(?=\s)/g, "!"],
    [/\bwhere \(\):/g, "where T:"],
  ],
  java: [
    [/(?<=\b(?:instanceof|case) )(?:\w+\.)+(?=[A-Z]\w*\()/g, ""],
    [/\b(?:super|this)\(/g, "construct("],
    [/@[\w.]+ ?(?=\.\.\.)/g, ""],
    [/(?<=\bcase )(?:[\w.]+ _, )+|(?<=\b(?:case|import) )(?:final|module) /g, ""],
  ],
  csharp: [[/\ballows ref struct\b/g, "struct"]],
  php: [
    [/\bclone\(/g, "cloned("],
    [/\(void\)|\bfinal (?=public|protected|private)|\b(?:public|protected|private)\(set\)/g, ""],
  ],
};

export function withoutGaps(id: string, text: string): string {
  const known = (GAPS[id] ?? []).reduce((older, [valid, instead]) => older.replace(valid, instead), text);
  return id === "csharp" ? oneBranch(known, "first") : known;
}
