// Secrets whose name is not in the text that is shown: rows far below a table's header, and a shell's own variables.
import { expect, test } from "bun:test";
import { makeBox } from "../support/box.ts";
import { ok, testWith } from "../support/checks.ts";

const rows = (count, row) => Array.from({ length: count }, (_, n) => `${row(n)}\n`).join("");
const HIDDEN = "[REDACTED:password]";

function expectHidden({ text }, user) {
  expect(text).toContain(user);
  expect(text).toContain(HIDDEN);
  expect(text).not.toContain("sunshine");
}

const TABLES = {
  "a.csv": `user,password,note\r\n${rows(30_000, (n) => `ann${n},sunshine,${n % 7 ? "x" : '"two\r\nlines, here"'}\r`)}`,
  "b.md": `# Logins\n\n| User | Password |\n|---|---|\n${rows(30_000, (n) => `| ann${n} | sunshine |`)}`,
  "c.txt": `Exported today\n\nuser\tpassword\n${rows(30_000, (n) => `ann${n}\tsunshine`)}`,
};

test.each(Object.keys(TABLES))("in %s, a row far below the header is hidden on every route", async (name) => {
  const box = makeBox();
  box.put(name, TABLES[name]);
  const chat = await box.open();
  const line = TABLES[name].split("\n").findIndex((row) => row.includes("ann20001")) + 1;
  expectHidden(ok(await chat.read(`${name}:${line}-${line + 20}`)), "ann20001");
  expectHidden(ok(await chat.read(`${name}:tail=3`)), "ann29999");
  expectHidden(ok(await chat.call("Search", { pattern: "ann2999[89]", path: name })), "ann29999");
  expectHidden(await chat.run(`cat ${name}`), "ann29999");
  const shown = TABLES[name].split(/\r?\n/)[line - 1].replace("sunshine", HIDDEN);
  ok(await chat.edit({ file_path: name, search: shown, replace: shown.replace("ann", "bo") }));
  expect(box.get(name) === TABLES[name].replace("ann20001", "bo20001")).toBe(true);
});

test("a later table's rows are not taken for an earlier one's", async () => {
  const box = makeBox();
  box.put("a.md", `${TABLES["b.md"]}\n| User | Town |\n|---|---|\n${rows(30_000, (n) => `| bo${n} | Lisbon |`)}`);
  expect(ok(await (await box.open()).read("a.md:tail=1")).text).toContain("| bo29999 | Lisbon |");
});

test("a file too large to hold in memory keeps its header too", async () => {
  const box = makeBox();
  box.put("a.csv", `user,password,note\n${rows(70_000, (n) => `ann${n},sunshine,${"x".repeat(480)}`)}`);
  const chat = await box.open();
  expectHidden(ok(await chat.read("a.csv:tail=3")), "ann69999");
  expectHidden(ok(await chat.call("Search", { pattern: "ann69999", path: "a.csv" })), "ann69999");
});

test("rows that a command picks from a CSV file are hidden without their header", async () => {
  const box = makeBox();
  box.put("my data/a.csv", TABLES["a.csv"]);
  const chat = await box.open();
  expectHidden(await chat.run("tail -n 2 'my data/a.csv'"), "ann29999");
  expectHidden(await chat.run("grep -Hn ann77, my\\ data/a.csv"), "ann77");
  expect((await chat.run("cut -d, -f2 'my data/a.csv' | tail -n 1; echo a day of sunshine")).output).toBe(
    `${HIDDEN}\na day of sunshine`,
  );
});

for (const shell of ["bash", "zsh"]) {
  testWith(shell)(`a variable that ${shell} has not exported is hidden if it has a secret's name`, async () => {
    const box = makeBox();
    box.put("../home/.zshrc", "");
    box.put("app.conf", "smtp_pass=autumn-Forest-17\n");
    const chat = await box.open({}, [], { env: { ...box.env, SHELL: Bun.which(shell) } });
    const output = async (command) => (await chat.run(command)).output;
    expect(await output("DB_PASSWORD=spring-$((6*7))-x; other=fall-$((6*7))-x; echo $DB_PASSWORD $other")).toBe(
      `${HIDDEN} fall-42-x`,
    );
    expect(await output("copy=$DB_PASSWORD; . ./app.conf")).toBe("");
    expect(await output("echo $copy")).toBe(HIDDEN);
    expect(await output("echo $smtp_pass")).toBe(HIDDEN);
    expect(await output("sh -c 'echo \"[$smtp_pass]\"'")).toBe("[]");
  });
}
