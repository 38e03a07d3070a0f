// Decides whether a literal under a secret's name is a real value, or a stand-in, a message or a pointer to one.
import { anyOf } from "./leads.ts";
import { type Threshold, wordsOf } from "./names.ts";

/** Random text goes between digits, small letters and capitals far more often than names and paths do. */
export function isRandom(value: string): boolean {
  const changes = value.match(/\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z])/g)?.length ?? 0;
  return changes >= Math.max(5, value.length / (/\d/.test(value) ? 6 : 4.5));
}

export const isGenerated = (value: string): boolean =>
  value.length >= 16 && !/\s/.test(value) && (isRandom(value) || /^(?=.*[a-f])(?=.*\d)[a-f\d-]{32,}$/i.test(value));

/** A field of a template or a format string, or a shell's substitution. */
const FIELD = anyOf(
  [
    /\\?\$\{\{.*?\}\}|\{\{.*?\}\}|\{%.*?%\}|<%.*?%>/, // GitHub Actions, Jinja, Go, ERB
    /\\?\$\{[\w.#!:](?:[^{}]|\{[^{}]*\})*\}/, // `${name}`, `${name:-${other}}`
    /\\?\$\(.*\)|`.*`/, // `$(command)`
    /[#%]\{[\w@.$][^{}]*\}|%\(\w+\)s|\\\(\w+\)/, // Ruby, Python, Swift
    /\{[\w.]*(?:\[[^{}]*\]|\([^{}]*\))?(?:![rs])?\}/, // `{name}`, `{row[0]}`
  ],
  "g",
);
const VARIABLE = /\\?\$(?:env:\w+|[A-Z_][A-Z_\d]*\b|[a-z_][A-Za-z_]*\d?\b|\d\b|[@*]$)/;

/** Values that are no secret by their whole form. */
const STAND_INS = [
  // `$TOKEN`, `Bearer $TOKEN`, `$USER:$PASS`
  new RegExp(String.raw`^(?:[A-Z][a-z]+ |[\w-]*[:=-])?${VARIABLE.source}(?:$|[@/:.\s[-](?:\$|[\w./'" \]-]*(?:$|:\$)))`),
  /^(?:%[\w.:()]+%|@[\w.]+@|__\w+__)$/, // what a build tool replaces
  /^(?:<[\w .:/'-]*>|\[[\w .:/-]*\]|\([\w .:/-]*\))$/, // `<your key>`, `[FILTERED]`
  /^(?:[\w-]*[ :])?%[-+#.\d]*[a-z](?:[\s:\\].*)?$/, // `%s`
  /^(?:\$?\{\{(?:[\s.-]|[\w.]*$)|<%[\s=]|\\?\$\([a-z<]+(?:\s|$)|\\?\$\{[A-Z_]+(?::|$)|%\{\$)/, // a field that is cut short
  /^[^\p{L}\d]*$|^(.)\1*$|^[\w-]{0,12}[xX*]{4}[xX*-]+$|\[REDACTED:/u, // a mask
  /^[\w-]{0,16}(?:\*{3,}|x{5,}|X{5,}|•{3,}|\.{3}|…)[\w-]{0,4}$|\s\.{3}/, // `sk-...`, `ab****yz`
  /^(?:npm:|workspace:)?(?:[~^=<>]{1,2} ?v?\d+(?:$|(?:\.[\dx*]+)+)|(?:@?[a-z][a-z\d/-]*@)?v?\d+\.\d+\.[\dx]+)(?:$|[-+(_ ,])/, // a package's version
  /^[\d.]{3}$|^\d+(?:ms|[smhd])$/, // a small number or a duration
  /^(?:required|nullable|sometimes|string|str)\|/, // a validator's rules, or a union of types
  /^(?:\\[uU][\dA-Fa-f]{4,8})+$/, // an emoji's escapes
  // Where the secret is kept. A password inside a URL is found by another rule.
  /^(?:[a-z][a-z\d+.-]*:\/\/|(?:arn|file|env|vault|classpath|ssm|secret|keyring):|projects\/)/,
  /^(?:(?:~|\.\.?)\/[\w./ @-]*$|[A-Z]:\\)/,
  /^[\w./-]+\.(?:pem|key|json|txt|p12|pfx|jks|ya?ml|env|gpg|enc|crt|pub|[jt]sx?|py|rb|php|go|sh|html|md|svg|png)$/,
  /^(?:ENC[[(]|\$ANSIBLE_VAULT)/, // an encrypted value
  /(?:^|[\W_])your[_ -]|^[A-Z]+(?:_[A-Z\d]+)*_(?:KEY|TOKEN|SECRET|PASSWORD)(?:_\d+)?$/, // `your-256-bit-key`, `S3_SECRET`
];

const isScrambled = (part: string): boolean => isRandom(part) || /\d[A-Za-z]*[A-Z]|[A-Z][a-z]*[A-Z]\w*\d/.test(part);

/** True if the value is made of fields, and what lies between them is too plain to be a secret. */
function isTemplate(value: string): boolean {
  const between = value.replace(FIELD, " ");
  return between !== value && /^[\w\s./:@=,+'"\\$-]*$/.test(between) && !between.split(" ").some(isScrambled);
}

const PATH = /^\/[\p{L}\w.@-]*(?:\/[^!#$%^*<>|?;]*)?$/u;

const wordSet = (words: string): Set<string> => new Set(words.trim().split(/\s+/));

/** Values that switch something, and the names of types. */
const KEYWORDS = wordSet(`true false yes no on off null nil none undefined empty unset auto default required optional
  enabled disabled inherit include omit read write always never prompt ask hidden masked filtered redacted sensitive
  hashed encrypted confirmed string str text bytes int integer number bool boolean any object unknown void
  char varchar function basic bearer ok`);
/** What a translation file has under the name `password`. */
const TRANSLATIONS =
  wordSet(`passwort kennwort contraseña contrasenya senha passe palavra-passe wachtwoord lösenord hasło heslo
  geslo lozinka salasana adgangskode passord parola parolă parool şifre jelszó sandi`);
const SECRET_WORDS = wordSet("password passwd pass pwd pw passphrase secret secrets token key apikey credentials auth");
/** Words that ask the reader to put the real value there. */
const INVITATIONS = wordSet(`your yours yourpassword example sample placeholder changeme changethis replaceme change
  replace insert enter paste here todo tbd fixme dummy fake mock xxx xxxx foo`);
/** A stand-in may be made of these and a secret's words alone, as in `my-api-key`. */
const FILLERS = wordSet("a the not real my some test new old user db database api access client app value p bar");
/** Words of a sentence or a message, which a passphrase seldom has. */
const SENTENCE_WORDS = wordSet(`the a an is are was be must not no to of for or if with in that this please cannot too
  required optional invalid incorrect wrong bad missing empty short long updated changed expired failed error enter
  confirm forgot reset characters string str de`);

/** True for a value that only stands where the real one would. */
function isStandIn(value: string): boolean {
  if (STAND_INS.some((standIn) => standIn.test(value)) || isTemplate(value)) return true;
  if (KEYWORDS.has(value.toLowerCase()) || TRANSLATIONS.has(value.toLowerCase())) return true;
  // Base64 may start with a slash too.
  if (isGenerated(value)) return PATH.test(value) && /[._-]|^(?:\/[A-Z]?[a-z][A-Za-z]+){3}/.test(value);
  if (PATH.test(value)) return true;
  if (!/^[A-Za-z][A-Za-z_. -]*$/.test(value)) return false;
  const words = wordsOf(value);
  return (
    words.some((word) => INVITATIONS.has(word)) ||
    words.every((word) => SECRET_WORDS.has(word) || FILLERS.has(word)) ||
    // The name of an environment variable.
    (/^[A-Z]+(?:_[A-Z]+)+$/.test(value) && words.some((word) => SECRET_WORDS.has(word)))
  );
}

/** True for another setting's or variable's name, such as `x-api-key` or `db.password`. */
export function namesSecret(value: string): boolean {
  if (!/^[A-Za-z_:@$-][A-Za-z_.:/-]*=?$/.test(value)) return false;
  const words = wordsOf(value);
  // People join the words of a password with dashes, and may use `secret` as one of them.
  const telling = /^[A-Za-z][a-z]*(?:-[A-Za-z][a-z]*)+$/.test(value) ? words.slice(-1) : words;
  return telling.some((word) => SECRET_WORDS.has(word)) && !words.some((word) => /^(?:super|very|top)$/.test(word));
}

/** True for a label or a message, such as `Password is required` or its translation. */
export function isProse(value: string): boolean {
  // Words in a script other than Latin are a translation far more often than a password.
  if (/[^\0-\u024f]/.test(value) && /^[\p{L}\p{M}\s.,:：。!?]+$/u.test(value)) return true;
  if (!/\s/.test(value) || value.split(/\s+/).some((word) => isGenerated(word))) return false;
  const words = value.toLowerCase().split(/[\s.,:;!?'"()`]+/);
  // A passphrase may have one sign of a sentence, but seldom two.
  const signs = [
    ...words.filter((word) => SENTENCE_WORDS.has(word)),
    words.some((word) => SECRET_WORDS.has(word) || TRANSLATIONS.has(word)),
    /^\p{Lu}\p{Ll}* \p{Ll}/u.test(value),
    /[.:?]$|\w \(.*\)$|`/.test(value),
    words.length > 7,
  ];
  return signs.filter(Boolean).length > 1;
}

/** Too many consonants in a row for a word. */
export const isUnpronounceable = (letters: string): boolean => /[b-df-hj-np-tv-xz]{5}|q[^ul]/i.test(letters);

/** Letters together with digits or with symbols that no name has, or a run of letters that is no word. */
export function isMixed(value: string): boolean {
  if (/^(?:[a-z]{12,}|[A-Z]{12,})$/.test(value)) return value.length > 20 || isUnpronounceable(value);
  if (value.length < 6 || /\s/.test(value) || !/[A-Za-z]{2}|[A-Za-z]\d[A-Za-z]/.test(value)) return false;
  // Such as `utf8_string`, `h1.title` or `Base64`.
  if (/^[A-Za-z_.:/-]*(?:8|16|32|64|128|256|512)?[A-Za-z_.:/-]*$|^token\d$|^[a-z]\d[a-z_.-]+$/.test(value))
    return false;
  return /\d/.test(value)
    ? !/[\\()[\]{}<>|]/.test(value) || isRandom(value)
    : /^\w+[!#@$%^&*]+\w[\w!#@$%^&*]*$/.test(value);
}

export function isSecretValue(value: string, threshold: Threshold): boolean {
  if (value.length < 3) return false;
  if (threshold === "any") return !isStandIn(value);
  return (isGenerated(value) || (threshold === "mixed" && isMixed(value))) && !isStandIn(value);
}
