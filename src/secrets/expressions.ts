// Tells an expression from a literal where a value has no quotes: `password = given` is Python, and
// `password = sunshine` is INI. It goes by the text alone, so that a read, an edit and `cat` of one file agree.
import { anyOf } from "./leads.ts";
import { isGenerated } from "./values.ts";

/** A value without quotes, and what stands around it. */
export interface BareValue {
  /** The line before the name. */
  prefix: string;
  name: string;
  separator: string;
  /** The line from the value on. */
  rest: string;
  /** Whether the name comes first on its line. */
  leadsLine: boolean;
  /** The text above the value. */
  above(): string;
}

/** A name, or names joined as in `self.config.password` and `Type::method`, with a sigil such as `$` or `&`. */
const PATH = /^[&*@:!$\\-]{0,2}[A-Za-z_]\w*(?:(?:\??\.|::|->|\\(?=[A-Z])|:(?=\w+\(["']))[$#]?[A-Za-z_]\w*)*/;
const NUMBER_IN_CODE = /^-?(?:0x[\da-fA-F]{1,16}|[\d._]+)[a-zA-Z]{0,3}(?:[,;)](?:\s|$)|\s+[-+*/<|]\s|\.[a-z]+$)/;
/** How an expression starts that does not start with a name. */
const PUNCTUATION = anyOf([
  /^[-([{<>=|\\/%&*!?~^.+#]+(?:\s|$)/, // an operator, or a bracket at the end of the line
  /^[!&*-]*[([{](?:["'\s]|[\w$.([{-]*(?:[,;:]?\s|[)\]}]+(?:[\s,;.]|$)|$))/, // a list, a tuple or an object
  /^\$[({]|^<<[-~]?["'A-Z]+$/, // a substitution or a here-document
  /^\/\^|^![01][,;}]|^\/.*\/[a-z]*[,;]?$|^%[a-zA-Z][([{]|^~[a-z]["(/]/, // a regular expression, `!0`, or Ruby's and Elixir's literals
  /^\|\w+\||^-> ?[({]/, // a closure
  /^<[a-z]+ \w+=|^\[\\[A-Z]|^\[\]\w+[({]/, // an HTML tag, a list of PHP's classes, or Go's `[]byte(…)`
]);
/** The bracket of a call, an index or a generic type, and what tells it from a bracket in a password. */
const OPENING_BRACKET = /^[!?]?(?:[([{]|<(?=[A-Za-z&'([{]))/;
const AFTER_BRACKET = anyOf([
  /^[\w$.]*[([{,]\s*$|^$/, // it stays open at the end of the line
  /^["'`]|^\S*[,:=|] |^\w+ \| |\);$/, // arguments follow
  /^[\w$.&*@:"'([<>\]),=+ -]*[)\]>}](?:$|[\s,;:.?!)\]])/, // it closes, and no word goes on after it
]);
const KEYWORD =
  /^(?:await|new|not|typeof|yield|lambda|if|match|case|try|function|async|fn|func|mut|impl|dyn|const|unsafe)\s/;
const TYPE =
  /^(?:string|str|Buffer|Bytes|Data|null|false|true|[uif](?:8|16|32|64|128)|u?int\d+(?:_t)?|(?:Uint|Int|Base|Sha|SHA|Aes|Utf|[A-Z])(?:8|16|32|64|128|256|512)(?:[A-Z][a-z]+)*)$/;
/** After tabs, `|` and `<` are the gutter of `diff -y`. */
const OPERATOR = /^(?!\t+ *[|<])[!?]*\s+(?:[-+*/%|&?=<>:.]+|or|and|if|unless|as|in|do|\{)(?:\s|$)/;
const WELL_KNOWN_OBJECT =
  /^(?:self|this|args|opts|options|config|conf|cfg|settings|process|os|env|request|req|params|var|local)\./;
/** A row of `grep` that names a file of source code. */
const SOURCE_FILE = /^[^\s:]+\.(?:py|rb|[cm]?[jt]sx?|go|rs|java|kt|swift|php|lua|exs?|cs|c|cpp|scala|dart)[:-]/;
/** The last word of many a variable's name, and of hardly any password. */
const PROGRAMMERS_WORD =
  /(?:^|[_.]|(?<=[a-z])(?=[A-Z]))(?i:input|value|val|hash|digest|str|text|data|raw|plain|arg|param|field|result|name|bytes|given|entered|stored|decoded|encoded|candidate)$/;
const DECLARATION = /(?:\b(?:let|const|var|val|local|mut|final|pub)\s|[$@.>]|\w, )$/;
/** `server {` opens a block of settings, and so is no sign of code. */
const LINE_OF_CODE =
  /^(?![\s\d]*[#;]|[\s\d]*(?!(?:if|else|try|do|loop|finally|class|struct|interface|enum|type|impl|object|return|init|static) )[a-z_]+(?: [\w".-]+)? \{\r?$)(?:.*(?:[{(]|\)[:,;]?)|[\s\d+-]*(?:def|class|import|return|let|const|var|val|func|fn|end|local|if|elif|else)(?: (?![=:]).*|:)?|.*\w\.\w+\(.*)\r?$/m;

/** Whether the text above assigns to this variable, or has it as a parameter. */
function isDeclared(variable: string, above: string): boolean {
  for (let at = above.indexOf(variable); at >= 0; at = above.indexOf(variable, at + variable.length)) {
    const [before, after] = [above.slice(Math.max(0, at - 8), at), above.slice(at + variable.length).slice(0, 40)];
    if (/(?:^|[\s(,|])$/.test(before) && /^(?:, \w+)? :?= /.test(after)) return true;
    if (/(?:[(|]|, )$/.test(before) && /^[,):=|]/.test(after)) return true;
    if (/\b(?:for|as|import) $/.test(before) && /^\W/.test(after)) return true;
  }
  return false;
}

/** A value such as `given`, `user.pw` or `hunter2` could be either, so the punctuation and the lines above decide. */
function isVariable(path: string, after: string, { prefix, name, separator, leadsLine, above }: BareValue): boolean {
  const inList = /^[!?]*\s*[,)\]}]/.test(after) && !(/^,\w+=/.test(after) && !prefix.includes("("));
  // Formatters put spaces around `=` in code, except in a call's arguments.
  if (separator === "=" && !inList) return WELL_KNOWN_OBJECT.test(path) || /^(?:self|this)\./.test(name);
  if (/^[&*$\\]|^[@:!-][A-Za-z_.]*$/.test(path) || TYPE.test(path) || WELL_KNOWN_OBJECT.test(path)) return true;
  if (
    /^(?:self|this)\./.test(name) ||
    (/:=|<-/.test(separator) && /[a-z]/.test(name)) ||
    /^[!?]*;/.test(after) ||
    OPERATOR.test(after)
  )
    return true;
  if (separator.includes(" =") && DECLARATION.test(prefix)) return true;
  if (SOURCE_FILE.test(prefix) || (separator !== ": " && PROGRAMMERS_WORD.test(path))) return true;
  const [first = ""] = path.split(".");
  // People end a password in digits far more often than a variable's name.
  if (/\d\d$|\d{3}|\d[A-Za-z]+\d|^[A-Z][a-z]+\d$/.test(path)) return isDeclared(first, above());
  const isWords = /^(?:[a-z]{3,}\.)+[a-z]{3,}$/.test(path);
  const standsAlone = !inList && (first === path || isWords) && (leadsLine || after.startsWith("!"));
  if (/\d/.test(path) ? inList && !/^[a-z]{6,}\d$/.test(path) : !standsAlone) return true;
  const text = above();
  return isDeclared(first, text) || LINE_OF_CODE.test(text.split("\n").slice(-5, -1).join("\n"));
}

export function isExpression(value: BareValue): boolean {
  const { rest } = value;
  const path = PATH.exec(rest)?.[0];
  // JSON may hold a password of digits as a number.
  if (/^\d{4,},?$/.test(rest) && value.separator.startsWith('"')) return false;
  if (!path) return NUMBER_IN_CODE.test(rest) || PUNCTUATION.test(rest);
  if (isGenerated(path) && /\d/.test(path) && !/\.[a-z]+\./i.test(path)) return false;
  const after = rest.slice(path.length);
  const bracket = OPENING_BRACKET.exec(after)?.[0];
  if (bracket && AFTER_BRACKET.test(after.slice(bracket.length))) return true;
  if (/^\$\w* [=?|&]|^=function\(/.test(after) || KEYWORD.test(rest) || (TYPE.test(path) && /^[|)]/.test(after)))
    return true;
  const endsThere = /^[,;)\]}!?]*(?:\s|$|["'`]|\\n)|^,\w+=|^\)[.:]/.test(after) || /^\.["']/.test(after);
  return endsThere && isVariable(path, after, value);
}
