// Finds values that stand under a secret's name, in the ways that settings, headers, flags and code join the two.
import { lineBefore, matchAt, type Secret, type SecretRule } from "./leads.ts";
import { addValue, isSecret, kindOf, type SettingName } from "./literals.ts";
import { NAME_LEADS, type Threshold, thresholdOf } from "./names.ts";
import { addRowValues } from "./tables.ts";
import { isSecretValue } from "./values.ts";

/** A name in a text, with the line before it. */
interface NameInText {
  text: string;
  start: number;
  end: number;
  name: string;
  prefix: string;
}

/** One way in which a value follows its name. */
interface SettingSyntax {
  /** Matches from the end of the name to the start of the value. */
  separator: RegExp;
  /** What the line must end in before the name. */
  prefix?: RegExp;
  /** For a syntax that also fits text which is no setting. Unless this holds, a plain word is not taken for a secret. */
  certain?(name: NameInText): boolean;
  neverCode?: boolean;
}

const syntax = (source: string, more: Omit<SettingSyntax, "separator"> = {}): SettingSyntax => ({
  separator: new RegExp(source, "y"),
  ...more,
});

const QUOTE = String.raw`(?:\\?["']|&quot;)`;
const SPACE = String.raw`[ \t]{0,60}`;
/** The colour codes that `grep` and `jq` put around a name. */
const COLOUR = String.raw`(?:\x1b\[[\d;]{0,12}[mK]){0,4}`;

const never = (): boolean => false;
const isEnvironmentName = ({ name }: NameInText): boolean => /(?:^|\.)[A-Z\d_]+$/.test(name);

/** Text above the `password` of a .netrc file, which may be on one line or several, or of a mail client's account. */
const NETRC_ENTRY =
  /(?:(?:\bmachine\s+\S+|\bdefault)\s+(?:\d+\s+)?login\s+\S+(?:\s+account\s+\S+)?|\bmachine\s+(?:\S+\.\S+|localhost)|(?:^|\n)[\s\d+-]*(?:login|user)\s+\S+\r?\n)[\s\d+-]*$/;

const LAST_WORD = /[ \t]+[a-z]+\r?(?:\n|$)/y;

/** Whether this is a program's setting that is written as a name, a space and a value. */
function isDirective({ text, start, end, name, prefix }: NameInText): boolean {
  if (/^(?:requirepass|masterauth|rootpw|bindpw|auth_pass)$/.test(name)) return /^[\s\d+-]*$|\bset $/i.test(prefix);
  // `HTTP_Passwd …`, at the end of a line of settings
  if (/[_-]passw(?:or)?d$/i.test(name) && /^[\s\d]*(?:user \S+ )?$/.test(prefix) && matchAt(LAST_WORD, text, end))
    return true;
  if (/(?:^|\s)(?:ENV|setenv|SetEnv|set -\w+|#define|setx)\s+$|\b(?:config|configure) set (?:\S+ )?$/.test(prefix))
    return true;
  return name === "password" && NETRC_ENTRY.test(text.slice(Math.max(0, start - 200), start));
}

/** Whether a flag stands in a command, and not in a sentence or a help text. */
function isInCommand({ text, end, prefix }: NameInText): boolean {
  // A long command may have each flag on a line of its own.
  if (/^[\s\d]*--?$/.test(prefix)) return /^ +[^\sA-Z]\S*(?: \\)?\r?\n/.test(text.slice(end, end + 200));
  const inSentence =
    /(?:^\W*|[,`] |\b(?:the|use|with|or|and|a|to|of|if) )--?$/i.test(prefix) &&
    !/", "--$|\s-[\w-]+ \S+ --?$/.test(prefix);
  return !inSentence && !/^ +(?:[A-Z_]+\b|(?:is|to|or|and|for|flag|option|instead)\s)/.test(text.slice(end, end + 40));
}

/** SQL's `PASSWORD '…'`, Gradle's `storePassword "…"` and Clojure's `:password "…"`, as against a comment that quotes something. */
function isStatement(found: NameInText): boolean {
  const { name, prefix } = found;
  return (
    isDirective(found) ||
    (/password$|^PSK$/i.test(name) &&
      /^[\s\d]*$|(?:^|[\s{]): ?$|\b(?:create|alter|with|encrypted|connect|setq)\b/i.test(prefix))
  );
}

/** The first that fits is used. */
const SYNTAXES: SettingSyntax[] = [
  // `${DB_PASSWORD:-…}`, `${db.password:…}`
  syntax(":[-=]?(?![?+])", { prefix: /\$\{$/, neverCode: true }),
  // `DB_PASSWORD: ${PG:-…}`, where only the outer name tells
  syntax(String.raw`${QUOTE}?${SPACE}[=:]${SPACE}["']?\$\{\w{1,80}:[-=](?=[^{}\s]{1,256}(?:\}["']?(?![^\s,;])|$))`, {
    certain: never,
    neverCode: true,
  }),
  // `<add key="Password" value="…"/>`, `{"name": "DB_PASSWORD", "value": "…"}`, and the same on two lines of YAML
  syntax(
    String.raw`${QUOTE}?(?:,|,?\s{1,80}(?:[+-]\s{1,80})?)${QUOTE}?(?:Parameter|\w{1,12}:)?[vV]alue${QUOTE}?${SPACE}[=:]${SPACE}(?=[^{\s]|\{\{)(?![\w.]+[,(])`,
    {
      prefix: /(?:name|key)\\?["']?\s*[=:]\s*\\?["']?(?:[\w./:-]*[/:])?$/i,
      neverCode: true,
    },
  ),
  // `"adminPassword": {"value": "…"}`, and a parameter's `Default: …` in YAML
  syntax(
    String.raw`"?:${SPACE}(?:\{\s{0,80}|\r?\n(?:[ \t]{1,60}(?i:type|description|noecho): [^\r\n]{1,200}\r?\n){0,3}[ \t]{1,60})"?(?i:value|default|defaultValue)"?: +`,
  ),
  // SQL's `SET PASSWORD FOR dev = '…'`
  syntax(String.raw` (?i:for) \S{1,100} = (?:PASSWORD\()?(?=')`),
  // `<ApiKey value="…"/>`
  syntax(" value=(?=[\"'])", { prefix: /<$/ }),
  // Terraform's `variable "db_password" { default = "…" }`
  syntax(String.raw`" \{[^{}]{0,300}?\bdefault${SPACE}=${SPACE}`, { prefix: /variable "$/ }),
  // `password: str = "…"`, `const PASSWORD: &str = "…"`, `password string = "…"`
  syntax(String.raw`(?:: ?[&\w][\w.<>[\]|?' ]{0,40}| string|\[\d*\]) = (?=[bru]?["'])`),
  // `password == "…"`, `process.env.SECRET || "…"`
  syntax(String.raw`(?:["'][\])])? ?(?:[=!]==?|\|\||\?\?|\?:| or) ?(?=["'])`, { certain: isEnvironmentName }),
  // .netrc on one line, where a value may start with `=` or `:`
  syntax(" +", { prefix: /\bmachine \S+ +login \S+ +$/, certain: isDirective }),
  // What PHP's `print_r` and `var_dump` print
  syntax(String.raw`\] => |"\]=>\r?\n {0,60}string\(\d+\) `, { prefix: /^[\s\d]*\["?$/, neverCode: true }),
  // `DB[password]=…`
  syntax(String.raw`\]=(?![="'$])`, { prefix: /^[\s\d]*\w+\[$/, neverCode: true }),
  // `name=…`, `name: …`, `"name": …`, `config["name"] = …`, `name => …`
  syntax(
    String.raw`${QUOTE}?\]?${COLOUR}${SPACE}(?:=>(?=[\s"'])|[:?]?=(?![=~]\s)|<-(?= )|:(?=[\s"'\\\x1b&])|(?<=["']):)${COLOUR}${SPACE}${COLOUR}`,
  ),
  // Markdown's `**Password:** …`
  syntax(String.raw`(?::\*\*|\*\*:) `, { certain: never }),
  // Go's `%+v` of a struct
  syntax(String.raw`:(?=[^\s:/])`, { prefix: /\{(?:[A-Z]\w*:\S* )+$/, neverCode: true }),
  // `X-Api-Key:…`, `Password:…`
  syntax(":(?![:/])", { prefix: /(?:^|[\s"'{,[])$/, certain: never }),
  // `define('DB_PASSWORD', '…')`, `getenv("DB_PASSWORD", "…")`
  syntax(String.raw`["'],${SPACE}(?:default ?[=:] ?)?(?=["'][^\r\n]{0,200}?["'] ?\))`, {
    prefix: /\w\( ?["']$/,
    certain: (named) => isEnvironmentName(named) || /\.(?:put|setProperty)\(.$/.test(named.prefix),
  }),
  // What a browser test types: `getByLabel("Password").fill("…")`
  syntax(String.raw`\]?["']\)\.(?:fill|type|send_?[kK]eys)\((?=["'])`),
  // `secrets set "Db:Password" "…"`, `secret set DB_PASSWORD --body …`, `--name /db/password --value …`
  syntax(String.raw`["']? (?:(?:--type \w+ )?--(?:body|value)[ =]|(?=["'][^\s"']))`, {
    prefix: /(?:secrets? set|--name) ["']?(?:[\w./:-]*[/:])?$/,
    neverCode: true,
  }),
  // A part of a form that is sent as multipart
  syntax(String.raw`"\r?\n\r?\n`, { prefix: /form-data; name="$/, neverCode: true }),
  // `setPassword("…")`
  syntax(String.raw`\((?=["'])`, { certain: ({ name }) => /(?:^|\.)(?:set|with)[A-Z_]/.test(name) }),
  // `--password …`, also as two items of a list
  syntax(String.raw`[ \t]{1,8}(?![-<[])|["'], ?(?=["'][^-])|\r?\n[ \t]{0,40}- (?!-)`, {
    prefix: /(?:^|[\s"'[=])--?$/,
    certain: isInCommand,
    neverCode: true,
  }),
  syntax(String.raw`[ \t]{1,60}(?=["'][^\s"'])`, { certain: isStatement }),
  // `Your password is …`, `Password for dev: …`, `Unseal Key 1: …`
  syntax(
    String.raw`(?:(?: is generated)? (?:for|of) [^\s:]{1,60}(?: [^\s:]{1,60})?(?: is)?:| is:?| set to:?| \([^()\r\n]{1,30}\):| \d:) {1,8}`,
    { certain: never },
  ),
  // `requirepass …`, .netrc, and the columns of a table. A `key` here is as often a public one's id.
  syntax(String.raw`(?<!\b[kK]ey|\b[pP]ass)[ \t]{1,60}(?:[|│][ \t]{1,60})?(?=[^\s=:])(?![\w:.-]{1,80}=["'])`, {
    certain: isDirective,
  }),
];

/** `<password>…</password>`, `<entry key="password">…</entry>`, `<key>Password</key><string>…</string>` */
const XML_TEXT =
  /(?:["']?(?: [^<>]{0,200})?>|<\/(?:key|name)>\s{0,80}<(?:string|value)>)\s{0,80}(?:<!\[CDATA\[(.{1,1024}?)\]\]>|([^<\r\n]*[^<\s]))\s{0,80}(?:<\/|$)/dy;
const XML_NAME = /<(?:\w+:)?$|<\w[^<>]*\b(?:name|key)=["']$|<(?:key|name)>$/;

function addXmlText(text: string, from: number, setting: SettingName, found: Secret[]): number | undefined {
  const { indices } = matchAt(XML_TEXT, text, from) ?? {};
  const [start, end] = indices?.[1] ?? indices?.[2] ?? [0, 0];
  if (!isSecret(text.slice(start, end).slice(0, 256), setting)) return undefined;
  found.push({ start, end, kind: kindOf(setting.name) });
  return end;
}

/** `<add value="…" key="Password"/>` */
function addEarlierAttribute({ text, start, name, prefix }: NameInText, threshold: Threshold, found: Secret[]): void {
  const [attributes, value] = /(?<= value=")([^"]+)" +(?:name|key)="$/.exec(prefix) ?? [];
  if (!attributes || !value || !text.startsWith(attributes, start - attributes.length)) return;
  if (!isSecret(value, { name, threshold, prefix, separator: "" })) return;
  found.push({ start: start - attributes.length, end: start - attributes.length + value.length, kind: kindOf(name) });
}

const LONGEST_NAME = 100;
const NAME_CHARACTERS = new Uint8Array(128).map((_, code) => Number(/[\w.-]/.test(String.fromCharCode(code))));
const isInName = (text: string, at: number): boolean => NAME_CHARACTERS[text.charCodeAt(at)] === 1;

/** Where the name starts that has a lead at `index`. */
function nameStart(text: string, index: number): number {
  let start = index;
  while (isInName(text, start - 1) && index - start < LONGEST_NAME) start--;
  // The end of an escape or a colour code belongs to the text before, and dashes to a flag or a diff.
  if (text[start - 1] === "\\" && /[nrt]/.test(text[start] ?? "")) start++;
  else if (text[start - 1] === "[" || text[start - 1] === ";") {
    const inColour = /\x1b\[[\d;]*$/.test(text.slice(Math.max(0, start - 12), start));
    if (inColour) start += /^\d*[mK]/.exec(text.slice(start, index))?.[0].length ?? 0;
  }
  while (text[start] === "-" || text[start] === ".") start++;
  return start;
}

/** Rules out, at little cost, the many names in code that no value follows. */
const VALUE_MAY_FOLLOW =
  /[ \t]|[=:"'\\>&\x1b|?!\r\n]|\](?![;,)])|\*\*|` {0,80}\||[,;]\S|<[-/]|\(["']|\[\d*\] =|, ?"?value/y;
/** A value that is more than a plain word has a digit, a symbol, many capitals or many letters in its first word. */
const MAY_BE_MIXED = /\S{0,80}?(?:[\d!#@$%^&*]|[a-z][A-Z]\w{0,4}[a-z][A-Z]|[a-z]{12}|[A-Z]{12})|[[|>]?[-+]?\s|"""|'''/y;

/** A test runner's `PASS: name`, the shell's own folder, and nginx's `proxy_pass`. */
const NO_SETTING = /PASS(?! *=|["']|[\w.-])|PWD["']?[=:] ?["']?\/|proxy_pass[ \t]+[^=:\s]/y;

const QUALIFIER = /\b(?:api|secret|access|auth|private|license|refresh) $/i;

/** Git prints one after a branch's name, which may be `fix-password`. */
const SHORT_COMMIT = /[a-f\d]{7,12}[ \]]/y;

/** One word, or several with dashes, that is all of a line's value or of a JSON member's. */
const WORD_SETTING = /(?: ?[:=] ?(["']?)([a-z][a-z-]{5,80})\1 *(?:\r?\n|$)|": ?"([a-z][a-z-]{5,80})")/y;
/** What a lexer or a colour theme calls its tokens. */
const TOKEN_KIND =
  /comment|keyword|string|ident|operator|number|variable|constant|delimiter|punctuation|space|newline|literal|attribute|symbol|bracket|paren|regex|function|property|markup|entity|support|storage/;

/** In a settings file even a plain word under `token` is a secret. */
function isWordToken({ text, end, name, prefix }: NameInText): boolean {
  const match = name === "token" && matchAt(WORD_SETTING, text, end);
  if (!match || (!match[3] && !/^(?:[^\s:]+:(?:\d+:)?)?[\s\d+-]*$/.test(prefix))) return false;
  return !TOKEN_KIND.test(match[2] ?? match[3] ?? "");
}

const stricter = (threshold: Threshold): Threshold => (threshold === "any" ? "mixed" : "generated");

function addSetting(named: NameInText, own: Threshold, found: Secret[]): number | undefined {
  const { text, end, name, prefix } = named;
  for (const way of SYNTAXES) {
    const separator = matchAt(way.separator, text, end)?.[0];
    if (separator === undefined || way.prefix?.test(prefix) === false) continue;
    const certain = way.certain?.(named);
    const threshold = certain === false ? stricter(own) : own;
    const at = end + separator.length;
    if (certain === false && !separator.trim() && matchAt(SHORT_COMMIT, text, at)) return undefined;
    const wordMayDo = threshold === "any" || (separator === "=" && !/[a-z]/.test(name));
    if (!wordMayDo && !matchAt(MAY_BE_MIXED, text, at)) return undefined;
    const neverCode = way.neverCode || (certain && !separator.includes("="));
    return addValue(text, at, { name, prefix, separator, threshold, neverCode }, found);
  }
  return undefined;
}

/** A long word that stands by itself later on the line, or on the next if the line ends in a way that announces it. */
const NEARBY =
  /(?![=:] ?[^\s>])[^\r\n]{0,100}?(?:(?:=>|:)(?:\r?\n){1,2}[^\r\n:=]{0,20}?|\r?\nNew value: )?(?<=[\s"'])([\w+/-]{20,1000}={0,2})(?=\\?["']|\s|$)/dy;

/** In a syntax that is not known, a generated value close behind a name such as `password` is still taken for it. */
function addNearby({ text, end: nameEnd, name }: NameInText, found: Secret[]): number | undefined {
  const [start, end] = matchAt(NEARBY, text, nameEnd)?.indices?.[1] ?? [0, 0];
  const value = text.slice(start, end);
  const isCommitOrDigest = /^[a-f\d]{40}$|^sha\d+-/.test(value);
  if (isCommitOrDigest || !/\d/.test(value) || !isSecretValue(value, "generated")) return undefined;
  found.push({ start, end, kind: kindOf(name) });
  return end;
}

function find(text: string, index: number, lead: string, found: Secret[]): number {
  let end = index + lead.length;
  while (isInName(text, end) && end - index < LONGEST_NAME) end++;
  if (!matchAt(VALUE_MAY_FOLLOW, text, end)) return end;
  const start = nameStart(text, index);
  const name = text.slice(start, end);
  // `API key` and `Access token` are one name.
  const qualifier =
    text[start - 1] === " " && /^(?:key|token)$/i.test(name) ? QUALIFIER.exec(lineBefore(text, start, 12))?.[0] : "";
  const own = thresholdOf((qualifier ?? "") + name);
  if (!own || matchAt(NO_SETTING, text, start)) return end;
  // In `grep ^PASSWORD= .env` the name is a pattern, and what follows it is a file.
  if (text[start - 1] === "^" && text.startsWith("= ", end)) return end;
  addRowValues(text, { start, end }, own, found);
  let prefix = lineBefore(text, start);
  if (prefix.includes("\x1b")) prefix = prefix.replace(/\x1b\[[\d;]*[mK]/g, "");
  const xmlEnd =
    prefix.includes("<") &&
    XML_NAME.test(prefix) &&
    addXmlText(text, end, { name, threshold: own, prefix, separator: ">" }, found);
  if (xmlEnd) return xmlEnd;
  const named = { text, start, end, name, prefix };
  if (prefix.endsWith('="')) addEarlierAttribute(named, own, found);
  return (
    addSetting(named, isWordToken(named) ? "any" : own, found) ??
    (own === "any" ? addNearby(named, found) : undefined) ??
    end
  );
}

export const SETTINGS: SecretRule = { leads: NAME_LEADS, anyCase: true, find };
