// How much of a command's output, and which source lines, come with its reply.
import { expect, test } from "bun:test";
import { makeBox } from "../support/box.ts";
import { numbered, ok } from "../support/checks.ts";
import { token } from "./support.ts";

const line = (n) => `  compute(item${n});`;
const frame = (gutter) => [9, 10, 11].map((n) => gutter(n) + line(n)).join("\n");

test.each([
  ["nothing", "a.js:10: error", "6-14"],
  ["the line, with its number", `a.js:10:3: error\n   10 | ${line(10)}\n      |   ^`, "6-9, 11-14"],
  ["the line, without it", `  File "a.js", line 10, in f\n    ${line(10).trim()}`, "6-9, 11-14"],
  ["the line, after its path", `a.js:10:${line(10)}`, "6-9, 11-14"],
  ["a frame as Jest does", `at a.js:10:3\n${frame((n) => `${n === 10 ? ">" : " "} ${n} | `)}`, undefined],
  ["a frame as Vitest does", ` ❯ a.js:10:3\n${frame((n) => `    ${n}| `)}`, undefined],
  ["a frame as pytest does", `${frame((n) => (n === 10 ? ">   " : "    "))}\na.js:10: AssertionError`, undefined],
  ["a frame of one line, and cites another", `a.js:10\n${frame((n) => `${n} | `)}\na.js:30`, "26-34"],
])("when a failing command prints %s, the reply adds only the rest", async (_, output, added) => {
  const box = makeBox();
  box.put("a.js", numbered(40, line));
  box.put("out", `${output}\n`);
  const chat = await box.open();
  const { text } = await chat.run("cat out; false");
  expect(/^a.js: lines (.*) of 40$/m.exec(text)?.[1]).toBe(added);
  expect(text.split("item10)").length).toBe(2);
  ok(await chat.edit({ file_path: "a.js", search: "item10", replace: "mended" }));
});

test.each([
  ["tokens", (n) => `test ${n} passed in 12 ms`, ["--max-tokens", "2000"]],
  ["characters", (n) => `${n} ${"-".repeat(200)}`, ["--max-tokens", "2000"]],
])("output just over a budget of %s keeps about as much as output just under it", async (_, row, flags) => {
  const box = makeBox();
  const chat = await box.open({}, flags);
  let under = Infinity;
  for (let count = 50; ; count = Math.ceil(count * 1.08)) {
    box.put("out", numbered(count, row));
    const reply = await chat.run("cat out");
    if (!reply.field("full output")) under = reply.output.length;
    else {
      expect(reply.output.length).toBeGreaterThan(0.85 * under);
      expect(reply.output).toEndWith(row(count));
      expect(reply.text).not.toContain("characters left out");
      if (numbered(count, row).length > 1.5 * under) break;
    }
  }
});

test("no secret shows at the inner edge of a long output's head or tail", async () => {
  const box = makeBox();
  const chat = await box.open({}, ["--max-tokens", "1000"]);
  for (const count of [300, 1100, 1200]) {
    box.put("out", numbered(count, token));
    expect((await chat.run("cat out")).output).not.toMatch(/[0-9a-f]{8}(?![^\n]*\])/);
  }
});

test.each(["belay-test", "Visual Studio Code"])(
  "%s gets the cited lines however long a failure's output is",
  async (name) => {
    const box = makeBox();
    box.put("a.js", numbered(40, line));
    const chat = await box.open({}, [], { name });
    for (const count of [250, 320, 400, 900, 1100, 2000, 30_000]) {
      box.put("out", `${numbered(count, (n) => `compiling module ${n} ok`)}a.js:10: error\n`);
      const { text } = await chat.run("cat out; false");
      expect(text, `${count} lines`).toContain("a.js: lines 6-14 of 40");
      expect(text).not.toContain("characters left out");
    }
  },
);

test("what is kept of longer and longer output falls gently, and not at all in a small budget", async () => {
  const box = makeBox();
  const keptBy = async (chat) => {
    const kept = [];
    for (let count = 1500; count < 30_000; count = Math.ceil(count * 1.25)) {
      box.put(
        "out",
        numbered(count, (n) => `compiling module ${n} ok`),
      );
      kept.push((await chat.run("cat out")).output.length);
    }
    return kept;
  };
  const kept = await keptBy(await box.open());
  expect(Math.min(...kept.slice(1).map((length, index) => length / kept[index]))).toBeGreaterThan(0.75);
  expect(kept.at(-1)).toBeLessThan(kept[0] / 2);
  expect(Math.min(...(await keptBy(await box.open({}, [], { name: "Visual Studio Code" }))))).toBeGreaterThan(6500);
});
