// Macros that decorate a declaration, as in `class API Name` or `void f() NOEXCEPT;`, derail the C and C++ parsers.
const MACRO = String.raw`_*[A-Z][A-Z\d_]{2,}\b`;
const ARGUMENTS = String.raw`(?:\((?:[^()]|\([^()]*\))*\))?`;
const DECLARATOR = String.raw`[\w:<>,]+[ *&]+[\w:~]+`;

/** The second group of each is the macro. */
const ANNOTATIONS = [
  String.raw`(\b(?:class|struct) +)(${MACRO}${ARGUMENTS})(?= +(?!final\b)\w+ *(?:final\b|[:{]|\r?$))`,
  String.raw`(^\s*(?:(?:static|extern|inline|virtual|friend) +)*)(${MACRO})(?= +${DECLARATOR})`,
  String.raw`(^(?:\w+[ *]+)+)(${MACRO})(?= +\w+\()`,
  String.raw`(^\s*(?!return\b|else\b|do\b)(?:[\w:<>,]+[ *&]+)+[a-z]\w* +)(${MACRO}${ARGUMENTS})(?= *[;=])`,
  String.raw`(^(?!\s*(?:\} *)?(?:if|for|while|else|return)\b)[^=?]*\w\([^()]*\)(?: const)? +)(${MACRO}${ARGUMENTS})(?= *(?:[;{]|= 0|\r?$))`,
  String.raw`(^\s*)(Q_OBJECT|(?:[A-Z_]*_)?(?:BEGIN|END)_(?:NAMESPACE|DECLS|EXTERN)[A-Z\d_]*|[A-Z_]+_NAMESPACE_(?:BEGIN|END))(?=\s*$)`,
].map((source) => new RegExp(source));

/** The patterns backtrack, so they see only lines of an ordinary length. */
const MAX_LINE = 200;
const MAY_HOLD_MACRO = /^(?!\s*[#/*]).*[A-Z]{3}/;

function blankLine(line: string): string {
  if (line.length > MAX_LINE || !MAY_HOLD_MACRO.test(line)) return line;
  const blank = (_: string, before: string, macro: string): string => before + " ".repeat(macro.length);
  return ANNOTATIONS.reduce((rest, annotation) => rest.replace(annotation, blank), line);
}

export function blankAnnotations(text: string): string {
  return text.split("\n").map(blankLine).join("\n");
}
