// Finds passwords that no name announces: in programs' short flags, .pgpass, SQL, headers and drivers' addresses.
import { lineBefore, matchAt, type Secret, type SecretRule } from "./leads.ts";
import { indentedBlock } from "./literals.ts";
import { isGenerated, isMixed, isProse, isSecretValue, namesSecret } from "./values.ts";

/** A word of a command. Its one matching group is the text without the quotes. */
const WORD = String.raw`(?:'([^'\r\n]{1,256})'|\\?"([^"\r\n]{1,256}?)\\?"|((?:[^\s"'\x60;|\\]|\\.){1,256}))`;
/** The other words of a command, which may go on over several lines. */
const OTHER_WORDS = String.raw`(?:[^\r\n|;&]|\\\r?\n){0,300}?`;

/** Adds the first group of a match that took part in it. */
function addGroup(
  match: RegExpExecArray | null,
  found: Secret[],
  isSecret: (value: string) => boolean,
): number | undefined {
  const group = match?.findIndex((part, position) => position > 0 && part !== undefined) ?? -1;
  const [start, end] = match?.indices?.[group] ?? [];
  if (start === undefined || end === undefined || !isSecret(match?.[group] ?? "")) return undefined;
  found.push({ start, end, kind: "password" });
  return end;
}

const isPassword = (value: string): boolean => isSecretValue(value, "any") && !namesSecret(value) && !isProse(value);

/** The lead is a word's start, and `source` matches from its end. */
function afterWord(leads: string[], source: string, isSecret = isPassword, anyCase = false): SecretRule {
  const pattern = new RegExp(source, anyCase ? "dyi" : "dy");
  return {
    leads,
    anyCase,
    find: (text, index, lead, found) =>
      /[A-Za-z\d]/.test(text[index - 1] ?? "")
        ? undefined
        : addGroup(matchAt(pattern, text, index + lead.length), found, isSecret),
  };
}

const flag = (programs: string[], flagSource: string): SecretRule =>
  afterWord(programs, String.raw`[\w.-]{0,12}(?= )${OTHER_WORDS}\s${flagSource}(?!-)${WORD}`);

/** `-u user:password`. A quote before the user's name lets the password hold spaces. */
const userFlag = (programs: string[], flagSource: string, joint: string): SecretRule =>
  afterWord(
    programs,
    String.raw`(?= )${OTHER_WORDS}\s${flagSource}(?:'[^\s'${joint}]{0,80}${joint}([^'\r\n]{1,256})'|"[^\s"${joint}]{0,80}${joint}([^"\r\n]{1,256})"|[^\s"'${joint}]{0,80}${joint}${WORD})`,
  );

function commandRules(): SecretRule[] {
  return [
    flag(["mysql", "mariadb", "7za", "unrar"], "-p"),
    afterWord(["7z "], String.raw`${OTHER_WORDS}\s-p${WORD}`),
    afterWord(["sshpass"], ` -p ?${WORD}`),
    afterWord(
      ["mongo"],
      String.raw`(?:sh|dump|restore|export|import)? (?=${OTHER_WORDS}(?:-u|--username) )(?:${OTHER_WORDS}\s)?-p +(?!-)${WORD}`,
    ),
    afterWord(["login "], String.raw`(?=${OTHER_WORDS}(?:-u|--user\w*)[ =])(?:${OTHER_WORDS}\s)?-p[ =]+(?!-)${WORD}`),
    flag(["redis-cli", "valkey-cli"], "-a +"),
    flag(["sqlcmd", "mosquitto_", "ipmitool", "unzip", "zip"], "-P +"),
    flag(["ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami"], "-w +"),
    flag(["openssl"], "(?:-k +|-pass(?:in|out|word)? +pass:)"),
    afterWord(
      ["htpasswd"],
      String.raw` -[A-Za-z]{0,4}(?:b[A-Za-z]{0,4} (?:-\w )*\S{1,200} [\w.@-]{1,80}|nb[A-Za-z]? \S{1,80}|bn[A-Za-z]? \S{1,80}) ${WORD}`,
    ),
    flag(["twine"], "-p +"),
    afterWord(["stats auth "], String.raw`[\w.-]{1,80}:${WORD}`),
    afterWord(["BUNDLE_"], String.raw`\w{1,100}__\w{1,100}(?:: |=)["']?[\w.@-]{1,80}:([^\s"']{1,256})`),
    // A password that is piped to the program that takes it
    afterWord(
      ["echo "],
      String.raw`(?:-n )?${WORD} ?\| ?(?:sudo -S|[^\r\n|;&]{0,200}(?:--password-stdin|--with-token|passwd --stdin))`,
    ),
    afterWord(["echo "], String.raw`["']?[\w.-]{1,40}:([^\r\n|]{1,256}?)["']? ?\| ?(?:sudo )?chpasswd`),
    afterWord(["chpasswd:"], String.raw`\s{1,40}list: \|\s{1,40}[\w.-]{1,40}:(\S{1,256})`),
    userFlag(["curl"], "(?:-[A-Za-z]{0,4}[uU] ?|--(?:proxy-)?user[ =])", ":"),
    userFlag(["smbclient"], "-U ?", "%"),
    // Oracle's `user/password@host`
    afterWord(["sqlplus ", "jdbc:oracle:thin:"], String.raw`(?:-\w+ )?\w{1,80}/([^\s@]{1,256})@`),
    afterWord(["identified "], String.raw`(?:with \w{1,40} )?by (?=["'])${WORD}`, isPassword, true),
  ];
}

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

const AUTHORIZATION = String.raw`\\?["']?\]?[ \t]{0,8}(?:=>|[=:,])?[ \t]{0,8}\\?["'\x60]?[A-Za-z][\w-]{2,20} (?:\w{1,12}=(?!=|\s|$)"?)?([^\s"'\x60\\,;]{6,})`;

/** The value of each cookie that may be a session's. */
const COOKIES: SecretRule = {
  leads: ["cookie"],
  anyCase: true,
  find(text, index, lead, found) {
    const header = matchAt(/\\?["']?:? \[?\\?["']?[\w.-]{1,100}=[^\r\n"']*/y, text, index + lead.length);
    if (!header) return undefined;
    for (const { index: at, 0: pair, 1: name = "", 2: value = "" } of header[0].matchAll(
      /(?<![\w.-])([\w.-]+)=([^\s;\\]+)/g,
    )) {
      const isSecret = /sess|sid|auth|token|jwt|login|remember/i.test(name) ? isMixed(value) : false;
      const end = header.index + at + pair.length;
      if ((isSecret || isGenerated(value)) && isSecretValue(value.slice(0, 256), "any"))
        found.push({ start: end - value.length, end, kind: "secret" });
    }
    return header.index + header[0].length;
  },
};

const KUBERNETES_SECRET = /(?:^|\n)[+-]? *kind: Secret\r?(?:\n|$)/;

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
    for (const match of text
      .slice(block.start, block.end)
      .matchAll(/\n[+-]? +[\w.-]+: +["']?([^\s"']+)["']?\r?(?=\n|$)/dg)) {
      const [start, end] = (match.indices?.[1] ?? []).map((offset) => block.start + offset) as [number, number];
      if (isSecretValue(text.slice(start, end).slice(0, 256), "any")) found.push({ start, end, kind: "secret" });
    }
    return block.end;
  },
};

export function loginRules(): SecretRule[] {
  const authorization = afterWord(
    ["authorization"],
    AUTHORIZATION,
    (value) => isSecretValue(value.slice(0, 256), "mixed"),
    true,
  );
  return [...commandRules(), GO_ADDRESS, PGPASS, COOKIES, KUBERNETES_DATA, authorization];
}
