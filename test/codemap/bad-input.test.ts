import { expect, test } from "bun:test";
import { executable } from "../support/box.ts";
import { numbered, ok, refused, testWith } from "../support/checks.ts";
import { filesOf, openMap, placesIn } from "./map.ts";

const GOOD = { "good.py": "def survivor(): pass\n" };
const LABEL = "A".repeat(300);

const AWKWARD = {
  "bundle.js": ["var survivor=1;".repeat(500), "minified"],
  // On a busy machine its time may run out first.
  "deep.js": [`survivor(${"[\n".repeat(100_000)}${"]\n".repeat(100_000)})`, "(nested too deeply|over 2 s to parse)"],
  "nest.java": ["class survivor {\n".repeat(120) + "}\n".repeat(120), "nested too deeply"],
  "huge.go": ["// survivor\n".repeat(200_000), "over 2 MiB"],
  "video.ts": ["G\0\x11 survivor\n", "binary"],
  // Ruby's scanner aborts on a heredoc with so long a label.
  "crash.rb": [`survivor = <<${LABEL}\ntext\n${LABEL}\n`, "failed in the parser"],
};

test.each(Object.keys(AWKWARD))("%s is skipped and counted, and the other files are mapped", async (name) => {
  const [text, cause] = AWKWARD[name];
  const { chat } = await openMap({ ...GOOD, [name]: text, "later.rb": "def survivor; end\n" });
  const [outline, references] = [await chat.outline(), await chat.ask("references", "survivor")];
  expect(outline.text.match(/def survivor/g)).toHaveLength(2);
  expect(placesIn(references)).toEqual(["good.py:1", "later.rb:1"]);
  for (const reply of [outline, references])
    expect(reply.field("skipped")).toMatch(new RegExp(`^1 ${cause} [(]${name}[)]$`));
  if (cause === "minified") expect((await chat.outline({ path: name })).text).toContain("var survivor=1");
  else refused(await chat.map({ path: name }), new RegExp(`${name} was not parsed: ${cause}. Use Search`));
});

test("pipes and loops of links are counted, and refused when named", async () => {
  const { box, chat } = await openMap(GOOD);
  box.sh("mkfifo feed.py; ln -s . again; ln -s self.py self.py; ln -s good.py notes.txt");
  for (const reply of [await chat.outline(), await chat.ask("references", "survivor")]) {
    expect(reply.text.match(/def survivor/g)).toHaveLength(1);
    expect(reply.field("skipped")).toMatch(/^1 not a regular file, 2 symlink/);
  }
  refused(await chat.map({ path: "feed.py" }), /pipe/);
  refused(await chat.map({ path: "self.py" }), /loop/);
});

const unprivileged = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];

testWith(...unprivileged.slice(0, 1))("an unreadable folder and an unreadable file are counted", async () => {
  const files = { ...GOOD, "shut/a.py": "survivor()\n", "shut.py": "survivor()\n" };
  const { box, chat } = await openMap(files, [], { argv: [...unprivileged, executable] });
  box.sh("chmod 0 shut shut.py");
  const replies = [await chat.outline(), await chat.ask("references", "survivor")];
  const start = await chat.initialize({ any_workspace_path: box.ws });
  box.sh("chmod 700 shut");
  for (const reply of replies) expect(reply.field("skipped")).toBe("2 unreadable (shut/, …)");
  expect(start.text).toContain("1 unreadable folder skipped");
});

test("a parser that hangs holds up neither pings nor the shell, and costs only its file", async () => {
  // At each of these comments, Python's scanner reads all the rest to find the next line's indentation.
  const { chat } = await openMap({ ...GOOD, "hang.py": `if a:\n b\n${" #\n".repeat(200_000)}` });
  await chat.run("true");
  const order = [];
  const outline = chat.outline().finally(() => order.push("map"));
  for (let round = 0; round < 5; round++) {
    await chat.client.ping();
    expect((await chat.run("echo alive")).output).toBe("alive");
  }
  order.push("shell");
  expect((await outline).field("skipped")).toBe("1 over 2 s to parse (hang.py)");
  expect(order).toEqual(["shell", "map"]);
  expect(placesIn(await chat.ask("references", "survivor"))).toEqual(["good.py:1"]);
});

test("a large cold folder answers with what is ready, the query's files first, and goes on at the next call", async () => {
  const body = (n) => numbered(400, (line) => `def step_${n}_${line}(a, b): return [a(x) + b(x) for x in a]`);
  const files = { ...filesOf(1500, (n) => [`m${n}.py`, body(n)]), "invoice.py": "def settle_invoice(): pass\n" };
  const { chat } = await openMap(files, ["--max-wait", "1"]);
  const pendingIn = (reply) =>
    Number(/^(\d+) of 1501 files not parsed yet\. Call again/.exec(reply.field("pending"))[1]);
  const ask = () => chat.outline({ query: "invoice" });
  const first = await ask();
  let reply = await ask();
  for (let calls = 0; calls < 30 && !reply.text.startsWith("invoice.py"); calls++) reply = await ask();
  expect(reply.text).toStartWith("invoice.py\n1-1 def settle_invoice()");
  expect(pendingIn(reply)).toBeLessThan(pendingIn(first));
  expect((await chat.ask("references", "a")).field("pending")).toMatch(/not searched\. Give a narrower path/);
});

test("a language that is not supported is refused by name, and counted where it may hide an answer", async () => {
  const { chat } = await openMap({
    ...GOOD,
    "ui/App.vue": "survivor()\n",
    "ui/B.vue": "other()\n",
    "a.md": "survivor",
  });
  refused(await chat.map({ path: "ui/App.vue" }), /App\.vue is not supported\. Use Search.*Python/);
  refused(await chat.map({ path: "ui" }), /No source file is in ui\/\. Check the path.*Supported/);
  expect((await chat.ask("callers", "survivor")).field("skipped")).toBe("1 in an unsupported language (ui/App.vue)");
  expect((await chat.ask("references", "other")).text).toMatch(
    /^Nothing was found for other, but some files were skipped/,
  );
  expect((await chat.outline()).field("skipped")).toStartWith("2 in an unsupported language");
});

test("a wrong path, glob or name gets the next step", async () => {
  const { chat } = await openMap({ "src/good.py": "def alone(): pass\n# remark\n", "src/empty.py": "" });
  refused(await chat.map({ path: "src/god.py" }), /good\.py/);
  refused(await chat.map({ path: "*.py" }), /No source file matches \*\.py\. Check the pattern/);
  for (const name of [undefined, " ", '""']) refused(await chat.map({ operation: "callers", name }), /needs name/);
  expect(ok(await chat.map({ path: "src/empty.py" })).text).toBe("src/empty.py has no definitions.");
  expect((await chat.ask("references", "nowhere")).text).toBe("nowhere was not found in 2 source files.");
  expect((await chat.ask("references", "remark")).text).toMatch(/only in strings or comments.*Use Search/);
  expect((await chat.ask("callers", "alone")).text).toMatch(/^No call of alone/);
  expect((await chat.ask("callees", "alone")).text).toBe("alone calls nothing.");
  expect((await chat.ask("references", ".*")).text).toContain("not found");
});

test("an outline says where the parser lost its way, and a file's name cannot break a row", async () => {
  const lost = `fn first() void {}\nfn broken(a: u8 {\n${numbered(30, (n) => `fn after${n}() void {}`)}`;
  const { chat } = await openMap({ "a.zig": lost, "b\nc.py": "def odd(): pass\n" });
  expect((await chat.outline({ path: "a.zig" })).text).toMatch(/^Lines \d-32 did not parse cleanly/m);
  expect((await chat.ask("references", "odd")).text).toBe('"b\\nc.py":1: def odd(): pass [definition]');
});
