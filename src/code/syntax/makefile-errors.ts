// Finds recipe lines that are indented with spaces. Running make would execute the file's `$(shell …)`, so it is read here.
import type { ParseError } from "./parse-error.ts";

const MAX_ERRORS = 200;
const CONDITIONAL = /^(?:\.\s*)?(ifn?(?:eq|def)?|else|elif|endif)(?![\w.:-])/;
const DEFINE = /^(?:(?:override|export|private)\s+)*define\s/;
const DIRECTIVE = /^(?:[-s]?include|-?load|export|unexport|override|private|undefine|vpath)(?:\s|$)/;
/** A line that calls one of these functions usually expands to nothing, or to rules. */
const FUNCTION_CALL = /^\$[({](?:info|warning|error|eval|call|foreach|if|and|or|shell|file|let|guile)\s/;
/** Autoconf's `@NAME@` also starts with an at sign, and may stand for anything. */
const SILENT_COMMAND = /^@(?!\w+@)/;
const ASSIGNMENT = /^[^\s:=]+\s*(?:[+?!]|:{1,3})?=/;
/** Make would take `NAME=value command` for an assignment, and never run the command. */
const COMMAND_WITH_VARIABLE = /^\w+=\S+\s+[a-z.$]/;
const RULE = /^[^:=]+:(?![^;]*=)/;
const RULE_WITH_ONE_TARGET = /^[^\s:"'@]+\s*::?(?:\s|$)/;

/** The lines with their continuations joined, each with the number of its first line. */
function* logicalLines(text: string): Generator<[source: string, line: number]> {
  let [source, first] = ["", 1];
  for (const [row, part] of text.split("\n").entries()) {
    const continues = part.endsWith("\\");
    source += continues ? `${part.slice(0, -1)} ` : part;
    if (continues) continue;
    yield [source, first];
    [source, first] = ["", row + 2];
  }
}

/** Replaces each `$(…)` and `${…}` by `$`, because a colon or an equals sign inside one is no syntax of the line. */
function withoutReferences(code: string): string {
  let [result, depth] = ["", 0];
  for (const part of code.split(/(\$?[({]|[)}])/)) {
    if (depth === 0) result += /^\$[({]$/.test(part) ? "$" : part;
    if (/^\$[({]$/.test(part) || (depth > 0 && /^[({]$/.test(part))) depth++;
    else if (depth > 0 && /^[)}]$/.test(part)) depth--;
  }
  return result;
}

/**
 * Whether a line that follows a rule, and is indented with spaces, must be meant as a command. If it `mayBeNested`, as
 * in a conditional, the indentation may be only for looks, and any line that make could accept is let through.
 */
function isCommand(code: string, bare: string, mayBeNested: boolean): boolean {
  if (SILENT_COMMAND.test(code)) return true;
  if (DIRECTIVE.test(code) || FUNCTION_CALL.test(code)) return false;
  if (ASSIGNMENT.test(bare)) return !mayBeNested && COMMAND_WITH_VARIABLE.test(bare);
  if (mayBeNested) return !/:|^[$\s]+$/.test(bare);
  return !RULE_WITH_ONE_TARGET.test(bare);
}

export function makefileErrors(text: string): ParseError[] {
  if (/^\s{0,80}\.RECIPEPREFIX\b/m.test(text)) return [];
  const errors: ParseError[] = [];
  let [openDefines, openConditionals] = [0, 0];
  let [inRule, afterBlank] = [false, false];
  for (const [source, line] of logicalLines(text)) {
    const code = source
      .trim()
      .replace(/(?<!\\)#.*/, "")
      .trimEnd();
    const conditional = CONDITIONAL.exec(code)?.[1];
    if (source.startsWith("\t") && (inRule || openDefines)) afterBlank = false;
    else if (DEFINE.test(code)) [openDefines, inRule] = [openDefines + 1, false];
    else if (openDefines) openDefines -= Number(code === "endef");
    else if (!code) afterBlank ||= !source.trim();
    else if (conditional && !/;\s*then\b/.test(code)) {
      openConditionals = Math.max(
        0,
        openConditionals + Number(conditional.startsWith("if")) - Number(conditional === "endif"),
      );
    } else {
      const bare = withoutReferences(code);
      if (inRule && /^[ \xa0]/.test(source) && isCommand(code, bare, openConditionals > 0 || afterBlank)) {
        if (errors.push({ line, message: "a recipe line must start with a tab, not spaces" }) === MAX_ERRORS) break;
      } else inRule = RULE.test(bare) && !DIRECTIVE.test(code) && !ASSIGNMENT.test(bare);
      afterBlank = false;
    }
  }
  return errors;
}
