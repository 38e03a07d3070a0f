import { expect, test } from "bun:test";
import { numbered, ok, refused, testWith } from "../support/checks.ts";
import { countTokens } from "../support/tokens.ts";
import { filesIn, filesOf, openMap, placesIn } from "./map.ts";

/** Sixty routes lean on the ledger, which leans on the clock. Nothing uses the mailer or the report. */
const SHOP = {
  ...filesOf(60, (n) => [`routes/r${n}.py`, `def route_${n}(request):\n    return post_entry(request)\n`]),
  "zone/ledger.py": "def post_entry(entry):\n    return read_clock()\n\ndef unused_helper():\n    pass\n",
  "zone/clock.py": "def read_clock():\n    pass\n",
  "zone/mailer.py": "def send_reminders(users):\n    pass\n",
  "zone/report.py": "def draw_chart():\n    return pick_colours()\n",
  "zone/palette.py": "def pick_colours():\n    pass\n",
};

test("without a query, what the rest leans on comes first, directly or not", async () => {
  const { chat } = await openMap(SHOP);
  const reply = await chat.outline({ max_tokens: 150 });
  expect(filesIn(reply).slice(0, 2).sort()).toEqual(["zone/clock.py", "zone/ledger.py"]);
  expect(reply.text).toContain("zone/ledger.py\n1-2 def post_entry(entry)\n");
  expect(reply.text).toMatch(/Showing \d+ of 65 files\. For more, pass\ncursor = \w+$/);
});

test("a query lifts the files that have its words in any form, and those that they use", async () => {
  const { chat } = await openMap(SHOP);
  expect(filesIn(await chat.outline({ query: "sending a Reminder" }))[0]).toBe("zone/mailer.py");
  const chart = filesIn(await chat.outline({ query: "drawChart" }));
  expect(chart[0]).toBe("zone/report.py");
  expect(chart.slice(0, 4)).toContain("zone/palette.py");
  const { text } = await chat.outline({ query: "zebra" });
  expect(text).toBe(`No file has a word of the query. This outline ignores it.\n${(await chat.outline()).text}`);
  const inFile = async (query) => (await chat.outline({ path: "zone/report.py", query })).text;
  expect(await inFile("zebra")).toBe(
    `The file has no word of the query. This is its whole outline.\n${await inFile()}`,
  );
  expect(await inFile("reports")).toBe(await inFile());
});

test("within a file, the query's word that few of its names have counts most", async () => {
  const types = numbered(30, (n) => `class CookieKind${n}:\n    pass`);
  const { chat } = await openMap({
    "cookie.py": `${types}def parse(text):\n    pass\n`,
    ...filesOf(10, (n) => [`use${n}.py`, `def parse_row${n}():\n    return CookieKind${n + 1}()\n`]),
  });
  expect((await chat.outline({ query: "parse cookie", max_tokens: 100 })).text).toContain("def parse(text)");
});

testWith("git")("of files that match a query alike, the one committed last comes first, in any folder", async () => {
  const { box, chat } = await openMap(filesOf(30, (n) => [`pay/m${n}.py`, "def refund_order(): pass\n"]));
  box.sh("git init -q; git add -A; git commit -qm all");
  for (const name of ["pay/m7.py", "pay/m21.py"]) {
    box.sh(`echo >>${name}; git commit -qam one`);
    for (const path of [".", "pay"]) expect(filesIn(await chat.outline({ path, query: "refund" }))[0]).toBe(name);
  }
  expect(filesIn(await chat.outline())[0]).toBe("pay/m0.py");
});

test("what a thread has read is lifted for that thread alone", async () => {
  const { box, chat } = await openMap(SHOP);
  ok(await chat.read("zone/report.py"));
  expect(filesIn(await chat.outline()).slice(0, 2)).toEqual(["zone/report.py", "zone/palette.py"]);
  await chat.initialize({ any_workspace_path: box.ws });
  expect(filesIn(await chat.outline()).slice(0, 2)).not.toContain("zone/report.py");
});

test("source comes before a test of the same words, and what is ignored never shows", async () => {
  const source = "def refund_order(): pass\n";
  const names = ["a/tests/pay.py", "z/pay.py", "built/pay.py", "z/old/pay.py", "node_modules/x/pay.py"];
  const ignores = { ".gitignore": "built/\n", "z/.gitignore": "old\n" };
  const { chat } = await openMap({ ...Object.fromEntries(names.map((name) => [name, source])), ...ignores });
  expect(filesIn(await chat.outline({ query: "refund" }))).toEqual(["z/pay.py", "a/tests/pay.py"]);
  expect(placesIn(await chat.ask("references", "refund_order"))).toEqual(["a/tests/pay.py:1", "z/pay.py:1"]);
  expect(filesIn(await chat.outline({ path: "built" }))).toEqual(["built/pay.py"]);
});

test("path may be a folder or a glob, and rows are relative to the shell's directory", async () => {
  const { chat } = await openMap({ "app/[id]/page.ts": "function page() {}\n", "app/a.py": "def page(): pass\n" });
  expect(filesIn(await chat.outline({ path: "**/*.py" }))).toEqual(["app/a.py"]);
  expect(placesIn(await chat.ask("references", "page", { path: "app/[id]" }))).toEqual(["app/[id]/page.ts:1"]);
  await chat.run("cd app");
  expect(placesIn(await chat.ask("references", "page"))).toEqual(["[id]/page.ts:1", "a.py:1"]);
});

test.each([150, 400])("pages of %d tokens fit, and together hold every definition once", async (max_tokens) => {
  const { chat } = await openMap({ ...SHOP, "big.py": numbered(90, (n) => `def 合計_${n}(größe): post_entry()`) });
  const rowsOf = async (args, pattern) => {
    const pages = await chat.pages({ ...args, max_tokens });
    expect(pages.length).toBeGreaterThan(2);
    for (const { text } of pages) expect(countTokens(text)).toBeLessThanOrEqual(max_tokens);
    return pages.flatMap(({ text }) => text.match(pattern) ?? []);
  };
  const expectDistinct = (rows, count) => expect([rows.length, new Set(rows).size]).toEqual([count, count]);
  expectDistinct(await rowsOf({ operation: "outline" }, /def [^(]+/g), 156);
  expectDistinct(await rowsOf({ operation: "outline", path: "big.py" }, /def [^(]+/g), 90);
  expectDistinct(await rowsOf({ operation: "callers", name: "post_entry" }, /^\S+:\d+:/gm), 150);
});

test("a folder gets 2,000 tokens unless more are asked for, and never more than the server allows", async () => {
  const { chat } = await openMap({ "a.py": numbered(3000, (n) => `def step_${n}(): pass`) }, ["--max-tokens", "3000"]);
  const [usual, most] = [await chat.outline(), await chat.outline({ max_tokens: 1e6 })];
  expect(countTokens(usual.text)).toBeWithin(1000, 2001);
  expect(countTokens(most.text)).toBeWithin(countTokens(usual.text) + 1, 3001);
  expect(most.field("cursor")).toBeDefined();
});

test("a cursor can be used again, but not after a change or by another thread", async () => {
  const { box, chat } = await openMap(SHOP);
  const cursor = (await chat.outline({ max_tokens: 150 })).field("cursor");
  expect(filesIn(ok(await chat.map({ cursor })))).toEqual(filesIn(ok(await chat.map({ cursor }))));
  box.put("zone/new.py", "def added(): pass\n");
  refused(await chat.map({ cursor }), /stale: files have changed.*again without it/);
  const fresh = (await chat.outline({ max_tokens: 150 })).field("cursor");
  await chat.initialize({ any_workspace_path: box.ws });
  for (const unknown of [fresh, "nonsense"]) refused(await chat.map({ cursor: unknown }), /unknown.*again without it/);
});

test("secrets are hidden in signatures and rows, and paths outside --allow-path are refused", async () => {
  const secret = `ghp_${"a1B2c3".repeat(6)}`;
  const files = { "a.py": `TOKEN = "${secret}"\n`, "../home/b.py": "TOKEN = 1\n" };
  const { box, chat } = await openMap(files, ["--allow-path", "."]);
  for (const args of [{}, { path: "a.py" }, { name: "TOKEN" }]) {
    expect(ok(await chat.map(args)).text).toMatch(/TOKEN = "\[REDACTED:[\w-]+\]"/);
  }
  box.sh("ln -s ../home/b.py link.py");
  for (const path of ["../home", "../home/*.py", "link.py"]) refused(await chat.map({ path }), /may not be read/);
});

test("a secret whose name is on the line above is hidden too", async () => {
  const { chat } = await openMap({
    "a.js": 'const login = {\n  name: "DB_PASSWORD",\n  value: "xK9mQ2vLp7Zr", tag: label,\n};\n',
    "b.py": 'name = "DB_PASSWORD"\nvalue = "xK9mQ2vLp7Zr"\n',
  });
  for (const reply of [await chat.ask("references", "label"), await chat.outline({ path: "b.py" })]) {
    expect(reply.text).toContain("[REDACTED:");
    expect(reply.text).not.toContain("xK9mQ2vLp7Zr");
  }
});
