// Macros that decorate a declaration, as in `class API Name` or `void f() NOEXCEPT;`, confuse the C and C++ parsers.
import { blank, onlyCode } from "./conditionals.ts";

const STORAGE = "(?:(?:static|extern|inline|virtual|friend|const) +)*";
const MACRO = String.raw`_*[A-Z][A-Z\d_]{2,}\b`;
const ARGUMENTS = String.raw`(?:\((?:[^()]|\([^()]*\))*\))?`;
const DECLARATOR = String.raw`[\w:<>,]+[ *&]+[\w:~]+`;

/** The second group of each is the macro. */
const ANNOTATIONS = [
  String.raw`(\b(?:class|struct) +)(${MACRO}${ARGUMENTS})(?= +(?!final\b)\w+ *(?:final\b|[:{]|\r?$))`,
  String.raw`(^\s*${STORAGE})(${MACRO})(?= +${DECLARATOR})`,
  String.raw`(^(?!${STORAGE}${MACRO} +\w+\()(?:\w+[ *]+)+)(${MACRO})(?= +\w+\()`,
  String.raw`(^\s*(?!return\b|else\b|do\b)(?:[\w:<>,]+[ *&]+)+[a-z]\w* +)(${MACRO}${ARGUMENTS})(?= *[;=])`,
  String.raw`(^(?!\s*(?:\} *)?(?:if|for|while|else|return)\b)[^=?]*\w\([^()]*\)(?: const)? +)(${MACRO}${ARGUMENTS})(?= *(?:[;{]|= 0|\r?$))`,
  String.raw`(\()(${MACRO})(?= *\* *\w+\) *\()`,
].map((source) => new RegExp(source));

/** The patterns backtrack, so they see only lines of an ordinary length. */
const MAX_LINE = 200;
const MAY_HOLD_MACRO = /^(?!\s*[#/*]).*[A-Z]{3}/;

const ALONE = new RegExp(String.raw`^\s*${MACRO}\s*$`);

function blankLine(line: string): string {
  if (line.length > MAX_LINE || !MAY_HOLD_MACRO.test(line)) return line;
  const replace = (_: string, before: string, macro: string): string => before + blank(macro);
  return ANNOTATIONS.reduce((rest, annotation) => rest.replace(annotation, replace), line);
}

/** Also blanks a macro that stands between statements, such as `Q_OBJECT`, unless it may be a return type. */
export function blankAnnotations(text: string): string {
  const code = onlyCode(text).split("\n");
  let isBetweenStatements = true;
  const lines = text.split("\n").map((line, index) => {
    const own = (code[index] as string).trim();
    // The parser ends a macro's body at its first comment.
    if (own.endsWith("\\")) return code[index];
    if (isBetweenStatements && ALONE.test(own) && !/^[\w:*]+ ?\(/.test(code[index + 1] ?? "")) {
      return line.replace(own, blank);
    }
    if (own && !own.startsWith("#")) isBetweenStatements = /[;{}:]$/.test(own) && !/\benum\b/.test(own);
    return blankLine(line);
  });
  return lines.join("\n");
}
