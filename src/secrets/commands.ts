// Finds passwords in commands, where only the program's name says what a flag such as `-p` means.
import { lineBefore, matchAt, type Secret, type SecretRule } from "./leads.ts";
import { isGenerated, isProse, isSecretValue, namesSecret } from "./values.ts";

/** A word of a command. Its one matching group is the text without the quotes. */
const WORD = String.raw`(?:'([^'\r\n]{1,8192})'|\\?"([^"\r\n]{1,8192}?)\\?"|((?:[^\s"'\x60;|\\]|\\.){1,8192}))`;
/** The other words of a command, which may go on over several lines. */
const OTHER_WORDS = String.raw`(?:[^\r\n|;&]|\\\r?\n){0,300}?`;

const ANY_WORD = String.raw`\S{1,200}`;

/** Adds the first group of a match that took part in it. */
export function addGroup(
  match: RegExpExecArray | null,
  found: Secret[],
  isSecret: (value: string) => boolean,
): number | undefined {
  const group = match?.findIndex((part, position) => position > 0 && part !== undefined) ?? -1;
  const [start, end] = match?.indices?.[group] ?? [];
  if (start === undefined || end === undefined || !isSecret(match?.[group]?.slice(0, 256) ?? "")) return undefined;
  found.push({ start, end, kind: "password" });
  return end;
}

export const isPassword = (value: string): boolean =>
  isSecretValue(value, "any") && !namesSecret(value) && !isProse(value);

/** A rule for leads that start a word. The pattern in `source` matches from the lead's end, and captures the secret. */
export function afterWord(leads: string[], source: string, isSecret = isPassword, anyCase = false): SecretRule {
  const pattern = new RegExp(source, anyCase ? "dyi" : "dy");
  return {
    leads,
    anyCase,
    find: (text, index, lead, found) =>
      /\w/.test(lead[0] as string) && /[A-Za-z\d]/.test(text[index - 1] ?? "")
        ? undefined
        : addGroup(matchAt(pattern, text, index + lead.length), found, isSecret),
  };
}

/** A password that follows a flag, anywhere in a command of one of these programs. */
const flag = (programs: string[], flagSource: string): SecretRule =>
  afterWord(programs, String.raw`[\w.-]{0,12}(?= )${OTHER_WORDS}\s${flagSource}(?!-)${WORD}`);

/** `-u user:password`. A quote before the user's name lets the password hold spaces. */
const userFlag = (programs: string[], flagSource: string, joint: string): SecretRule =>
  afterWord(
    programs,
    String.raw`(?:(?<= )|(?= ))(?:${OTHER_WORDS}\s)?${flagSource}(?:'[^\s'${joint}]{0,80}${joint}([^'\r\n]{1,256})'|"[^\s"${joint}]{0,80}${joint}([^"\r\n]{1,256})"|[^\s"'${joint}]{0,80}${joint}${WORD})`,
  );

/** `user:password` as the value of a flag or a setting. */
const LOGIN =
  /(?:["']?(?: ?= ?|: ?(?=["'])|: )|(?<=USERPWD), | )["']?(?!fifo:)[\w.@-]{1,80}:(?!\/\/|:)([^\s"'`,;()]{1,256})(?=["'\s]|$)/dy;

/** Only a flag has a bare space before its value. */
const isFlagOrSetting = (text: string, index: number, length: number): boolean =>
  !/^ [^=]/.test(text.slice(index + length, index + length + 2)) ||
  /(?:^|\s)--[\w-]*$/.test(lineBefore(text, index, 30));

const USER_THEN_PASSWORD = new RegExp(String.raw`[\w.@-]{1,80} -p (?!-|\d+\b|[\w.]+:\d)${WORD}`, "dy");
const OTHER_MEANING_OF_P = /\b(?:mysql\w*|mariadb\S*|journalctl|ps|diff|git|sudo|docker run|install)\b/;

export function commandRules(): SecretRule[] {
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
    flag(["twine", "unlock-keychain", "create-keychain"], "-p +"),
    flag(["ssh-keygen"], "-[NP] +"),
    flag(["signtool"], "/p +"),
    flag(["nuget push"], "-k +"),
    afterWord(["pass:"], `(?<=-[\\w-]+ pass:)${WORD}`),
    // Most clients take `-u user -p password`.
    {
      leads: [" -u "],
      find: (text, index, lead, found) =>
        OTHER_MEANING_OF_P.test(lineBefore(text, index))
          ? undefined
          : addGroup(matchAt(USER_THEN_PASSWORD, text, index + lead.length), found, isPassword),
    },
    // Commands that take a password as one of their words
    afterWord(["rabbitmqctl "], `(?:add_user|change_password|authenticate_user) ${ANY_WORD} ${WORD}`),
    afterWord(["sentinel auth-pass "], `${ANY_WORD} ${WORD}`),
    afterWord(["config http-basic."], `${ANY_WORD} ${ANY_WORD} ${WORD}`),
    afterWord(["--secret-string "], `(?!['"]\\{|file:)${WORD}`),
    afterWord(["mc alias set "], `${ANY_WORD} ${ANY_WORD} ${ANY_WORD} ${WORD}`),
    afterWord(["/user:"], `(?<= /user:)${ANY_WORD} (?![/*])${WORD}`),
    afterWord(["cargo login ", "dns cloudflare "], WORD, isGenerated),
    afterWord(["setuser "], String.raw`[^\r\n>]{1,200} >${WORD}`, isPassword, true),
    afterWord(["pragma "], `(?:re)?key ?= ?(?=["'])${WORD}`, isPassword, true),
    afterWord(["createUser "], String.raw`${ANY_WORD} (?:MD5|SHA[\d-]*) ${WORD}`),
    afterWord(["secret 0 ", "password 0 "], WORD),
    // Postfix's `[host]:port user:password`
    afterWord(["]:25 ", "]:465 ", "]:587 "], String.raw`\s{0,40}[\w.@+-]{1,80}:${WORD}`),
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
    userFlag(["http ", "https ", "xh ", "xhs ", "hey "], "-a ?", ":"),
    userFlag(["ab "], "-[AP] ?", ":"),
    userFlag(["lftp"], "-u ?", ","),
    // `--auth user:password` and `BASIC_AUTH=user:password`
    {
      leads: ["auth", "creds", "credentials", "userpass", "userpwd"],
      anyCase: true,
      find: (text, index, lead, found) =>
        isFlagOrSetting(text, index, lead.length)
          ? addGroup(matchAt(LOGIN, text, index + lead.length), found, isPassword)
          : undefined,
    },
    userFlag(["smbclient"], "-U ?", "%"),
    // Oracle's `user/password@host`
    afterWord(["sqlplus ", "jdbc:oracle:thin:"], String.raw`(?:-\w+ )?\w{1,80}/([^\s@]{1,256})@`),
    afterWord(["identified "], String.raw`(?:with \w{1,40} )?by (?=["'])${WORD}`, isPassword, true),
  ];
}
