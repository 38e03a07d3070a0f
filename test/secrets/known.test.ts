// Values from .env files and from the shell's environment, which are hidden wherever they appear.
import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import * as fc from "fast-check";
import {
  secretsOfEnvFile,
  secretsOfExports,
  secretsOfHiddenFile,
  secretsOfVariables,
} from "../../src/secrets/environment.ts";
import { knownValuesOf } from "../../src/secrets/known-values.ts";
import { createRedactor } from "../../src/secrets/redact.ts";
import { makeBox } from "../support/box.ts";
import { ok, seeded, testWith } from "../support/checks.ts";
import { streamed } from "./samples.ts";

const HIDDEN = "[REDACTED:password]";
const knowing = (secrets) => createRedactor(() => [knownValuesOf(new Map(secrets))]);

test("the search finds the longest value at each place, as a plain one does", async () => {
  const word = (minLength, maxLength) =>
    fc.string({ unit: fc.constantFrom(..."aaab"), minLength, maxLength, size: "max" });
  let withMatches = 0;
  const property = fc.property(
    fc.array(word(6, 9), { maxLength: 24, size: "max" }),
    word(0, 60).map((text) => `${text}.`),
    (values, text) => {
      const found = [];
      knownValuesOf(new Map(values.map((value) => [value, "secret"]))).find(text, found);
      const plain = [...text].flatMap((_, start) => {
        const lengths = values.filter((value) => text.startsWith(value, start)).map(({ length }) => length);
        return lengths.length ? { start, end: start + Math.max(...lengths), kind: "secret" } : [];
      });
      withMatches += Number(plain.length > 0);
      const longestFirst = found.sort((a, b) => a.start - b.start || b.end - a.end);
      expect(longestFirst.filter(({ start }, index) => start !== longestFirst[index - 1]?.start)).toEqual(plain);
    },
  );
  await fc.assert(property, seeded(1000));
  expect(withMatches).toBeGreaterThan(300);
});

test("a value is hidden however it is broken over lines, and text that only resembles it is not", async () => {
  const values = ["blue-Fox-and-red-Owl", "two Elks 9 miles"];
  const { redact } = knowing(values.map((value) => [value, "password"]));
  const lineEnd = fc.constantFrom("\n", "\r\n", "  \n    ", "\n\t");
  const breaks = fc.array(fc.tuple(fc.integer({ min: 1, max: 15 }), lineEnd), { minLength: 1, maxLength: 15 });
  const property = fc.property(fc.constantFrom(...values), breaks, (value, chosen) => {
    const at = new Map(chosen);
    const folded = [...value].map((character, index) => (at.get(index) ?? "") + character).join("");
    const shown = redact(`one <${folded}> two\n`);
    expect(shown.replaceAll(HIDDEN, "").replace(/\s+/g, "")).toBe("one<>two");
    expect(shown.split("\n").length).toBe(folded.split("\n").length + 1);
    const other = `one <${folded.slice(0, -1)}!> two\n`;
    expect(redact(other)).toBe(other);
  });
  await fc.assert(property, seeded());
});

test("a value that a program folds, or that the terminal wraps, is hidden in output and on the screen", async () => {
  const box = makeBox();
  box.put(".env", "DB_PASSWORD=qqqqq-wwwww-jjjjj-zzzzz\n");
  const chat = await box.open();
  const folded = await chat.run(". ./.env; echo $DB_PASSWORD | fold -w 7");
  expect(folded.output.trim().split("\n")).toEqual(Array(4).fill(HIDDEN));
  const wrapped = await chat.run('printf "%$((COLUMNS + 10))s\\n" $DB_PASSWORD');
  const screen = await chat.shell({ screen: true });
  for (const { text } of [wrapped, screen]) {
    expect(text).toContain(HIDDEN);
    expect(text).not.toMatch(/qqq|www|jjj|zzz/);
  }
});

test("a value is hidden as programs read and print it", () => {
  const { redact } = knowing(
    secretsOfEnvFile('\ufeffA_PASSWORD="blue \\"Fox\\" 7"\r\nURL=pg://me:red%40Owl9@db/a\r\nB_PASS=green7Elk#2\r\n'),
  );
  const printed = ['blue "Fox" 7', 'blue \\"Fox\\" 7', "blue%20%22Fox%22%207", "red@Owl9", "green7Elk#2", "green7Elk"];
  expect(printed.filter((text) => !/^x\[REDACTED:[a-z-]+\]x$/.test(redact(`x${text}x`)))).toEqual([]);
});

test("short values, ordinary words, names and stand-ins are not known", () => {
  const variables = {
    A_PASSWORD: "ab12",
    B_PASSWORD: "postgres",
    C_PASSWORD: "shop_dev",
    DB_NAME: "shop_dev",
    D_PASSWORD: "123456",
    API_KEY: "your-key-here",
    PWD: "/a (1)/b2",
    TOKEN_FILE: "a/b22.x",
  };
  expect(secretsOfVariables(Object.entries(variables))).toEqual([]);
  expect(
    secretsOfEnvFile(
      Object.entries(variables)
        .map(([name, value]) => `${name}=${value}\n`)
        .join(""),
    ),
  ).toEqual([]);
});

test("exports are read as bash and zsh print them", () => {
  const { redact } = knowing(
    secretsOfExports(`declare -x A_TOKEN="one\\$Two\\"3"\ndeclare -x B="plain123"\nexport C_PASS=$'it\\'s 44 four'\n`),
  );
  expect(redact(`one$Two"3 plain123 it's 44 four`)).toBe(`[REDACTED:secret] plain123 ${HIDDEN}`);
});

test("a long value is hidden whole, and any value across a cut", () => {
  const long = Array.from({ length: 300 }, (_, index) => `k${index}X`).join("");
  const redactor = knowing([
    [long, "secret"],
    ["summer-Garden-42", "password"],
  ]);
  expect(redactor.redact(`a ${long} b`)).toBe("a [REDACTED:secret] b");
  for (let cut = 4; cut <= 16; cut++) {
    const chunks = [`a ${"summer-Garden-42".slice(0, cut)}`, `${"summer-Garden-42".slice(cut)} b`];
    expect(streamed(chunks, redactor)).toBe(`a ${HIDDEN} b`);
  }
});

test("the lines of a hidden file are masked, and a placeholder is not masked again", () => {
  const { redact } = knowing([
    ...secretsOfHiddenFile("def pay():\r\n    return 987654\r\n}\r\n"),
    ["hidden-file", "secret"],
  ]);
  const shown = "a.py:1:[REDACTED:hidden-file]\n    [REDACTED:hidden-file]\n}\n";
  expect([redact("a.py:1:def pay():\n    return 987654\n}\n"), redact(shown)]).toEqual([shown, shown]);
});

test("a value from a .env file is hidden from the moment that the file has it, and after it has gone", async () => {
  const box = makeBox();
  box.put(".env.example", "DB_PASSWORD=sesame-Street-1\n");
  box.put("notes.txt", "it is autumn-Forest-17\n");
  const chat = await box.open();
  const echo = async (text) => (await chat.run(`echo ${text}`)).output;
  expect(await echo("summer-Garden-42 sesame-Street-1")).toBe("summer-Garden-42 sesame-Street-1");
  box.put(".env", "DB_PASSWORD=summer-Garden-42\n");
  expect(await echo("summer-Garden-42")).toBe(HIDDEN);
  box.put(".env", "DB_PASSWORD=summer-Garden-43\n");
  box.put("apps/api/.env.local", "SMTP_PASS=autumn-Forest-17\n");
  expect(await echo("summer-Garden-42 summer-Garden-43")).toBe(`${HIDDEN} ${HIDDEN}`);
  expect(ok(await chat.read("notes.txt")).text).toContain(`it is ${HIDDEN}`);
  rmSync(box.path(".env"));
  expect((await chat.run("v=spring-$((6*7))-x; echo A_PASSWORD=$v > .env; echo $v")).output).toBe(HIDDEN);
});

for (const shell of ["bash", "zsh"]) {
  testWith(shell)(
    `what ${shell} exports is hidden in that thread alone, and the server's variables in all`,
    async () => {
      const box = makeBox();
      box.put("../home/.zshrc", "");
      const env = { ...box.env, SHELL: Bun.which(shell), DEPLOY_PASSWORD: "winter-Lake-88" };
      const chat = await box.open({}, [], { env });
      expect(
        (await chat.run('export MY_PASSWORD="red Fox\\$$((6*7))"; echo $MY_PASSWORD $DEPLOY_PASSWORD')).output,
      ).toBe(`${HIDDEN} ${HIDDEN}`);
      const other = await box.serve([], { env });
      other.thread = chat.thread;
      expect((await other.run("echo $MY_PASSWORD")).output).toBe(HIDDEN);
      chat.thread = undefined;
      await chat.initialize({ any_workspace_path: box.ws });
      expect((await chat.run("echo 'red Fox$42' $DEPLOY_PASSWORD")).output).toBe(`red Fox$42 ${HIDDEN}`);
    },
  );
}

test("a .env or CSV file that is saved as UTF-16 gives its values too", async () => {
  const box = makeBox();
  const wide = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
  box.put(".env", wide("A=1\r\nDB_PASSWORD=red-Fox-01\r\n"));
  box.put(".env copy", wide("DB_PASSWORD=red-Fox-02\r\n").swap16());
  box.put("logins.csv", wide("user,password\r\nann,red-Fox-03\r\n"));
  const chat = await box.open();
  expect((await chat.run("echo red-Fox-01 red-Fox-02")).output).toBe(`${HIDDEN} ${HIDDEN}`);
  expect((await chat.run("cat logins.csv")).output).toContain(`ann,${HIDDEN}`);
});

test("so does one that is named in capitals, or kept in a .envs folder", async () => {
  const box = makeBox();
  box.put("PROD.ENV", "DB_PASSWORD=red-Fox-01\n");
  box.put(".envs/.local/.postgres", "POSTGRES_PASSWORD=red-Fox-02\n");
  box.put(".envs/.local/.postgres.example", "POSTGRES_PASSWORD=red-Fox-03\n");
  const chat = await box.open();
  expect((await chat.run("echo red-Fox-01 red-Fox-02 red-Fox-03")).output).toBe(`${HIDDEN} ${HIDDEN} red-Fox-03`);
});

testWith("git")("a CSV file's secrets are hidden behind the marks of a diff and of cat -n", async () => {
  const box = makeBox();
  const rows = (last) =>
    `\ufeffpassword,user,site\r\n"red-Fox-01",ann,a\r\n${"red-Fox-04,eve,c\r\n".repeat(20)}${last},bob,b`;
  box.put("logins.csv", rows("red-Fox-02"));
  box.sh("git init -q; git add .; git commit -qm start");
  box.put("logins.csv", rows("red-Fox-03").replace("ann", "amy"));
  const chat = await box.open();
  // The first two do not name the file, so only its header tells.
  for (const command of ["git show", "git diff", "cat -n logins.csv", "diff /dev/null logins.csv"]) {
    const { output } = await chat.run(command);
    expect(output, command).toContain(`${HIDDEN},bob,b`);
    expect(output, command).not.toContain("red-Fox");
  }
});

test("a secret that only a subshell, a script or one program is given is hidden", async () => {
  const box = makeBox();
  box.put("show.sh", 'echo "using $DB_PASSWORD"\n');
  box.put("my keys/creds", "export DB_PASSWORD='red Fox-01'\r\n");
  box.put("../home/.config/shop/vars", "# Shop\nDB_PASSWORD=red-Fox-02\n");
  box.put("pw.txt", "red-Fox-03\n");
  box.put("ops/deploy.sh", '. "$(dirname "$0")/vars"\nsh show.sh\n');
  box.put("ops/vars", "export DB_PASSWORD=red-Fox-04\n");
  box.put("own.sh", "#!/bin/sh\nexport DB_PASSWORD=red-Fox-05\nsh show.sh\n");
  box.sh("chmod +x own.sh");
  const chat = await box.open();
  for (const command of [
    "(cd 'my keys' && . ./creds && sh ../show.sh)",
    "env $(grep -v '^#' ~/.config/shop/vars | xargs) sh show.sh",
    'DB_PASSWORD="$(cat pw.txt)" sh show.sh',
    "bash -e ops/deploy.sh",
    "timeout 60 ./own.sh",
    "(export DB_PASSWORD=red-Fox-06; sh show.sh)",
    "DB_PASSWORD='red Fox-07' sh show.sh",
    'env "DB_PASSWORD=red-Fox-08" sh show.sh',
    "sh -c 'DB_PASSWORD=red-Fox-09 sh show.sh'",
    "printf 'export DB_%s=red-Fox-%s' PASSWORD 10 >made; (source made; sh show.sh)",
  ]) {
    expect((await chat.run(command)).output.trim(), command).toBe(`using ${HIDDEN}`);
  }
  const plain = "DB_USER=shop_2031 DB_PASSWORD=shop_2031 BUILD=red-Fox-11 sh -c 'echo $DB_PASSWORD $BUILD'";
  expect((await chat.run(plain)).output).toBe("shop_2031 red-Fox-11");
});

test("a secret that a running command has loaded is hidden, by a later server too", async () => {
  const box = makeBox();
  box.put("creds", "export DB_PASSWORD=red-Fox-01\n");
  const chat = await box.open();
  const command = '. ./creds; echo "using $DB_PASSWORD"; echo ready; read -r; echo "still $DB_PASSWORD"';
  const started = await chat.run(command, { is_background: true, wait_for: "ready" });
  expect(started.output).toContain(`using ${HIDDEN}`);
  const later = await box.serve();
  later.thread = chat.thread;
  const keys = { bg_command_id: started.field("bg_command_id"), send_specials: ["Enter"], wait_for: "still.*\\n" };
  expect((await later.shell(keys)).output).toContain(`still ${HIDDEN}`);
});

test("a password that is also the project's name leaves paths readable", async () => {
  const box = makeBox();
  box.put("shop-2031/.env", "DB_PASSWORD=shop-2031\n");
  const chat = await box.open({ any_workspace_path: box.path("shop-2031") });
  expect((await chat.run("pwd")).output).toBe(box.path("shop-2031"));
});

testWith("git")("a hidden file's lines are masked where a copy shows them, also under --no-redact", async () => {
  const box = makeBox();
  box.put("private/pay.py", "import os\nboard_salary = 987654\n");
  box.put("a.py", "import os\n");
  box.sh("git init -q; git add .; git commit -qm start");
  for (const flags of [[], ["--no-redact"]]) {
    const chat = await box.open({}, ["--hide", "private/**", ...flags]);
    expect((await chat.run("git show HEAD:private/pay.py")).output).toBe("import os\n[REDACTED:hidden-file]");
    expect(ok(await chat.read("a.py")).text).toContain("import os");
  }
});
