import { expect, test } from "bun:test";
import { redact } from "../../src/secrets/redact.ts";
import { numbered, ok, refused } from "../support/checks.ts";
import { block, edited, keyBlock, keyLines, rowsIn, token, withFiles } from "./support.ts";

const [a, b] = [token("a"), token("b")];
const HIDDEN = redact(a);

/** Sends the whole of `after` as a model would, having seen only placeholders. */
const replaced = (before, after) => edited(before, { mode: "replace", content: redact(after) });

test.each([
  ["a line beside a value", `A=${a}\nX=0\n`, `A=${a}\nX=1\n`],
  ["the name of the only value", `A=${a}\n`, `export KEY="${a}"\n`],
  ["the order of two values", `A=${a}\nB=${b}\n`, `B=${b}\nA=${a}\n`],
  [
    "the order of values on like lines",
    `one:\n  key: ${a}\ntwo:\n  key: ${b}\n`,
    `two:\n  key: ${b}\none:\n  key: ${a}\n`,
  ],
  ["the first of two like lines", `one:\n  key: ${a}\ntwo:\n  key: ${b}\n`, `two:\n  key: ${b}\n`],
  ["the host after a password", "url = pg://me:s3cr3t@old/db\n", "url = pg://me:s3cr3t@new/db\n"],
  [
    "the order of two chosen passwords",
    "A_PASS='blue fox #7'\nB_PASS=red!Owl9\n",
    "B_PASS=red!Owl9\nA_PASS='blue fox #7'\n",
  ],
  ["the quotes of a plain password", "password: hunter42\n", 'password: "hunter42"\n'],
  ["a connection string", "Server=a;Password=p#ss w0rd;\n", "Server=b;Password=p#ss w0rd;Port=1\n"],
  ["a .pgpass file", "a:5432:x:me:first1\nb:5432:x:me:second2\n", "b:5432:x:me:second2\n"],
  [
    "the indentation of a block scalar",
    "password: |\n  one 1\n  two 2\n",
    "db:\n  password: |\n    one 1\n    two 2\n",
  ],
  ["the indentation of a key block", `key: |\n${keyBlock(1)}`, `tls: |\n${keyBlock(1).replace(/^(?=.)/gm, "  ")}`],
  ["the order of two key blocks", `a:\n${keyBlock(1)}b:\n${keyBlock(2)}`, `b:\n${keyBlock(2)}a:\n${keyBlock(1)}`],
])("a whole-file replace that changes %s keeps each value in its place", async (_, before, after) => {
  expect(await replaced(before, after)).toBe(after);
});

test("a secret in a file's name is hidden too", async () => {
  const { read } = await withFiles({ [`${token(1)}.txt`]: "a\n" });
  expect(read.text).toMatch(/^\[REDACTED:.*\n1 a$/s);
});

test("a search across a value, by its placeholder or by the value itself, keeps it", async () => {
  const before = `A=${a}\r\nB=${b}\r\nX=0\r\n`;
  const after = `A=${a}\r\nC=${b} # new\r\nX=1\r\n`;
  for (const value of [HIDDEN, b]) {
    expect(await edited(before, { search: `B=${value}\nX=0`, replace: `C=${value} # new\nX=1` })).toBe(after);
  }
  expect(
    await edited(before, { patches: [{ start_line: 2, delete_lines: 2, replacement: `C=${HIDDEN} # new\nX=1` }] }),
  ).toBe(after);
});

test("a value moves with its line from one block to another, and can be changed on purpose", async () => {
  const content = block(`A=${HIDDEN}`, undefined) + block("X=0", `X=0\nA=${HIDDEN}`);
  expect(await edited(`A=${a}\nB=${b}\nX=0\n`, { content })).toBe(`B=${b}\nX=0\nA=${a}\n`);
  expect(await edited(`A=${a}\n`, { search: `A=${HIDDEN}`, replace: "A=$TOKEN" })).toBe("A=$TOKEN\n");
});

test("no search reaches into a value or its placeholder", async () => {
  const part = a.slice(10, 16);
  expect(await edited(`${part} ${a}\n`, { search: part, replace: "x", replace_all: true })).toBe(`x ${a}\n`);
  expect(await edited(`token ${a}\n`, { search: "token", replace: "x", replace_all: true })).toBe(`x ${a}\n`);
  await expect(edited(`${a}\n`, { search: part, replace: "x" })).rejects.toThrow(/no match/);
});

test.each([
  ["either of two values", `A=${a}\nB=${b}\n`, `C=${HIDDEN}\nD=${HIDDEN}\n`],
  ["another kind", `A=${a}\n`, "A=[REDACTED:token]\n"],
  ["no kind", `A=${a}\n`, "A=[REDACTED]\n"],
  ["a key block that lost a line", keyBlock(1, 5), redact(keyBlock(1, 4))],
])("a placeholder for %s is refused", async (_, before, content) => {
  await expect(edited(before, { mode: "replace", content })).rejects.toThrow(/placeholder/);
});

test("quotes are not changed around a value that needs them", async () => {
  for (const content of ["PASS=[REDACTED:password]\n", 'PASS="[REDACTED:password]"\n'])
    await expect(edited("PASS='blue $fox 7'\n", { mode: "replace", content })).rejects.toThrow(/Keep the quotes/);
});

test("a placeholder does not replace a value that is no longer hidden", async () => {
  const content = "note: [REDACTED:password]\nport: 2\n";
  await expect(edited("note: blue7\nport: 1\n", { mode: "replace", content })).rejects.toThrow(/over a real value/);
  expect(await edited("port: 1\n", { mode: "replace", content })).toBe(content);
});

test("a value that is hidden because the .env file has it is kept by an edit", async () => {
  const { box, chat } = await withFiles({
    ".env": "DB_PASSWORD=summer-Garden-42\n",
    "a.py": 'go("summer-Garden-42", 1)\n',
  });
  ok(await chat.edit({ file_path: "a.py", mode: "replace", content: 'go("[REDACTED:password]", 2)\n' }));
  expect(box.get("a.py")).toBe('go("summer-Garden-42", 2)\n');
});

test("a value is not lost by writing its placeholder into another file", async () => {
  const { box, chat } = await withFiles({ ".env": `A=${a}\n` });
  const copy = { file_path: "new.env", content: `A=${HIDDEN}\n` };
  refused(await chat.edit(copy, { file_path: ".env", mode: "delete" }), /real value/);
  expect(ok(await chat.edit(copy)).text).toContain("not the hidden value");
  expect(box.get(".env")).toBe(`A=${a}\n`);
});

test("no range, page or piece of a line shows part of a secret", async () => {
  const long = `${"x ".repeat(1995)}${a} tail\n`;
  const { chat, read } = await withFiles({
    "k.txt": numbered(30_000, (n) => `filler ${n}`) + keyBlock(1, 40),
    "l.txt": long,
  });
  const inside = ok(await chat.read("k.txt:30010-30012"));
  expect(rowsIn(inside)).toBe("[REDACTED:private-key]\n".repeat(3));
  expect(rowsIn(ok(await chat.read("k.txt:30001-")))).toBe(redact(keyBlock(1, 40)));
  const pieces = [read, ...(await Promise.all([3991, 4001, 4020].map((column) => chat.read(`l.txt:1@${column}`))))];
  for (const { text } of pieces) expect(text).not.toMatch(new RegExp(`${a.slice(0, 8)}|${a.slice(-8)}`));
});

test("diffs, misses and refusals hide secrets", async () => {
  const bearer = token("c").slice(4);
  const { box, chat } = await withFiles({ "k.txt": `${keyBlock(1)}auth: Bearer ${bearer}\n` });
  box.put("unread.txt", keyBlock(1));
  const replies = [
    refused(await chat.edit({ file_path: "unread.txt", content: "x" }), /REDACTED/),
    refused(
      await chat.edit({ file_path: "k.txt", search: "auth: Bearer [REDACTED:bearer-tokens]", replace: "" }),
      /nearest/,
    ),
    ok(await chat.edit({ file_path: "k.txt", search: "auth: Bearer", replace: "auth: Token" })),
    ok(await chat.edit({ file_path: "unread.txt", content: "" })),
  ];
  for (const { text } of replies)
    for (const secret of [bearer, ...keyLines(1, 5)]) expect(text).not.toContain(secret.slice(0, 12));
  expect(box.get("k.txt")).toEndWith(`auth: Token ${bearer}\n`);
});

test("--no-redact shows the value", async () => {
  const { read } = await withFiles({ ".env": `A=${a}\n` }, ["--no-redact"]);
  expect(read.text).toContain(a);
});

test("a key that an edit puts between its markers is hidden in the diff", async () => {
  const { chat } = await withFiles({ f: keyBlock(1, 0) });
  const [lines, search] = [keyLines(1, 20), "-----END"];
  const { text } = ok(await chat.edit({ file_path: "f", search, replace: `${lines.join("\n")}\n${search}` }));
  expect(text).toContain("+[REDACTED:private-key]");
  expect(text).not.toContain(lines[0]);
});
