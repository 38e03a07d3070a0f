// Compares and merges git's config files by their variables, since nearly every change adds lines at the same end.
import { differing } from "./tree.ts";

/** A section's header, a variable, or a line with neither. Together they give back the file exactly. */
interface ConfigLine {
  text: string;
  section: string;
  isHeader?: boolean;
  /** With its section: `branch.topic.remote`. */
  variable?: string;
}

const HEADER = /(?:\xef\xbb\xbf)?[ \t]*\[([\w.-]+)(?:[ \t]+"((?:[^"\\\n]|\\.)*)")?\][ \t]*(?:[#;][^\n]*)?(?:\r?\n)?/y;
/** A backslash carries a value on to the next line, but not in a comment. */
const VARIABLE = /[ \t]*([a-z][\w-]*)(?:"(?:[^"\\\n]|\\\r?\n|\\.)*"|[^\\\n#;]|\\\r?\n|\\.)*[^\n]*\n?/iy;
const OTHER = /[^\n]*\n?/y;

function parse(text: string): ConfigLine[] {
  const lines: ConfigLine[] = [];
  for (let at = 0, section = ""; at < text.length; at += (lines.at(-1) as ConfigLine).text.length) {
    const match = (pattern: RegExp): RegExpExecArray | null => {
      pattern.lastIndex = at;
      return pattern.exec(text);
    };
    const [header, variable] = [match(HEADER), match(VARIABLE)];
    if (header) {
      section = header[1]?.toLowerCase() + (header[2] === undefined ? "" : `.${header[2].replace(/\\(.)/g, "$1")}`);
      lines.push({ text: header[0], section, isHeader: true });
    } else if (variable)
      lines.push({ text: variable[0], section, variable: `${section}.${variable[1]?.toLowerCase()}` });
    else lines.push({ text: match(OTHER)?.[0] ?? "", section });
  }
  return lines;
}

/** Each variable's values as they are written, a line for each. */
export function configValues(text: string): Map<string, string> {
  const values = new Map<string, string>();
  for (const { text: line, variable } of parse(text)) {
    if (!variable) continue;
    const value = line.replace(/^[^=]*=?/, "").trim();
    values.set(variable, values.has(variable) ? `${values.get(variable)}\n${value}` : value);
  }
  return values;
}

export const changedVariables = (before: string, after: string): string[] =>
  differing(configValues(before), configValues(after));

/** Takes the change from `before` to `after` out of `now`. `conflicts` are the variables that were changed again. */
export function revertConfig(before: string, after: string, now: string): { text: string; conflicts: string[] } {
  const variables = new Set(changedVariables(before, after)).intersection(new Set(changedVariables(before, now)));
  const conflicts = changedVariables(after, now).filter((variable) => variables.has(variable));
  const old = parse(before);
  let lines = parse(now);
  const emptied = new Set<string>();
  for (const variable of new Set([...old, ...lines].map((line) => line.variable ?? "")).intersection(variables)) {
    const restored = old.filter((line) => line.variable === variable);
    const first = lines.findIndex((line) => line.variable === variable);
    const { section } = (restored[0] ?? lines[first]) as ConfigLine;
    lines = lines.filter((line) => line.variable !== variable);
    const header = old.find((line) => line.isHeader && line.section === section);
    const last = lines.findLastIndex((line) => line.section === section && (line.isHeader || line.variable));
    if (!header) emptied.add(section);
    else if (last < 0) lines.push(header, ...restored);
    else lines.splice(first < 0 ? last + 1 : first, 0, ...restored);
  }
  for (const { section, variable } of lines) if (variable) emptied.delete(section);
  const kept = lines.filter(({ section, isHeader }) => !(isHeader && emptied.has(section)));
  return { text: variables.size ? kept.map(({ text }) => text.replace(/(?<!\n)$/, "\n")).join("") : now, conflicts };
}
