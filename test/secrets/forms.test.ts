// Values under a secret's name, in each form that holds one.
import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { PLACEHOLDER, redact } from "../../src/secrets/redact.ts";
import { seeded } from "../support/checks.ts";
import { casesOf, FORMS, leaks, SHOWN } from "./forms.ts";
import { githubToken, streamed } from "./samples.ts";

const CASES = FORMS.flatMap(casesOf);

test("in each form all of the value is hidden, and nothing else", () => {
  const wrong = CASES.filter(
    ({ text, before, after }) => redact(text).replace(PLACEHOLDER, "¤") !== `${before}¤${after}\n`,
  );
  expect(wrong.map(({ text }) => redact(text))).toEqual([]);
});

test("line ends of either kind give the same result, and so does redacting twice", () => {
  const crlf = (text) => text.replace(/\r?\n/g, "\r\n");
  for (const { text } of CASES) {
    const shown = redact(text);
    expect([redact(crlf(text)), redact(shown)]).toEqual([crlf(shown), shown]);
  }
});

test("code that only handles a secret, and stand-ins, are shown", () => {
  expect(SHOWN.map((text) => redact(`${text}\n`))).toEqual(SHOWN.map((text) => `${text}\n`));
});

test("a value stays hidden wherever a stream is cut inside it", () => {
  // In these, what marks the value as a secret comes after it.
  const cases = FORMS.filter((form) => !/(?:kind: Secret|--password-stdin|key="Password".>)$/.test(form)).flatMap(
    (form) => [casesOf(form)[0], casesOf(form).at(-1)],
  );
  const leaked = cases.flatMap((one) => {
    const cuts = Array.from({ length: one.value.length + 1 }, (_, at) => one.before.length + at);
    return cuts
      .map((at) => streamed([one.text.slice(0, at), one.text.slice(at)]))
      .filter((shown) => leaks(one, shown))
      .slice(0, 1);
  });
  expect(leaked).toEqual([]);
});

test("passwords that look like code, a number or a sentence are hidden", () => {
  const texts = [
    "password = correct.horse",
    '"password": 12345678,',
    "DB_PASSWORD=abc(def)",
    'PASSPHRASE="The quick brown fox"',
    "DB_PASSWORD=coffee-bar-blue",
    "mysql://dev:up/down@db/shop",
    "  password: sunshine\t\t      |\t  host: a",
  ];
  expect(texts.map((text) => redact(text).replace(PLACEHOLDER, "¤"))).toEqual([
    "password = ¤",
    '"password": ¤,',
    "DB_PASSWORD=¤",
    'PASSPHRASE="¤"',
    "DB_PASSWORD=¤",
    "mysql://dev:¤@db/shop",
    "  password: ¤\t\t      |\t  host: a",
  ]);
});

test("a name counts in any case and with any separators", () => {
  const names = [
    ["db", "password"],
    ["api", "key"],
    ["client", "secret"],
    ["auth", "token"],
    ["smtp", "pass"],
  ];
  const capital = (word) => word[0].toUpperCase() + word.slice(1);
  for (const words of names) {
    const spellings = ["_", "-", ".", ""].flatMap((joint) => [
      words.join(joint),
      words.map(capital).join(joint),
      words.join(joint).toUpperCase(),
    ]);
    for (const name of spellings) expect(redact(`${name}: sunshine\n`)).toMatch(/: \[REDACTED:\w+\]\n$/);
  }
});

test("a password of any letters, digits and symbols is hidden whole", async () => {
  const unit = fc.constantFrom(..."abcdefgKLMNOP0123456789!#$%&*+,-./:;=?@^_~é");
  const password = fc.string({ unit, minLength: 8, maxLength: 400, size: "max" }).map((rest) => `k7#${rest}`);
  const form = fc.constantFrom(
    "DB_PASSWORD=¤",
    "PASS='¤' run",
    '{"password":"¤"}',
    "<password>¤</password>",
    "mysql -p'¤' a",
  );
  const property = fc.property(password, form, (value, text) => {
    expect(redact(text.replace("¤", () => value)).replace(PLACEHOLDER, "¤")).toBe(text);
  });
  await fc.assert(property, seeded(1000));
});

test("each line of a value that has several is hidden", () => {
  const line = "[REDACTED:secret-line]";
  expect(redact("a:\n  password: |\n    first line\n\n    - second\n  b: 1\n")).toBe(
    `a:\n  password: |\n    ${line}\n\n    ${line}\n  b: 1\n`,
  );
  expect(redact("db.password=first\\\n  second\nb=1\n")).toBe(`db.password=${line}\n  ${line}\nb=1\n`);
  expect(redact('APP_SECRET="first\nsecond"\nB=1\n')).toBe(`APP_SECRET="${line}\n${line}"\nB=1\n`);
});

test("a table's column under a secret's name is hidden, and the other columns are not", () => {
  const tables = [
    'name,url,username,password,note\na.test,https://a.test/,ann,¤,\nb.test,https://b.test/,"Lee, Bo","¤","two\nlines"\nc,d,e,¤,f\n',
    '\ufeff"url","username","password"\r\n"https://a.test","ann","¤"\r\n',
    "Site;Login;Password\nshop;ann;¤\n",
    "id\tpasswd\trole\n1\t¤\tadmin\n",
    "id|api_key\n1|¤\n",
    "| Service | API key |\n|---|---|\n| maps | ¤ |\n\nMore text, here.\n",
    "[sheet 1: Logins]\n| row | A | B | C |\n| 1 | User | Password | Note |\n| 2 | ann | ¤ |\n| 3 | bo | ¤ | old |\n",
    " id | password   | role\n----+------------+------\n  1 | ¤ | admin\n(1 row)\n",
    "+----+----------+\n| id | password |\n+----+----------+\n|  1 | ¤ |\n+----+----------+\n",
    "User name,Access key ID,Secret access key\nann,1,¤",
  ];
  for (const table of tables)
    expect(redact(table.replaceAll("¤", "Winter2031!x")).split(PLACEHOLDER).join("¤")).toBe(table);
  expect(redact("user,password\nann,sunshine\n")).toBe("user,password\nann,[REDACTED:password]\n");
  for (const text of [
    "| Option | Type |\n|---|---|\n| password | string |\n| hostname | string |\n",
    "| Secret | Use |\n|---|---|\n| NPM_TOKEN | publishing |\n| deploy | pages |\n",
    "connect(\n  user,password,\n  hostname,database,\n)\n",
    "\tuser\tpassword\n\thost\tdatabase\n",
  ])
    expect(redact(text)).toBe(text);
});

test("a row with a cell too many does not end its table", () => {
  expect(redact("user,password\nLee, Bo,x\nann,sunshine\n")).toEndWith("ann,[REDACTED:password]\n");
});

test("a token is hidden on each line, wherever a page wraps it", () => {
  const key = `sk-ant-api03-${"q7Zr2Lm9Xv4Tb8Kd1Wn6Hy3C".repeat(4)}`;
  const shown = [githubToken, key].flatMap((token) =>
    Array.from({ length: token.length - 14 }, (_, at) => {
      const lines = [token.slice(0, at + 7), ...token.slice(at + 7).match(/.{1,40}(?:.{1,7}$)?/g)];
      return redact(`Use ${lines.join("\n")} to log in.\nThanks\n`).replace(/(?:\[REDACTED:[a-z-]+\]\n?)+/, "¤");
    }),
  );
  expect([...new Set(shown)]).toEqual(["Use ¤ to log in.\nThanks\n"]);
  for (const next of ["S3_BUCKET=", "B2Key=1", "Done in 12ms", "nextToken", "3f9a1c7 Mend the form", "src/a1.test.ts"])
    expect(redact(`${githubToken}\n${next}\n`)).toBe(`[REDACTED:github-token]\n${next}\n`);
});

test("the password in `user:password` is hidden under a name for a login, with or without the user", () => {
  const forms = [
    "https example.test --auth=ann:③",
    "podman pull --creds ann:③ a",
    "BASIC_AUTH=ann:③",
    "stats auth ann:③",
  ];
  expect(forms.flatMap(casesOf).filter((one) => leaks(one, redact(one.text)))).toEqual([]);
});
