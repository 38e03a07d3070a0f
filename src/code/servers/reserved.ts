// The words that a language does not allow as a name. Most servers would rename a symbol to one all the same.
import { Refusal } from "../../runtime/refusal.ts";
import { ownerAt, type SourceRange } from "./document.ts";
import { extensionOf } from "./table.ts";

const SCRIPT = /^[cm]?[jt]sx?$/;
const C = `auto bool break case char const continue default do double else enum extern false float for goto if inline int
  long register return short signed sizeof static struct switch true typedef union unsigned void volatile while
  alignas alignof constexpr nullptr static_assert thread_local asm NULL`;

const RESERVED: [extensions: RegExp, language: string, words: string][] = [
  [
    SCRIPT,
    "JavaScript",
    `arguments await break case catch class const continue debugger default delete do else enum eval export extends false
    finally for function if implements import in instanceof interface let new null package private protected public return
    static super switch this throw true try typeof undefined var void while with yield`,
  ],
  [
    /^pyi?$/,
    "Python",
    `False None True and as assert async await break class continue def del elif else except finally for from global if
    import in is lambda nonlocal not or pass raise return try while with yield __debug__`,
  ],
  [
    /^go$/,
    "Go",
    `_ break case chan const continue default defer else fallthrough for func go goto if import interface map package range
    return select struct switch type var`,
  ],
  [
    /^rs$/,
    "Rust",
    `_ Self abstract as async await become box break const continue crate do dyn else enum extern false final fn for if impl
    in let loop macro match mod move mut override priv pub ref return self static struct super trait true try type typeof
    unsafe unsized use virtual where while yield`,
  ],
  [/^[ch]$/, "C", `${C} restrict typeof`],
  // A header that ends in .h may be in either language.
  [
    /^(?:[ch](?:pp|xx)|cc|hh?)$/,
    "C++",
    `${C} and and_eq bitand bitor catch char8_t char16_t char32_t class co_await co_return co_yield compl concept const_cast
    consteval constinit decltype delete dynamic_cast explicit export friend mutable namespace new noexcept not not_eq
    operator or or_eq private protected public reinterpret_cast requires static_cast template this throw try typeid
    typename using virtual wchar_t xor xor_eq`,
  ],
];

const BUILT_IN_TYPE = /^(?:any|bigint|boolean|never|number|object|string|symbol|unknown)$/;

/** Whether a member of a class, interface or object is declared here. In JavaScript it may have any name. */
function declaresProperty(at: SourceRange): boolean {
  const { document, from, to } = at;
  const [before, after] = [document.text.slice(Math.max(0, from - 40), from), document.text.slice(to, to + 3)];
  if (/[\w$]\.$/.test(before) || document.text[from] === "#") return true;
  const definition = document.sites?.definitions.find(({ name }) => name.from === from)?.definition;
  const isMethod = /^[(<]/.test(after) && /(?:[{,]|\basync)\s*$/.test(before);
  return isMethod || (ownerAt(at)?.kind === "type" && definition?.kind !== "type");
}

/** The language that does not allow the name for the symbol that is declared here. */
function objector(declared: SourceRange, newName: string): string | undefined {
  const { document, from } = declared;
  const extension = extensionOf(document.path);
  const isScript = SCRIPT.test(extension);
  if (isScript && declaresProperty(declared)) return newName === "constructor" ? "JavaScript" : undefined;
  const isType = /\b(?:class|interface|type|enum)\s+$/.test(document.text.slice(Math.max(0, from - 20), from));
  if (isScript && isType && BUILT_IN_TYPE.test(newName)) return "TypeScript";
  const hasDollar = !isScript && newName.includes("$");
  return RESERVED.find(
    ([extensions, , words]) => extensions.test(extension) && (hasDollar || words.split(/\s+/).includes(newName)),
  )?.[1];
}

/** `declared` is where the symbol is declared, in a file that has been parsed. */
export function refuseReservedName(declared: SourceRange, newName: string): void {
  const language = objector(declared, newName);
  if (language) throw new Refusal(`${language} does not allow ${newName} as a name there. Choose another name.`);
}
