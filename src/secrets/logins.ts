// Finds secrets that their place gives away: in .pgpass, headers, cookies, drivers' addresses, calls and Kubernetes Secrets.
import { addGroup, afterWord, isPassword } from "./commands.ts";
import { lineBefore, matchAt, type SecretRule } from "./leads.ts";
import { indentedBlock } from "./literals.ts";
import { isGenerated, isMixed, isSecretValue } from "./values.ts";

/** `user:password@tcp(host)/db`, as Go's MySQL driver takes it. */
const GO_ADDRESS: SecretRule = {
  leads: ["@tcp(", "@unix("],
  find(text, index, _lead, found) {
    const password = /(?:^|[\s"'`=/])[\w.-]+:(?!\d*\/)([^\s"'`]+)$/.exec(lineBefore(text, index))?.[1] ?? "";
    if (isPassword(password)) found.push({ start: index - password.length, end: index, kind: "password" });
    return index + 1;
  },
};

const PGPASS_HOST = /(?:^|[\s+>-]|:\d+:|\.pgpass:|(?:echo|printf) ["'])(?:\*|\/[\w/]+|[\w.-]+)$/;
const PGPASS_REST =
  /:(?:\*|\d{4,5}):(?:\*|[A-Za-z_][\w.-]{0,62}):(?:\*|[A-Za-z_][\w.@-]{0,62}):((?:[^\r\n:\\]|\\.){1,256}?)(?=["']? *>|\r?\n|$)/dy;

/** A line of .pgpass is `host:port:database:user:password`, in which `*` stands for anything. */
const PGPASS: SecretRule = {
  leads: [":*:", ...Array.from({ length: 90 }, (_, index) => `:${index + 10}`)],
  find(text, index, _lead, found) {
    const match = matchAt(PGPASS_REST, text, index);
    if (!match || !PGPASS_HOST.test(lineBefore(text, index))) return undefined;
    return addGroup(match, found, (value) => !value.startsWith(" ") && isPassword(value));
  },
};

/** The credentials after any scheme, as in `Authorization: Token …`. */
const AUTHORIZATION = afterWord(
  ["authorization"],
  String.raw`\\?["']?\]?[ \t]{0,8}(?:=>|[=:,])?[ \t]{0,8}\\?["'\x60]?[A-Za-z][\w-]{2,20} (?:\w{1,12}=(?!=|\s|$)"?)?([^\s"'\x60\\,;]{6,})`,
  (value) => isSecretValue(value, "mixed"),
  true,
);

/** The value of each cookie that may be a session's. */
const COOKIES: SecretRule = {
  leads: ["cookie"],
  anyCase: true,
  find(text, index, lead, found) {
    const header = matchAt(/\\?["']?:? \[?\\?["']?[\w.-]{1,100}=[^\r\n"']*/y, text, index + lead.length);
    if (!header) return undefined;
    const pairs = header[0].matchAll(/(?<![\w.-])([\w.-]+)=([^\s;\\]+)/g);
    for (const { index: at, 0: pair, 1: name = "", 2: whole = "" } of pairs) {
      const value = whole.slice(0, 256);
      const isSecret = /sess|sid|auth|token|jwt|login|remember/i.test(name) && isMixed(value);
      const end = header.index + at + pair.length;
      if ((isSecret || isGenerated(value)) && isSecretValue(value, "any"))
        found.push({ start: end - whole.length, end, kind: "secret" });
    }
    return header.index + header[0].length;
  },
};

const KUBERNETES_SECRET = /(?:^|\n)[+-]? *kind: Secret\r?(?:\n|$)/;
const KUBERNETES_VALUE = /\n[+-]? +[\w.-]+: +["']?([^\s"']+)["']?\r?(?=\n|$)/dg;

/** Every value under the `data` or `stringData` of a Kubernetes Secret, whatever its name. */
const KUBERNETES_DATA: SecretRule = {
  leads: ["data:\n", "data:\r"],
  anyCase: true,
  find(text, index, _lead, found) {
    const margin = /^([+-]? *)(?:string)?$/.exec(lineBefore(text, index, 40))?.[1];
    if (margin === undefined) return undefined;
    const block = indentedBlock(text, index + "data:".length, margin.length);
    // kubectl prints the kind below the data, and people write it above.
    const above = text.slice(Math.max(0, index - 1000), index);
    const ownAbove = above.slice(Math.max(0, above.lastIndexOf("\n---"), above.lastIndexOf("apiVersion:")));
    const [ownBelow = ""] = text.slice(block.end, block.end + 200).split(/---|apiVersion:/, 1);
    if (!KUBERNETES_SECRET.test(ownAbove) && !KUBERNETES_SECRET.test(ownBelow)) return block.end;
    for (const match of text.slice(block.start, block.end).matchAll(KUBERNETES_VALUE)) {
      const [start, end] = (match.indices?.[1] ?? []).map((offset) => block.start + offset) as [number, number];
      if (isSecretValue(text.slice(start, end).slice(0, 256), "any")) found.push({ start, end, kind: "secret" });
    }
    return block.end;
  },
};

const ARGUMENT = String.raw`\s{0,40}(?:"[^"\r\n]{0,200}"|'[^'\r\n]{0,200}'|[\w$.]{1,80}),`;
const STRING = String.raw`\s{0,40}(?:Some\()?(?:"([^"\r\n]{1,256})"|'([^'\r\n]{1,256})')`;
const callsOf = (names: string): string[] => names.split(/\s+/).map((name) => `${name}(`);

/** Well-known calls that take a password with no name, after the user's. */
const CALLS: SecretRule[] = [
  afterWord(
    callsOf(`auth= BasicAuth HTTPBasicAuth HTTPDigestAuth SetBasicAuth NetworkCredential PlainCredentials
      PasswordAuthentication UsernamePasswordCredentials basic_auth db.auth username_pw_set WiFi.begin
      NewStaticCredentialsProvider BasicAWSCredentials AwsBasicCredentials.create`),
    ARGUMENT + STRING,
  ),
  afterWord(callsOf("login createHmac"), ARGUMENT + STRING, (value) => isSecretValue(value, "mixed")),
  afterWord(
    callsOf("getConnection mysqli mysqli_connect PDO Sequelize PlainAuth DBI->connect create_superuser create_user"),
    ARGUMENT.repeat(2) + STRING,
  ),
  afterWord(callsOf("Credentials"), ARGUMENT.repeat(3) + STRING),
  afterWord(callsOf("jwt.sign jwt.verify jwt.encode jwt.decode"), `(?:\\{[^{}]{0,200}\\},|${ARGUMENT})${STRING}`),
  afterWord(["request.setValue(", "request.addValue("], `${STRING}, forHTTPHeaderField: "[\\w-]*(?i:key|token)"`),
  afterWord(["ConvertTo-SecureString "], `(?:-(?:String|AsPlainText|Force) ){0,3}${STRING}`),
];

/** A database's address has no `@` in its path, so a `/` before one belongs to the password. */
const DATABASE_ADDRESS = afterWord(
  "postgres postgresql mysql mongodb mongodb+srv redis rediss amqp amqps".split(" ").map((scheme) => `${scheme}://`),
  String.raw`[\w.-]{0,80}:(?!\d*/)([^\s"'@/{}]{1,128}/[^\s"'@{}]{0,128})@(?=\w)`,
);

/** The signature that makes an Azure address a key, a function's key, and OAuth's code. */
const SIGNED_ADDRESS = afterWord(
  ["sig=", "?code=", "&code="],
  String.raw`(?<=[?&;]\w+=)([\w%+/=-]{24,256})`,
  isGenerated,
);

/** Composer's tokens by host, and the keys that Azure lists. */
const LISTED_TOKENS = [
  afterWord(
    ['-oauth":', '-token":', '"bearer":'],
    String.raw`\s{0,40}\{\s{0,40}"[\w.-]{1,100}": ?"([^"\r\n]{1,256})"`,
    isGenerated,
  ),
  afterWord(['"keyName":'], String.raw`[^{}]{1,200}?"value": ?"([^"\r\n]{1,256})"`, isGenerated),
];

export const LOGIN_RULES: SecretRule[] = [
  GO_ADDRESS,
  DATABASE_ADDRESS,
  SIGNED_ADDRESS,
  ...LISTED_TOKENS,
  PGPASS,
  AUTHORIZATION,
  COOKIES,
  KUBERNETES_DATA,
  ...CALLS,
];
